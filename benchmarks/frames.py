"""Whole pictures: sun and sky with one bounce beside Mitsuba's path tracer, and a streamed walk."""

import itertools
import time
from collections.abc import Callable
from typing import Any

import mitsuba as mi
import numpy as np

import sandbox
from benchmarks.mitsuba_peer import scene_of
from benchmarks.timing import Row, best_times
from benchmarks.workloads import MOST_FLAT, SUN
from kernels.runtime import device

SUN_IRRADIANCE, SKY = 3.0, (0.4, 0.5, 0.7)
LIGHTING = sandbox.Lighting(tuple(SUN), SUN_IRRADIANCE, SKY)


def time_frames(scene: sandbox.Scene, camera: sandbox.Camera, size: tuple[int, int]) -> list[Row]:
    """Mitsuba's compiler takes minutes over thousands of instances. Its scalar variant serves on the CPU."""
    is_flat = scene.triangle_count <= MOST_FLAT
    if device.gpu and not is_flat:
        return [Row(f"frame, {spp} spp", np.nan, np.nan) for spp in (1, 16)]
    with mi.variant_context(mi.variant() if is_flat else "scalar_rgb"):
        peer = scene_of(scene, camera, size, 1, SUN_IRRADIANCE, SKY)
        return [_time_frame(scene, camera, size, peer, spp) for spp in (1, 16)]


def _time_frame(
    scene: sandbox.Scene, camera: sandbox.Camera, size: tuple[int, int], peer: Any, spp: int
) -> Row:
    """From the call to a NumPy image, with the BVH built and no denoiser. Noise is measured between seeds."""
    renderer = sandbox.Renderer(scene, LIGHTING, size=size, spp=spp, bounces=1, denoise=False)
    seeds, images = itertools.count(), ([], [])

    def timed(render: Callable[[], np.ndarray], kept: list[np.ndarray]) -> float:
        began, image = time.perf_counter(), render()
        seconds = time.perf_counter() - began
        kept.append(image.copy())  # so that both can use their memory again, as in a sequence
        return seconds

    times = best_times(
        lambda: timed(lambda: renderer.render(camera).linear, images[0]),
        lambda: timed(lambda: np.asarray(mi.render(peer, spp=spp, seed=next(seeds))), images[1]),
        repeats=5 if spp == 1 else 2 if scene.triangle_count <= MOST_FLAT else 1,
    )
    # Clipped as a screen would, or the edges of lamps would be all that counts.
    ours, theirs = (np.minimum(pictures, 2).var(axis=0).mean() for pictures in images)
    return Row(f"frame, {spp} spp", *times, remark=f"variance {ours / theirs:.2f}" if theirs else "")


def print_walk(size: tuple[int, int], frames: int = 300) -> None:
    """Streamed and denoised, in the 2 km world with its own materials, to a NumPy image."""
    world = sandbox.worlds.open_world(seed=1)
    renderer, rows = sandbox.Renderer(world, policy="tiles:radius=150", size=size, spp=1, bounces=1), []
    for camera in sandbox.paths.walk(world, frames=frames + 2, speed=1.4):
        began, record = time.perf_counter(), renderer.render(camera).record
        assert record is not None
        rows.append(record.seconds | {"whole frame": time.perf_counter() - began})
    medians = [1e3 * np.median([row[stage] for row in rows[2:]]) for stage in rows[-1]]
    print("| median ms |", " | ".join(rows[-1]), "|\n|" + " --- |" * (len(medians) + 1))
    print("| streamed walk |", " | ".join(f"{median:.2f}" for median in medians), "|\n")
