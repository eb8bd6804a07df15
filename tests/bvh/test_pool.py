"""Trees in a pool: each keeps to its own memory, and can be freed, moved and built again."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernels.bvh.forest import blas_bytes
from sandbox import RayCaster, Scene
from sandbox.device.scene import on_device
from sandbox.streaming.pool import Pool, PoolFull
from sandbox.streaming.structure import Members, Structure, entry_records, tile_keys
from tests.bvh.casting import assert_matches_brute_force, assert_same_hits
from tests.oracles import loose_mesh, random_corners, random_rays, random_transform

POISON = 0x7FC0DEAD


def poison(structure):
    structure.pool.words.write(np.full(structure.pool.words.length, POISON))


def resident_instances(structure):
    return np.flatnonzero(structure.starts[structure.scene.shapes.of_instance] >= 0)


def link_all(structure, tile_size=2.0):
    uploaded, held = structure.scene, resident_instances(structure)
    boxes, entered = uploaded.instance_boxes[held], ~uploaded.shapes.baked[held]
    entries = entry_records(uploaded.shapes.transforms[held[entered]], held[entered])
    structure.clear_tiles(np.array(list(structure.tiles)))
    keys = tile_keys(boxes, tile_size, uploaded.origin)
    structure.build(members=Members(keys, boxes, uploaded.shapes.of_instance[held], entered, entries))


def caster_of(structure):
    return RayCaster.over(structure.scene, structure.scene.world(structure.bvh))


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
        corners *= np.geomspace(1, 1e-12, count)[:, None, None]
    elif kind == "clumped":  # leaves just too large to be one, which waste the most nodes
        corners = corners[np.arange(count) // 9] + 1e-4 * random_corners(rng, count)
    return corners


@pytest.mark.parametrize("kind", ["random", "duplicate", "exponential", "clumped"])
def test_each_tree_keeps_to_its_own_64_bytes_a_triangle(kind):
    rng = np.random.default_rng(1)
    counts = [*range(1, 41), 63, 64, 65, 100, 257, 1000, 9000, 1]
    corners = [awkward_corners(kind, count, rng) for count in counts]
    bounds = loose_mesh([(-2, -2, -2), (2, 2, 2), (2, 2, -2)])  # keeps the origin where it is
    structure = Structure(on_device(Scene([*map(loose_mesh, corners), bounds])), 64 * sum(counts))
    for shape, count in enumerate(counts):
        poison(structure)
        before = structure.nbytes
        structure.build(np.array([shape]))
        written = 4 * np.flatnonzero(structure.pool.words.read() != POISON)
        assert structure.nbytes - before <= max(64 * count, 160)
        assert before == written.min() and written.max() < structure.nbytes


@pytest.mark.parametrize("kind", ["random", "duplicate", "exponential", "clumped"])
@pytest.mark.parametrize("count", [1, 2, 3, 9, 10, 65, 500])
def test_a_tile_keeps_to_its_own_block(kind, count):
    rng = np.random.default_rng(count)
    scene = Scene([loose_mesh(corners) for corners in awkward_corners(kind, count, rng)])
    structure = Structure(on_device(scene), 400 * count + 2000)
    poison(structure)
    structure.build(np.arange(count))
    link_all(structure, 1e6)
    assert (structure.pool.words.read()[structure.nbytes // 4 :] == POISON).all()
    rays = random_rays(rng, scene, 200)
    assert_same_hits(caster_of(structure).intersect(*rays), RayCaster(scene).intersect(*rays))


def test_a_real_scene_takes_at_most_64_bytes_a_triangle_with_its_top_level(assets):
    from benchmarks.workloads import load_view

    for name in ("munich", "san_francisco", "conference", "staircase"):
        scene = load_view(assets, name)[0]
        caster = RayCaster(scene)
        assert 40 < (caster.blas_bytes + caster.top_bytes) / scene.triangle_count <= 64


def test_what_the_memory_held_before_does_not_matter():
    scene = scene_of([1, 7, 9, 40, 300])
    structure = Structure(on_device(scene), 30_000)
    poison(structure)
    structure.build(np.arange(5))
    link_all(structure)
    rays = random_rays(np.random.default_rng(2), scene, 500)
    assert_matches_brute_force(scene, *rays, caster=caster_of(structure))


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sets(st.integers(0, 9), min_size=1, max_size=4), min_size=3, max_size=12))
def test_any_sequence_of_builds_and_frees_equals_a_fresh_build(steps):
    counts = np.array([1, 2, 5, 9, 17, 33, 60, 90, 150, 200])
    scene = scene_of(counts)
    rays = random_rays(np.random.default_rng(3), scene, 300)
    structure, held = Structure(on_device(scene), 30_000), set()
    for step in steps:
        structure.evict(np.array(sorted(step & held), int))
        wanted, held = sorted(step - held), held - step
        if blas_bytes(counts[[*held, *wanted]]).sum() <= 22_000:  # the rest is for the top level
            structure.build(np.array(wanted, int))
            held |= set(wanted)
        link_all(structure)

        fresh = Structure(on_device(scene), 100_000)
        fresh.build(np.array(sorted(held), int))
        link_all(fresh)
        assert structure.nbytes == fresh.nbytes
        hits = caster_of(structure).intersect(*rays)
        assert_same_hits(hits, caster_of(fresh).intersect(*rays))
        assert set(hits.instance) <= {-1, *resident_instances(structure)}


def test_trees_and_tiles_are_moved_to_make_room_for_a_large_tree():
    counts = np.array([100, 3, 90, 40, 100, 1, 70, 400])
    scene = scene_of(counts)
    structure = Structure(on_device(scene), blas_bytes(counts).sum() - 4000)
    structure.build(np.arange(7))
    structure.evict(np.array([0, 4]))
    link_all(structure)
    rays = random_rays(np.random.default_rng(4), scene, 2000)
    before = caster_of(structure).intersect(*rays)
    structure.build(np.array([7]))
    assert structure.bytes_moved > 0 and len(set(before.instance)) > 5
    assert_same_hits(caster_of(structure).intersect(*rays), before)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (0, 2, 1), (1, 0, 2)])
def test_freed_neighbours_make_one_gap(order):
    pool, sizes = Pool(960), np.array([160, 320, 480])
    starts = pool.take(sizes)
    for block in order:
        with pytest.raises(PoolFull):
            pool.take(np.array([960]))
        pool.release(starts[block], sizes[block])
    assert pool.take(np.array([960])).tolist() == [0]


def test_a_batch_that_is_refused_leaves_the_pool_unchanged():
    structure = Structure(on_device(scene_of([40, 32, 48, 32])), 104 * 60)
    structure.build(np.array([0]))
    words, starts = structure.pool.words.read(), structure.starts.copy()
    with pytest.raises(PoolFull):
        structure.build(np.array([1, 2]))
    with pytest.raises(ValueError, match="already resident"):
        structure.build(np.array([1, 0]))
    np.testing.assert_array_equal(structure.pool.words.read(), words)
    np.testing.assert_array_equal(structure.starts, starts)
    structure.build(np.array([1, 3]))
    assert structure.pool.free_bytes == 0
