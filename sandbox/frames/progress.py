"""A line on standard error that says what a long call is doing."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from kernels.launch import compile_listeners
from kernels.runtime import ti
from sandbox.device.scene import level_listeners

_open: list["Progress"] = []


class Progress:
    """Rewrites one line in a terminal or a notebook, and elsewhere adds a line now and then.

    With `shown` None, it is shown only in the first two.
    """

    def __init__(self, shown: bool | None) -> None:
        self._rewrites = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._shown = self._rewrites if shown is None else shown
        self._stage, self._width, self._due = "", 0, 0.0

    def __enter__(self) -> "Progress":
        _open.append(self)
        compile_listeners.append(self._compiling)
        level_listeners.append(self._simplifying)
        return self

    def __exit__(self, *exception: object) -> None:
        _open.remove(self)
        compile_listeners.remove(self._compiling)
        level_listeners.remove(self._simplifying)
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)

    def stage(self, text: str) -> None:
        self._stage = text
        self._write(text)

    def count(self, done: int, total: int, unit: str) -> None:
        if self._shown and time.monotonic() > self._due:
            ti.sync()  # or a GPU would be reported as far as it has been told to go
            self._write(f"{self._stage}: {done:,} of {total:,} {unit}")

    def _simplifying(self, done: int, total: int) -> None:
        self.count(done, total, "triangles given levels of detail")

    def _compiling(self, name: str) -> None:
        if self._rewrites or time.monotonic() > self._due:
            self._write(f"{self._stage}: compiling kernels ({name.strip('_')})")

    def _write(self, text: str) -> None:
        if not self._shown:
            return
        self._due = time.monotonic() + (0.1 if self._rewrites else 2)
        if self._rewrites:
            print("\r" + text.ljust(self._width), end="", file=sys.stderr, flush=True)
            self._width = len(text)
        else:
            print(text, file=sys.stderr, flush=True)


@contextmanager
def aside(text: str) -> Iterator[Progress]:
    """Long work within a frame: it takes over the line of the call that it is part of, or has its own."""
    with nullcontext(_open[-1]) if _open else Progress(None) as status:
        before, status._stage = status._stage, text
        try:
            yield status
        finally:
            status._stage = before
