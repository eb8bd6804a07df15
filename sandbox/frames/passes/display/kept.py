"""What display passes keep from frame to frame."""

import zlib
from collections.abc import Callable, Hashable
from functools import cache
from typing import TypeVar

import numpy as np

from kernels.core.buffers import Buffer
from sandbox.frames.shot import Shot

Made = TypeVar("Made")
_MOST = 4


@cache
def no_buffer(channels: int) -> Buffer:
    """For a kernel's input that is left out."""
    return Buffer.of_size(0, 0, channels)


def recent(shot: Shot, name: str, key: Hashable, make: Callable[[], Made]) -> Made:
    """As `shot.keep`, but only for the last few keys, since a recipe may change a setting in each frame."""
    made: dict[Hashable, Made] = shot.keep(name, dict)
    made[key] = made.pop(key) if key in made else make()
    if len(made) > _MOST:
        del made[next(iter(made))]
    return made[key]


def content_key(values: object) -> Hashable:
    """Stands for an array by what it holds, so that one changed in place is noticed."""
    array = np.ascontiguousarray(values)
    return array.shape, array.dtype.str, zlib.crc32(array.data)
