"""One policy's renderer, driven frame by frame: small frames while things move, then a refined picture."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from sandbox.errors import InputError
from sandbox.frames.picture import Image, Picture
from sandbox.frames.renderer import Renderer
from sandbox.inspector import views
from sandbox.policies import Linger
from sandbox.scene.camera import Camera
from sandbox.streaming.record import Record
from sandbox.viewer.darkroom import NOISY, Darkroom
from sandbox.viewer.resolution import Resolution, Size
from sandbox.viewer.rest import Rest
from sandbox.viewer.settings import INSPECTED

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
    """The renderer's `spp` is the goal."""

    def __init__(
        self, renderer: Renderer, resolution: Resolution, darkroom: Darkroom, clock: Callable[[], float]
    ) -> None:
        self.renderer, self.goal = renderer, renderer.settings.spp
        self._resolution, self._darkroom, self._clock = resolution, darkroom, clock
        self.moment: Moment | None = None
        self.image: Image | None = None
        self.record: Record | None = None
        self.failure: BaseException | None = None  # the policy's
        self.samples, self.seconds = 0, 0.0  # of the still picture, and of the last frame
        self._batch, self._stirred = 1, -math.inf
        self._rest = Rest(renderer.streamer) if renderer.streamer else None

    @property
    def size(self) -> Size:
        return self.renderer.settings.size

    @property
    def is_finished(self) -> bool:
        if self.moment is None or (self._rest and not self._rest.has_begun):
            return False
        if self.size not in (self.moment.size, self._resolution.still(self.moment.size, self.size, math.inf)):
            return False
        enough = self.samples >= self.goal and not self._darkroom.refinement.is_fading
        return enough if self.moment.channel in NOISY else self.samples > 0

    def stir(self) -> None:
        """Something is about to move, so frames grow no larger."""
        self._stirred = self._clock()

    def advance(self, moment: Moment, elapsed: float) -> None:
        """Render a frame, `elapsed` seconds of play after the last."""
        began, before, moves = self._clock(), self.moment, moment != self.moment
        size = self._resolution.moving(moment.size) if moves else self._still_size(moment.size)
        darkroom = self._darkroom
        if moves or size != self.size:
            self._batch, self.samples = 1, 0
            darkroom.clear()
        if size != self.size:
            self.renderer.resize(size)
        batch = min(self._batch, max(self.goal - self.samples, 1))
        picture = self._render(moment, batch, elapsed)
        # A recipe's passes may gather over frames, and need not take more samples when asked to.
        if self._clock() - began < self._resolution.budget / 2 and not is_recipe(picture.settings.frame):
            self._batch = min(2 * self._batch, self.goal)
        self.moment, self.record = moment, picture.record
        if _changed_what_rays_meet(picture.record):
            darkroom.fade()
        if moment.channel in INSPECTED:
            self.samples, self.image = int(not moves), self._inspected(moment)
        else:
            darkroom.add(picture, moment.channel, not moves)
            self.samples = darkroom.refinement.samples if moment.channel in NOISY else int(not moves)
            self.image = darkroom.image(math.inf if self.is_finished else max(elapsed, self.seconds))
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
        renderer, streamer, rest = self.renderer, self.renderer.streamer, self._rest
        renderer.settings = replace(renderer.settings, spp=samples)
        render = partial(
            renderer.render, moment.camera, time=moment.time, player=moment.player, player_size=moment.size
        )
        if streamer is None or rest is None:
            return render()
        if self.moment and replace(self.moment, camera=moment.camera, channel=moment.channel) != moment:
            rest.wake()
        streamer.settings = replace(streamer.settings, fps=1 / elapsed)  # so policies see the true velocity
        steps = streamer.frame
        try:
            picture = render(stream=not rest.has_begun)
        except (Exception, SystemExit) as error:
            if rest.has_begun or streamer.frame != steps:  # it was not the streaming
                raise
            streamer.policy = Linger(math.inf)  # what is resident stays
            picture, self.failure = render(), error
        assert picture.record is not None
        rest.stepped(picture.record)
        return picture

    def _inspected(self, moment: Moment) -> Image:
        streamer = self.renderer.streamer
        if streamer is None:
            raise InputError(
                f"the channel {moment.channel} shows a streamer, and the reference frame has none"
            )
        return views.view(
            streamer,
            moment.camera,
            moment.channel,
            self.size,
            player=None if moment.player == moment.camera else moment.player,
            raster_error=self.renderer.settings.raster_error,
        )


def is_recipe(frame: object) -> bool:
    return frame not in ("hybrid", "reference")


def _changed_what_rays_meet(record: Record | None) -> bool:
    return bool(record and (record.builds or record.evictions or record.tiles_built or record.refits))
