"""Keeping what a pass made for as long as it is made of the same."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from kernels.arrays import Array
from sandbox.frames.shot import Shot

Made = TypeVar("Made")


def latest(shot: Shot, key: Hashable, made_from: Any, make: Callable[[], Made]) -> Made:
    """What was made last time, if `made_from` equals what it was then."""
    kept: list[Any] = shot.keep(key, list)
    if not kept or kept[0] != made_from:
        kept[:] = made_from, make()
    return kept[1]


def uploaded(shot: Shot, key: Hashable, numbers: np.ndarray) -> Array:
    """Whole numbers on the device. A copy to a GPU waits for it, so they are copied only when they change."""
    return latest(shot, key, numbers.tobytes(), lambda: Array.of(numbers, np.int32))
