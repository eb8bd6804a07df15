"""What a frame is given, and the passes that it may call."""

import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

from kernels.bvh.rays import World
from kernels.core.buffers import Buffer
from kernels.core.view import View
from kernels.lighting.denoise import Denoiser
from kernels.lighting.film import Film
from kernels.lighting.lights import Lights
from kernels.lighting.tracer import PathTracer
from kernels.raster.gbuffer import GBufferPass
from kernels.runtime import ti
from sandbox.device.scene import DeviceScene
from sandbox.device.view import Lens
from sandbox.frames.settings import Settings
from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene
from sandbox.streaming.record import Record
from sandbox.streaming.streamer import Streamer

Kept = TypeVar("Kept")


@dataclass
class Shot:
    """Positions on the device are the scene's less `scene.origin`."""

    source: Scene
    scene: DeviceScene
    world: World  # what is resident
    lighting: Lighting
    lights: Lights
    lens: Lens
    previous: Lens  # the last frame's
    settings: Settings
    seed: int  # this frame's own
    kept: "Passes"
    number: int = 0  # of the frame
    is_first: bool = True  # if no frame of this size came before
    time: float = 0.0  # in seconds, as is the time since the last frame
    interval: float = 0.0
    streamer: Streamer | None = None
    record: Record | None = None
    on_sample: Callable[[int], None] = lambda sample: None
    watcher: Callable[[str, Callable[[], Any]], Any] | None = None  # is given each pass's name, and runs it
    # A recipe may be run several times at one instant, each with a jitter of its own.
    repeat: int = 0
    repeats: int = 1
    jitter: tuple[float, float] = (0.0, 0.0)
    parts: dict[str, Buffer] = field(default_factory=dict)  # of the light, as `combine` was given them

    @property
    def size(self) -> tuple[int, int]:
        return self.lens.size

    @property
    def spp(self) -> int:
        """The samples that a pass which traces rays should take in this run."""
        return self.settings.spp // self.repeats

    @cached_property
    def view(self) -> View:
        return self.lens.view(self.jitter, self.repeats)

    def keep(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """A pass's history or buffers: made once, and kept while the picture's size is."""
        if key not in self.kept.states:
            self.kept.states[key] = make()
        return self.kept.states[key]

    def count_bytes(self, name: str, nbytes: int) -> None:
        """Say how much memory a pass holds of the scene, as in probes or shadow maps. Studies count it."""
        self.kept.scene_bytes[name] = nbytes

    def samples(self) -> Iterator[int]:
        for sample in range(self.settings.spp):
            self.on_sample(sample)
            yield sample

    def stage(self, name: str, work: Callable[..., Kept], *arguments: Any) -> Kept:
        """A pass of the hybrid or the reference frame, which a streamed frame's record times."""
        began = time.perf_counter()
        result = self.watcher(name, partial(work, *arguments)) if self.watcher else work(*arguments)
        if self.record:
            ti.sync()
            self.record.seconds[name] = self.record.seconds.get(name, 0.0) + time.perf_counter() - began
        return result


class Passes:
    """Passes that keep buffers or history. Each is made at its first use: a frame pays only for its own."""

    def __init__(self, size: tuple[int, int], history: int, resamples: bool = False) -> None:
        self._resamples = resamples
        self._size, self._pixels, self.history = size, size[0] * size[1], history
        self._gbuffer: GBufferPass | None = None
        self.states: dict[Hashable, Any] = {}
        self.scene_bytes: dict[str, int] = {}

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
        return Denoiser(self._pixels, self.history)
