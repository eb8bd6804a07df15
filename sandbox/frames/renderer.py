"""Rendering one scene frame after frame."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache, partial
from typing import Any

import numpy as np

from kernels.arrays import Array
from kernels.lighting import film as parts
from kernels.lighting.lights import Lights
from kernels.raster.gbuffer import CHANNEL_COUNT, CHANNELS, unpack_channels
from kernels.raster.motion import Past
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
from sandbox.policies.request import AnyPolicy
from sandbox.scene import checks
from sandbox.scene.camera import Camera
from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene, checked_scene
from sandbox.streaming.resident import all_resident
from sandbox.streaming.settings import Streaming
from sandbox.streaming.streamer import Streamer

_FRAMES = {"hybrid": hybrid, "reference": reference}


class Renderer:
    """Keeps its buffers between frames, and the denoiser blends each with up to `history` - 1 before it.

    It takes the fields of `Settings` and of `Streaming` as keywords. Given a policy, one of the latter or
    an animated scene, it has a `streamer`; otherwise all is resident. It chooses no camera and adds no light.
    """

    def __init__(
        self,
        scene: Scene,
        lighting: Lighting | None = None,
        *,
        policy: AnyPolicy | str | None = None,
        history: int = 8,
        backend: str = "auto",
        **settings: Any,
    ) -> None:
        self.scene, self.lighting, self.frame_number = scene, lighting or Lighting(), 0
        self.settings, streaming = split_settings(policy, settings)
        self._history = checks.whole(history, "history", 1, 1024)
        self.resize(self.settings.size)
        self.backend = use_backend(backend)
        if streaming is None and checked_scene(scene).animation:
            streaming = {}
        self.streamer = None if streaming is None else Streamer(scene, policy or "all", **streaming)
        self._camera: Camera | None = None
        self._lights: tuple[tuple[object, ...], Lights] | None = None

    def resize(self, size: tuple[int, int]) -> None:
        """Frames have this size from now on. The denoiser starts afresh; what is resident stays."""
        self.settings = settings = replace(self.settings, size=size)
        self._passes = Passes(
            settings.size, self._history, settings.resample and settings.frame != "reference"
        )

    def render(
        self,
        camera: Camera,
        on_sample: Callable[[int], None] = lambda sample: None,
        *,
        time: float | None = None,
        player: Camera | None = None,
        player_size: tuple[int, int] | None = None,
    ) -> Picture:
        """The next frame. `on_sample` is told each sample's number before it is taken.

        Unless its `time` is given, the animation goes on from that of the settings, at the streamer's `fps`.
        The policy is shown the `player`'s camera and picture size, which by default are the frame's own.
        """
        if not isinstance(camera, Camera):
            raise InputError(f"expected a Camera, not {type(camera).__name__}")
        settings, record = self.settings, None
        if self.streamer:
            time = settings.time + self.frame_number / self.streamer.settings.fps if time is None else time
            record = self.streamer.step(player or camera, player_size or settings.size, time=time)
        uploaded = self.streamer.scene if self.streamer else on_device(self.scene, camera.eye)
        error = settings.raster_error_for(self.scene.triangle_count)
        if error:
            uploaded.add_levels()
            if record:
                record.shading_bytes = uploaded.shading_bytes
        world = self.streamer.residents.world if self.streamer else all_resident(uploaded).world
        lens, previous = (Lens(c, settings.size, uploaded, error) for c in (camera, self._camera or camera))
        seed = int(np.random.SeedSequence([settings.seed, self.frame_number]).generate_state(1)[0] >> 1)
        lights, seconds = self._lights_on(uploaded), record.seconds if record else None
        shot = Shot(uploaded, world, lights, lens, previous, settings, seed, on_sample, seconds)
        image = _FRAMES[settings.frame](shot, self._passes)
        self._camera, self.frame_number = camera, self.frame_number + 1

        # Channels leave the device only when they are asked for. The GBuffer's are drawn again then.
        film, size = self._passes.film, settings.size
        direct = parts.mean_light(film, settings.spp, range(parts.BOUNCED))
        indirect = parts.mean_light(film, settings.spp, [parts.BOUNCED])
        gbuffer = cache(partial(_gbuffer_rows, uploaded, uploaded.edits, uploaded.past, lens, previous, seed))
        channels = {"direct": partial(_read, direct, size), "indirect": partial(_read, indirect, size)}
        channels |= {name: partial(_columns, gbuffer, columns) for name, columns in CHANNELS.items()}
        return Picture(_read(image, size), camera, settings, self.lighting, self.backend, channels, record)

    def _lights_on(self, scene: DeviceScene) -> Lights:
        made_from = (self.lighting, scene.emitters, scene.lights)
        if self._lights is None or any(
            new is not old for new, old in zip(made_from, self._lights[0], strict=True)
        ):
            self._lights = made_from, lights_for(scene, self.lighting, self.settings)
        return self._lights[1]


def lights_for(scene: DeviceScene, lighting: Lighting, settings: Settings) -> Lights:
    lights = upload_lights(lighting, scene.emitters, scene.lights, scene.origin)
    lights.ray_length = settings.ray_length or lights.ray_length
    lights.miss_is_sky, lights.miss = settings.miss is None, settings.miss or lights.miss
    return lights


def split_settings(
    policy: AnyPolicy | str | None, keywords: dict[str, Any]
) -> tuple[Settings, dict[str, Any] | None]:
    """The frame's settings, and the streamer's if there is to be one."""
    own = {setting.name for setting in fields(Settings)}
    known = {"tags", *(setting.name for setting in fields(Streaming))}
    if unknown := keywords.keys() - own - known:
        raise InputError(
            f"there is no setting called {min(unknown)!r}; there are {', '.join(sorted(own | known))}"
        )
    settings = Settings(**{name: keywords[name] for name in keywords.keys() & own})
    streaming = {name: keywords[name] for name in keywords.keys() & known}
    if policy is None and all(value is None for value in streaming.values()):
        return settings, None
    if settings.frame == "reference":
        raise InputError("the reference frame has everything resident, so it takes no policy and no budget")
    return settings, streaming


def _read(image: Array, size: tuple[int, int]) -> np.ndarray:
    return image.read().reshape(size[1], size[0], -1)


def _columns(rows: Callable[[], np.ndarray], columns: Any) -> np.ndarray:
    return np.ascontiguousarray(rows()[..., columns])


def _gbuffer_rows(
    scene: DeviceScene, edits: int, past: Past | None, lens: Lens, previous: Lens, seed: int
) -> np.ndarray:
    if scene.edits != edits:
        raise InputError("ask for a picture's GBuffer channels before its scene moves again")
    gbuffer = Passes(lens.size, 1).gbuffer(scene)(lens.view(), previous.projection(), seed, past)
    rows = Array(gbuffer.words.length, width=CHANNEL_COUNT)
    unpack_channels(gbuffer, rows.length, rows)
    return _read(rows, lens.size)
