"""Randomness that depends on the seed and the place alone, so that a larger world contains a smaller one."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Chance:
    seed: int

    def stream(self, purpose: str, *place: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), *(i % 2**32 for i in place)])

    def uniform(self, purpose: str, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """A number from 0 to 1 for each pair of whole numbers."""
        bits = i.astype(np.uint32) * np.uint32(0x9E3779B1) + self.stream(purpose).integers(2**32, dtype="u4")
        bits = (bits ^ bits >> 15) * np.uint32(0x2C1B3C6D) + j.astype(np.uint32) * np.uint32(0x85EBCA77)
        for factor in (0x7FEB352D, 0x846CA68B):
            bits = (bits ^ bits >> 16) * np.uint32(factor)
        return (bits >> 8).astype(np.float32) / 2**24

    def clouds(self, purpose: str, axis: np.ndarray, width: float) -> np.ndarray:
        """Smooth noise of about unit variance over a square grid, with lumps about `width` across."""
        place = axis / width + self.stream(purpose).random()
        cell = np.floor(place).astype(int)
        knots = np.arange(cell[0] - 1, cell[-1] + 3)
        values = 7 * (self.uniform(purpose, knots[:, None], knots) - 0.5)
        t = (place - cell).astype(np.float32)[:, None]
        spline = [(1 - t) ** 3, 4 - 3 * t * t * (2 - t), 4 - 3 * (1 - t) ** 2 * (1 + t), t**3]
        for _ in range(2):
            rows = np.ascontiguousarray(values.T)
            values = rows[cell - cell[0]] * (spline[0] / 6)
            for k in (1, 2, 3):
                values += rows[cell - cell[0] + k] * (spline[k] / 6)
        return values

    def spots(self, purpose: str, half: float, spacing: float) -> "Spots":
        """A jittered grid over the square from -half to half."""
        reach = int(half / spacing) + 1
        i, j = np.mgrid[-reach:reach, -reach:reach].astype(np.int32).reshape(2, -1)
        x = spacing * (i + 0.1 + 0.8 * self.uniform(f"{purpose} x", i, j))
        z = spacing * (j + 0.1 + 0.8 * self.uniform(f"{purpose} z", i, j))
        return Spots(self, purpose, i, j, x, z)[np.maximum(np.abs(x), np.abs(z)) < half]


@dataclass(frozen=True)
class Spots:
    """Places, each with random numbers of its own that stay the same when others are dropped."""

    chance: Chance
    purpose: str
    i: np.ndarray
    j: np.ndarray
    x: np.ndarray
    z: np.ndarray

    def __getitem__(self, kept: np.ndarray) -> "Spots":
        return Spots(self.chance, self.purpose, self.i[kept], self.j[kept], self.x[kept], self.z[kept])

    def draw(self, what: str, low: float = 0, high: float = 1) -> np.ndarray:
        return low + (high - low) * self.chance.uniform(f"{self.purpose} {what}", self.i, self.j)

    def thinned(self, share: ArrayLike) -> "Spots":
        return self[self.draw("kept") < share]


def ramp(values: np.ndarray, start: float, end: float) -> np.ndarray:
    """Smoothly from 0 at `start` to 1 at `end`, which may be the lower."""
    t = np.clip((values - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)
