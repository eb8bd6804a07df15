"""A whole picture, sun and sky with one bounce, beside Mitsuba's path tracer."""

import itertools

import mitsuba as mi
import numpy as np

import sandbox
from benchmarks.mitsuba_peer import scene_of
from benchmarks.timing import Row, best_times
from benchmarks.workloads import SUN

SUN_IRRADIANCE, SKY = 3.0, (0.4, 0.5, 0.7)


def time_frame(scene: sandbox.Scene, camera: sandbox.Camera, size: tuple[int, int], spp: int) -> Row:
    """From the call to a NumPy image, with the BVH built and no denoiser. Noise is measured between seeds."""
    lighting = sandbox.Lighting(tuple(SUN), SUN_IRRADIANCE, SKY)
    renderer = sandbox.Renderer(scene, lighting, size=size, spp=spp, bounces=1, denoise=False)
    peer, seeds = scene_of(scene, camera, size, 1, SUN_IRRADIANCE, SKY), itertools.count()

    def ours() -> np.ndarray:
        return renderer.render(camera).linear

    def theirs() -> np.ndarray:
        return np.asarray(mi.render(peer, spp=spp, seed=next(seeds)))

    times = best_times(ours, theirs, repeats=3)
    # Clipped as a screen would, or the edges of lamps would be all that counts.
    noise = [np.mean((np.minimum(render(), 2) - np.minimum(render(), 2)) ** 2) for render in (ours, theirs)]
    return Row(
        f"frame, {spp} spp", *times, remark=f"{noise[0] / noise[1]:.2f} of its variance" if noise[1] else ""
    )
