"""Building trees, beside Embree or OptiX through Mitsuba, and how fast rays then are."""

from functools import partial
from pathlib import Path
from unittest import mock

import drjit as dr
import mitsuba as mi
import numpy as np

import sandbox
from benchmarks.full_sah import FullSahBuilder
from benchmarks.mitsuba_peer import mesh_of
from benchmarks.rays import device_rays
from benchmarks.timing import Row, best_times, wait_for_device
from benchmarks.workloads import bounce, camera_directions, load_view, soup
from kernels.bvh.rays import Hits
from kernels.bvh.traverse import trace_closest
from sandbox.device.scene import on_device
from sandbox.streaming import structure
from sandbox.streaming.resident import Resident


def time_builds(assets: Path, size: tuple[int, int]) -> dict[str, list[Row]]:
    """The kitchen as one mesh, and San Francisco's triangles, in the order of its file, as 5,000."""
    rows = {}
    for label, name, count in (("1M triangles", "kitchen", 1), ("5,000 small meshes", "san_francisco", 5000)):
        scene, camera = load_view(assets, name)
        flat, meshes = soup(scene), []
        for part in np.array_split(flat.triangles, count):
            used, corners = np.unique(part, return_inverse=True)
            meshes.append(sandbox.Mesh(flat.positions[used], corners.reshape(-1, 3)))
        rows[label] = _time_build(sandbox.Scene(meshes), camera, size)
    return rows


def _time_build(scene: sandbox.Scene, camera: sandbox.Camera, size: tuple[int, int]) -> list[Row]:
    uploaded = on_device(scene)
    shapes = {f"mesh{i}": mesh_of(mesh.positions, mesh.triangles) for i, mesh in enumerate(scene.meshes)}

    def ours() -> None:
        Resident(uploaded)
        wait_for_device()

    def theirs() -> None:
        mi.load_dict({"type": "scene", **shapes}, optimize=False)
        dr.sync_thread()

    built = Row("build", *best_times(ours, theirs))
    origins, directions = bounce(scene, np.array(camera.eye), camera_directions(camera, size))
    rays, hits = device_rays(origins - uploaded.origin, directions), Hits.of_size(len(origins))
    with mock.patch.object(structure, "Builder", FullSahBuilder):
        best = Resident(uploaded)

    def trace(resident: Resident) -> None:
        trace_closest(resident.world, rays, len(origins), False, hits)
        wait_for_device()

    times = best_times(partial(trace, Resident(uploaded)), partial(trace, best), repeats=15)
    return [built, Row("bounce rays, to those in a full SAH tree", *times, rays=len(origins))]
