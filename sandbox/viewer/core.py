"""The live view's state and controls. It knows no toolkit: a front end sends events and shows frames."""

import gc
import math
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import PIL.Image

from sandbox.errors import InputError, encodable
from sandbox.frames.picture import Image
from sandbox.frames.renderer import Renderer
from sandbox.frames.settings import Settings
from sandbox.inspector.plate import Plate
from sandbox.policies.parameters import Check, one_of, positive
from sandbox.policies.request import AnyPolicy
from sandbox.scene import checks
from sandbox.scene.camera import Camera
from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene
from sandbox.streaming.record import Record
from sandbox.viewer.chart import Chart
from sandbox.viewer.darkroom import Darkroom
from sandbox.viewer.engine import Engine, Moment, is_recipe
from sandbox.viewer.figures import LABELS, figures
from sandbox.viewer.menu import Menu
from sandbox.viewer.pilot import Pilot
from sandbox.viewer.resolution import Resolution
from sandbox.viewer.settings import CHANNELS, PICTURE

_LONGEST_STEP = 0.25  # seconds of play in one frame, so that a stall does not throw the camera far
_FASTEST = 10.0  # metres a second, at first
_SWITCHES = {"f": "frozen", "m": "show_map", "p": "playing"}
_FOCUS_KEYS = ("escape", "tab", "alt", "control", "meta")  # after these, a key's release may go elsewhere


class _Control:
    """An attribute that is checked when it is set, and asks for a frame."""

    def __init__(self, check: Check = lambda value, what: bool(value)) -> None:
        self._check = check

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, view: Any, owner: type | None = None) -> Any:
        return self if view is None else vars(view)[self._name]

    def __set__(self, view: "LiveView", value: Any) -> None:
        vars(view)[self._name] = self._check(value, f"the {self._name}")
        view.touch()


class LiveView:
    """Its controls are attributes: camera, policy, radius, channel, frozen, size and so on.

    With no `policies` nothing is streamed. Further keywords are the renderer's.
    """

    frozen, playing, show_map = _Control(), _Control(), _Control()
    channel = _Control(one_of(*CHANNELS))
    size = _Control(lambda size, what: Settings(size=size).size)
    time = _Control(lambda seconds, what: Settings(time=seconds).time)

    def __init__(
        self,
        scene: Scene,
        camera: Camera,
        lighting: Lighting,
        policies: dict[str, AnyPolicy] | None,
        *,
        fps: float,
        clock: Callable[[], float] = perf_counter,
        **settings: Any,
    ) -> None:
        self.on_change: Callable[[], None] = lambda: None  # for a front end that sleeps
        self.name, extent = encodable(scene.name), math.dist(*scene.bounds)
        # A recipe may have effects that move.
        self.is_animated = bool(scene.animation) or is_recipe(settings.get("frame", Settings.frame))
        self.menu = Menu(policies, extent) if policies else None
        self.frozen, self.playing, self.show_map, self.channel = False, bool(scene.animation), True, PICTURE
        self.size, self.time = settings.get("size", Settings.size), settings.get("time", Settings.time)
        self.figures, self.message = dict.fromkeys(LABELS, ""), ""
        self.error: BaseException | None = None  # what the message is about
        self.pixels = np.zeros((*self.size[::-1], 3), np.uint8)  # the last frame, with the map
        self.picture: Image | None = None  # that frame at the size that it was rendered at, without the map
        self.record: Record | None = None
        self.player = self._home = camera
        self._new_renderer: Callable[..., Renderer] | None = partial(Renderer, scene, lighting, **settings)
        self._pilot = Pilot(camera, min(float(f"{extent / 10:.1g}"), _FASTEST))
        self._clock, self._resolution = clock, Resolution(1 / fps)
        self._engine: Engine | None = None
        self._chart: Chart | None = None
        self._darkroom = Darkroom()
        self._moved_at: float | None = None  # when the last frame began, if it moved
        self._pointer: tuple[float, float] | None = None  # while it drags

    def __repr__(self) -> str:
        return f"<{'closed ' * self.is_closed}live view of {self.name}>"

    @property
    def camera(self) -> Camera:
        return self._pilot.camera

    @camera.setter
    def camera(self, camera: Camera) -> None:
        if not isinstance(camera, Camera):
            raise InputError(f"expected a Camera, not {type(camera).__name__}")
        self._pilot.camera = camera
        self.touch()

    @property
    def speed(self) -> float:
        """In metres a second."""
        return self._pilot.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._pilot.speed = checks.number(positive(speed, "the speed"), "the speed", 0, 1e9)
        self.touch()

    @property
    def policy(self) -> AnyPolicy | None:
        """With the radius applied. It may be set to a policy, a SPEC or a name in the menu."""
        return self.menu.policy if self.menu else None

    @policy.setter
    def policy(self, choice: AnyPolicy | str) -> None:
        self._streaming_menu().choose(choice)
        self._start_again()

    @property
    def radius(self) -> float:
        return self.menu.radius if self.menu else math.inf

    @radius.setter
    def radius(self, radius: float) -> None:
        self._streaming_menu().set_radius(radius)
        self._start_again()

    @property
    def renderer(self) -> Renderer | None:
        """Another policy or radius gets a new one."""
        return self._engine.renderer if self._engine else None

    @property
    def is_closed(self) -> bool:
        return self._new_renderer is None

    def close(self) -> None:
        """Free the renderer, and let go of the scene."""
        self._new_renderer = self._engine = self._chart = self.error = None
        self._darkroom = Darkroom()
        gc.collect()
        self.touch()

    # What front ends call.

    def controls(self) -> dict[str, Any]:
        """All that a front end shows beside the picture."""
        menu, names = self.menu, ("radius", "channel", "size", "message", *_SWITCHES.values())
        return {
            "policy": menu.name if menu else "all",
            "policies": menu.names if menu else ["all"],
            "radii": menu.radii if menu else [math.inf],
            **{name: getattr(self, name) for name in names},
            **self.figures,
        }

    def control(self, name: str, value: Any) -> None:
        """Set an attribute for the person at the screen, who reads of a refusal in the message."""
        try:
            setattr(self, name, value)
            self.message = self.message if self.error else ""
        except InputError as error:
            self.message = encodable(str(error))
            self.touch()

    def press(self, key: str, is_repeat: bool = False) -> None:
        """Keys have the web's names, such as `w`, `Shift` and `ArrowUp`."""
        key = key.lower()
        if is_repeat:
            self._pilot.press(key, is_repeat)
        elif key in _SWITCHES:
            setattr(self, _SWITCHES[key], not getattr(self, _SWITCHES[key]))
        elif key in _FOCUS_KEYS:
            self.release_keys()
        elif key == "c":
            step = -1 if self._pilot.holds("shift") else 1
            self.channel = CHANNELS[(CHANNELS.index(self.channel) + step) % len(CHANNELS)]
        elif key in ("[", "]") and self.menu:
            radii = self.menu.radii
            place = radii.index(self.radius) + (1 if key == "]" else -1)
            if 0 <= place < len(radii):
                self.control("radius", radii[place])
        elif key == "r":
            self.camera = self._home
        else:
            self._pilot.press(key)
            self.touch()

    def release(self, key: str) -> None:
        self._pilot.release(key.lower())

    def release_keys(self) -> None:
        self._pilot.release_all()

    def point(self, x: float, y: float, is_down: bool | None = None) -> None:
        """Where the pointer is, in pixels. `is_down` is given if a button has just gone down or up."""
        if self._pointer and self._pointer != (x, y):
            self._pilot.drag((x - self._pointer[0]) / self.size[1], (y - self._pointer[1]) / self.size[1])
            self.touch()
        self._pointer = (x, y) if is_down or (is_down is None and self._pointer) else None

    def scroll(self, notches: float) -> None:
        self._pilot.scroll(notches)
        self.touch()

    def touch(self) -> None:
        """Ask for a frame."""
        self._is_touched = True
        self.on_change()

    @property
    def is_busy(self) -> bool:
        """Whether another frame would differ from the last."""
        if self.is_closed or (self._engine is None and self.error):
            return self._is_touched and not self.is_closed
        return self._is_touched or self._moves() or self._engine is None or not self._engine.is_finished

    def frame(self) -> np.ndarray:
        """The next `pixels`, with `figures` and `message` to go with them. Call it on Taichi's thread."""
        if self._new_renderer:
            try:
                self._advance(self._new_renderer)
            except (Exception, SystemExit) as error:  # the last picture stays, until a control is touched
                self._engine = self._chart = None
                self._report(error, "The view has stopped")
            self._is_touched = False
        return self.pixels

    def _moves(self) -> bool:
        return self._pilot.is_steered or (self.playing and self.is_animated)

    def _advance(self, new_renderer: Callable[..., Renderer]) -> None:
        now, moves = self._clock(), self._moves()
        step = self._resolution.budget if self._moved_at is None else now - self._moved_at
        step, self._moved_at = min(max(step, 1e-4), _LONGEST_STEP), now if moves else None
        self._pilot.advance(step)
        if self.playing and self.is_animated:
            self.time += step
        if not self.frozen:
            self.player = self.camera
        is_restarted = self._engine is None and self.picture is not None
        if self._engine is None:
            self.error, self.message = None, ""
            self._engine = Engine(
                new_renderer(policy=self.policy), self._resolution, self._darkroom, self._clock
            )
        engine, moment = self._engine, Moment(self.camera, self.player, self.size, self.time, self.channel)
        if self._pointer or is_restarted:  # a hand is on the picture or on the slider
            engine.stir()
        if moment != engine.moment or not engine.is_finished:
            engine.advance(moment, step)
        if engine.failure and engine.failure is not self.error and self.menu:
            self._report(engine.failure, f"The policy {self.menu.name} failed, so streaming has stopped")
        self.figures = figures(engine, self.camera, self.speed)
        self.picture, self.record, self.pixels = engine.image, engine.record, self._composed(engine)

    def _composed(self, engine: Engine) -> np.ndarray:
        image, streamer = engine.image, engine.renderer.streamer
        assert image is not None
        pixels = image.bare if isinstance(image, Plate) else image.pixels
        if engine.size != self.size:
            pixels = np.asarray(PIL.Image.fromarray(pixels).resize(self.size, PIL.Image.Resampling.BILINEAR))
        if isinstance(image, Plate):  # its legend is drawn at the full size, over the picture's foot
            legend = Plate(pixels[:0], image.linear[:0], image.legend).pixels[: len(pixels) // 2]
            pixels = np.vstack([pixels[: len(pixels) - len(legend)], legend])
        if not self.show_map or streamer is None:
            return pixels
        self._chart = self._chart or Chart(streamer)
        return self._chart.over(pixels, self.player, self.camera, ["streaming frozen"] * self.frozen)

    def _streaming_menu(self) -> Menu:
        if self.menu is None:
            raise InputError("the reference frame has everything resident, so it takes no policy")
        return self.menu

    def _start_again(self) -> None:
        """A new streamer settles at once, so the picture is the one that `trace` gives for the policy."""
        self._engine = self._chart = self.error = None
        self.message, self.figures = "", self.figures | {"Policy": "starting..."}
        self.touch()

    def _report(self, error: BaseException, what: str) -> None:
        cause = str(error)
        if not isinstance(error, InputError):
            last = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{last.name}, {Path(last.filename).name}, line {last.lineno}"
            cause = f"{type(error).__name__}: {error} (in {place})"
        self.error, self.message = error, encodable(f"{what}. {cause}")
