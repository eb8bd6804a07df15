"""What a frame is given, and the passes that it may call."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from kernels.bvh.rays import World
from kernels.lighting.denoise import Denoiser
from kernels.lighting.film import Film
from kernels.lighting.lights import Lights
from kernels.lighting.tracer import PathTracer
from kernels.raster.gbuffer import GBufferPass
from sandbox.device.scene import DeviceScene
from sandbox.device.view import Lens
from sandbox.frames.settings import Settings


@dataclass
class Shot:
    world: World
    lights: Lights
    lens: Lens
    previous: Lens  # the last frame's
    settings: Settings
    seed: int  # this frame's own
    on_sample: Callable[[int], None]

    def samples(self) -> Iterator[int]:
        for sample in range(self.settings.spp):
            self.on_sample(sample)
            yield sample


class Passes:
    """Passes that keep buffers or history. Each is made at its first use, so a frame pays only for its own."""

    def __init__(self, scene: DeviceScene, size: tuple[int, int], history: int) -> None:
        self.scene, self._size, self._pixels, self._history = scene, size, size[0] * size[1], history

    @cached_property
    def gbuffer(self) -> GBufferPass:
        return GBufferPass(self.scene.geometry, self.scene.materials, self.scene.draw_list, self._pixels)

    @cached_property
    def film(self) -> Film:
        return Film.of_size(*self._size)

    @cached_property
    def tracer(self) -> PathTracer:
        return PathTracer(self._pixels)

    @cached_property
    def denoiser(self) -> Denoiser:
        return Denoiser(self._pixels, self._history)
