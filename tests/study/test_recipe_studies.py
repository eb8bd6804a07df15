"""Recipes in studies, against closed forms and against studies of policies."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from study_scenes import (
    ROOF,
    SIZE,
    assert_same_figures,
    compare,
    down_the_street,
    only,
    roofed,
    without_times,
)

import sandbox
from sandbox import InputError, Lighting, Material, PolicyWarning, Scene, passes, paths
from sandbox.frames import names
from sandbox.scene.effects import Fog
from tests.lighting.light_scenes import FROM_ABOVE, floor, quad
from tests.oracles import affine


def even(shot, level=1.0, noise=0.0):
    """The same light on every pixel, with noise whose mean is 0."""
    surfaces, shape = passes.gbuffer(shot), (*shot.size[::-1], 1)
    light = level + noise * np.random.default_rng(shot.seed).standard_normal(shape)
    shot.count_bytes("table", 1000)
    ambient = passes.Buffer.of(light.repeat(3, axis=2).astype(np.float32))
    return passes.combine(shot, surfaces, ambient=ambient)


def rows(study):
    return study.table.set_index("policy")


def open_floor(recipes, **options):
    return compare(Scene([floor(Material(diffuse=0.5))]), None, recipes=recipes, **options)


def test_a_known_bias_is_found_and_noise_counts_only_in_one_frames_error():
    study = open_floor(even, sweep={"level": [0.5, 0.6], "noise": [0, 0.2]})
    table = study.table.set_index(["level", "noise"])
    assert table.loc[(0.6, 0), ["error", "leak", "total_error", "frame_error"]].tolist() == pytest.approx(
        [0.2] * 4, abs=0.005
    )
    assert table.loc[(0.5, 0), "error"] < 0.005
    for level, bias in ((0.5, 0), (0.6, 0.2)):
        row = table.loc[level, 0.2]
        assert row["error_low"] <= bias <= row["error_high"] < bias + 0.15
        assert row["frame_error"] == pytest.approx(np.hypot(bias, 0.4), rel=0.1)
        assert row["frame_error_low"] <= row["frame_error"] <= row["frame_error_high"]


def test_traced_light_has_the_figures_of_the_hybrid_frame():
    policies = {"near": "radius:8", "all": "all"}
    plain, cooked = down_the_street(policies), down_the_street(policies, recipes="traced")
    assert cooked.table["policy"].tolist() == ["traced, near", "traced, all"]
    figures = ["error", "error_low", "error_high", "leak", "shadow_error", "flicker", "shadow_flicker"]
    figures += ["mean_bytes", "peak_bytes", "reference_mean", "builds"]
    assert plain.table["error"][0] > 0.05 and plain.table["flicker"][0] > 0
    np.testing.assert_allclose(cooked.table[figures], plain.table[figures], rtol=2e-3)
    assert cooked.table.loc[1, ["error", "shadow_error", "total_error", "flip"]].tolist() == [0] * 4
    assert cooked.table.loc[1, "frame_error"] > 0


def test_an_emitters_light_is_ambient_and_total_error_ignores_the_sorting():
    def lumped(shot):
        surfaces = passes.gbuffer(shot)
        return passes.combine(shot, surfaces, lamps=passes.traced_light(shot, surfaces))

    scene = Scene([floor(), quad(ROOF, Material(diffuse=0, emission=2, two_sided=True))])
    dark = Lighting(sun_irradiance=0, sky=(0, 0, 0))
    table = rows(compare(scene, None, recipes=["traced", lumped], lighting=dark))
    assert table.loc["traced", "reference_mean"] > 0.1
    assert table.loc["lumped", "mean_error"] == pytest.approx(-1)
    assert table.loc["lumped", "total_error"] < 1e-5


def test_the_bvh_counts_only_if_rays_are_traced():
    def both(shot):
        light = even(shot)
        passes.traced_light(shot, passes.gbuffer(shot))  # after the light that is measured
        return light

    study = compare(roofed(), None, recipes=[even, "traced", both])
    table, bvh = rows(study), compare(roofed(), "all").table["mean_bytes"][0]
    assert table["mean_bytes"].tolist() == [1000, bvh, bvh + 1000]
    assert table["instances"].tolist() == [0, 2, 2]
    assert study.memory.to_dict("list") == {"BVH": [0, bvh, bvh], "table": [1000, 0, 1000]}
    assert (table["frame_seconds"] > table["light_seconds"]).all()


def test_a_fill_in_is_crossed_with_policies_and_its_bytes_count():
    slope = np.array([(0.5, 0, -2), (0.5, 0, 2), (2.5, 3, 2), (2.5, 3, -2)])
    scene = Scene([floor(), quad(slope, Material(diffuse=0))], tags={"terrain": [False, True]})
    table = rows(compare(scene, {"floor": only(0)}, recipes=["traced", "traced+heights"]))
    bare, filled = table.loc["traced, floor"], table.loc["traced+heights, floor"]
    assert bare["error"] > 0.05 and filled["error"] < 0.2 * bare["error"]
    assert filled["mean_bytes"] == bare["mean_bytes"] + filled["pass_bytes"] > bare["mean_bytes"]


def test_jitter_and_scale_do_not_move_the_reference():
    def small(shot):
        surfaces = passes.gbuffer(shot, jitter=True, scale=0.5)
        return passes.upscale(
            shot, passes.combine(shot, surfaces, ambient=passes.traced_light(shot, surfaces))
        )

    assert compare(roofed(), None, recipes=small).table["error"][0] == 0


def test_the_final_picture_tells_what_later_passes_hide():
    def veiled(shot, veil=0.0):
        surfaces = passes.gbuffer(shot)
        light = passes.combine(shot, surfaces, ambient=passes.traced_light(shot, surfaces))
        return passes.Buffer.of((1 - veil) * light.read() + veil)

    path = paths.Path([FROM_ABOVE] * 2)
    policies = {"floor": only(0), "all": "all"}
    table = rows(compare(roofed(), policies, path, recipes=veiled, sweep={"veil": [0, 0.5, 1]}, final=True))
    lit, final = (table.filter(like="floor", axis=0)[name].tolist() for name in ("lit_flip", "final_flip"))
    assert lit[0] == lit[1] == lit[2] == final[0] > final[1] > final[2] == 0
    assert not table.filter(like="all", axis=0)[["lit_flip", "final_flip"]].any(axis=None)


def test_a_recipe_that_fails_or_would_spoil_the_figures_is_marked_alone():
    def broken(shot):
        return 1 / 0

    def uncombined(shot):
        return passes.Buffer.of_size(*SIZE)

    def remembering(shot):
        seen = shot.keep("seen", list)
        seen.append(shot.seed % 7)
        return even(shot, np.mean(seen) + len(seen))

    with pytest.warns(PolicyWarning):
        study = open_floor([broken, uncombined, remembering, even])
    assert study.finished["policy"].tolist() == ["even"]
    assert f"broken, line {broken.__code__.co_firstlineno + 1}: ZeroDivisionError" in study.failures["broken"]
    assert "passes.combine" in study.failures["uncombined"]
    assert "not the same twice" in study.failures["remembering"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "nothing to compare"),
        ({"recipes": []}, "no recipe"),
        ({"recipes": "reference"}, "measured against"),
        ({"recipes": ["probe"]}, "no frame called 'probe'"),
        ({"recipes": [even, even]}, "two recipes"),
        ({"recipes": even, "frame": "probes"}, "either"),
        ({"final": True}, "needs one"),
        ({"recipes": even, "sweep": {"radius": [1]}}, "nothing called 'radius'"),
    ],
)
def test_bad_requests_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        compare(roofed(), None, **options)


def smoothed(shot):
    surfaces = passes.gbuffer(shot, jitter=True)
    light = passes.combine(shot, surfaces, ambient=passes.traced_light(shot, surfaces))
    return passes.taa(shot, light, surfaces)


def test_a_study_resumes_to_the_same_figures_with_its_history(tmp_path):
    def study():
        return down_the_street("radius:8", 6, recipes=[smoothed, even], final=True, seeds=3, folder=tmp_path)

    whole = study()
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as database, database:
        database.execute("DELETE FROM frames WHERE frame IN (1, 4, 5)")
    assert_same_figures(whole, study())
    assert_frame_equal(*(without_times(one.table) for one in (whole, sandbox.open_study(tmp_path))))
    assert "Lighting techniques" in (tmp_path / "report.html").read_text()
    assert "final_flip" in (tmp_path / "summary.csv").read_text()


def test_a_changed_recipe_is_not_resumed(tmp_path):
    def kept(level):
        return open_floor({"mine": lambda shot: even(shot, level)}, folder=tmp_path)

    first = kept(0.5)
    with pytest.raises(InputError, match="recipe of 'mine' was edited"):
        kept(0.5001)  # the source is the same
    with pytest.raises(InputError, match="recipes was true"):
        compare(Scene([floor(Material(diffuse=0.5))]), {"mine": "all"}, folder=tmp_path)
    with pytest.raises(InputError, match="effects has changed"):
        foggy = Scene([floor(Material(diffuse=0.5))], effects=Fog())
        compare(foggy, None, recipes={"mine": lambda shot: even(shot, 0.5)}, folder=tmp_path)
    assert_frame_equal(kept(0.5).table, first.table)


def test_the_techniques_that_are_said_to_be_rayless_get_one_row():
    table = compare(roofed(), ["all", "radius:1"], recipes=["flat", "traced"], seeds=3).table
    assert table["policy"].tolist() == ["flat", "traced, all", "traced, radius:1"]
    assert table["bvh_bytes"][0] == 0
    assert all(callable(names.recipe_of(name)) for name in names.TECHNIQUES)


def test_a_recipe_may_have_kernels_of_its_own(tmp_path):
    (tmp_path / "own.py").write_text("""
from kernels.core.buffers import Buffer, add_scaled
from kernels.launch import kernel
from kernels.runtime import vec3
from sandbox import passes

@kernel
def fill(light: Buffer) -> None:
    for pixel in range(light.width * light.height):
        light.pixels[pixel] = vec3(0.5)

def filled(shot):
    light = Buffer.of_size(*shot.size)
    fill(light)
    add_scaled(light, 0.2, light)
    return passes.combine(shot, passes.gbuffer(shot), ambient=light)
""")
    assert open_floor(f"{tmp_path}/own.py:filled").table["error"][0] == pytest.approx(0.2, abs=0.005)


def test_an_animated_scene_under_a_policy_that_lags_has_the_hybrid_frames_figures():
    scene = roofed().replaced(animation=Sliding())
    path, slow = paths.Path([FROM_ABOVE] * 4), lambda view: sandbox.Request(0, update_rate=0.3)
    plain, cooked = (compare(scene, {"slow": slow}, path, **more) for more in ({}, {"recipes": "traced"}))
    assert plain.table["error"][0] > 0.05
    figures = ["error", "flicker", "mean_bytes"]
    np.testing.assert_allclose(cooked.table[figures], plain.table[figures], rtol=2e-3)


class Sliding:
    instances = (1,)

    def pose(self, time, eye):
        return sandbox.Pose(transforms=[affine(1, (-10 * time, 0, 0))])


def test_a_games_name_is_its_recipe():
    from sandbox.frames import recipes

    assert [names.recipe_of(name) for name in names.GAMES] == [
        recipes.metro,
        recipes.re2,
        recipes.diablo,
        recipes.plague,
    ]
