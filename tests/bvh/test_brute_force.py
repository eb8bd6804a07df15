"""Closest hits and occlusion against a float64 brute force."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox import Mesh, RayCaster, Scene
from tests.bvh.casting import assert_matches_brute_force, assert_same_hits, caster_with_tiles
from tests.oracles import (
    TRANSFORM_KINDS,
    affine,
    closed_sphere,
    loose_mesh,
    random_corners,
    random_rays,
    random_scene,
    random_transform,
    rotation,
    scene_size,
    unit,
)

examples = settings(max_examples=20, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)
# A singular transform lays a mesh's triangles over each other, and then the nearest is anyone's guess.
INVERTIBLE = TRANSFORM_KINDS[:-1]


@examples
@given(seeds, st.integers(1, 30), st.integers(1, 40))
def test_random_scenes(seed, meshes, instances):
    rng = np.random.default_rng(seed)
    scene = random_scene(rng, meshes, instances, INVERTIBLE)
    assert assert_matches_brute_force(scene, *random_rays(rng, scene, 200)).hit.mean() > 0.7


@pytest.mark.parametrize("kind", TRANSFORM_KINDS)
@pytest.mark.parametrize("instances", [1, 12])
def test_each_kind_of_transform(kind, instances):
    rng = np.random.default_rng(1)
    scene = random_scene(rng, 1, instances, [kind])
    rays = random_rays(rng, scene, 500)
    assert_matches_brute_force(scene, *rays, least_clear=0.3 if kind == "singular" else 0.9)


def test_instances_collapsed_to_lines_and_points_hide_nothing():
    rng = np.random.default_rng(2)
    scales = [(1, 1, 1), (1, 0, 0), (0, 0, 0), (1, 1, 1), (0, 0, 1)]
    transforms = [affine(rotation(rng) * scale, rng.uniform(-1, 1, 3)) for scale in scales]
    scene = Scene(loose_mesh(random_corners(rng, 30)), [0] * 5, transforms)
    hits = assert_matches_brute_force(scene, rng.uniform(-2, 2, (2000, 3)), rng.normal(size=(2000, 3)))
    assert set(hits.instance) == {-1, 0, 3}


@pytest.mark.parametrize("squash", [1e-1, 1e-2, 1e-3, 1e-4, 1e-6, 1e-8])
@pytest.mark.parametrize("askew", [False, True], ids=["along an axis", "askew"])
@pytest.mark.parametrize("axes", [1, 2], ids=["sheets", "needles"])
def test_nearly_singular_instances(squash, askew, axes):
    rng = np.random.default_rng(3)
    scale = [squash] * axes + [1] * (3 - axes)
    linears = [rotation(rng) * scale @ (rotation(rng) if askew else np.eye(3)) for _ in range(4)]
    transforms = [affine(linear, rng.uniform(-1, 1, 3)) for linear in linears]
    scene = Scene(Mesh(*closed_sphere(2)), [0] * 4, transforms)
    assert_matches_brute_force(scene, *random_rays(rng, scene, 500), least_clear=0.2)


@examples
@given(seeds, st.integers(-12, 12))
def test_limits_and_directions_of_any_length(seed, exponent):
    rng = np.random.default_rng(seed)
    scene = random_scene(rng, 5, 12, INVERTIBLE)
    origins, directions = random_rays(rng, scene, 200)
    speeds = 10.0**exponent * rng.uniform(0.1, 10, 200)
    max_t = rng.uniform(-0.05, 1, 200) * scene_size(scene) / speeds
    hits = assert_matches_brute_force(scene, origins, directions * speeds[:, None], max_t)
    assert 0.1 < hits.hit.mean() < 0.9


@pytest.mark.parametrize("distance", [3, 1e3, 1e6, 1e8])
def test_origins_far_outside(distance):
    rng = np.random.default_rng(4)
    scene = random_scene(rng, 5, 12, INVERTIBLE)
    origins, directions = random_rays(rng, scene, 400)
    origins -= distance * scene_size(scene) * directions
    assert assert_matches_brute_force(scene, origins, directions).hit.mean() > 0.7
    assert not RayCaster(scene).occluded(origins, -directions).any()


@pytest.mark.parametrize("distance", [1e3, 1e8])
def test_a_limit_holds_from_far_outside(distance):
    caster = RayCaster(Scene(loose_mesh([(-1, -1, 0), (1, -1, 0), (0, 1, 0)])))
    blocked = caster.occluded([(0, 0, distance)] * 3, (0, 0, -1), distance + np.array([-100, -1e-3, 1e-3]))
    assert blocked.tolist() == [False, False, True]


@pytest.mark.parametrize("in_vertices", [False, True], ids=["in transforms", "in vertices"])
def test_georeferenced_scenes(in_vertices):
    rng, offset = np.random.default_rng(5), np.array([691_234.5, 520.25, -5_334_567.8])
    scene = random_scene(rng, 8, 12, INVERTIBLE).transformed(affine(1, offset))
    if in_vertices:
        meshes = [Mesh(mesh.positions + offset, mesh.triangles) for mesh in scene.meshes]
        scene = Scene(meshes, scene.instance_mesh, scene.transforms @ affine(1, -offset))
    assert assert_matches_brute_force(scene, *random_rays(rng, scene, 500)).hit.mean() > 0.7


@pytest.mark.parametrize("scale", [1e-6, 1e-3, 1e4, 5e7])
def test_scenes_of_any_size(scale):
    rng = np.random.default_rng(6)
    scene = random_scene(rng, 8, 12, INVERTIBLE).transformed(affine(scale))
    assert assert_matches_brute_force(scene, *random_rays(rng, scene, 500)).hit.mean() > 0.7


@examples
@given(seeds, st.floats(-3, 3))
def test_the_tile_size_changes_nothing(seed, exponent):
    rng = np.random.default_rng(seed)
    base = random_scene(rng, 40, 1, most_triangles=6)
    transforms = [random_transform(rng, kind, spread=30) for kind in rng.choice(TRANSFORM_KINDS, 100)]
    scene = Scene(base.meshes, rng.integers(40, size=100), transforms)
    rays = random_rays(rng, scene, 200)
    tiled = caster_with_tiles(scene, 10**exponent)
    hits = assert_matches_brute_force(scene, *rays, caster=tiled, least_clear=0.7)
    assert_same_hits(hits, RayCaster(scene).intersect(*rays))


def test_meshes_large_enough_to_be_split_by_levels():
    rng = np.random.default_rng(7)
    meshes = [loose_mesh(random_corners(rng, count, 0.03)) for count in (20_000, 3, 8193, 8192)]
    scene = Scene(meshes, [0, 1, 2, 3], [random_transform(rng, "sheared", 1) for _ in meshes])
    assert assert_matches_brute_force(scene, *random_rays(rng, scene, 100)).hit.mean() > 0.7


@pytest.mark.parametrize(
    "meshes, triangles, instances", [(1, 60_000, 1), (2000, 9, 2000), (3, 2, 20_000), (2, 9000, 4)]
)
def test_no_triangle_is_lost(meshes, triangles, instances):
    """Each triangle has a cell of a lattice to itself, and a short ray to itself."""
    rng = np.random.default_rng(8)

    def cells(count):
        side = int(np.ceil(count ** (1 / 3))) + 1
        return np.stack(np.unravel_index(rng.permutation(side**3)[:count], [side] * 3), axis=1), side

    (places, side), (blocks, _) = cells(triangles), cells(instances)
    shape = np.array([(-0.3, -0.3, -0.1), (0.3, -0.3, 0.1), (0, 0.3, 0)])
    made = [loose_mesh(places[:, None] + shape) for _ in range(meshes)]
    scene = Scene(made, np.arange(instances) % meshes, [affine(1, side * block) for block in blocks])
    targets = (side * blocks[:, None] + places).reshape(-1, 3)
    hits = RayCaster(scene).intersect(np.add(targets, (0, 0, 0.4)), (0, 0, -1), 0.8)
    np.testing.assert_array_equal(hits.instance * triangles + hits.triangle, np.arange(len(targets)))
    np.testing.assert_allclose(hits.t, 0.4, atol=1e-4)


def test_rays_in_a_triangles_plane_do_not_hit_it_from_beside():
    rng = np.random.default_rng(9)
    turn = rotation(rng)
    scene = Scene(loose_mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)]), [0], [affine(turn)])
    origins, directions = rng.uniform(-2, 2, (2, 20_000, 3)) * (1, 1, 0)
    sides = np.cross(unit(directions), scene.meshes[0].positions[:, None] - origins)[..., 2]
    beside = (sides > 0.01).all(axis=0) | (sides < -0.01).all(axis=0)
    assert beside.sum() > 10_000
    assert RayCaster(scene).occluded(origins[beside] @ turn.T, directions[beside] @ turn.T).sum() == 0
