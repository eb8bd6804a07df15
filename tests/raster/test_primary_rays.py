"""The rasteriser sees what primary rays see, except on edges."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sandbox
from benchmarks.workloads import SCENES, load_view
from sandbox import Camera, Mesh, RayCaster, Renderer, Scene
from tests.oracles import (
    ROUNDING,
    TRANSFORM_KINDS,
    affine,
    brute_force,
    closed_sphere,
    random_scene,
    random_transform,
    scene_size,
    unit,
    world_triangles,
)
from tests.raster.drawing import gbuffer, sight_lines, visible

COURTYARD = Path(__file__).parents[2] / "data/courtyard.glb"


def assert_agrees_with_rays(scene, camera, size, jitter=(0, 0)):
    """Gives the shares of pixels with the same triangle, and with a surface."""
    lines = sight_lines(camera, size, jitter).reshape(-1, 3)
    hits, (corners, starts) = RayCaster(scene).intersect(camera.eye, lines), world_triangles(scene)
    instance, triangle = (image.ravel() for image in visible(scene, camera, size, jitter))
    depth = gbuffer(scene, camera, size, jitter).depth.ravel()
    drawn, traced = starts[instance] + triangle, starts[hits.instance] + hits.triangle
    same = (instance == hits.instance) & (triangle == hits.triangle)

    # Depths are compared across the surface, since along a grazing line any rounding is magnified.
    both = hits.hit & (instance >= 0)
    a, b, c = corners[traced[both]].transpose(1, 0, 2)
    gaps = np.full(len(lines), np.inf)
    gaps[both] = np.abs(
        (depth[both] - hits.t[both]) * (unit(np.cross(b - a, c - a)) * lines[both]).sum(axis=1)
    )
    close = gaps < ROUNDING * scene_size(scene)
    assert close[same & both].mean() > 0.999 if both.any() else same.all()

    # A pixel may differ only where surfaces coincide, or within a hundredth of a pixel of an edge.
    for pixel in np.flatnonzero(~same & ~close):
        rows = [row[pixel] for row, met in ((drawn, instance >= 0), (traced, hits.hit)) if met[pixel]]
        offsets = corners[rows] - camera.eye
        planes = unit(np.cross(offsets, np.roll(offsets, 1, axis=1)))
        step = np.linalg.norm(lines[1] - lines[0])
        assert np.abs(planes @ lines[pixel]).min() < 0.01 * step, f"pixel {pixel}"
    assert (same | close).mean() > 0.999
    return same.mean(), hits.hit.mean()


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32), st.integers(1, 40), st.floats(5, 150), st.sampled_from([(40, 30), (230, 170)]))
def test_random_scenes(seed, instances, fov, size):
    rng = np.random.default_rng(seed)
    scene = random_scene(rng, 10, instances, most_triangles=150)
    target = world_triangles(scene)[0][0].mean(axis=0)
    camera = Camera(rng.uniform(-4, 4, 3), target, fov, up=rng.normal(size=3))
    assert_agrees_with_rays(scene, camera, size, rng.uniform(-0.5, 0.5, 2))


@pytest.mark.parametrize("offset", [0, 5e6], ids=["at the origin", "georeferenced"])
def test_against_the_brute_force(offset):
    rng, size = np.random.default_rng(0), (48, 36)
    scene = random_scene(rng, 10, 20, TRANSFORM_KINDS[:-1]).transformed(affine(1, offset))
    camera = Camera(np.add((1, 2, 5), offset), np.full(3, offset), 60)
    (corners, starts), lines = world_triangles(scene), sight_lines(camera, size).reshape(-1, 3)
    expected = brute_force(corners, camera.eye, lines, np.inf, ROUNDING * scene_size(scene))
    instance, triangle = (image.ravel() for image in visible(scene, camera, size))
    rows, met = np.where(instance < 0, -1, starts[instance] + triangle), expected.clear & (expected.row >= 0)
    assert expected.clear.mean() > 0.99 and met.mean() > 0.3
    np.testing.assert_array_equal(rows[expected.clear], expected.row[expected.clear])
    depth = gbuffer(scene, camera, size).depth.ravel()
    np.testing.assert_array_less(np.abs(depth[met] - expected.t[met]), expected.slack[met])


@pytest.mark.parametrize("jitter", [(0, 0), (-0.5, -0.5), (0.5, 0.5)])
def test_culling_keeps_specks_on_the_outermost_samples(jitter):
    rng, size = np.random.default_rng(1), (24, 16)
    camera = Camera((5, 2, -3), (0, 1, 0), 100, up=(0.3, 1, 0))
    lines = sight_lines(camera, size, jitter).reshape(-1, 3)
    depths = 10 ** rng.uniform(-1, 2, len(lines))
    transforms = [
        affine(0.003 * depth, camera.eye + depth * line) @ random_transform(rng, kind, 0)
        for depth, line, kind in zip(depths, lines, rng.choice(TRANSFORM_KINDS[:-1], len(lines)), strict=True)
    ]
    scene = Scene(Mesh(*closed_sphere(4)), np.zeros(len(lines), int), transforms)
    np.testing.assert_array_equal(visible(scene, camera, size, jitter)[0].ravel(), np.arange(len(lines)))


def test_culling_keeps_every_cluster_that_shows():
    rng = np.random.default_rng(2)
    transforms = [random_transform(rng, kind, 6) for kind in rng.choice(TRANSFORM_KINDS[:-1], 30)]
    scene = Scene(Mesh(*closed_sphere(12)), np.zeros(30, int), transforms)
    for transform in transforms[:8]:
        camera = Camera(rng.uniform(-6, 6, 3), transform[:3, 3], rng.uniform(3, 60), up=rng.normal(size=3))
        assert assert_agrees_with_rays(scene, camera, (64, 48))[1] > 0


def test_the_courtyard_with_its_cut_out_leaves():
    scene, size = sandbox.load(COURTYARD), (320, 180)
    camera = scene.cameras[0]
    depth = Renderer(scene, size=size, spp=1).render(camera).channel("depth").linear.ravel()
    hits = RayCaster(scene).intersect(camera.eye, sight_lines(camera, size).reshape(-1, 3))
    assert np.isclose(depth, np.where(hits.hit, hits.t, 0), rtol=1e-3).mean() > 0.999


@pytest.mark.parametrize("name", ["courtyard", *SCENES])
def test_real_scenes(request, name):
    scene, camera = load_view(None if name == "courtyard" else request.getfixturevalue("assets"), name)
    same, covered = assert_agrees_with_rays(scene, camera, (320, 180), jitter=(0.13, -0.29))
    print(f"{name}: {same:.4%} same triangle")
    assert covered > 0.3


def test_a_frame_repeats_exactly():
    first, second = (sandbox.load(COURTYARD) for _ in range(2))
    images = [
        vars(gbuffer(scene, first.cameras[0], (320, 180), (0.2, 0.1))) for scene in (first, first, second)
    ]
    np.testing.assert_equal(images[1], images[0])
    np.testing.assert_equal(images[2], images[0])
