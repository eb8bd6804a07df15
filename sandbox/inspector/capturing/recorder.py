"""Watching a renderer's passes: their order, times, memory and results."""

import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kernels.arrays import Array, allocation_listeners
from kernels.runtime import ti


@dataclass
class Call:
    """One place in a frame where a pass is called. All of a frame's samples count as that one."""

    name: str
    depth: int  # 1 or more if another pass called it
    seconds: list[float] = field(default_factory=list)  # in each frame
    new_bytes: int = 0  # taken in the last frame
    held: list[tuple[weakref.ref[Any], int]] = field(default_factory=list)  # taken in earlier ones
    pictures: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def kept_bytes(self) -> int:
        return sum(size for memory, size in self.held if memory() is not None)


class Recorder:
    """A renderer's `watcher`. It waits for each pass, which slows a GPU's frame."""

    def __init__(self) -> None:
        self.calls: list[Call] = []  # of the last frame, in order
        self._known: dict[tuple[str, int, int], Call] = {}
        self._counts: Counter[tuple[str, int]] = Counter()
        self._sample = self._last_sample = 0
        self._open: list[Call] = []
        self._taken: list[tuple[Call, weakref.ref[Any], int]] = []
        self._picture: Callable[[str, Any], dict[str, np.ndarray]] | None = None

    @contextmanager
    def frame(self, picture: Callable[[str, Any], dict[str, np.ndarray]] | None = None) -> Iterator[None]:
        """Around a frame. `picture` is given each pass's name and result, which spoils that frame's times."""
        for call, memory, size in self._taken:
            call.held.append((memory, size))
        self.calls, self._taken, self._picture = [], [], picture
        self._counts.clear()
        allocation_listeners.append(self._note)
        try:
            yield
        finally:
            allocation_listeners.remove(self._note)

    def next_sample(self, sample: int) -> None:
        self._counts.clear()
        self._sample, self._last_sample = sample, max(sample, self._last_sample)

    def __call__(self, name: str, run: Callable[[], Any]) -> Any:
        place = name, len(self._open)
        self._counts[place] += 1
        call = self._known.setdefault((*place, self._counts[place]), Call(*place))
        if not any(call is other for other in self.calls):
            self.calls.append(call)
            call.seconds.append(0.0)
            call.new_bytes = 0
        outer, self._open = self._open, [*self._open, call]
        ti.sync()
        began = time.perf_counter()
        try:
            result = run()
            ti.sync()
            call.seconds[-1] += time.perf_counter() - began
            is_new = all(result is not given for given in getattr(run, "args", ()))
            if self._picture and is_new and self._sample == self._last_sample:
                self._open = []  # what pictures take is not the frame's
                call.pictures = self._picture(name, result)
        finally:
            self._open = outer
        return result

    def _note(self, array: Array) -> None:
        if self._open:
            self._open[-1].new_bytes += array.nbytes
            self._taken.append((self._open[-1], weakref.ref(array.storage), array.nbytes))
