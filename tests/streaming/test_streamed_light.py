"""Light where what rays meet is not what is drawn, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from stream_scenes import AT_ONCE, Told, at, ball, chain_of, row_of_balls, sheet

import sandbox
from kernels.launch import compile_listeners
from sandbox import ABSENT, Camera, Lighting, Material, Renderer, Scene
from sandbox.frames.settings import CHANNELS
from sandbox.policies import COARSEST
from tests.cli.command_line import CORNELL, COURTYARD
from tests.lighting.light_scenes import (
    ALBEDO,
    DARK,
    FROM_ABOVE,
    PAINT,
    WHITE_SKY,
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

SIZE = (16, 16)
BLACK = Material(diffuse=0)
EMITTER_STATES = {
    "resident": Told(0),
    "absent": Told([0, ABSENT]),
    "coarse": Told([0, 1]),
    "coarsest": Told([0, COARSEST]),
    "blended with coarse": Told(0, second=1, blend=0.5),
    "fading in": Told([0, ABSENT], second=0, blend=0.3),
}
emitter_states = pytest.mark.parametrize("policy", EMITTER_STATES.values(), ids=EMITTER_STATES)


def floor_light(scene, lighting, **settings):
    """Over the floor's albedo."""
    return render(scene, FROM_ABOVE, lighting, **{"size": SIZE, "spp": 64, "bounces": 0} | settings) / ALBEDO


@pytest.mark.parametrize("file", [CORNELL, COURTYARD], ids=lambda file: file.stem)
def test_all_through_the_streamer_is_the_unstreamed_picture(file):
    scene = sandbox.load(file)
    plain, streamed = (sandbox.trace(scene, size=(32, 24), spp=2, policy=policy) for policy in (None, "all"))
    assert plain.record is None and streamed.record.instances >= len(scene.instance_mesh)
    np.testing.assert_array_equal(streamed.linear, plain.linear)


def test_cutting_into_pieces_changes_no_light():
    scene = Scene([sheet(24, 12, PAINT, lambda x, z: np.sin(x) * np.cos(z)), ball(8)], None)
    camera, options = Camera((0, 6, 9), (0, 0, 0)), {"spp": 4, "bounces": 2}
    whole, cut = (render(scene, camera, Lighting(), **options, **more) for more in ({}, {"tile_size": 4}))
    assert (np.abs(whole - cut).max(axis=2) > 1e-3).mean() < 0.005


@emitter_states
def test_a_panel_lights_at_full_weight(policy):
    panel = sheet(8, 1, Material(diffuse=0, emission=3))
    assert len(chain_of(panel)) > 1
    light = floor_light(
        Scene([floor(), panel], None, [np.eye(4), affine(1, (0, 0.7, 0))]), DARK, policy=policy
    )
    expected = 3 / np.pi * polygon_irradiance(floor_points(size=SIZE), rectangle(-1, 1, -1, 1, 0.7))
    np.testing.assert_allclose(mean_colour(light), expected.mean(), rtol=0.015)


def globe_light(policy, two_sided):
    """Over that of a sphere."""
    globe = ball(10, Material(diffuse=0, emission=3, two_sided=two_sided))
    scene = Scene([floor(), globe], None, [np.eye(4), affine(1.2, (0, 2, 0))])
    distances = np.linalg.norm(floor_points(size=SIZE) - (0, 2, 0), axis=2)
    expected = 3 * (1.2 / distances) ** 2 * 2 / distances
    return floor_light(scene, DARK, policy=policy).mean() / expected.mean()


@emitter_states
@pytest.mark.parametrize("two_sided", [False, True])
def test_a_globe_lights_at_full_weight(policy, two_sided):
    assert globe_light(policy, two_sided) == pytest.approx(1, rel=0.03)


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("winding", [(0, 1, 2), (0, 2, 1)])
def test_an_absent_globe_shines_inside_itself_and_only_once_outside(copies, mirror, winding):
    globe = ball(10, Material(diffuse=0, emission=3))
    globe = replace(globe, triangles=globe.triangles[:, winding])
    for radius, height in ((1.2, 2), (50, 0)):
        places = [
            np.eye(4),
            affine(radius * np.array([mirror, 1, 1]), (0, height, 0)),
            affine(1e-3, (0, -99, 0)),
        ]
        scene = Scene([floor(), globe], [0, 1, 1][: 1 + copies], places[: 1 + copies])
        absent, resident = (
            floor_light(scene, DARK, policy=Told([0, level, level][: 1 + copies]), tile_size=1000)
            for level in (ABSENT, 0)
        )
        assert absent.mean() == pytest.approx(resident.mean(), rel=0.03)


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("blend", [0.25, 0.7])
def test_a_blend_is_that_mixture_of_the_two_pictures(blend, shared):
    """With one roof, every path sees one of the two scenes, however often it bounces."""
    roof = sheet(16, 1, PAINT, lambda x, z: 0.25 * np.sin(7 * x) * np.sin(7 * z))
    places = [np.eye(4), affine(1, (0, 0.8, 0)), affine(1, (0, -9, 0))][: 2 + shared]
    scene = Scene([floor(), roof], [0, 1, 1][: 2 + shared], places)
    for first, second in ((ABSENT, 0), (0, COARSEST)):
        levels = [0, first, first][: 2 + shared]
        a, b, mixed = (
            floor_light(scene, Lighting(), bounces=2, policy=Told(levels, second=second, blend=share))
            for share in (0, 1, blend)
        )
        change = (b - a).ravel()
        assert (mixed - a).ravel() @ change / (change @ change) == pytest.approx(blend, abs=0.04)


@pytest.mark.parametrize("bounces", [0, 1])
@pytest.mark.parametrize("sky", [1, np.ones((4, 8, 3))], ids=["uniform", "map"])
@pytest.mark.parametrize("length", [0.9, 1.5, 3])
def test_a_short_ray_finds_the_sky_beyond_a_roof(length, sky, bounces):
    """It reaches a roof at height 1 where its cosine is above 1 / length."""
    scene = Scene([floor(), quad(rectangle(-9, 9, -9, 9, 1), BLACK)])
    light = floor_light(
        scene, Lighting(sun_irradiance=5, sun=(0, 1, 0), sky=sky), ray_length=length, bounces=bounces
    )
    np.testing.assert_allclose(mean_colour(light), min(1 / length**2, 1), rtol=0.04)


@pytest.mark.parametrize("length", [0.5, 1.0])
def test_an_emitter_beyond_the_ray_length_lights_at_full_weight(length):
    corners = rectangle(-1, 1, -1, 1, 0.7)
    scene = Scene([floor(), quad(corners, Material(diffuse=0, emission=3))])
    expected = 3 / np.pi * polygon_irradiance(floor_points(size=SIZE), corners).mean()
    np.testing.assert_allclose(mean_colour(floor_light(scene, DARK, ray_length=length)), expected, rtol=0.015)


@pytest.mark.parametrize("frame", ["hybrid", "reference"])
@pytest.mark.parametrize("sky", [0, 2, np.full((4, 8, 3), 2.0)], ids=["black", "uniform", "map"])
@pytest.mark.parametrize("miss", [(0, 0, 0), (0.5, 1, 3)])
def test_a_miss_finds_what_it_is_told_and_the_camera_the_sky(miss, sky, frame):
    camera, lighting = Camera((0, 0.2, 0), (0, 0.2, -1)), Lighting(sun_irradiance=0, sky=sky)
    for bounces in (0, 1):
        image = render(
            Scene(floor()), camera, lighting, size=SIZE, spp=2, miss=miss, frame=frame, bounces=bounces
        )
        np.testing.assert_allclose(image[:7], np.mean(sky), rtol=1e-5)
        np.testing.assert_allclose(mean_colour(image[10:]), ALBEDO * miss, rtol=0.01)


@pytest.mark.parametrize("raster_error", [0, 2])
def test_the_gbuffer_is_the_same_whatever_the_policy(raster_error):
    scene, camera = row_of_balls(3, step=2.5, shared=True, cells=8), Camera((-1, 1, 8), (4, 0, 5))
    options = {"spp": 1, "raster_error": raster_error}
    pictures = [
        picture(scene, camera, WHITE_SKY, policy=p, **options) for p in (None, "coarsest", "radius:1")
    ]
    assert (pictures[0].channel("depth").linear > 0).mean() > 0.1
    for name in CHANNELS[2:]:
        for other in pictures[1:]:
            np.testing.assert_array_equal(other.channel(name).linear, pictures[0].channel(name).linear, name)


@pytest.mark.parametrize(
    ("options", "needed"),
    [
        ({}, False),
        ({"policy": "all", "budget_mb": 0.02}, False),
        ({"policy": "radius:9 & tiles:20 & solid_angle:1"}, False),
        ({"policy": lambda view: np.where(view.full_bytes > 0, 0, ABSENT)}, False),
        ({"policy": "level:1"}, True),
        ({"policy": lambda view: 0 * view.levels}, True),
        ({"raster_error": 1}, True),
    ],
)
def test_levels_are_made_only_when_needed(options, needed, tmp_path, monkeypatch):
    monkeypatch.setenv("SANDBOX_CACHE", str(tmp_path))
    sandbox.trace(row_of_balls(2), at(5, 0, 9), size=SIZE, spp=1, **options)
    assert any(tmp_path.rglob("*")) == needed


def yard(*places):
    """At each place a floor under a shared ball, and a camera."""
    shifts = [affine(1, np.add(place, (0, lift, 0))) for place in places for lift in (0, 1.1)]
    cameras = [Camera(np.add(place, (2, 3, 4)), place) for place in places]
    return Scene([floor(), ball(6, PAINT)], [0, 1] * len(places), shifts), cameras


def differs(image, expected):
    return np.abs(image - expected).mean() / expected.mean()


def test_a_georeferenced_scene_streams_as_one_at_the_origin():
    images = []
    for place in ((0, 0, 0), (691_000.3, 520, -5_334_000.7)):
        scene, (camera,) = yard(place)
        images.append(render(scene, camera, Lighting(), spp=4, policy="radius:20 & level:1"))
    assert differs(*images) < 0.002


def test_a_teleport_of_100_km_gives_the_same_picture():
    scene, (here, there) = yard((0, 0, 0), (1e5, 0, 300))
    renderer = Renderer(scene, policy="radius:20 & level:1", size=(32, 32), spp=4, denoise=False)
    images = []
    for camera in (here, there, here):
        renderer.frame_number = 0  # the same random numbers
        shown = renderer.render(camera)
        assert (shown.record.instances, shown.record.waiting) == (2, 0)
        images.append(shown.linear)
    assert differs(images[1], images[0]) < 0.005
    np.testing.assert_array_equal(images[2], images[0])


def test_streaming_compiles_no_kernel_again():
    def stream(scene, size, budget_mb):
        rng, moved = np.random.default_rng(0), 0
        renderer = Renderer(scene, policy=Told(0), size=size, spp=1, budget_mb=budget_mb, **AT_ONCE)
        for frame in range(12):
            moved += renderer.render(at(frame, 1, 9)).record.bytes_moved
            renderer.streamer.move(0, affine(1, (frame, 0, 0)))
            renderer.streamer.add(0, affine(1, (frame, 3, 0)))
            first, second = rng.integers(ABSENT, 3, (2, len(renderer.streamer.source)))
            renderer.streamer.policy = Told(first, second=second, blend=0.5)
        return moved

    assert stream(row_of_balls(6), SIZE, None) + stream(row_of_balls(8), SIZE, 0.03) > 0
    compiled = []
    compile_listeners.append(compiled.append)
    try:
        stream(row_of_balls(9, cells=5), (21, 9), 0.06)
        stream(row_of_balls(40, shared=True, cells=3), (5, 30), None)
    finally:
        compile_listeners.remove(compiled.append)
    assert compiled == []
