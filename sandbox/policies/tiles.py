"""Policies that load whole tiles: columns over squares at multiples of `size` in X and Z.

An instance is present if its bounds overlap any loaded tile. Going by its centre would drop a wide terrain or
a hall from under the player.
"""

import math
from dataclasses import dataclass

import numpy as np

from sandbox.policies.base import Independent
from sandbox.policies.parameters import check, distance, positive
from sandbox.policies.presence import present
from sandbox.policies.view import View

_ROUNDING = 1 + 1e-9  # a point on a tile's corner must not fall outside the reach


@dataclass(frozen=True)
class Tiles(Independent, spec="tiles"):
    """The tiles whose square comes within `radius` of the eye, seen from above."""

    radius: float = 150.0
    size: float = 64.0

    def __post_init__(self) -> None:
        check(self, radius=distance, size=positive)

    def __call__(self, view: View) -> np.ndarray:
        squared = np.zeros(len(view))
        for axis in (0, 2):
            first, end = _tile_range(view, axis, self.size)
            gap = np.maximum(first * self.size - view.eye[axis], view.eye[axis] - end * self.size)
            squared += np.maximum(gap, 0.0) ** 2
        return present(np.sqrt(squared) <= self.radius)

    def reach_at(self, height: float) -> float:
        """To the far corner of a tile whose near corner is just in range."""
        return math.hypot(self.radius + self.size * math.sqrt(2), height) * _ROUNDING


@dataclass(frozen=True)
class FourTiles(Independent, spec="four_tiles"):
    """The four tiles around the grid corner that is nearest to the eye."""

    size: float = 64.0

    def __post_init__(self) -> None:
        check(self, size=positive)

    def __call__(self, view: View) -> np.ndarray:
        mask = np.ones(len(view), bool)
        for axis in (0, 2):
            first, end = _tile_range(view, axis, self.size)
            corner = np.floor(view.eye[axis] / self.size + 0.5)
            mask &= (first <= corner) & (end >= corner)
        return present(mask)

    def reach_at(self, height: float) -> float:
        """From the middle of a tile to the far corner of its diagonal neighbour."""
        return math.hypot(1.5 * self.size * math.sqrt(2), height) * _ROUNDING


def _tile_range(view: View, axis: int, size: float) -> tuple[np.ndarray, np.ndarray]:
    """The first tile under each instance, and one past the last. Ending on a tile's edge is no overlap."""
    first = np.floor(view.bounds[:, 0, axis] / size)
    return first, np.maximum(np.ceil(view.bounds[:, 1, axis] / size), first + 1)
