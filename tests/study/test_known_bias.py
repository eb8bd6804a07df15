"""The figures against closed forms, and against converged pictures."""

import numpy as np
import pytest
from study_scenes import BLACK, GREY, ROOF, SIZE, compare, down_the_street, only, roof_bias, roofed

from sandbox import ABSENT, Camera, Lighting, Material, Scene, paths
from tests.lighting.light_scenes import (
    ALBEDO,
    FROM_ABOVE,
    PAINT,
    box,
    floor,
    floor_points,
    polygon_irradiance,
    quad,
    rectangle,
    render,
)
from tests.oracles import affine

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
ERRORS = [
    "error",
    "error_low",
    "error_high",
    "leak",
    "darkening",
    "shadow_error",
    "flip",
    "flicker",
    "worst_pop",
]


@pytest.mark.parametrize("options", [{}, {"spp": 2}, {"raster_error": 3}, {"bounces": 40}], ids=str)
def test_all_scores_exactly_nothing(options):
    study = down_the_street("all", frames=2, **options)
    assert (study.table[ERRORS] == 0).all(axis=None) and study.blame().empty


@pytest.mark.parametrize(("spp", "tolerance"), [(1, 0.04), (64, 0.003)])
def test_the_bias_of_a_missing_roof_is_found_at_any_count_of_samples(spp, tolerance):
    row = compare(roofed(), only(0), spp=spp, size=(48, 48)).table.iloc[0]
    hidden = polygon_irradiance(floor_points(size=(48, 48)), ROOF) / np.pi
    assert row["error"] == pytest.approx(roof_bias((48, 48)), rel=tolerance)
    assert (row["leak"], row["darkening"], row["shadow_error"]) == (row["error"], 0, 0)
    assert row["mean_error"] == pytest.approx(hidden.mean() / (1 - hidden).mean(), rel=tolerance)
    assert row["reference_mean"] == pytest.approx(ALBEDO @ LUMINANCE * (1 - hidden).mean(), rel=tolerance)


def test_the_interval_covers_the_bias_about_95_times_in_100():
    """Each frame has seeds of its own, so a still camera gives independent trials."""
    frames = compare(roofed(), only(0), paths.Path([FROM_ABOVE] * 400)).frames
    covered = (frames["error_low"] <= roof_bias()) & (roof_bias() <= frames["error_high"])
    assert 0.92 <= covered.mean() <= 0.985
    assert frames["error"].mean() == pytest.approx(roof_bias(), rel=0.005)


def test_a_bias_too_rare_for_two_seeds_to_meet_is_still_within_the_interval():
    speck = rectangle(0, 0.06, 0, 0.06, 0.8)
    frames = compare(Scene([floor(), quad(speck, BLACK)]), only(0), paths.Path([FROM_ABOVE] * 40)).frames
    bias = np.sqrt((polygon_irradiance(floor_points(size=SIZE), speck) ** 2).mean()) / np.pi
    assert (frames["error"] == 0).mean() > 0.8
    assert (frames["error_high"] > bias).mean() >= 0.95


def test_leak_and_darkening_are_told_apart_and_each_is_blamed_on_its_wall():
    """A dark wall hides the sky at one end, and a sunlit one lights the other."""
    walls = [
        quad(rectangle(-0.8, 0.8, 0, 0.5, 0)[:, [1, 2, 0]] + (x, 0, 0), m)
        for x, m in ((-0.52, BLACK), (0.52, GREY))
    ]
    scene = Scene([floor(), *walls], instance_names=["floor", "dark", "sunlit"])
    options = {"size": (48, 48), "bounces": 1}
    lighting = Lighting(sun=(-1, 1, 0), sun_irradiance=10, sky=1)
    study = compare(scene, only(0), lighting=lighting, **options)

    def ambient(policy):  # converged, with the sun's own light taken off
        whole = render(scene, FROM_ABOVE, lighting, policy=policy, spp=512, **options)
        sun = Lighting(sun=lighting.sun, sun_irradiance=10, sky=0)
        return (
            whole - render(scene, FROM_ABOVE, sun, policy=policy, spp=512, **options | {"bounces": 0})
        ) @ LUMINANCE

    reference = ambient("all")
    bias, row = ambient(only(0)) - reference, study.table.iloc[0]
    for name, part in (("leak", bias.clip(min=0)), ("darkening", bias.clip(max=0))):
        assert row[name] > 0.05 and row[name] == pytest.approx(
            np.sqrt((part**2).mean()) / reference.mean(), abs=0.025
        )
    assert row["leak"] ** 2 + row["darkening"] ** 2 == pytest.approx(row["error"] ** 2)
    blame = study.blame().set_index("name")
    assert blame["leak"].idxmax() == "dark" and blame["darkening"].idxmax() == "sunlit"
    assert blame["share"].sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("spp", [1, 4])
@pytest.mark.parametrize("shared", [False, True])
def test_blame_follows_the_closed_form(shared, spp):
    places = [affine((1, 1, 1), (-0.3, 0.6, 0)), affine((0.5, 1, 1), (0.8, 0.6, 0)), affine(1, (0, -9, 0))]
    corners = rectangle(-0.5, 0.5, -0.5, 0.5, 0)
    meshes = [floor(), *(quad(corners, BLACK) for _ in range(1 if shared else 3))]
    scene = Scene(meshes, [0, 1, 1, 1] if shared else None, [np.eye(4), *places])
    points = floor_points(size=(48, 48))
    hidden = [polygon_irradiance(points, corners @ m[:3, :3].T + m[:3, 3]) for m in places[:2]]
    blame = compare(scene, only(0), size=(48, 48), spp=spp).blame()
    assert blame["instance"].tolist() == [1, 2]
    np.testing.assert_allclose(
        blame["share"], [(h * sum(hidden)).sum() / (sum(hidden) ** 2).sum() for h in hidden], atol=0.03
    )
    np.testing.assert_allclose(blame[["x", "y", "z"]], [m[:3, 3] for m in places[:2]], atol=1e-5)


def test_a_missing_shadow_is_shadow_error_and_no_gi_error():
    noon = Lighting(sun=(0, 1, 0), sun_irradiance=np.pi, sky=0)
    half = quad(rectangle(0, 2, -2, 2, 0.7), BLACK)
    row = compare(Scene([floor(), half]), only(0), lighting=noon).table.iloc[0]
    assert row["shadow_error"] == pytest.approx(np.sqrt(0.5) / 0.5, rel=1e-5) and row["error"] == 0
    assert 0.3 < row["flip"] < 0.6


def test_the_leak_into_a_sealed_room_is_infinite_and_still_ranks(tmp_path):
    scene = Scene([floor(half=0.9), box(PAINT), quad(ROOF * (0.5, 1, 0.5), BLACK)])
    study = compare(scene, {"open": only(0), "shaded": only(0, 2), "all": "all"})
    assert study.table["error"].tolist() == [np.inf, np.inf, 0]
    assert study.table["absolute_error"][0] == pytest.approx(ALBEDO @ LUMINANCE, rel=0.01)
    fits = study.table["peak_bytes"][1] / 2**20
    assert study.best(fits).policy == "shaded" and not study.best(fits).ties
    assert "where the reference has no light" in study.best(fits).sentence
    assert "infinite" not in study.verdict().sentence and "<table" in study.report(
        tmp_path / "r.html"
    ).read_text("utf-8")


def test_flicker_is_the_error_that_appears_and_nothing_while_all_stays():
    def blinking(view):
        return np.where((view.instances == 1) & (view.frame in (2, 3)), ABSENT, 0)

    study = compare(roofed(), blinking, paths.Path([FROM_ABOVE] * 5), hysteresis=0, spp=4)
    frames, row = study.frames, study.table.iloc[0]
    assert frames["flicker"][[0, 1, 3]].tolist() == [0, 0, 0] and frames["error"][[0, 1, 4]].tolist() == [
        0,
        0,
        0,
    ]
    assert frames["flicker"][2] == frames["error"][2] and row["worst_pop"] == frames["flicker"].max()
    np.testing.assert_allclose(frames["flicker"][[2, 4]], roof_bias(), rtol=0.04)
    assert row["flicker"] == pytest.approx(roof_bias() * np.sqrt(2 / 4), rel=0.03)
    assert row["error"] == pytest.approx(roof_bias() * np.sqrt(2 / 5), rel=0.03)
    assert study.snapshots("blinking")["flicker"].frame == frames["flicker"].idxmax()


def test_a_tower_behind_a_turning_camera_pops_under_a_frustum_and_not_a_radius():
    scene = Scene(
        [floor(GREY, half=30), box(GREY, half=(2, 10, 2))], None, [np.eye(4), affine(1, (0, 10, 8))]
    )
    low_sun = Lighting(sun=(0, 1, 1.5))
    policies = ["frustum:degrees=0,margin=0", "radius:50"]
    table = compare(scene, policies, paths.spin((0, 1.6, 0), frames=12), lighting=low_sun, hysteresis=0).table
    assert table["flicker_low"][0] > 0.01 and table["shadow_flicker"][0] > 0.05
    assert (table.loc[1, ["flicker", "shadow_flicker", "error"]] == 0).all()


def test_hysteresis_lowers_flicker_when_pacing_across_a_tile_edge():
    path = paths.pacing((0, 1.6, -12), (0, 0, -1), frames=25)
    study = down_the_street("four_tiles:8", path=path, tile_size=8, sweep={"hysteresis": [0, 8]})
    without, with_it = (row for _, row in study.table.iterrows())
    assert 0 < with_it["flicker_high"] < 0.6 * without["flicker_low"]
    assert not study.tie(*study.table["policy"], "flicker") and with_it["mean_bytes"] > without["mean_bytes"]


@pytest.mark.parametrize("latency", [0, 3])
def test_frames_to_recover_from_a_teleport(latency):
    scene = Scene([floor(half=200), quad(np.add(ROOF, (100, 0, 0)), Material(diffuse=0.1))])
    there = Camera((100, 0.5, 0), (100, 0, 0), fov=90)
    path = paths.Path([FROM_ABOVE] * 2 + [there] * 6)
    study = compare(scene, "radius:20", path, latency=latency, tile_size=1000)
    assert study.table["frames_to_recover"][0] == latency
    assert np.flatnonzero(study.frames["error"]).tolist() == list(range(2, 2 + latency))


def test_a_view_of_the_sky_alone_has_no_error_and_no_nan():
    study = compare(roofed(), only(0), paths.Path(Camera((0, 2, 0), (0, 9, 0))))
    assert (study.table[ERRORS] == 0).all(axis=None) and study.frames["pixels"][0] == 0
