"""Building the BVH and tracing it, beside Embree or OptiX through Mitsuba."""

import drjit as dr
import mitsuba as mi
import numpy as np

import sandbox
from benchmarks.mitsuba_peer import mesh_of
from benchmarks.timing import Row, best_times, wait_for_device
from benchmarks.workloads import SUN, bounce, camera_directions, soup
from kernels.arrays import Array
from kernels.bvh.rays import Hits, Rays
from kernels.bvh.traverse import trace_any, trace_closest
from sandbox.device.scene import on_device
from sandbox.streaming.resident import Resident, all_resident


def time_rays(scene: sandbox.Scene, camera: sandbox.Camera, size: tuple[int, int]) -> list[Row]:
    uploaded, flat = on_device(scene), soup(scene)
    mesh = mesh_of(flat.positions, flat.triangles)

    def peer_build() -> None:
        mi.load_dict({"type": "scene", "mesh": mesh})
        dr.sync_thread()

    rows = [Row("build", *best_times(lambda: Resident(uploaded), peer_build, repeats=3))]
    peer, world = mi.load_dict({"type": "scene", "mesh": mesh}), all_resident(uploaded).world
    first = bounce(scene, np.array(camera.eye), camera_directions(camera, size))
    lit = np.concatenate([first[0], bounce(scene, *first, seed=1)[0]])  # seen points, and those they see
    for work, (origins, directions) in {
        "bounce rays": first,
        "shadow rays": (lit, np.tile(SUN, (len(lit), 1))),
    }.items():
        rows.append(_time_queries(work, world, peer, origins, directions, uploaded.origin))
    return rows


def _time_queries(
    work: str, world: object, peer: object, origins: np.ndarray, directions: np.ndarray, centre: np.ndarray
) -> Row:
    count, closest = len(origins), work == "bounce rays"
    rays = Rays(
        Array.of(np.column_stack([origins - centre, np.full(count, 1e30)])),
        Array.of(np.column_stack([directions, np.zeros(count)])),
    )
    hits = Hits.of_size(count)
    ray = mi.Ray3f(mi.Point3f(np.float32(origins.T)), mi.Vector3f(np.float32(directions.T)))
    dr.eval(ray)
    repeats = 8 if hits.places.on_gpu else 1  # so that the wait for the GPU counts for little

    def ours() -> None:
        for _ in range(repeats):
            if closest:
                trace_closest(world, rays, count, False, hits)
            else:
                trace_any(world, rays, count, hits.instances)
        wait_for_device()

    def theirs() -> float:
        """Mitsuba is charged only its kernel's time, as it reports it."""
        with dr.scoped_set_flag(dr.JitFlag.KernelHistory):
            if closest:
                hit = peer.ray_intersect_preliminary(ray, coherent=False)
                result = (hit.t, hit.prim_uv, hit.prim_index)
            else:
                result = peer.ray_test(ray, coherent=False)
            dr.eval(result)
            dr.sync_thread()
        return sum(kernel["execution_time"] for kernel in dr.kernel_history()) / 1000

    our_time, peer_time = best_times(ours, theirs)
    return Row(work, our_time / repeats, peer_time, rays=count)
