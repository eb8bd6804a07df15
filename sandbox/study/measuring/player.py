"""One policy, streaming along one path."""

import hashlib
import pickle
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np

from kernels.runtime import ti
from sandbox.errors import InputError
from sandbox.streaming.illumination import Illumination
from sandbox.streaming.streamer import Streamer
from sandbox.study.plan import Plan, Run

_KEPT_SCRATCH = 2**26  # bytes; more would add up over many policies


class RunFailed(Exception):
    """The policy, or the streaming that it asked for, raised an error."""

    def __init__(self, frame: int, message: str) -> None:
        super().__init__(frame, message)
        self.frame, self.message = frame, message


class Player:
    """`history` is a hash of all that was streamed so far: two players with the same one saw the same."""

    def __init__(self, plan: Plan, run: Run, path: int, settles: bool = False) -> None:
        self.path, self.frame, self.history = path, 0, ""
        self._cameras, self._size = plan.paths[path], run.settings.size
        self._settle, self._start = settles or None, run.settings.time
        with self._blamed():
            policy = pickle.loads(run.pickled)
            self.streamer = Streamer(plan.scene, policy, tags=plan.tags, **asdict(run.streaming))
        self.streamer.illumination = Illumination(plan.lighting, run.settings.ray_length, run.settings.miss)
        self._waits = np.zeros(len(self.streamer.source), int)  # frames that each piece has waited so far
        self._waiting = np.empty(0, int)
        self._decided: tuple[bool, bool] | RunFailed | None = None

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise RunFailed(self.frame, str(error)) from error
        except (Exception, SystemExit) as error:
            steps = traceback.extract_tb(error.__traceback__)
            asked = [place for place, step in enumerate(steps[:-1]) if step.name == "ask"]
            step = steps[asked[-1] + 1 if asked else -1]  # the policy's own line
            message = f"{step.name}, line {step.lineno}: {type(error).__name__}: {error}"
            raise RunFailed(self.frame, message) from error

    def go_to(self, frame: int) -> None:
        while self.frame < frame:
            self.decide()
            self.apply()

    def decide(self) -> tuple[bool, bool]:
        """Gives whether the last frame's residency is there to be traced, and whether it is about to change.

        Until `apply`, calling it again gives or raises the same.
        """
        if self._decided is None:
            try:
                self._decided = self._decide()
            except RunFailed as failure:
                self._decided = failure
        if isinstance(self._decided, RunFailed):
            raise self._decided
        return self._decided

    def _decide(self) -> tuple[bool, bool]:
        streamer = self.streamer
        last = streamer.residents if self.frame else None
        with self._blamed():
            time = self._start + self.frame / streamer.settings.fps
            self._decision = streamer.decide(self._cameras[self.frame], self._size, self._settle, time)
        plan = self._decision.plan
        self._changed, seen = streamer.residents.changes(plan.pieces, plan.held, plan.blends)
        if seen and self.frame and not self._settle:  # also when nothing is traced, or the pool would differ
            streamer.residents.refit_moving()
        return streamer.residents is last, seen

    def apply(self) -> dict[str, Any]:
        """Gives the frame's facts."""
        ti.sync()  # or the build's time would include other work
        with self._blamed():
            record = self.streamer.apply(self._decision)
        if record.scratch_bytes > _KEPT_SCRATCH:
            self.streamer.residents.structure.builder = None
        plan, changed, before = self._decision.plan, self._changed, self.history
        hasher = hashlib.sha256(f"{before} {record.bytes_loaded} {record.wanted_bytes}".encode())
        if self.streamer.scene.shapes.is_animated:
            hasher.update(self._decision.due.astype("<i8").tobytes())
        for array in (plan.pieces[changed], plan.held[changed], plan.blends[changed], plan.waiting, plan.cut):
            hasher.update(np.append(array, -2).astype("<i8").tobytes())
        self.frame, self.history, self._decided = self.frame + 1, hasher.hexdigest()[:32], None

        waits = self._waits[plan.waiting] + 1
        self._waits[self._waiting] = 0
        self._waits[plan.waiting], self._waiting = waits, plan.waiting
        facts = {name: int(value) for name, value in vars(record).items() if name not in ("frame", "seconds")}
        return facts | {
            "shading_bytes": self.streamer.scene.full_shading_bytes,  # whatever levels others have made
            "longest_wait": int(waits.max(initial=0)),
            **{f"{stage}_seconds": seconds for stage, seconds in record.seconds.items()},
            "history": [before, self.history],
        }
