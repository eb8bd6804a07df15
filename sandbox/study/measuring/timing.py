"""Timing work on the device."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from kernels.launch import compile_listeners
from kernels.runtime import ti


def now() -> float:
    """In seconds, once the device has caught up."""
    ti.sync()
    return time.perf_counter()


@contextmanager
def compiles() -> Iterator[list[str]]:
    """The kernels that were compiled meanwhile, which spoils a timing."""
    names: list[str] = []
    compile_listeners.append(names.append)
    try:
        yield names
    finally:
        compile_listeners.remove(names.append)
