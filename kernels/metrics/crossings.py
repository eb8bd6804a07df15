"""How much of what light paths have at stake passes through each piece's box, be it resident or not.

Nothing is built over the boxes. Each looks at a sample of the legs: of the pixels around it, and of the rest.
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.steps import least_of, most_of
from kernels.core.lanes import lane_bits
from kernels.core.random import mix, unit
from kernels.core.vectors import PI
from kernels.core.view import View, project
from kernels.launch import func, simd_kernel
from kernels.metrics.legs import LEGS
from kernels.runtime import FAR, Vec2, Vec3, Wide, device, ti, vec2

# A bundle has the legs of two neighbouring pixels in its lanes, and these rows.
_LANES = 2 * LEGS
_START, _INVERSE, _LENGTH, _FIXED, _FILLING, _ROWS = 0, 3, 6, 7, 8, 9
_THICKER, _OFFSET = 6, 7  # of a box, after its centre and half its size
_LEFT, _TOP, _RIGHT, _BOTTOM, _AROUND, _ELSEWHERE = range(6)  # of its samples
_REACH = 2.5  # how many radii beyond a box the pixels around it reach
_MOST_AROUND, _MOST, _FEWEST = 512, 2048, 16  # bundles that a box looks at
_WHOLE_AT = 0.02  # the solid angle from which a box would look at all of them
_FROM_INSIDE = 0.5  # how much a ray counts that starts in the box, as from the piece itself


@dataclass
class Crossings:
    bundles: Array
    numbers: Array  # the same memory, lane by lane
    boxes: Array  # for each piece
    samples: Array  # for each piece: a window of bundles around it; how many to take there, and elsewhere

    @classmethod
    def of_size(cls, pieces: int, paths: int) -> "Crossings":
        bundles = Array(_ROWS * paths // 2, width=_LANES)
        return cls(bundles, bundles.view(np.float32), Array(pieces, width=8), Array(pieces, np.int32, 8))


def _threads() -> int:
    """That share one piece's samples."""
    return device.pick(cpu=1, gpu=64)


@func
def cross_section(half: Vec3) -> float:
    """Of a box, on average over all directions."""
    return 2 * (half[0] * half[1] + half[1] * half[2] + half[2] * half[0])


@func
def filled(squared_gap: Wide, area: float) -> Wide:
    """About the share of a point's sky that a box fills, given the gap to the box's inner half."""
    return area / (area + PI * squared_gap + 1e-30)


@func
def nearness(way: Wide, area: float) -> Wide:
    return 1.0 / (way + (0.25 * ti.sqrt(area) + 1e-9))


@func
def bundle_leg(crossings: Crossings, pixel: int, leg: int, start: Wide, heading: Vec3, stakes: Vec2) -> None:
    """Of the two `stakes`, the second counts by how much of the sky a box fills."""
    first = (pixel >> 1) * _ROWS * _LANES + LEGS * (pixel & 1) + leg
    for axis in ti.static(range(3)):
        step = ti.select(ti.abs(heading[axis]) < 1e-9, 1e-9, heading[axis])
        crossings.numbers[first + (_START + axis) * _LANES] = start[axis]
        crossings.numbers[first + (_INVERSE + axis) * _LANES] = 1 / step
    crossings.numbers[first + _LENGTH * _LANES] = ti.select(start[3] > 0, 1.001 * start[3], -1.0)
    crossings.numbers[first + _FIXED * _LANES] = stakes[0]
    crossings.numbers[first + _FILLING * _LANES] = stakes[1]


@func
def plan_samples(crossings: Crossings, view: View, seed: int, piece: int, centre: Vec3, half: Vec3) -> None:
    distance, area = (centre - view.projection.eye).norm() + 1e-9, cross_section(half)
    radius, pixel, size = ti.sqrt(area / PI), view.step_x.norm(), vec2(view.width, view.height)
    # A box that is smaller than a pixel would be found only by luck.
    thicker = ti.max(distance * pixel - radius, 0.0) + 1e-4 * half.max()
    around, seen = half.norm() + _REACH * radius + thicker, project(view.projection, centre)
    low, high = vec2(0.0), vec2(0.0)
    if distance < 2 * around:
        high = size
    elif seen[2] > 0.5 * around:
        middle, reach = seen.xy / seen[2] + 1, 1 + around / (seen[2] * pixel)
        low, high = ti.math.clamp(middle - reach, 0.0, size), ti.math.clamp(middle + reach, 0.0, size)
    left, top, right, bottom = int(low[0]) // 2, int(low[1]), (int(high[0]) + 1) // 2, int(high[1])
    within, bundles = (right - left) * (bottom - top), view.width // 2 * view.height
    near = ti.min(within, ti.select(within == bundles, _MOST, _MOST_AROUND))
    far = int(ti.min(area / (distance * distance * _WHOLE_AT), 1.0) * bundles)
    far = ti.select(far < _FEWEST or within == bundles, 0, ti.min(far, _MOST))
    offset = unit(mix(seed, piece))
    crossings.boxes[piece] = ti.Vector(
        [centre.x, centre.y, centre.z, half.x, half.y, half.z, thicker, offset]
    )
    crossings.samples[piece] = ti.Vector([left, top, right, bottom, near, far, 0, 0])


@func
def _cross(bundles: Array, first: int, box: Wide) -> Vec2:
    """What a bundle adds to a box's exposure and nearness. One that is made thicker gets as much less."""
    zero, added, thicker = ti.Vector([0.0] * _LANES), ti.Vector([0.0, 0.0]), box[_THICKER]
    enter, leave = zero, zero + FAR
    for axis in ti.static(range(3)):
        inverse, offset = bundles[first + _INVERSE + axis], box[axis] - bundles[first + _START + axis]
        a, b = (offset - (box[3 + axis] + thicker)) * inverse, (offset + (box[3 + axis] + thicker)) * inverse
        enter, leave = most_of(enter, least_of(a, b)), least_of(leave, most_of(a, b))
    crosses = enter <= least_of(leave, bundles[first + _LENGTH])
    if lane_bits(crosses, _LANES):
        area, gap, thin, thick = cross_section(ti.Vector([box[3], box[4], box[5]])), zero, zero, zero + 1e-30
        for axis in ti.static(range(3)):
            offset, step = box[axis] - bundles[first + _START + axis], 1.0 / bundles[first + _INVERSE + axis]
            beyond = most_of(most_of(offset, zero - offset) - 0.5 * box[3 + axis], zero)
            slant, u, v = most_of(step, zero - step), box[3 + (axis + 1) % 3], box[3 + (axis + 2) % 3]
            gap, thin = gap + beyond * beyond, thin + slant * (u * v)
            thick = thick + slant * ((u + thicker) * (v + thicker))
        stake = bundles[first + _FIXED] + bundles[first + _FILLING] * filled(gap, area)
        stake = ti.select(
            crosses, ti.select(enter > zero, stake, _FROM_INSIDE * stake) * (thin / thick), zero
        )
        added = ti.Vector([stake.sum(), (stake * nearness(0.5 * (enter + most_of(leave, zero)), area)).sum()])
    return added


@simd_kernel
def cross_boxes(
    crossings: Crossings, pieces: int, columns: int, rows: int, sums: Array, lanes: int, first: int
) -> None:
    """`sums` has so many `lanes` for each piece. Add exposure to the `first`, and nearness to the next."""
    for thread in range(pieces * _threads()):
        piece, own = thread // _threads(), thread % _threads()
        box, plan, exposure, near = crossings.boxes[piece], crossings.samples[piece], 0.0, 0.0
        for elsewhere in range(2):
            left, top, width, count = plan[_LEFT], plan[_TOP], plan[_RIGHT] - plan[_LEFT], plan[_AROUND]
            size = width * (plan[_BOTTOM] - plan[_TOP])
            if elsewhere:
                left, top, width, size, count = 0, 0, columns, columns * rows, plan[_ELSEWHERE]
            stride, per_row = size / ti.max(count, 1), 1 / ti.max(width, 1)
            for turn in range((count - own + _threads() - 1) // _threads()):
                place = ti.min(int((turn * _threads() + own + box[_OFFSET]) * stride), size - 1)
                row = int((place + 0.5) * per_row)
                x, y = left + place - row * width, top + row
                if not (elsewhere and plan[_LEFT] <= x < plan[_RIGHT] and plan[_TOP] <= y < plan[_BOTTOM]):
                    added = _cross(crossings.bundles, _ROWS * (y * columns + x), box)
                    exposure, near = exposure + stride * added[0], near + stride * added[1]
        if exposure > 0:
            sums[lanes * piece + first] += ti.i64(exposure)
            sums[lanes * piece + first + 1] += ti.i64(near)
