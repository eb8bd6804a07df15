"""Occlusion culling: a view is drawn in rounds, and each skips the boxes that those before it hide.

After a like view, the first round is a prepass of the clusters that were then seen, and the second takes the
rest. Otherwise the rounds go from the front to the back. The occluders are pixels that have really been
drawn, after their alpha tests and in this very view. So a poor guess culls less, but changes no pixel.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.filters import Pyramid, fill_pyramid
from kernels.core.lanes import as_int, top_bit
from kernels.core.view import View, box_window
from kernels.launch import func
from kernels.raster.clusters import CLUSTER_SIZE, DrawList
from kernels.runtime import Static, Vec3, Wide, device, ti

_LEVELS = 6  # the coarsest texels are 64 pixels wide
_SLABS, _GROWTH = 4, 3.0  # rounds by depth, and how many times as far each ends as the one before


@dataclass
class Sightings:
    """The draws, and after them the clusters, that had a pixel in the last GBuffer hold its stamp."""

    stamps: Array
    stamp: int  # 0 if none are noted


@dataclass
class Round:
    culls: Static  # if not, it is the only one
    number: int
    slab: float  # the depth at which the first round ends; 0 if the rounds go by sightings
    sightings: Sightings
    farthest: Pyramid  # the least of the visibility buffer's words


def culling_pays(draws: DrawList) -> bool:
    """With few triangles, the pyramid costs what it saves, unless they are a city's, many walls deep."""
    return draws.cluster_total >= device.pick(cpu=30_000, gpu=100_000) or (
        draws.count >= 2000 and not device.gpu
    )


class Rounds:
    def __init__(self, draws: DrawList) -> None:
        self._draws, self._culls = draws, False
        self.sightings = Sightings(Array(0, np.uint8), 0)
        self._farthest, self._size = Pyramid(0, Array(0, np.int32, 3), Array(0, np.int64)), (0, 0)
        self._seen: View | None = None

    def begin_noting(self, view: View) -> Sightings:
        """For `note_sighting` to fill with what this view has shown."""
        if self._culls:
            self._seen, self.sightings.stamp = view, self.sightings.stamp % 255 + 1
        return self.sightings

    def of(self, view: View, words: Array, culls: bool) -> Iterator[Round]:
        """Each must be drawn into `words` before the next is asked for."""
        self._culls = culls
        if culls and self.sightings.stamps.length == 0:
            self.sightings.stamps = Array(2 * self._draws.count + self._draws.cluster_total, np.uint8)
        if culls and self._size != (view.width, view.height):
            self._size = view.width, view.height
            self._farthest = Pyramid.for_source(Buffer(*self._size, words), _LEVELS)
            self._farthest.pixels = Array(self._farthest.pixels.length, np.int64)
        slab = self._draws.reach / _GROWTH ** (_SLABS - 0.5)
        if self._seen and _are_alike(view, self._seen, slab / 8):
            slab = 0.0
        for number in range(1 if not culls else _SLABS if slab else 2):
            if number:
                fill_pyramid(Buffer(*self._size, words), self._farthest, ti.min)
            yield Round(culls, number, slab, self.sightings, self._farthest)


def _are_alike(view: View, other: View, distance: float) -> bool:
    now, then = view.projection, other.projection
    return math.dist(now.eye, then.eye) < distance and math.dist(now.forward, then.forward) < 0.2


@func
def _stamp_place(draws: DrawList, draw: int, cluster: int) -> int:
    return draws.count + int(draws.first_numbers[draw] // CLUSTER_SIZE) + draw + cluster


@func
def note_sighting(sightings: Sightings, draws: DrawList, draw: int, triangle: int) -> None:
    if sightings.stamp:
        place = _stamp_place(draws, draw, (triangle - draws.draws[draw][1]) // CLUSTER_SIZE)
        if sightings.stamps[place] != sightings.stamp or sightings.stamps[draw] != sightings.stamp:
            sightings.stamps[draw] = sightings.stamps[place] = ti.u8(sightings.stamp)


@func
def _slab_at(turn: Round, view: View, centre: Vec3, half: Vec3, side: float) -> int:
    """Of a box's front, at side -1, or of its back."""
    p = view.projection
    depth = (centre - p.eye).dot(p.forward) + side * half.dot(ti.abs(p.forward))
    return ti.min(int(ti.ceil(ti.log(ti.max(depth / turn.slab, 1.0)) / ti.log(_GROWTH))), _SLABS - 1)


@func
def draw_rounds(turn: Round, draws: DrawList, view: View, draw: int) -> Wide:
    """The first and the last that may hold its clusters."""
    rounds = ti.Vector([ti.select(turn.sightings.stamps[draw] == turn.sightings.stamp, 0, 1), 1])
    if turn.slab > 0:
        centre, half = draws.draw_boxes[2 * draw], draws.draw_boxes[2 * draw + 1]
        rounds = ti.Vector([_slab_at(turn, view, centre, half, side) for side in ti.static((-1.0, 1.0))])
    return rounds


@func
def cluster_round(
    turn: Round, draws: DrawList, view: View, draw: int, cluster: int, centre: Vec3, half: Vec3
) -> int:
    number = ti.select(
        turn.sightings.stamps[_stamp_place(draws, draw, cluster)] == turn.sightings.stamp, 0, 1
    )
    if turn.slab > 0:
        number = _slab_at(turn, view, centre, half, -1.0)
    return number


@func
def is_hidden(turn: Round, view: View, centre: Vec3, half: Vec3, texels: int) -> int:
    """Whether nearer things cover every sample of a box. It reads up to about `texels` squared."""
    first, last, front = box_window(view, centre, half)
    hidden = 0
    if front > view.near:
        hidden = 1
        if (first <= last).all():
            level = ti.min(top_bit((last - first).max() // texels | 1), turn.farthest.levels - 1)
            first, last = first >> (level + 1), last >> (level + 1)
            start, width, _ = turn.farthest.shapes[level]
            word = ti.i64(as_int(1.0001 / front)) << 32  # with room for the rounding of depths
            row = first[1]
            while hidden and row <= last[1]:
                for column in range(first[0], last[0] + 1):
                    hidden &= turn.farthest.pixels[start + row * width + column] > word
                row += 1
    return hidden
