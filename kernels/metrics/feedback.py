"""What a few light paths say of each piece. Sums are of integers, so their order does not matter."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.lanes import as_float, as_int
from kernels.core.vectors import luminance
from kernels.core.view import View
from kernels.launch import func, kernel, long_kernel
from kernels.lighting import film as parts
from kernels.lighting.batch import Paths
from kernels.metrics import crossings as boxes
from kernels.metrics.crossings import Crossings
from kernels.metrics.legs import BOUNCE, LEGS, SHADOW, Legs
from kernels.raster.clusters import DrawList
from kernels.runtime import ti, vec2, vec4

HITS, LIGHT, SHADE, EXPOSURE, NEARNESS, LANES = range(6)
_LARGEST, _GI, _THROUGHPUT, _FOUND, _TOTALS = range(5)
_UNITS = 2.0**30  # that the largest stake makes
_DIMMEST = 2.0**16  # units that a ray has at stake in the dark, so that it still finds what is there
# Error is squared, so light counts for more where a pixel loses much of it at once. A stake is weighted by
# the share of the sky that the box fills, and by this much more for whatever else the pixel lacks.
_ELSE = 0.1
_SHADOWS = 0.25  # the weight of the light that falls straight on the visible surface, which is no GI
_UNSEEN = 0.2  # and that of pixels in the margin


@dataclass
class Sums:
    pieces: Array  # LANES for each
    totals: Array
    found: Array  # a row for each piece that has any: its lanes, then its number
    crossings: Crossings


class Tally:
    def __init__(self, draws: DrawList, draw_of: np.ndarray, paths: int) -> None:
        """`draw_of` has each piece's place in the list."""
        self._draws, self._draw_of, count = draws, Array.of(draw_of, np.int32), draws.count
        arrays = Array(LANES * count, np.int64), Array(_TOTALS, np.int64), Array(count, width=LANES + 1)
        self._sums = Sums(*arrays, Crossings.of_size(count, paths))

    def __call__(self, view: View, shown: float, paths: Paths, legs: Legs, seed: int) -> np.ndarray:
        """(LANES, pieces): a count of hits, and the rest over the paths' GI. The legs are cleared.

        The view has an even width, of which the share `shown`, in the middle, is the picture proper.
        """
        sums, count = self._sums, self._draws.count
        _tally_legs(self._draws, self._draw_of, view, shown, paths, legs, seed, sums)
        boxes.cross_boxes(sums.crossings, count, view.width // 2, view.height, sums.pieces, LANES, EXPOSURE)
        _list_found(view.width * view.height, count, sums)
        rows, lanes = sums.found.read(0, sums.totals.read()[_FOUND]), np.zeros((LANES, count), np.float32)
        lanes[:, rows[:, LANES].astype(int)] = rows[:, :LANES].T
        return lanes


@func
def _add(sums: Sums, piece: int, lane: int, amount: float) -> None:
    if amount > 0:
        sums.pieces[LANES * piece + lane] += ti.i64(amount)


@func
def _scale(sums: Sums) -> float:
    return _UNITS / as_float(int(sums.totals[_LARGEST]))


@long_kernel
def _tally_legs(
    draws: DrawList, draw_of: Array, view: View, shown: float, paths: Paths, legs: Legs, seed: int, sums: Sums
) -> None:
    """Add up what was met, and make the legs and the boxes ready for each other."""
    pixels = view.width * view.height
    for total in ti.static(range(_TOTALS)):
        sums.totals[total] = ti.i64(0)
    for i in range(pixels):
        gi = paths.light[parts.BOUNCED * pixels + i] + paths.light[parts.FROM_SKY * pixels + i]
        largest = ti.max(luminance(gi), 1e-20)
        for leg in range(LEGS * i, LEGS * (i + 1)):
            largest = ti.max(largest, legs.stakes[leg][0])
        ti.atomic_max(sums.totals[_LARGEST], ti.i64(as_int(largest)))
    for i in range(pixels):
        gi = paths.light[parts.BOUNCED * pixels + i] + paths.light[parts.FROM_SKY * pixels + i]
        sums.totals[_GI] += ti.i64(luminance(gi) * _scale(sums))
        sums.totals[_THROUGHPUT] += ti.i64(legs.stakes[LEGS * i + BOUNCE][1] * _DIMMEST)

    for i in range(pixels):
        scale, bounced = _scale(sums), paths.light[parts.BOUNCED * pixels + i]
        # Under a black sky, too, it matters what a ray meets: as much as the usual radiance.
        usual = _DIMMEST * ti.max(ti.f32(sums.totals[_GI]) / ti.f32(sums.totals[_THROUGHPUT] + 1), 1.0)
        heed = ti.select(ti.abs(2 * (i % view.width) + 1 - view.width) <= shown * view.width, 1.0, _UNSEEN)
        for leg in range(LEGS):
            place = LEGS * i + leg
            start, stakes, piece = legs.starts[place], legs.stakes[place], legs.stoppers[place]
            legs.starts[place], legs.stakes[place] = vec4(0.0), vec2(0.0)
            stake = ti.max(stakes[0] * scale, stakes[1] * usual)
            weights = heed * ti.select(leg == SHADOW, vec2(_SHADOWS, 0.0), vec2(_ELSE, 1.0))
            boxes.bundle_leg(sums.crossings, i, leg, start, legs.headings[place], stake * weights)
            if start[3] != 0 and piece >= 0:
                centre, half = draws.draw_boxes[2 * draw_of[piece]], draws.draw_boxes[2 * draw_of[piece] + 1]
                gap, area = ti.max(ti.abs(start.xyz - centre) - 0.5 * half, 0.0), boxes.cross_section(half)
                weight = weights[0] + weights[1] * boxes.filled(gap.norm_sqr(), area)
                carried = ti.select(leg == BOUNCE, luminance(bounced) * scale, 0.0)
                change = ti.max(ti.abs(stakes[0] * scale - carried), stakes[1] * _DIMMEST)
                _add(sums, piece, SHADE, weight * change)
                if start[3] < 0:  # no box looks at this leg
                    near = boxes.nearness((centre - start.xyz).norm(), area)
                    _add(sums, piece, EXPOSURE, weight * stake)
                    _add(sums, piece, NEARNESS, weight * stake * near)
                if leg == BOUNCE:
                    _add(sums, piece, HITS, 1.0)
                    _add(sums, piece, LIGHT, carried)

    for draw in range(draws.count):
        centre, half = draws.draw_boxes[2 * draw], draws.draw_boxes[2 * draw + 1]
        boxes.plan_samples(sums.crossings, view, seed, draws.sources[draw][1], centre, half)


@kernel
def _list_found(pixels: int, pieces: int, sums: Sums) -> None:
    """And clear the sums."""
    for piece in range(pieces):
        row, whole = ti.Vector([0.0] * (LANES + 1)), ti.f32(sums.totals[_GI]) + _DIMMEST * pixels
        for lane in ti.static(range(LANES)):
            row[lane] = ti.f32(sums.pieces[LANES * piece + lane]) / ti.select(lane == HITS, 1.0, whole)
            sums.pieces[LANES * piece + lane] = ti.i64(0)
        if row.max() > 0:
            row[LANES] = piece
            sums.found[int(ti.atomic_add(sums.totals[_FOUND], 1))] = row
