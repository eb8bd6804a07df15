"""Rendering one scene frame after frame."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache, partial
from typing import Any

import numpy as np

from kernels.core.buffers import Buffer
from kernels.lighting.lights import Lights
from kernels.raster.gbuffer import CHANNELS
from kernels.raster.motion import Past
from sandbox.device.backend import use_backend
from sandbox.device.scene import DeviceScene, on_device
from sandbox.device.view import Lens
from sandbox.errors import InputError
from sandbox.frames.display import as_bytes, gbuffer_rows
from sandbox.frames.drawn import Drawn
from sandbox.frames.hybrid import hybrid
from sandbox.frames.names import recipe_of
from sandbox.frames.picture import Picture
from sandbox.frames.reference import reference
from sandbox.frames.settings import Settings
from sandbox.frames.shot import Passes, Shot
from sandbox.policies.request import AnyPolicy
from sandbox.scene import checks
from sandbox.scene.camera import Camera
from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene, checked_scene
from sandbox.streaming.illumination import Illumination
from sandbox.streaming.record import Record
from sandbox.streaming.resident import all_resident
from sandbox.streaming.settings import Streaming
from sandbox.streaming.streamer import Streamer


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
        self.watcher: Callable[[str, Callable[[], Any]], Any] | None = None  # as in `Shot`
        self._camera: Camera | None = None
        self._record: Record | None = None
        self._time = 0.0
        self._illumination = Illumination(self.lighting, self.settings.ray_length, self.settings.miss)

    def resize(self, size: tuple[int, int]) -> None:
        """Frames have this size from now on. The denoiser starts afresh; what is resident stays."""
        self.settings = settings = replace(self.settings, size=size)
        self._is_first = True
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
        stream: bool = True,
    ) -> Picture:
        """The next frame. `on_sample` is told each sample's number before it is taken.

        Unless its `time` is given, the animation goes on from that of the settings, at the streamer's `fps`.
        The policy is shown the `player`'s camera and picture size, which by default are the frame's own.
        Without `stream`, what is resident stays as it is, and so does the animation's pose.
        """
        if not isinstance(camera, Camera):
            raise InputError(f"expected a Camera, not {type(camera).__name__}")
        settings = self.settings
        fps = self.streamer.settings.fps if self.streamer else Streaming.fps
        time = settings.time + self.frame_number / fps if time is None else checks.number(time, "time", 0)
        self._illumination.lighting = self.lighting
        if self._record and not stream:
            self._record = self._record.idle()
        elif self.streamer:
            self.streamer.illumination = self._illumination
            self._record = self.streamer.step(player or camera, player_size or settings.size, time=time)
        shot = self._shot(camera, time, on_sample)
        drawn = _frame_of(settings.frame)(shot)
        self._camera, self._time, self._is_first = camera, time, False
        self.frame_number += 1

        # Channels leave the device only when they are asked for. The GBuffer's are drawn again then.
        scene = shot.scene
        gbuffer = cache(
            partial(_gbuffer_rows, scene, scene.edits, scene.past, shot.lens, shot.previous, shot.seed)
        )
        channels = {name: partial(_read, buffer) for name, buffer in drawn.channels.items()}
        channels |= {name: partial(_columns, gbuffer, columns) for name, columns in CHANNELS.items()}
        show = partial(_as_bytes, drawn.shown) if drawn.shown else None
        linear = drawn.radiance.read()
        return Picture(linear, camera, settings, self.lighting, self.backend, channels, self._record, show)

    def _shot(self, camera: Camera, time: float, on_sample: Callable[[int], None]) -> Shot:
        settings, streamer = self.settings, self.streamer
        scene = streamer.scene if streamer else on_device(self.scene, camera.eye)
        if error := settings.raster_error_for(self.scene.triangle_count):
            scene.add_levels()
            if self._record:
                self._record.shading_bytes = scene.shading_bytes
        return Shot(
            source=self.scene,
            scene=scene,
            world=streamer.residents.world if streamer else all_resident(scene).world,
            lighting=self.lighting,
            lights=self._illumination.on(scene),
            lens=Lens(camera, settings.size, scene, error),
            previous=Lens(self._camera or camera, settings.size, scene, error),
            settings=settings,
            seed=int(np.random.SeedSequence([settings.seed, self.frame_number]).generate_state(1)[0] >> 1),
            kept=self._passes,
            number=self.frame_number,
            is_first=self._is_first,
            time=time,
            interval=time - self._time if self.frame_number else 0.0,
            streamer=streamer,
            record=self._record,
            on_sample=on_sample,
            watcher=self.watcher,
        )


def lights_for(scene: DeviceScene, lighting: Lighting, settings: Settings) -> Lights:
    return Illumination(lighting, settings.ray_length, settings.miss).on(scene)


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


def _frame_of(frame: str | Callable[..., Any]) -> Callable[[Shot], Drawn]:
    if frame in ("hybrid", "reference"):
        return hybrid if frame == "hybrid" else reference
    from sandbox.frames.cooking import cook  # the passes take a while to import

    return partial(cook, recipe_of(frame))


def _read(buffer: Callable[[], Buffer]) -> np.ndarray:
    return buffer().read()


def _as_bytes(shown: Buffer, linear: np.ndarray) -> np.ndarray:
    return as_bytes(shown.read())


def _columns(rows: Callable[[], np.ndarray], columns: Any) -> np.ndarray:
    return np.ascontiguousarray(rows()[..., columns])


def _gbuffer_rows(
    scene: DeviceScene, edits: int, past: Past | None, lens: Lens, previous: Lens, seed: int
) -> np.ndarray:
    if scene.edits != edits:
        raise InputError("ask for a picture's GBuffer channels before its scene moves again")
    gbuffer = Passes(lens.size, 1).gbuffer(scene)(lens.view(), previous.projection(), seed, past)
    return gbuffer_rows(gbuffer)
