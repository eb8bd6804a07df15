"""Scenes that break renderers which stream, or which trace another level than they draw."""

import numpy as np
import pytest
from stream_scenes import MB, Told, assert_record_is_true, at, ball, chain_of, row_of_balls, tree_bytes

from sandbox import ABSENT, Camera, Lighting, Material, Renderer, Scene, Streamer, Texture, paths
from sandbox.policies import COARSEST
from tests.lighting.light_scenes import (
    ALBEDO,
    FROM_ABOVE,
    PAINT,
    WHITE_SKY,
    blocks,
    box,
    floor,
    mean_colour,
    picture,
    quad,
    rectangle,
    render,
)
from tests.oracles import affine

NOON = Lighting(sun=(0, 1, 0), sun_irradiance=np.pi, sky=0)  # an open floor shows its albedo
WHITE = Material(diffuse=1)
SPHERE = ball(16, WHITE, smooth=True)
BALL = tree_bytes(192)


def test_a_sealed_room_is_black_until_its_walls_are_streamed_out():
    scene, options = Scene([floor(half=0.9), box(PAINT)]), {"size": (16, 16), "spp": 4}
    assert render(scene, FROM_ABOVE, NOON, policy="all", **options).max() == 0
    leaked = render(scene, FROM_ABOVE, NOON, policy=Told([0, ABSENT]), **options)
    np.testing.assert_allclose(mean_colour(leaked), ALBEDO, rtol=0.01)


@pytest.mark.parametrize("pieces", [{}, {"build_triangles": 800}], ids=["whole", "cut"])
@pytest.mark.parametrize(
    ("scale", "shared"), [(1, False), (1, True), (10, True), (0.1, False), ((3, -2, 1.5), True)], ids=str
)
@pytest.mark.parametrize(
    ("level", "raster_error"), [(COARSEST, 0), (1, 0), (0, 50), (1, 50)], ids=lambda value: str(value)
)
def test_a_sphere_is_not_shaded_by_another_level_of_itself(level, raster_error, scale, shared, pieces):
    """Nothing stands between a convex thing and the sky, so it shows as if nothing were resident."""
    size = np.abs(scale).max()
    places = [affine(scale), affine(1e-3 * size, (0, 0, -5 * size))][: 1 + shared]
    scene, camera = (
        Scene(SPHERE, [0] * len(places), places),
        Camera(size * np.array([1, 1.2, 2]), (0, 0, 0), 50),
    )
    options = {"spp": 16, "bounces": 0, "raster_error": raster_error} | pieces
    bare, shown = (picture(scene, camera, WHITE_SKY, policy=Told(p), **options) for p in (ABSENT, level))
    assert (
        shown.record.instances >= (4 if pieces else 1) and (shown.channel("depth").linear > 0).mean() > 0.15
    )
    assert blocks(bare.linear - shown.linear, 2).max() < 0.04
    assert (bare.linear - shown.linear).mean() < 0.002


def test_a_coarse_mesh_still_shades_itself_from_afar():
    """Only the nearby part of another level is ignored: a hollow ball is dark inside."""
    for level, raster_error in ((2, 0), (0, 50)):
        options = {"policy": Told(level), "raster_error": raster_error, "spp": 8, "bounces": 0}
        assert render(Scene(SPHERE), at(0), WHITE_SKY, **options).mean() < (0.01 if raster_error else 0.1)


@pytest.mark.parametrize("shared", [False, True])
def test_levels_follow_a_meshs_size_in_the_world(shared):
    chain, scales, size = chain_of(SPHERE), (0.1, 1, 10), (64, 64)
    errors, focal = np.array([lod.error for lod in chain]), 32 / np.tan(np.radians(30))
    meshes = [SPHERE] if shared else [ball(16, WHITE) for _ in scales]
    # Each is 12 m from the eye.
    places = [affine(scale, np.roll((0, 0, -12 - scale), i)) for i, scale in enumerate(scales)]
    scene = Scene(meshes, [0, 0, 0] if shared else None, places)
    expected = [np.flatnonzero(errors * scale * focal / 12 <= 0.4).max() for scale in scales]
    assert expected[0] > expected[1] > expected[2]

    renderer = Renderer(scene, policy="screen_error_lod:0.4", raster_error=0.4, size=size, spp=1)
    for instance, place in enumerate(places):
        renderer.render(Camera((0, 0, 0), place[:3, 3] + 1e-3))
        assert renderer.streamer.levels.tolist() == expected
        drawn = {row[1]: row[3] for row in renderer.streamer.scene.draw_list.sources.read()}
        assert renderer.streamer.scene.shapes.levels[drawn[instance]] == expected[instance]


@pytest.mark.parametrize(("policy", "pops"), [("frustum:degrees=0,margin=0", True), ("radius:100", False)])
def test_a_tower_behind_a_turning_camera(policy, pops):
    """The camera stands in its shadow, and always sees the ground at its feet."""
    scene = Scene([floor(half=60), box(PAINT, (4, 20, 4))], None, [np.eye(4), affine(1, (0, 20, -25))])
    lighting = Lighting(sun=(0, 1, -1), sun_irradiance=np.pi * 2**0.5, sky=0)
    renderer = Renderer(
        scene, lighting, policy=policy, linger=1, size=(16, 16), spp=1, bounces=0, denoise=False
    )
    turns = np.linspace(0, 2 * np.pi, 13)
    lit = [
        renderer.render(Camera((0, 1, 0), (np.sin(t), 0.7, -np.cos(t)))).linear[-1, 8, 0] / ALBEDO[0]
        for t in turns
    ]
    np.testing.assert_allclose([lit[0], lit[6], lit[-1]], [0, pops, 0], atol=0.01)
    assert np.count_nonzero(np.abs(np.diff(lit)) > 0.5) == 2 * pops


def test_walking_a_b_a_on_a_tight_budget_gives_the_same_picture():
    balls = row_of_balls(12, step=2.2)
    scene = Scene([*balls.meshes, floor(half=30)], None, [*balls.transforms, affine(1, (0, -1, 0))])
    budgets = {"budget_mb": 3.5 * BALL / MB, "build_triangles": 200, "latency": 1}
    renderer = Renderer(scene, policy="radius:5", size=(24, 16), spp=2, denoise=False, **budgets)
    first = renderer.render(at(2, 0.5, 9))
    levels, resident = renderer.streamer.levels, []
    for x in [*range(3, 25), *range(25, 2, -1), *[2] * 5]:
        assert_record_is_true(renderer.streamer, renderer.streamer.step(at(x, 0.5, 9)))
        resident.append(renderer.streamer.levels[0] == 0)
    renderer.frame_number = 0  # the same random numbers
    np.testing.assert_array_equal(renderer.render(at(2, 0.5, 9)).linear, first.linear)
    np.testing.assert_array_equal(renderer.streamer.levels, levels)
    assert not resident[22]


@pytest.mark.parametrize("policy", ["tiles:size=20,radius=20", "four_tiles:40", "distance_lod:14.5"])
def test_pacing_across_an_edge_builds_nothing_after_the_first_crossing(policy):
    scene, path = row_of_balls(12), paths.pacing((60, 0, 5), (1, 0, 0))

    def later_work(**settings):
        streamer = Streamer(scene, policy, tile_size=20, **settings)
        records = [streamer.step(camera) for camera in path]
        return sum(r.builds + r.tiles_built + r.evictions for r in records[len(path) // 3 :])

    assert later_work() == 0 and later_work(hysteresis=0) > 0


def test_after_a_teleport_the_budget_holds_and_the_wait_is_reported():
    streamer = Streamer(row_of_balls(30), "radius:30", build_triangles=2 * 192, latency=1)
    assert streamer.step(at(40, 0, 5)).instances == 6
    records = [streamer.step(at(240, 0, 5)) for _ in range(5)]
    assert [r.waiting for r in records] == [6, 4, 2, 0, 0]
    assert [r.triangles_built for r in records] == [0, 384, 384, 384, 0]
    assert records[0].evictions == 6 and np.flatnonzero(streamer.levels == 0).tolist() == list(range(21, 27))


def test_leaf_cards_masked_opaque_and_omitted_give_three_shadows():
    pixels = np.full((1, 2, 4), 255, np.uint8)
    pixels[0, 1, 3] = 0  # the half towards +X is cut out
    halves = []
    for mode, policy in (("mask", "all"), ("opaque", "all"), ("mask", "without:foliage")):
        leaf = Material(diffuse_texture=Texture(pixels, nearest=True, wrap="clamp"), alpha_mode=mode)
        scene = Scene([floor(), quad(rectangle(-1, 1, -1, 1, 2), leaf)])
        image = render(scene, FROM_ABOVE, NOON, policy=policy, size=(16, 16), spp=1, bounces=0) / ALBEDO
        halves.append([image[:, :7].mean(), image[:, 9:].mean()])
    np.testing.assert_allclose(halves, [(0, 1), (0, 0), (1, 1)], atol=0.01)
