"""No ray escapes a closed mesh, even through its very vertices and edges."""

import numpy as np
import pytest

from sandbox import Mesh, RayCaster, Scene
from tests.oracles import affine, apply, closed_cube, closed_sphere, placed, random_transform

AXES = np.concatenate([np.eye(3), -np.eye(3)])
shapes = pytest.mark.parametrize("shape", [closed_cube, closed_sphere])
sharing = pytest.mark.parametrize("shared", [False, True], ids=["baked", "instanced"])


def seams(points, triangles, rng):
    """Every vertex, and the middle and a random point of every edge."""
    a, b = points[triangles].reshape(-1, 3), points[np.roll(triangles, 1, axis=1)].reshape(-1, 3)
    return np.concatenate([points, (a + b) / 2, a + rng.random((len(a), 1)) * (b - a)])


def assert_all_stop_at_one(caster, origins, directions, tolerance):
    np.testing.assert_allclose(caster.intersect(origins, directions).t, 1, atol=tolerance)
    assert caster.occluded(origins, directions, 1 + tolerance).all()


@shapes
@sharing
@pytest.mark.parametrize("cells", [1, 7, 16])
def test_rays_along_the_axes(shape, shared, cells):
    points, triangles = shape(cells)
    targets = seams(points, triangles, np.random.default_rng(0))
    caster = RayCaster(placed(Mesh(points, triangles), affine(), shared))
    for axis in AXES:
        facing = targets[targets @ axis > 0.3]
        origins = facing - np.outer(facing @ axis, axis)
        inside = (np.abs(origins).max(axis=1) < 0.999) & (cells > 1 or shape is closed_cube)
        origins, facing = np.vstack([origins[inside], 0 * axis]), facing[inside]
        assert caster.occluded(origins, axis).all()
        assert_all_stop_at_one(caster, origins[:-1], facing - origins[:-1], 1e-5)


@shapes
@sharing
@pytest.mark.parametrize("kind", ["shifted", "turned", "mirrored", "stretched", "sheared"])
def test_rays_from_random_points_inside(shape, shared, kind):
    rng = np.random.default_rng(1)
    points, triangles = shape(12)
    transform = random_transform(rng, kind)
    targets = apply(transform, np.tile(seams(points, triangles, rng), (2, 1)))
    origins = apply(transform, rng.uniform(-0.5, 0.5, targets.shape))
    caster = RayCaster(placed(Mesh(points, triangles), transform, shared))
    assert_all_stop_at_one(caster, origins, targets - origins, 1e-4)


@sharing
@pytest.mark.parametrize("distance", [2, 1e2, 1e5])
def test_rays_from_outside_stop_at_the_near_side(shared, distance):
    rng = np.random.default_rng(2)
    points, triangles = closed_sphere(12)
    transform = random_transform(rng, "turned")
    targets = seams(points, triangles, rng)
    origins = targets + distance * (targets + rng.uniform(-0.3, 0.3, targets.shape))
    origins, targets = apply(transform, origins), apply(transform, targets)
    hits = RayCaster(placed(Mesh(points, triangles), transform, shared)).intersect(origins, targets - origins)
    assert (hits.t < 1 + 0.1 / distance).all()


@sharing
def test_a_small_mesh_far_from_the_scenes_centre(shared):
    rng = np.random.default_rng(3)
    points, triangles = closed_sphere(8)
    near, far = random_transform(rng, "turned"), affine(1, (8000, 0, -3000))
    meshes = [Mesh(points, triangles), Mesh(points, triangles)]
    scene = Scene(meshes, [0, 0 if shared else 1], [near, far])
    targets = apply(near, np.tile(seams(points, triangles, rng), (4, 1)))
    origins = apply(near, rng.uniform(-0.4, 0.4, targets.shape))
    assert_all_stop_at_one(RayCaster(scene), origins, targets - origins, 1e-2)


def test_a_surface_cut_into_meshes_has_no_cracks_between_them():
    rng = np.random.default_rng(4)
    points, triangles = closed_sphere(8)
    transform = random_transform(rng, "sheared")
    pieces = [Mesh(points, part) for part in np.array_split(rng.permutation(triangles), 100)]
    targets = apply(transform, np.tile(seams(points, triangles, rng), (4, 1)))
    origins = apply(transform, rng.uniform(-0.5, 0.5, targets.shape))
    caster = RayCaster(Scene(pieces, transforms=[transform] * 100))
    assert_all_stop_at_one(caster, origins, targets - origins, 1e-4)
