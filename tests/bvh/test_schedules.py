"""What is particular to each order of the traversal's steps."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kernels.arrays import Array
from kernels.bvh.rays import NO_RAY, Rays
from kernels.bvh.traverse import trace_any
from kernels.runtime import start
from sandbox import RayCaster, Scene
from sandbox.device.scene import on_device
from sandbox.streaming.resident import all_resident
from tests.bvh.casting import assert_matches_brute_force
from tests.oracles import affine, loose_mesh, random_corners, random_scene, unit


def parallel_rays(rng, count):
    return rng.uniform(-3, 3, (count, 3)), np.tile(unit(rng.normal(size=3)), (count, 1))


@pytest.mark.parametrize("instances", [6, 30], ids=["baked", "entered"])
def test_parallel_rays_are_blocked_only_by_what_they_meet(instances):
    rng = np.random.default_rng(instances)
    scene = random_scene(rng, 6, instances, ["turned"])
    hits = assert_matches_brute_force(scene, *parallel_rays(rng, 5000), max_t=rng.choice([0.5, np.inf], 5000))
    assert 0.01 < hits.hit.mean() < 0.99


@pytest.mark.parametrize("shift", [0, 300])
def test_remembered_blockers_end_exactly_where_their_shadows_do(shift):
    """Rays from both sides of large triangles' edges and faces, at every scale of nearness."""
    rng = np.random.default_rng(shift)
    corners = random_corners(rng, 6, 3) + shift
    scene, direction = Scene(loose_mesh(np.concatenate([corners, -corners]))), unit(rng.normal(size=3))
    weights = rng.dirichlet([1, 1, 1], 20_000)
    weights[::2, 0] = rng.choice([-1, 1], 10_000) * 10 ** rng.uniform(-8, -1, 10_000)
    points = np.einsum(
        "nk,nkx->nx", weights / weights.sum(axis=1, keepdims=True), rng.choice(corners, 20_000)
    )
    origins = points + rng.choice([-1, 1], (20_000, 1)) * 10 ** rng.uniform(-8, 0, (20_000, 1)) * direction
    caster = RayCaster(scene)
    blocked = caster.occluded(origins, direction)
    assert 0.3 < blocked.mean() < 0.9
    np.testing.assert_array_equal(blocked, caster.intersect(origins, direction).hit)


def test_a_blocker_in_an_instance_does_not_stand_where_its_mesh_does():
    roof = loose_mesh(np.array([[[-1, 0, -1], [1, 0, -1], [0, 0, 1.0]]]))
    scene = Scene(roof, [0, 0], [affine(shift=(9, 0, 0)), affine(shift=(-9, 0, 0))])
    origins = np.repeat(np.tile([[9, -1, 0], [0, -1, 0.0]], (8, 1)), 64, axis=0)
    hits = assert_matches_brute_force(scene, origins, np.tile([0, 1.0, 0], (len(origins), 1)))
    assert hits.hit.mean() == 0.5


def test_on_request_a_ray_finds_the_same_blocker_whatever_came_before_it():
    rng = np.random.default_rng(4)
    uploaded = on_device(Scene(loose_mesh(random_corners(rng, 300, 2))))
    origins, directions = parallel_rays(rng, 3000)
    lengths = np.where(rng.random(3000) < 0.2, 0, 1e30)

    def blockers(order):
        rows = np.column_stack([origins / 3, lengths]), np.column_stack([directions, np.zeros(3000)])
        rays, found = Rays(*(Array.of(r[order]) for r in rows), any_blocker=False), Array(3000, np.int32)
        trace_any(all_resident(uploaded).world, rays, 3000, found)
        return found.read()[np.argsort(order)]

    first = blockers(np.arange(3000))
    assert len(set(first)) > 20 and ((first == NO_RAY) == (lengths == 0)).all()
    np.testing.assert_array_equal(blockers(rng.permutation(3000)), first)


_AS_ON_A_GPU = """
import sys, pytest
from kernels.bvh import collapse, layout, steps, traverse
from kernels.runtime import Device
layout.device = steps.device = traverse.device = Device(gpu=True)
collapse.leaf_size.__code__ = (lambda: 3).__code__
sys.exit(pytest.main(["-q", "-x", "tests/bvh/test_brute_force.py", "-k", "random or kind"]))
"""


def test_the_gpus_layout_and_schedule_match_brute_force_on_the_cpu():
    if start().gpu:
        pytest.skip("every other test runs them here")
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", _AS_ON_A_GPU], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout + done.stderr
