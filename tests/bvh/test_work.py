"""The counts of a traversal's work."""

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import Rays
from kernels.bvh.traverse import count_work
from sandbox import Scene
from sandbox.device.scene import on_device
from sandbox.streaming.resident import all_resident
from tests.oracles import loose_mesh, random_corners


def work_of(corners, origins, direction):
    uploaded = on_device(Scene(loose_mesh(corners)))
    count = len(origins)
    rays = Rays(
        Array.of(np.column_stack([origins - uploaded.origin, np.full(count, 1e9)])),
        Array.of(np.tile([*direction, 0], (count, 1))),
    )
    work = Array(count, np.int32, 2)
    count_work(all_resident(uploaded).world, rays, count, work)
    return work.read()


def test_a_lone_leaf_costs_its_triangles_and_no_node():
    corners = random_corners(np.random.default_rng(0), 3)
    assert work_of(corners, np.array([[0, 0, 9.0]]), (0, 0, -1)).tolist() == [[0, 3]]


def test_a_ray_pays_for_little_of_a_large_tree_and_one_node_if_it_misses_all():
    rng = np.random.default_rng(1)
    corners = random_corners(rng, 5000, 0.02)
    origins = np.column_stack([rng.uniform(-0.5, 0.5, (200, 2)), np.full(200, 9)])
    assert (work_of(corners, origins, (0, 0, 1)) == (1, 0)).all()
    nodes, triangles = work_of(corners, origins, (0, 0, -1)).mean(axis=0)
    assert 3 < nodes < 100 and 0 < triangles < 200


def test_every_build_of_a_scene_costs_rays_the_same():
    """Enough triangles that threads share the first splits, with many equal centres."""
    rng = np.random.default_rng(2)
    corners = random_corners(rng, 30_000, 0.05).round(2)
    corners = np.concatenate([corners, corners[:, ::-1], corners[:9000]])
    origins = np.column_stack([rng.uniform(-1, 1, (3000, 2)), np.full(3000, 9)])
    first, *others = (work_of(corners, origins, (0.01, 0.02, -1)) for _ in range(3))
    assert first.any() and all((work == first).all() for work in others)
