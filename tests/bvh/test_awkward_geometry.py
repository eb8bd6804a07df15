"""Geometry that makes trees deep or splits useless: duplicates, degenerates and exponential spacing."""

import numpy as np
import pytest

from sandbox import Mesh, RayCaster, Scene
from tests.bvh.casting import assert_matches_brute_force, caster_with_tiles
from tests.oracles import affine, loose_mesh, random_corners, random_rays, rotation

TRIANGLE = np.array([(-1.0, -1, 0), (1, -1, 0), (0, 1, 0)])
DOWN = (0, 0, -1)


def rays_at_the_triangle(count=20):
    rng = np.random.default_rng(0)
    origins = rng.uniform(-2, 2, (count, 3))
    return origins, rng.dirichlet((3, 3, 3), count) @ TRIANGLE - origins


@pytest.mark.parametrize("copies", [2, 9, 32, 33, 1000, 100_000])
def test_duplicate_triangles_give_the_first(copies):
    caster = RayCaster(Scene(Mesh(np.vstack([TRIANGLE + 9, TRIANGLE]), [(0, 1, 2)] + [(3, 4, 5)] * copies)))
    hits = caster.intersect(*rays_at_the_triangle())
    assert (hits.triangle == 1).all()
    np.testing.assert_allclose(hits.t, 1, atol=1e-4)
    assert caster.occluded(*rays_at_the_triangle()).all()
    assert not caster.occluded((0.9, 0.9, 1), DOWN).any()  # in every box, and in no triangle


@pytest.mark.parametrize("copies", [2, 9, 1000, 100_000])
def test_duplicate_instances_give_the_first(copies):
    transforms = np.tile(np.eye(4), (copies + 1, 1, 1))
    transforms[0, :3, 3] = 9
    caster = RayCaster(Scene(loose_mesh(TRIANGLE), np.zeros(copies + 1, int), transforms))
    assert (caster.intersect(*rays_at_the_triangle()).instance == 1).all()
    assert not caster.occluded((0.9, 0.9, 1), DOWN).any()


def test_duplicate_meshes_give_the_first():
    caster = RayCaster(Scene([loose_mesh(TRIANGLE) for _ in range(300)]))
    assert (caster.intersect(*rays_at_the_triangle(500)).instance == 0).all()


def test_shuffled_duplicates_give_the_first_of_each():
    rng = np.random.default_rng(1)
    corners, which = random_corners(rng, 200), rng.permutation(np.arange(12_000) % 200)
    distinct = Scene(loose_mesh(corners))
    rays = random_rays(rng, distinct, 2000)
    expected = RayCaster(distinct).intersect(*rays)
    hits = RayCaster(Scene(loose_mesh(corners[which]))).intersect(*rays)
    firsts = np.unique(which, return_index=True)[1]
    np.testing.assert_array_equal(hits.triangle, np.where(expected.hit, firsts[expected.triangle], -1))


@pytest.mark.parametrize("count", [30, 500, 20_000])
def test_triangles_with_one_box_are_all_kept(count):
    """Blades from the middle of a box's floor to its top, which no plane can tell apart."""
    heights = np.linspace(-0.9, 0.9, count)
    corners = np.tile([(-1.0, -1, -1), (1, 1, -1), (0, 0, 1)], (count, 1, 1))
    corners[:, 2, 0], corners[:, 2, 1] = heights, -heights
    chosen = np.random.default_rng(2).permutation(count)[:200]
    targets = np.array([0.05, 0.05, 0.9]) @ corners[chosen]
    step = np.array([0.5, -0.5, 0]) / count
    hits = RayCaster(Scene(loose_mesh(corners))).intersect(targets - step, step, 2)
    np.testing.assert_array_equal(hits.triangle, chosen)


def test_degenerate_triangles_hide_nothing():
    rng = np.random.default_rng(3)
    corners = random_corners(rng, 10_000)
    corners[100:4000] = corners[100:4000, :1]  # points
    corners[4000:6000] = 0.25  # one point
    corners[6000:8000, 2] = corners[6000:8000, 1]  # lines
    corners[8000:, 2] = corners[8000:, :2].mean(axis=1)
    rays = random_rays(rng, Scene(loose_mesh(corners[:100])), 150)
    hits = assert_matches_brute_force(Scene(loose_mesh(rng.permutation(corners))), *rays, least_clear=0.8)
    assert hits.hit.mean() > 0.7


def test_a_mesh_of_nothing_but_points_is_never_hit():
    points = np.random.default_rng(4).uniform(-1, 1, (500, 3))
    caster = RayCaster(Scene(Mesh(points, np.arange(500).repeat(3).reshape(-1, 3))))
    assert not caster.intersect((3, 2, 1), points - (3, 2, 1)).hit.any()


def exponential(count):
    """On both sides of 0, so that recentring leaves the smallest their precision."""
    sizes = np.geomspace(1e-12, 1e8, count // 2)
    return np.concatenate([sizes, -sizes])


def assert_finds_each_plate(caster, sizes, name):
    """Plate i lies at z = sizes[i], and is as large. Rays along z are in the boxes of them all."""
    gap = 1 - sizes[0] / sizes[1]
    origins = np.outer(sizes * (1 + gap / 2), (0, 0, 1))
    hits = caster.intersect(origins, -origins)
    np.testing.assert_array_equal(getattr(hits, name), np.arange(len(sizes)))
    outwards = caster.intersect((0, 0, 0), [(0, 0, 1), DOWN])
    assert getattr(outwards, name).tolist() == [0, len(sizes) // 2]
    assert caster.occluded(origins, -origins).all()


@pytest.mark.parametrize("count", [40, 130, 1000, 20_000])
def test_exponentially_spaced_triangles(count):
    sizes = exponential(count)
    scene = Scene(loose_mesh(sizes[:, None, None] * np.add(TRIANGLE, (0, 0, 1))))
    assert_finds_each_plate(RayCaster(scene), sizes, "triangle")


@pytest.mark.parametrize("count", [40, 130, 1000, 10_000])
def test_exponentially_spaced_instances(count):
    sizes = exponential(count)
    transforms = [affine(size, (0, 0, size)) for size in sizes]
    scene = Scene(loose_mesh(TRIANGLE), np.zeros(count, int), transforms)
    assert_finds_each_plate(RayCaster(scene), sizes, "instance")


@pytest.mark.parametrize("tile_size", [1e-6, 1.0, 1e9])
def test_deep_trees_at_every_level_at_once(tile_size):
    """Rays leave from the small end, so that every larger sibling waits on the stack."""
    rng = np.random.default_rng(5)
    sizes = np.geomspace(1e-7, 1, 300)
    sizes = np.concatenate([sizes, -sizes])
    mesh = loose_mesh(sizes[:, None, None] * np.add(TRIANGLE, (0, 0, 1)))
    scales = np.geomspace(1e-3, 1e6, 400)
    scene = Scene(mesh, np.zeros(400, int), [affine(scale) for scale in scales])
    directions = np.column_stack([rng.uniform(-0.2, 0.2, (50, 2)), np.ones(50)])
    hits = caster_with_tiles(scene, tile_size).intersect((0, 0, 0), directions)
    assert (hits.instance == 0).all() and (hits.triangle == 0).all()


def test_long_slivers():
    rng = np.random.default_rng(6)
    corners = random_corners(rng, 2000, 1.0)
    corners[:, 2] = corners[:, 1] + 1e-2 * rng.normal(size=(2000, 3))
    scene = Scene(loose_mesh(corners), [0], [affine(rotation(rng))])
    assert assert_matches_brute_force(scene, *random_rays(rng, scene, 500)).hit.mean() > 0.7
