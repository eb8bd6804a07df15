"""Trees in a pool: each keeps to its own memory, and can be freed and built again."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernels.arrays import Array
from kernels.bvh.build import Builder
from kernels.bvh.traverse import World
from sandbox import RayCaster, Scene
from sandbox.device.scene import on_device
from sandbox.streaming.pool import BlasPool, PoolFull
from sandbox.streaming.top_level import build_top_level, top_rows
from tests.bvh.casting import assert_matches_brute_force, assert_same_hits, caster_over
from tests.oracles import loose_mesh, random_corners, random_rays, random_transform

POISON = 0x7FC0DEAD


def memory_of(pool):
    return [value for value in vars(pool).values() if isinstance(value, Array)]


def words_of(pool):
    return np.concatenate([array.read().view(np.int32).ravel() for array in memory_of(pool)])


def poison(pool):
    for array in memory_of(pool):
        array.write(np.full_like(array.read().view(np.int32), POISON).view(array.dtype))


def pool_for(scene, slots):
    uploaded = on_device(scene)
    builder = Builder(max(int(uploaded.shapes.triangle_counts.sum()), len(scene.instance_mesh)))
    return BlasPool(uploaded, slots, top_rows(len(scene.instance_mesh))), builder


def resident_instances(pool):
    return np.flatnonzero(np.isin(pool.scene.shapes.of_instance, list(pool.resident)))


def caster_of(scene, pool, builder):
    top = build_top_level(pool, resident_instances(pool), 2.0, builder)
    world = World(top.bvh, pool.scene.geometry, pool.scene.materials)
    return caster_over(scene, SimpleNamespace(world=world, blas_bytes=0, top_bytes=0))


def scene_of(counts, seed=0):
    """Every other mesh has two instances."""
    rng = np.random.default_rng(seed)
    which = [*range(len(counts)), *range(0, len(counts), 2)]
    meshes = [loose_mesh(random_corners(rng, count)) for count in counts]
    return Scene(meshes, which, [random_transform(rng, "turned", 2) for _ in which])


def awkward_corners(kind, count, rng):
    corners = random_corners(rng, count, 0.1)
    if kind == "duplicate":
        corners[:] = corners[0]
    elif kind == "exponential":
        corners *= np.geomspace(1e-12, 1, count)[:, None, None]
    elif kind == "clumped":  # leaves just too large to be one, which waste the most nodes
        corners = corners[np.arange(count) // 9] + 1e-4 * random_corners(rng, count)
    return corners


@pytest.mark.parametrize("kind", ["random", "duplicate", "exponential", "clumped"])
def test_each_tree_keeps_to_its_own_64_bytes_a_triangle(kind):
    rng = np.random.default_rng(1)
    counts = [*range(1, 41), 63, 64, 65, 100, 257, 1000, 9000, 1]
    corners = [awkward_corners(kind, count, rng) for count in counts]
    bounds = loose_mesh([(-2, -2, -2), (2, 2, 2), (2, 2, -2)])  # keeps the origin where it is
    scene = Scene([*map(loose_mesh, corners), bounds])
    pool, builder = pool_for(scene, sum(counts))
    used = np.zeros(len(words_of(pool)), bool)
    for shape, count in enumerate(counts):
        poison(pool)
        pool.build(np.array([shape]), builder)
        written = words_of(pool) != POISON
        assert 0 < 4 * written.sum() <= 64 * count
        assert not (written & used).any()
        used |= written
    assert pool.resident_bytes <= 64 * sum(counts)


def test_the_bytes_reported_are_the_bytes_held():
    scene = scene_of([5000, 3000])
    pool = BlasPool(on_device(scene), 8000, 0)
    held = sum(array.nbytes for array in memory_of(pool))
    assert RayCaster(scene).blas_bytes <= 64 * 8000
    assert held == pytest.approx(RayCaster(scene).blas_bytes, abs=256)


def test_what_the_memory_held_before_does_not_matter():
    scene = scene_of([1, 7, 9, 40, 300])
    pool, builder = pool_for(scene, 500)
    poison(pool)
    pool.build(np.arange(5), builder)
    rays = random_rays(np.random.default_rng(2), scene, 500)
    assert_matches_brute_force(scene, *rays, caster=caster_of(scene, pool, builder))


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sets(st.integers(0, 9), min_size=1, max_size=4), min_size=3, max_size=12))
def test_any_sequence_of_builds_and_frees_equals_a_fresh_build(steps):
    counts = np.array([1, 2, 5, 9, 17, 33, 60, 90, 150, 200])
    scene = scene_of(counts)
    rays = random_rays(np.random.default_rng(3), scene, 300)
    (pool, builder), held = pool_for(scene, 400), set()
    for step in steps:
        for shape in step & held:
            pool.free(shape)
        wanted, held = sorted(step - held), held - step
        try:
            if wanted:
                pool.build(np.array(wanted), builder)
            held |= set(wanted)
        except PoolFull:
            assert held or counts[wanted].sum() > 400
        assert set(pool.resident) == held

        fresh, _ = pool_for(scene, 600)
        if held:
            fresh.build(np.array(sorted(held)), builder)
        assert pool.resident_bytes == fresh.resident_bytes
        hits = caster_of(scene, pool, builder).intersect(*rays)
        assert_same_hits(hits, caster_of(scene, fresh, builder).intersect(*rays))
        assert set(hits.instance) <= {-1, *resident_instances(pool)}


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (0, 2, 1), (1, 0, 2)])
def test_freed_neighbours_make_room_for_one_large_tree(order):
    scene = scene_of([10, 20, 30, 60])
    pool, builder = pool_for(scene, 60)
    pool.build(np.arange(3), builder)
    for shape in order:
        with pytest.raises(PoolFull):
            pool.build(np.array([3]), builder)
        pool.free(shape)
    assert pool.resident_bytes == 0
    pool.build(np.array([3]), builder)
    rays = random_rays(np.random.default_rng(4), scene, 300)
    assert set(caster_of(scene, pool, builder).intersect(*rays).instance) == {-1, 3}


def test_a_batch_that_is_refused_leaves_the_pool_unchanged():
    scene = scene_of([40, 30, 31, 30])
    pool, builder = pool_for(scene, 100)
    pool.build(np.array([0]), builder)
    words, resident = words_of(pool), dict(pool.resident)
    with pytest.raises(PoolFull):
        pool.build(np.array([1, 2]), builder)
    with pytest.raises(ValueError, match="already resident"):
        pool.build(np.array([1, 0]), builder)
    np.testing.assert_array_equal(words_of(pool), words)
    assert pool.resident == resident
    pool.build(np.array([1, 3]), builder)  # takes every slot that is left
    assert set(pool.resident) == {0, 1, 3}
