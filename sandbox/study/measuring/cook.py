"""One recipe, run again and again under a study's conditions."""

import hashlib
import pickle
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

from kernels.core.buffers import Buffer
from kernels.raster.gbuffer import GBuffer
from sandbox.errors import InputError
from sandbox.frames.cooking import results_of
from sandbox.frames.shot import Shot
from sandbox.study.measuring.player import RunFailed
from sandbox.study.measuring.timing import compiles, now

_BAKES = ("probes", "cube_maps", "lightmaps")  # passes that bake more as the eye moves


class WatchedShot(Shot):
    """It notes whether a pass asks for what is resident, which is how rays are traced."""

    traces = False

    def __getattribute__(self, name: str) -> Any:
        if name == "world":
            self.traces = True
        return super().__getattribute__(name)


@dataclass
class Serving:
    """What one run of a recipe gave. The GBuffer is good until the next."""

    gbuffer: GBuffer = field(init=False)
    parts: dict[str, Buffer] = field(default_factory=dict)
    passes: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)  # empty if a kernel was compiled meanwhile

    def fingerprint(self) -> str:
        hasher = hashlib.sha256(repr([self.passes, [*self.parts]]).encode())
        for part in self.parts.values():
            hasher.update(part.read().tobytes())
        return hasher.hexdigest()[:32]


class _Clock:
    """It stands still during the GBuffer and bakes."""

    def __init__(self) -> None:
        self._began = now()
        self.lit = self.gbuffer = self.bakes = 0.0

    def read(self) -> float:
        return now() - self._began - self.gbuffer - self.bakes

    def set_aside(self, name: str, seconds: float) -> None:
        if name == "gbuffer":
            self.gbuffer += seconds
        else:
            self.bakes += seconds


class _Combined(BaseException):
    """Ends a recipe early. A recipe's own handlers of errors let it through."""


class Cook:
    """The GBuffer is drawn at the pixels' centres, at full size, and from one seed whatever the shot's.

    It has meshes for impostors and terrain patches: the reference's rays could not leave those cleanly.
    """

    def __init__(self, pickled: bytes) -> None:
        self._pickled, self._recipe = pickled, None
        self._combines = 0  # in the last whole run; the last of them is what is measured

    @property
    def recipe(self) -> Callable[[Shot], Any]:
        self._recipe = self._recipe or pickle.loads(self._pickled)
        return cast(Callable[[Shot], Any], self._recipe)

    def whole(self, shot: Shot, gbuffer_seed: int) -> Serving:
        """To its end, with times."""
        serving, clock = Serving(), _Clock()
        shot.watcher = partial(self._watch, shot, gbuffer_seed, serving, clock)
        with compiles() as compiled:
            results_of(self.recipe, shot)
            ended = clock.read()
        self._combines = serving.passes.count("combine")
        if not self._combines:
            raise InputError("a study measures the light that a recipe gives to passes.combine; it has none")
        if not compiled:
            serving.seconds = {"light": clock.lit, "frame": ended + clock.gbuffer, "bake": clock.bakes}
        return serving

    def light(self, shot: Shot, gbuffer_seed: int) -> Serving:
        """As far as `combine`, after a `whole` run."""
        serving = Serving()
        shot.watcher = partial(self._watch, shot, gbuffer_seed, serving, None)
        with suppress(_Combined):
            self.recipe(shot)
        if not serving.parts:
            raise InputError("the recipe calls passes.combine only in some runs")
        return serving

    def _watch(
        self, shot: Shot, seed: int, serving: Serving, clock: _Clock | None, name: str, run: Any
    ) -> Any:
        serving.passes.append(name)
        began = now() if clock and name in ("gbuffer", *_BAKES) else None
        if name == "gbuffer":
            own, shot.seed = shot.seed, seed
            result, shot.seed = run(jitter=False, scale=1.0, impostors=None, terrain=None), own
        else:
            result = run()
        if clock and began is not None:
            clock.set_aside(name, now() - began)
        if name == "combine":
            serving.gbuffer = run.keywords.get("gbuffer") or run.args[1]
            serving.parts = shot.parts
            if (result.width, result.height) != shot.size:
                raise InputError("a study needs the light to be combined at the picture's size")
            if clock:
                clock.lit = clock.read()
            elif serving.passes.count(name) == self._combines:
                raise _Combined
        return result


@contextmanager
def blamed(frame: int) -> Iterator[None]:
    """What a recipe raises fails its run alone. The message has the first line that is not the sandbox's."""
    try:
        yield
    except (Exception, SystemExit) as error:
        steps = [
            (place.f_code.co_name, line)
            for place, line in traceback.walk_tb(error.__traceback__)
            if place.f_globals.get("__name__", "").partition(".")[0]
            not in ("sandbox", "kernels", "contextlib")
        ]
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        place = "{}, line {}: ".format(*steps[0]) if steps else ""
        raise RunFailed(frame, place + cause) from error
