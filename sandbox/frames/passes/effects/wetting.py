"""Water: its ripples, and its film on the GBuffer."""

import math
from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer, no_buffer
from kernels.effects.decals import Marks
from kernels.effects.ripples import AT_ONCE, BLOCK, CELLS, COURANT, Pond, simulate, take_slopes
from kernels.effects.water import WATER, flood
from kernels.raster.gbuffer import GBuffer
from sandbox.frames.passes.base import checked_result, frame_pass
from sandbox.frames.passes.effects.content import box_of, textures_of, uploaded
from sandbox.frames.passes.effects.inputs import drawn_size
from sandbox.frames.passes.effects.marking import with_new_words
from sandbox.frames.shot import Shot
from sandbox.scene.effects import Water

_MOST_BLOCKS = 512  # in a grid; larger water repeats it
_RAIN_BLOCKS = 12  # along a side that no drip needs
_MEMORY = 8  # fades, after which a drop leaves no trace
_PERIOD = 2**30  # steps
_SLOPE = 0.9


class _Pool:
    """One water's simulation. It goes on from the last frame, or starts long enough ago to look the same."""

    def __init__(self, water: Water, seed: int) -> None:
        cell = water.wavelength / CELLS
        self.cells, self._seconds = np.divide(water.size, cell), COURANT * cell / water.speed
        self._memory, self._step, self._time = math.ceil(_MEMORY * water.fade / self._seconds), None, -1.0
        self.slopes = no_buffer(2)
        if not (water.strength and (water.rain or water.drips)):
            return
        blocks = np.minimum(np.ceil(self.cells / BLOCK) + 1, _MOST_BLOCKS if water.drips else _RAIN_BLOCKS)
        while blocks.prod() > _MOST_BLOCKS:
            blocks[blocks.argmax()] -= 1
        width, height = (BLOCK * blocks).astype(int).tolist()
        places = np.reshape(water.drips, (-1, 2)) / cell + (width / 2, height / 2)
        drips = Array.of(np.column_stack([places, np.arange(len(places)) * 0.618 % 1]))
        keep, rain = math.exp(-self._seconds / water.fade), water.rain * (BLOCK * cell) ** 2 * self._seconds
        per_step = self._seconds / water.interval
        self._pond = Pond(width, height, Array(0), keep, rain, len(places), drips, per_step, seed)
        self.slopes = Buffer.of_size(width, height, 2)

    def slopes_at(self, time: float) -> Buffer:
        if self.slopes.width and time != self._time:
            before, share = divmod(time / self._seconds % _PERIOD, 1)
            step, last = int(before) + 1, self._step
            if last is None or not 0 <= step - last <= self._memory:
                last, self._pond.heights = step - self._memory, Array(2 * self.slopes.pixels.length)
            for first in range(last + 1, step + 1, AT_ONCE):
                simulate(self._pond, first, step + 1 - first)
            self._step, self._time, self.slopes = step, time, self.slopes.blank()  # type: ignore[assignment]
            take_slopes(self._pond, step, share, self.slopes)
        return self.slopes


@dataclass
class _Waters(Marks):
    pools: list[_Pool]


@dataclass
class Ripples:
    """For each `Water`, the slopes along X and Z on a grid about its position: 8 cells to a wavelength."""

    slopes: list[Buffer]

    def pictures(self) -> dict[str, np.ndarray]:
        maps = {i: slopes.read() for i, slopes in enumerate(self.slopes) if slopes.width}
        normals = {
            i: np.dstack([-_SLOPE * s[..., 0], _SLOPE * s[..., 1], np.ones(s.shape[:2])])
            for i, s in maps.items()
        }
        return {
            f"normals {i}": 0.5 + 0.5 * n / np.linalg.norm(n, axis=2, keepdims=True)
            for i, n in normals.items()
        }


def _waters(found: list[Water], origin: np.ndarray) -> _Waters:
    textures, numbers = textures_of([each.texture for each in found])
    pools = [_Pool(each, seed) for seed, each in enumerate(found)]
    rows = [
        box_of(each, origin, np.insert(each.size, 1, each.depth))
        | {"texture": number, "cells": pool.cells, "strength": _SLOPE * each.strength}
        for each, pool, number in zip(found, pools, numbers[:, 0], strict=True)
    ]
    return _Waters(len(rows), WATER.table(rows), textures, pools)


@frame_pass
def ripples(shot: Shot) -> Ripples:
    """The waves on each of the scene's `Water`s, at the frame's time."""
    waters = uploaded(shot, Water, _waters)
    return Ripples([pool.slopes_at(shot.time) for pool in waters.pools] if waters else [])


@frame_pass
def water(shot: Shot, gbuffer: GBuffer, waves: Ripples | None = None) -> GBuffer:
    """The GBuffer with the scene's `Water` on it, rippled by `waves`, which it simulates if given none.

    Lamps then glint in it, and a reflection pass or cube maps show the scene in it.
    """
    drawn_size(shot, gbuffer)
    waters = uploaded(shot, Water, _waters)
    given = None if waves is None else checked_result(waves, Ripples, "ripples")
    if waters is None:
        return gbuffer
    result = with_new_words(gbuffer)
    for index, slopes in enumerate((given or ripples(shot)).slopes[: waters.count]):
        flood(result if index else gbuffer, shot.view, waters, index, slopes, result.words)
    return result
