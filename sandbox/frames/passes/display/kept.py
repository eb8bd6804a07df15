"""What display passes keep from frame to frame."""

import os
from collections.abc import Callable, Hashable
from typing import TypeVar

from kernels.core.buffers import Buffer
from kernels.raster.gbuffer import GBuffer
from sandbox.frames.passes.base import size_of
from sandbox.frames.shot import Shot

Made = TypeVar("Made")
_MOST = 4


def recent(shot: Shot, name: str, key: Hashable, make: Callable[[], Made]) -> Made:
    """As `shot.keep`, but only for the last few keys, since a recipe may change a setting in each frame."""
    made: dict[Hashable, Made] = shot.keep(name, dict)
    made[key] = made.pop(key) if key in made else make()
    if len(made) > _MOST:
        del made[next(iter(made))]
    return made[key]


class _Same:
    """Equal only for the very same object, which it keeps alive so that no other takes its id."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value


def source_key(source: object) -> Hashable:
    """For a file's name or an array. To compare what an array holds would take longer than the passes do."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else _Same(source)


def words_of(gbuffer: GBuffer) -> Buffer:
    """All that most display passes need of a GBuffer: a launch is quicker with few arguments."""
    return Buffer(*size_of(gbuffer), gbuffer.words)
