"""Pictures and studies of animated scenes, and what only the rasteriser or only rays see."""

from dataclasses import replace

import numpy as np
import pytest
from moving_scenes import Played, blob, menagerie, writhing

import sandbox
from benchmarks.workloads import camera_directions
from sandbox import (
    ABSENT,
    Camera,
    InputError,
    Lighting,
    Material,
    RayCaster,
    Renderer,
    Rig,
    Scene,
    Streamer,
    paths,
)
from tests.cli.command_line import read_exr, run
from tests.lighting.light_scenes import (
    ALBEDO,
    DARK,
    FROM_ABOVE,
    PAINT,
    WHITE_SKY,
    blocks,
    both_frames,
    floor,
    floor_points,
    mean_colour,
    picture,
    polygon_irradiance,
    quad,
    rectangle,
    render,
)
from tests.oracles import affine
from tests.streaming.stream_scenes import Told, at, ball
from tests.study.study_scenes import assert_same_figures

OUTSIDE = Camera((2, 5, 14), (1, 0, 0))
NOON = Lighting(sun=(0, 1, 0), sun_irradiance=np.pi, sky=0)
BLACK = Material(diffuse=0)


@both_frames
def test_a_frame_of_an_animation_is_the_picture_of_the_posed_scene(frame):
    scene = menagerie(1)
    options = {"size": (48, 32), "spp": 4, "frame": frame}
    played, still = (
        render(scene, OUTSIDE, Lighting(), time=1.7, **options),
        render(scene.at(1.7), OUTSIDE, Lighting(), **options),
    )
    assert (np.abs(played - still).max(axis=2) < 0.01).mean() > 0.985
    assert (np.abs(played - render(scene, OUTSIDE, Lighting(), **options)).max(axis=2) > 0.01).mean() > 0.05


def test_the_rasteriser_and_rays_agree_on_every_frame():
    renderer = Renderer(menagerie(2), size=(64, 40), spp=1, bounces=0, fps=2)
    for _ in range(5):
        depth = renderer.render(OUTSIDE).channel("depth").linear.ravel()
        hits = renderer.streamer.caster().intersect(OUTSIDE.eye, camera_directions(OUTSIDE, (64, 40)))
        assert (
            hits.hit.mean() > 0.03
            and np.isclose(depth, np.where(hits.hit, hits.t, 0), rtol=1e-4).mean() > 0.999
        )


def test_a_deformed_emitter_gives_the_light_of_its_new_shape():
    small, large = rectangle(-0.1, 0.1, -0.1, 0.1, 1), rectangle(-0.2, 0.9, -0.6, 0.3, 0.8)
    glowing = Material(diffuse=0, emission=3)
    lamps = [
        quad(small, glowing, rig=Rig(small, targets=(large - small)[:, None])),
        quad(other := small - (0.7, 0.2, 0), glowing),
    ]
    renderer = Renderer(
        Scene([floor(), *lamps], animation=Played(lambda t: {"weights": [t]})),
        DARK,
        size=(32, 32),
        spp=32,
        bounces=0,
        denoise=False,
        fps=1,
    )
    for corners in (small, large):
        expected = (
            3
            * ALBEDO
            / np.pi
            * (polygon_irradiance(floor_points(), corners) + polygon_irradiance(floor_points(), other))
        )
        np.testing.assert_allclose(
            blocks(renderer.render(FROM_ABOVE).linear, 8), blocks(expected, 8), rtol=0.03
        )


def sliding(kind, speed, material=PAINT):
    """A square that moves over a floor: by its instance, a joint, or a morph target."""
    corners, way = rectangle(-0.2, 0.2, -0.2, 0.2, 0.1)[::-1], np.array(speed)
    rigs = {
        "skin": Rig(corners, joints=np.zeros((4, 1), int), shares=np.ones((4, 1))),
        "morph": Rig(corners, targets=np.tile(way, (4, 1, 1))),
    }

    def fields(time):
        moved = [affine(1, time * way)]
        return {"joints": moved, "weights": [time]} | ({"transforms": moved} if kind == "node" else {})

    return Scene(
        [floor(), quad(corners, material, rig=rigs.get(kind))],
        animation=Played(fields, (1,) * (kind == "node")),
    )


@pytest.mark.parametrize("kind", ["node", "skin", "morph", "streamer"])
def test_motion_vectors_lead_to_where_a_point_was(kind):
    scene, way = sliding(kind, (0.05, 0.02, 0)), np.array([0.05, 0.02, 0])
    renderer = Renderer(
        scene.replaced(animation=None) if kind == "streamer" else scene,
        policy="all",
        size=(40, 40),
        spp=1,
        fps=1,
    )
    assert not renderer.render(FROM_ABOVE).channel("motion").linear.any()
    for time in (1, 2):
        if kind == "streamer":
            renderer.streamer.move(1, affine(1, time * way))
        shown = renderer.render(FROM_ABOVE)
        depth, motion = (shown.channel(name).linear for name in ("depth", "motion"))
        on_it = depth < 0.45
        places = floor_points(size=(40, 40))[..., ::2] * (depth / 0.5)[..., None]
        before = (places - way[::2]) / (depth + way[1])[..., None]
        assert on_it.mean() > 0.15 and not motion[~on_it].any()
        np.testing.assert_allclose(
            motion[on_it], (20 * (before - places / depth[..., None]))[on_it], atol=0.01
        )
    assert np.abs(renderer.render(FROM_ABOVE, time=2).channel("motion").linear).max() < 1e-3


@pytest.mark.parametrize("kind", ["node", "skin"])
def test_the_denoiser_keeps_the_history_of_what_moves(kind):
    renderer = Renderer(sliding(kind, (0.01, 0.03, 0)), WHITE_SKY, size=(40, 40), spp=1, fps=1)
    for _ in range(6):
        on_it = renderer.render(FROM_ABOVE).channel("depth").linear < 0.45
    frames = renderer._passes.denoiser._past.frames.read().reshape(40, 40)
    assert np.median(frames[on_it]) > 5.5


def test_a_moving_shadow_leaves_no_trail():
    roof = quad(rectangle(-0.3, 0.3, -2, 2, 0.6), BLACK)
    jumping = Played(lambda t: {"transforms": [affine(1, (0 if t < 8 else 50, 0, 0))]}, (1,))
    renderer = Renderer(Scene([floor(), roof], animation=jumping), WHITE_SKY, size=(32, 32), spp=2, fps=1)
    means = [mean_colour(renderer.render(FROM_ABOVE).linear)[0] / ALBEDO[0] for _ in range(10)]
    assert means[7] < 0.7 and means[8] > 0.93 and means[9] > 0.95


def test_the_foxs_shadow_follows_its_pose(assets, tmp_path):
    file = assets / "scenes/characters/Fox/glTF-Binary/Fox.glb"
    fox = sandbox.load(file, scale=0.01, animation="Run")
    scene = fox.replaced(
        meshes=[*fox.meshes, floor(half=3)],
        instance_mesh=[0, 1],
        transforms=[fox.transforms[0], affine(1, (0, -0.2, 0))],
        instance_names=None,
        drawn=np.array([False, True]),
        traced=True,
    )
    above, size = Camera((0, 2, 0), (0, 0, 0), 50), (96, 96)
    ground = floor_points(replace(above, eye=(0, 2.2, 0)), size).reshape(-1, 3) - (0, 0.2, 0)
    sun = np.array([1, 1.5, 0])
    renderer, shadows = (
        Renderer(scene, Lighting(sun=sun, sky=0), size=size, spp=16, bounces=0, denoise=False, fps=4),
        [],
    )
    for frame in range(3):
        light = renderer.render(above).linear[..., 0].ravel()
        shadows.append(light < 0.5 * light.max())
        expected = RayCaster(fox.at(frame / 4)).occluded(ground, sun)
        assert expected.sum() > 300 and (shadows[-1] ^ expected).sum() < 0.06 * expected.sum()
    assert (shadows[0] ^ shadows[1]).sum() > 0.2 * shadows[0].sum()

    words = "trace", file, "--scale 0.01 --animation Run --size 32 32 --spp 1 --eye 2 0.5 0 -o"
    assert all(run(*words, tmp_path / f"{t}.exr", f"--time {t}").status == 0 for t in (0, 0.3))
    assert np.abs(read_exr(tmp_path / "0.exr") - read_exr(tmp_path / "0.3.exr")).max() > 0.1


@pytest.mark.parametrize("policy", [None, "all"])
@pytest.mark.parametrize(("drawn", "traced"), [(True, False), (False, True), (False, False)])
def test_an_instance_may_be_seen_by_only_the_rasteriser_or_only_rays(drawn, traced, policy):
    scene = Scene(
        [floor(), quad(rectangle(0, 2, -2, 2, 0.2), BLACK)],
        drawn=np.array([True, drawn]),
        traced=np.array([True, traced]),
    )
    shown = picture(scene, FROM_ABOVE, Lighting(sun=(1, 1, 0), sky=0), spp=1, policy=policy)
    assert (shown.channel("depth").linear[:, 17:] < 0.4).all() == drawn
    assert (shown.linear[:, 11:15] == 0).all() == traced and shown.linear[:, :8].min() > 0
    assert RayCaster(scene).intersect((1, 1, 0), (0, -1, 0)).instance[0] == traced


def test_a_scene_that_rays_see_none_of_shows_its_albedo():
    scene = Scene([floor(), quad(rectangle(-2, 2, -2, 2, 1), BLACK)], traced=False)
    np.testing.assert_allclose(mean_colour(render(scene, FROM_ABOVE, WHITE_SKY, spp=1)), ALBEDO, rtol=0.01)


@pytest.mark.parametrize(
    "options", [{}, {"policy": "all"}, {"policy": "coarsest", "raster_error": 1000}], ids=str
)
def test_a_mesh_for_rays_casts_the_shadow_and_is_never_drawn(options):
    drawn = quad(
        rectangle(-0.5, -0.1, -1, 1, 0.3), BLACK, ray_mesh=quad(rectangle(0.1, 0.3, -1, 1, 0.3), BLACK)
    )
    scene = Scene([floor(), drawn])
    shown, x = picture(scene, FROM_ABOVE, NOON, spp=4, **options), floor_points()[0, :, 0]
    assert ((shown.channel("depth").linear[5] < 0.4) == (x < -0.25)).all()
    assert (shown.linear[5, (x > 0.12) & (x < 0.28)] == 0).all() and (
        shown.linear[5, (x > -0.2) & (x < 0.08)] > 0
    ).all()
    assert RayCaster(scene).intersect([(0.2, 1, 0), (-0.3, 1, 0)], (0, -1, 0)).instance.tolist() == [1, 0]


def test_a_deforming_mesh_is_not_shaded_by_its_own_mesh_for_rays():
    fine, coarse = (blob(np.random.default_rng(0), cells, targets=0, joints=1) for cells in (8, 2))
    scene = Scene(replace(fine, ray_mesh=coarse), animation=Played(writhing(np.random.default_rng(1), 1)))
    camera, options = Camera((0, 0, 4), (0, 0, 0)), {"time": 0.8, "spp": 8, "bounces": 0}
    shown, bare = (picture(scene, camera, WHITE_SKY, policy=Told(level), **options) for level in (0, ABSENT))
    assert shown.record.triangles == 48 and np.abs(shown.linear - bare.linear).mean() < 0.003


def crowd(count=12):
    """Two gaits whose coarse level is shared, and a cap of three on the fine one."""
    rng, far = np.random.default_rng(0), ball(1)
    meshes = [replace(blob(rng), levels=[far]) for _ in range(2)]
    places, gait = np.array([affine(1, (3 * i, 1, 0)) for i in range(count)]), writhing(rng, reach=0)

    class Crowd:
        instances = np.arange(count)

        def pose(self, time, eye):
            ranks = np.argsort(np.argsort(np.linalg.norm(places[:, :3, 3] - eye, axis=1), kind="stable"))
            return sandbox.Pose(affine(1, (0, 0, time)) @ places, levels=(ranks >= 3) * 1, **gait(time))

    return Scene(
        [*meshes, floor(half=50)], [*(np.arange(count) % 2), 2], [*places, np.eye(4)], animation=Crowd()
    )


def test_a_crowds_caps_hold_for_rays_and_the_rasteriser_at_once():
    renderer = Renderer(crowd(), size=(8, 8), spp=1)
    for x, near in ((0, [0, 1, 2]), (6, [1, 2, 3]), (30, [9, 10, 11])):
        record, device = renderer.render(at(x, 2, 20)).record, renderer.streamer.scene
        assert np.flatnonzero(renderer.streamer.levels[:12] == 0).tolist() == near
        drawn = device.draw_list.sources.read()
        assert sorted(drawn[(device.shapes.levels[drawn[:, 2]] == 0) & (drawn[:, 1] < 12), 1]) == near
        assert record.triangles == 2 * 192 + 12 + 2


def test_authored_levels_are_built_whole():
    with pytest.raises(InputError, match="build_triangles must be at least 192"):
        Streamer(crowd(), build_triangles=100)


def test_a_study_of_an_animation_measures_the_lag_and_not_the_motion():
    policies = {"all": "all", "slow": Told(0, update_rate=0.5), "none": Told([0, ABSENT])}
    roof = quad(corners := rectangle(-0.3, 0.3, -2, 2, 0.6), BLACK)
    scene = Scene(
        [floor(), roof], animation=Played(lambda t: {"transforms": [affine(1, (6 * t, 0, 0))]}, (1,))
    )
    study = sandbox.compare(
        scene, policies, paths.Path([FROM_ABOVE] * 4), lighting=WHITE_SKY, size=(32, 32), spp=8
    )
    errors = study.frames.pivot(index="frame", columns="policy", values="error")
    hidden = [
        polygon_irradiance(floor_points(), np.add(corners, (0.2 * frame, 0, 0))) / np.pi for frame in range(4)
    ]
    for name, seen in (("slow", [hidden[0], hidden[0], hidden[2], hidden[2]]), ("none", [0] * 4)):
        expected = [
            np.sqrt(((h - s) ** 2).mean()) / (1 - h).mean() for h, s in zip(hidden, seen, strict=True)
        ]
        np.testing.assert_allclose(errors[name], expected, rtol=0.04)
    assert not errors["all"].any() and not study.frames["flicker"].any()


def test_a_study_of_a_crowd_resumes_with_the_same_figures(tmp_path):
    path = paths.waypoints([(0, 2, 8), (24, 2, 6)], frames=6)
    options = {"lighting": Lighting(), "size": (24, 16), "hysteresis": 0}
    names = ["all", "radius:9", "update_rate:4 & radius:12"]
    sandbox.compare(crowd(), names[1], path, folder=tmp_path, **options)
    whole = sandbox.compare(crowd(), names, path, **options)
    assert_same_figures(sandbox.compare(crowd(), names, path, folder=tmp_path, **options), whole)
    table = whole.table
    assert table["error"][0] == 0 and (table["error_high"][1:] > 0).all()
    assert table["triangles_refitted"][0] > table["triangles_refitted"][2] > 0


def test_a_mesh_for_rays_is_not_blamed_for_what_is_missing_beside_it():
    wall = quad(
        corners := rectangle(-3, 3, 0, 2, 0)[:, [0, 2, 1]] + (0, 0, -0.6),
        PAINT,
        ray_mesh=quad(corners, PAINT),
    )
    scene = Scene(
        [floor(), wall, quad(rectangle(-3, 3, -0.5, 3, 2), BLACK)], instance_names=["floor", "wall", "roof"]
    )
    options = {"lighting": WHITE_SKY, "size": (24, 24)}
    blame = sandbox.compare(scene, {"bare": Told([0, 0, ABSENT])}, paths.Path(FROM_ABOVE), **options).blame()
    assert blame["name"].tolist() == ["roof"] and blame["share"][0] == pytest.approx(1, abs=1e-3)
