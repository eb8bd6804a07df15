"""Tracing rays, beside Embree or OptiX through Mitsuba, and embreex."""

from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np

import sandbox
from benchmarks.mitsuba_peer import mesh_of, shapes_of
from benchmarks.timing import Row, best_times, wait_for_device
from benchmarks.workloads import MOST_FLAT, SUN, bounce, camera_directions, soup
from kernels.arrays import Array
from kernels.bvh.rays import Hits, Rays, World
from kernels.bvh.traverse import trace_any, trace_closest
from kernels.runtime import device
from sandbox.device.scene import on_device
from sandbox.streaming.resident import all_resident


def time_rays(scene: sandbox.Scene, camera: sandbox.Camera, size: tuple[int, int]) -> list[Row]:
    uploaded, flat = on_device(scene), soup(scene) if scene.triangle_count <= MOST_FLAT else None
    shapes = {"mesh": mesh_of(flat.positions, flat.triangles)} if flat else shapes_of(scene)
    peer, world = mi.load_dict({"type": "scene", **shapes}), all_resident(uploaded).world
    first = bounce(scene, np.array(camera.eye), camera_directions(camera, size))
    lit = np.concatenate([first[0], bounce(scene, *first, seed=1)[0]])  # seen points, and those they see
    rows = [
        _time_kernels("bounce rays", world, peer, *first, uploaded.origin),
        _time_kernels("shadow rays", world, peer, lit, np.tile(SUN, (len(lit), 1)), uploaded.origin),
    ]

    caster, peers = sandbox.RayCaster(scene), {"Mitsuba": lambda: _cast_in_mitsuba(peer, *first)}
    if flat and not device.gpu:  # embreex has no instances
        from embreex.mesh_construction import TriangleMesh
        from embreex.rtcore_scene import EmbreeScene

        embree = EmbreeScene()
        TriangleMesh(embree, np.float32(flat.positions), np.int32(flat.triangles))
        peers["embreex"] = lambda: embree.run(*first, output=1)
    ours, *others = best_times(lambda: caster.intersect(*first), *peers.values())
    remark = "".join(f"embreex {time / ours:.2f}" for time in others[1:])
    return [*rows, Row("`RayCaster`", ours, others[0], len(first[0]), remark)]


def device_rays(origins: np.ndarray, directions: np.ndarray) -> Rays:
    return Rays(
        Array.of(np.column_stack([origins, np.full(len(origins), 1e30)])),
        Array.of(np.column_stack([directions, np.zeros(len(origins))])),
    )


def _mitsuba_rays(origins: np.ndarray, directions: np.ndarray) -> Any:
    return mi.Ray3f(mi.Point3f(np.float32(origins.T)), mi.Vector3f(np.float32(directions.T)))


def _cast_in_mitsuba(peer: Any, origins: np.ndarray, directions: np.ndarray) -> list[np.ndarray]:
    hit = peer.ray_intersect_preliminary(_mitsuba_rays(origins, directions), coherent=False)
    parts = (hit.t, hit.prim_uv, hit.prim_index)
    dr.eval(parts)
    return [part.numpy() for part in parts]


def _time_kernels(
    work: str, world: World, peer: Any, origins: np.ndarray, directions: np.ndarray, centre: np.ndarray
) -> Row:
    count, closest = len(origins), work == "bounce rays"
    rays, hits = device_rays(origins - centre, directions), Hits.of_size(count)
    ray = _mitsuba_rays(origins, directions)
    dr.eval(ray)
    repeats = device.pick(cpu=1, gpu=8)  # so that the wait for the GPU counts for little

    def ours() -> None:
        for _ in range(repeats):
            if closest:
                trace_closest(world, rays, count, False, hits)
            else:
                trace_any(world, rays, count, hits.instances)
        wait_for_device()

    def theirs(coherent: bool) -> float:
        """Mitsuba is charged only its kernel's time, as it reports it."""
        with dr.scoped_set_flag(dr.JitFlag.KernelHistory):
            if closest:
                hit = peer.ray_intersect_preliminary(ray, coherent=coherent)
                result = (hit.t, hit.prim_uv, hit.prim_index)
            else:
                result = peer.ray_test(ray, coherent=coherent)
            dr.eval(result)
            dr.sync_thread()
        return sum(kernel["execution_time"] for kernel in dr.kernel_history()) / 1000

    our_time, *peer_times = best_times(ours, lambda: theirs(False), lambda: theirs(True), repeats=9)
    return Row(work, our_time / repeats, min(peer_times), rays=count)
