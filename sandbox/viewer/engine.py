"""One policy's renderer, driven frame by frame: small frames while things move, then a refined picture."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sandbox.frames.display import metered_exposure, show_channel, show_radiance
from sandbox.frames.picture import Image, Picture
from sandbox.frames.renderer import Renderer
from sandbox.policies import Linger
from sandbox.scene.camera import Camera
from sandbox.streaming.record import Record
from sandbox.viewer.refinement import Refinement
from sandbox.viewer.resolution import Resolution, Size
from sandbox.viewer.settings import PICTURE

_NOISY = (PICTURE, "direct", "indirect")  # the other channels are right at once
_ADAPTATION = 0.4  # seconds, for the exposure to go most of the way
_WAIT_FOR_BUILDS = 5.0  # seconds; small frames get through the streamer's queue sooner


@dataclass(frozen=True)
class Moment:
    """All that a picture depends on, besides what is resident."""

    camera: Camera
    player: Camera
    size: Size
    time: float
    channel: str


class Engine:
    """The renderer's `spp` is the goal. `stops` is the exposure to adapt from."""

    def __init__(
        self, renderer: Renderer, resolution: Resolution, clock: Callable[[], float], stops: float | None
    ) -> None:
        self.renderer, self.goal, self.stops = renderer, renderer.settings.spp, stops
        self._resolution, self._clock = resolution, clock
        self.moment: Moment | None = None
        self.image: Image | None = None
        self.record: Record | None = None
        self.failure: BaseException | None = None  # the policy's
        self.samples, self.seconds = 0, 0.0  # of the still picture, and of the last frame
        self._refinement, self._batch, self._stirred = Refinement(), 1, -math.inf
        self._unsettled = 0  # frames in which the streamer may yet change something by itself

    @property
    def size(self) -> Size:
        return self.renderer.settings.size

    @property
    def is_finished(self) -> bool:
        if self.moment is None or self.size != self.moment.size or self._unsettled:
            return False
        enough = self.samples >= self.goal and not self._refinement.is_fading
        return enough if self.moment.channel in _NOISY else self.samples > 0

    def stir(self) -> None:
        """Something is about to move, so frames grow no larger."""
        self._stirred = self._clock()

    def advance(self, moment: Moment, elapsed: float) -> None:
        """Render a frame, `elapsed` seconds of play after the last."""
        began, before, moves = self._clock(), self.moment, moment != self.moment
        size = self._resolution.moving(moment.size) if moves else self._still_size(moment.size)
        if moves or size != self.size:
            self._refinement, self._batch, self.samples = Refinement(), 1, 0
        if size != self.size:
            self.renderer.resize(size)
        batch = min(self._batch, max(self.goal - self.samples, 1))
        picture = self._render(moment, batch, elapsed)
        if self._clock() - began < self._resolution.budget / 2:
            self._batch = min(2 * self._batch, self.goal)
        self.moment, self.record = moment, picture.record
        if self._streamed(before) and self.samples and self.image:
            self._refinement = Refinement(self.image.linear)
        linear = picture.linear if moment.channel == PICTURE else picture.channel(moment.channel).linear
        if not moves:
            linear = self._refined(picture, moment.channel, linear, batch)
        self._show(picture, moment.channel, linear, max(elapsed, self.seconds))
        self.seconds = self._clock() - began
        if moves and before:
            self.stir()
        self._resolution.took(self.seconds, size, moment.size, batch)

    def _still_size(self, full: Size) -> Size:
        idle = self._clock() - self._stirred
        if self.record and self.record.waiting and idle < _WAIT_FOR_BUILDS:
            return self.size
        return self._resolution.still(full, self.size, idle)

    def _render(self, moment: Moment, samples: int, elapsed: float) -> Picture:
        renderer, streamer = self.renderer, self.renderer.streamer
        renderer.settings = replace(renderer.settings, spp=samples)
        render = partial(
            renderer.render, moment.camera, time=moment.time, player=moment.player, player_size=moment.size
        )
        if streamer is None:
            return render()
        streamer.settings = replace(streamer.settings, fps=1 / elapsed)  # so policies see the true velocity
        steps = streamer.frame
        try:
            return render()
        except (Exception, SystemExit) as error:
            if streamer.frame != steps:  # streaming went well
                raise
            streamer.policy = Linger(math.inf)  # what is resident stays
            picture, self.failure = render(), error
            return picture

    def _streamed(self, before: Moment | None) -> bool:
        """Whether this frame's rays met other things than the last one's."""
        record, streamer, now = self.record, self.renderer.streamer, self.moment
        if record is None or streamer is None or before is None or now is None:
            return False
        changed = bool(record.builds or record.evictions or record.tiles_built or record.refits)
        if changed or record.bytes_loaded or (before.player, before.size) != (now.player, now.size):
            self._unsettled = streamer.settings.linger + streamer.settings.latency + 2
        self._unsettled = max(self._unsettled - 1, 0)
        return changed

    def _refined(self, picture: Picture, channel: str, linear: np.ndarray, samples: int) -> np.ndarray:
        if channel not in _NOISY:
            self.samples = samples
            return linear
        raw = None
        if channel == PICTURE and picture.settings.denoise and picture.settings.frame == "hybrid":
            raw = picture.channel("direct").linear + picture.channel("indirect").linear
        linear = self._refinement.add(linear, samples, raw)
        self.samples = self._refinement.samples
        return linear

    def _show(self, picture: Picture, channel: str, linear: np.ndarray, elapsed: float) -> None:
        metered = channel == PICTURE and picture.settings.exposure is None
        stops = metered_exposure(linear) if metered else picture.exposure
        if self.stops is not None and not self.is_finished:
            stops += (self.stops - stops) * math.exp(-elapsed / _ADAPTATION)
        show = (
            partial(show_radiance, stops=stops)
            if channel == PICTURE
            else partial(show_channel, channel, stops)
        )
        self.image, self.stops = Image(linear, show), stops
