"""Rendering one scene frame after frame."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from kernels.arrays import Array
from kernels.lighting import film as parts
from kernels.lighting.lights import Lights
from kernels.raster.gbuffer import CHANNEL_COUNT, CHANNELS, unpack_channels
from sandbox.device.backend import use_backend
from sandbox.device.lights import upload_lights
from sandbox.device.scene import DeviceScene, on_device
from sandbox.device.view import Lens
from sandbox.errors import InputError
from sandbox.frames.hybrid import hybrid
from sandbox.frames.picture import Picture
from sandbox.frames.reference import reference
from sandbox.frames.settings import Settings
from sandbox.frames.shot import Passes, Shot
from sandbox.scene import checks
from sandbox.scene.camera import Camera
from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene
from sandbox.streaming.resident import all_resident

_FRAMES = {"hybrid": hybrid, "reference": reference}


class Renderer:
    """Keeps its buffers between frames, and the denoiser blends each with up to `history` - 1 before it.

    It takes the fields of `Settings` as keywords, and chooses no camera and adds no light by itself.
    """

    def __init__(
        self,
        scene: Scene,
        lighting: Lighting | None = None,
        *,
        history: int = 8,
        backend: str = "auto",
        **settings: Any,
    ) -> None:
        self.scene, self.lighting, self.settings = scene, lighting or Lighting(), Settings(**settings)
        self.frame_number = 0
        self._history = checks.whole(history, "history", 1, 1024)
        self._device = use_backend(backend)
        self._passes: Passes | None = None
        self._camera: Camera | None = None
        self._lights: tuple[Lighting, Lights] | None = None

    def render(self, camera: Camera, on_sample: Callable[[int], None] = lambda sample: None) -> Picture:
        """The next frame. `on_sample` is told each sample's number before it is taken."""
        if not isinstance(camera, Camera):
            raise InputError(f"expected a Camera, not {type(camera).__name__}")
        uploaded, settings = on_device(self.scene, camera.eye), self.settings
        if self._passes is None or self._passes.scene is not uploaded:
            self._passes, self._lights = Passes(uploaded, settings.size, self._history), None
        if self._lights is None or self._lights[0] is not self.lighting:
            self._lights = self.lighting, upload_lights(self.lighting, uploaded.emitters, uploaded.origin)
        lens, previous = (Lens(c, settings.size, uploaded) for c in (camera, self._camera or camera))
        seed = int(np.random.SeedSequence([settings.seed, self.frame_number]).generate_state(1)[0] >> 1)
        shot = Shot(all_resident(uploaded).world, self._lights[1], lens, previous, settings, seed, on_sample)
        image = _FRAMES[settings.frame](shot, self._passes)
        self._camera, self.frame_number = camera, self.frame_number + 1

        # Channels leave the device only when they are asked for. The GBuffer's are drawn again then.
        film, size = self._passes.film, settings.size
        direct = parts.mean_light(film, settings.spp, range(parts.BOUNCED))
        indirect = parts.mean_light(film, settings.spp, [parts.BOUNCED])
        gbuffer = cache(partial(_gbuffer_rows, uploaded, lens, previous, seed))
        channels = {"direct": partial(_read, direct, size), "indirect": partial(_read, indirect, size)}
        channels |= {name: partial(_columns, gbuffer, columns) for name, columns in CHANNELS.items()}
        return Picture(_read(image, size), camera, settings, self.lighting, self._device, channels)


def _read(image: Array, size: tuple[int, int]) -> np.ndarray:
    return image.read().reshape(size[1], size[0], -1)


def _columns(rows: Callable[[], np.ndarray], columns: Any) -> np.ndarray:
    return np.ascontiguousarray(rows()[..., columns])


def _gbuffer_rows(scene: DeviceScene, lens: Lens, previous: Lens, seed: int) -> np.ndarray:
    gbuffer = Passes(scene, lens.size, 1).gbuffer(lens.view(), previous.projection(), seed)
    rows = Array(gbuffer.words.length, width=CHANNEL_COUNT)
    unpack_channels(gbuffer, rows.length, rows)
    return _read(rows, lens.size)
