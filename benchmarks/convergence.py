"""The time to the same perceived error, beside Mitsuba with and without Open Image Denoise."""

import time
from collections.abc import Callable
from functools import partial

import mitsuba as mi
import numpy as np

import sandbox
from benchmarks import oidn
from benchmarks.frames import LIGHTING, SKY, SUN_IRRADIANCE
from benchmarks.mitsuba_peer import scene_of
from benchmarks.quality import mean_flip
from benchmarks.timing import Row
from kernels.runtime import device
from sandbox.frames.display import metered_exposure, show_radiance

_BOUNCES, _SPP, _MOST_SPP, _BATCH = 3, 4, 512, 64


def time_to_flip(scene: sandbox.Scene, camera: sandbox.Camera, size: tuple[int, int]) -> list[Row]:
    """The aim is the FLIP of the project's denoised picture at 4 spp, against Mitsuba's at 2,048."""
    peer = scene_of(scene, camera, size, _BOUNCES, SUN_IRRADIANCE, SKY)

    def plain(spp: int, seed: int = 0) -> np.ndarray:
        seeds = range(seed, seed + max(spp // _BATCH, 1))
        return np.mean([np.asarray(mi.render(peer, spp=min(spp, _BATCH), seed=s)) for s in seeds], axis=0)

    truth = plain(4 * _MOST_SPP, seed=1000)
    show = partial(show_radiance, stops=metered_exposure(truth))

    def measure(render: Callable[[], np.ndarray], turns: int) -> tuple[float, float]:
        seconds = []
        for _ in range(turns):
            began, image = time.perf_counter(), render()
            seconds.append(time.perf_counter() - began)
        return min(seconds), mean_flip(show(truth), show(image))

    renderer = sandbox.Renderer(scene, LIGHTING, size=size, spp=_SPP, bounces=_BOUNCES, history=1)
    ours, aim = measure(lambda: renderer.render(camera).linear, 5)

    def time_for(render: Callable[[int], np.ndarray]) -> tuple[float, float]:
        """The seconds and the samples, interpolated between powers of two."""
        points, spp = [], 1
        while spp <= _MOST_SPP and (not points or points[-1][1] > aim):
            points.append((*measure(partial(render, spp), 3 if spp < _BATCH else 1), spp))
            spp *= 2
        seconds, errors, samples = np.log(points[::-1]).T
        return tuple(float(np.exp(np.interp(np.log(aim), errors, values))) for values in (seconds, samples))

    found = {"plain": time_for(plain)}
    if oidn.library_path() and not device.gpu:
        guided = {"type": "aov", "aovs": "a:albedo,n:sh_normal", "inner": peer.integrator()}
        denoised = partial(_denoised, peer, mi.load_dict(guided))
        found["with Open Image Denoise"] = min(
            time_for(partial(denoised, oidn.OpenImageDenoise(size, quality))) for quality in oidn.QUALITIES
        )
    return [
        Row(name, ours, t, remark=f"{spp:.1f} spp for FLIP {aim:.3f}") for name, (t, spp) in found.items()
    ]


def _denoised(peer: object, integrator: object, denoiser: oidn.OpenImageDenoise, spp: int) -> np.ndarray:
    layers = np.asarray(mi.render(peer, integrator=integrator, spp=spp))
    for image, values in zip(
        denoiser.images, (layers[..., :3], layers[..., -6:-3], layers[..., -3:]), strict=True
    ):
        image[:] = values
    return denoiser()
