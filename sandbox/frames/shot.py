"""What a frame is given, and the passes that it may call."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from kernels.bvh.rays import World
from kernels.lighting.denoise import Denoiser
from kernels.lighting.film import Film
from kernels.lighting.lights import Lights
from kernels.lighting.tracer import PathTracer
from kernels.raster.gbuffer import GBufferPass
from kernels.runtime import ti
from sandbox.device.scene import DeviceScene
from sandbox.device.view import Lens
from sandbox.frames.settings import Settings


@dataclass
class Shot:
    scene: DeviceScene
    world: World
    lights: Lights
    lens: Lens
    previous: Lens  # the last frame's
    settings: Settings
    seed: int  # this frame's own
    on_sample: Callable[[int], None]
    seconds: dict[str, float] | None  # by stage, if they are wanted

    def samples(self) -> Iterator[int]:
        for sample in range(self.settings.spp):
            self.on_sample(sample)
            yield sample

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        if self.seconds is not None:
            ti.sync()
            self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - began


class Passes:
    """Passes that keep buffers or history. Each is made at its first use: a frame pays only for its own."""

    def __init__(self, size: tuple[int, int], history: int, resamples: bool = False) -> None:
        self._resamples = resamples
        self._size, self._pixels, self._history = size, size[0] * size[1], history
        self._gbuffer: GBufferPass | None = None

    def gbuffer(self, scene: DeviceScene) -> GBufferPass:
        drawn = (scene.geometry, scene.materials, scene.draw_list)
        if self._gbuffer is None or any(
            new is not old for new, old in zip(drawn, self._gbuffer.scene, strict=True)
        ):
            self._gbuffer = None  # freed first
            self._gbuffer = GBufferPass(*drawn, self._pixels)
        return self._gbuffer

    @cached_property
    def film(self) -> Film:
        return Film.of_size(*self._size)

    @cached_property
    def tracer(self) -> PathTracer:
        return PathTracer(self._pixels, self._resamples)

    @cached_property
    def denoiser(self) -> Denoiser:
        return Denoiser(self._pixels, self._history)
