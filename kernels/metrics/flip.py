"""LDR FLIP: how different two shown pictures look when one is flipped for the other.

The model and its constants are those of Andersson et al., "FLIP: A Difference Evaluator for Alternating
Images" (2020), at its default of 67 pixels a degree. Each of its filters is applied as rows, then columns.
"""

import math

import numpy as np

from kernels.arrays import Array
from kernels.core.sums import Sums, lane_count, lane_terms
from kernels.launch import func, kernel
from kernels.runtime import Vec3, Wide, ti, vec2, vec3

_PER_DEGREE = 3840 * math.pi / 180  # a 4K screen, seen from as far as it is wide
_RADIUS, _FEATURE_RADIUS = 10, 9
_TAPS = 2 * _RADIUS + 1
# Linear sRGB to XYZ over the white point's.
_XYZ = np.array(
    [[0.412411, 0.357585, 0.180454], [0.212649, 0.715169, 0.072182], [0.019332, 0.119195, 0.95039]]
)
_XYZ /= _XYZ.sum(axis=1, keepdims=True)
_OPPONENT = np.array([[0, 1, 0], [1, -1, 0], [0, 1, -1]]) @ _XYZ  # luminance, red-green and blue-yellow
_TO_XYZ, _TO_OPPONENT, _FROM_OPPONENT = _XYZ.tolist(), _OPPONENT.tolist(), np.linalg.inv(_OPPONENT).tolist()


def _filters() -> np.ndarray:
    """For each tap: luminance, red-green, blue-yellow's two lobes, and a Gaussian with two derivatives."""
    x = np.arange(-_RADIUS, _RADIUS + 1.0)
    lobes = [
        math.sqrt(gain * math.sqrt(math.pi / spread)) * np.exp(-((math.pi * x / _PER_DEGREE) ** 2) / spread)
        for gain, spread in ((1, 0.0047), (1, 0.0053), (34.1, 0.04), (13.5, 0.025))
    ]
    blue = math.hypot(lobes[2].sum(), lobes[3].sum())
    width = 0.5 * 0.082 * _PER_DEGREE
    bell = np.exp(-0.5 * (x / width) ** 2) * (np.abs(x) <= _FEATURE_RADIUS)
    slopes = [
        np.where(taps > 0, taps / taps[taps > 0].sum(), -taps / taps[taps < 0].sum())
        for taps in (-x * bell, ((x / width) ** 2 - 1) * bell)
    ]
    plain = [taps / taps.sum() for taps in lobes[:2]]
    return np.column_stack([*plain, lobes[2] / blue, lobes[3] / blue, bell / bell.sum(), *slopes])


class Flip:
    """Takes pictures as `tone_map` gives them."""

    def __init__(self, width: int, height: int) -> None:
        pixels = width * height
        self._size, self._filters, self._sums = (width, height), Array.of(_filters()), Sums(1, 1)
        self._work = Array.in_planes(pixels, width=3), Array.in_planes(pixels, width=7)
        self._reference, self._test = Array.in_planes(pixels, width=5), Array.in_planes(pixels, width=5)
        self.errors = Array(pixels)  # of the last call

    def set_reference(self, words: Array) -> None:
        _perceive(*self._size, words, self._filters, *self._work, self._reference)

    def __call__(self, words: Array) -> float:
        """The mean over all pixels."""
        _perceive(*self._size, words, self._filters, *self._work, self._test)
        _compare(self.errors.length, self._reference, self._test, self.errors, self._sums.lanes)
        return float(self._sums.read()[0, 0]) / self.errors.length


@func
def _hunt_lab(colour: Vec3) -> Vec3:
    """L*a*b*, with less colour in the dark."""
    xyz = ti.Matrix(_TO_XYZ) @ colour
    f = ti.select(xyz > (6 / 29) ** 3, ti.max(xyz, 1e-9) ** (1 / 3), xyz / (3 * (6 / 29) ** 2) + 4 / 29)
    lightness = 116 * f[1] - 16
    return vec3(lightness, 5 * lightness * (f[0] - f[1]), 2 * lightness * (f[1] - f[2]))


@func
def _colour_gap(a: Wide, b: Wide) -> float:
    return (ti.abs(a[0] - b[0]) + vec2(a[1] - b[1], a[2] - b[2]).norm()) ** 0.7


@kernel
def _perceive(
    width: int, height: int, words: Array, filters: Array, opponent: Array, rows: Array, seen: Array
) -> None:
    """For each pixel: its colour as the eye blurs it, and the strengths of an edge and of a point there."""
    for pixel in range(width * height):
        shown = ((words[pixel] >> ti.Vector([0, 8, 16])) & 255) / 255
        linear = ti.select(shown > 0.04045, ((shown + 0.055) / 1.055) ** 2.4, shown / 12.92)
        opponent[pixel] = ti.Matrix(_TO_OPPONENT) @ linear
    for pixel in range(width * height):
        x, total = pixel % width, ti.Vector([0.0] * 7)
        for tap in range(_TAPS):
            c = opponent[pixel - x + ti.min(ti.max(x + tap - _RADIUS, 0), width - 1)]
            total += filters[tap] * ti.Vector([c[0], c[1], c[2], c[2], c[0], c[0], c[0]])
        rows[pixel] = total
    for pixel in range(width * height):
        y, colour, edge, point = pixel // width, vec3(0.0), vec2(0.0), vec2(0.0)
        for tap in range(_TAPS):
            r, f = rows[pixel + (ti.min(ti.max(y + tap - _RADIUS, 0), height - 1) - y) * width], filters[tap]
            colour += vec3(f[0] * r[0], f[1] * r[1], f[2] * r[2] + f[3] * r[3])
            edge += vec2(f[4] * r[5], f[5] * r[4])
            point += vec2(f[4] * r[6], f[6] * r[4])
        lab = _hunt_lab(ti.min(ti.max(ti.Matrix(_FROM_OPPONENT) @ colour, 0.0), 1.0))
        seen[pixel] = ti.Vector([lab[0], lab[1], lab[2], edge.norm(), point.norm()])


@kernel
def _compare(pixels: int, reference: Array, test: Array, errors: Array, lanes: Array) -> None:
    widest = _colour_gap(_hunt_lab(vec3(0.0, 1.0, 0.0)), _hunt_lab(vec3(0.0, 0.0, 1.0)))
    for pixel in range(pixels):
        a, b, error = reference[pixel], test[pixel], 0.0
        if a[0] != b[0] or a[1] != b[1] or a[2] != b[2]:
            gap = _colour_gap(a, b) / widest
            colour = ti.select(gap < 0.4, gap * (0.95 / 0.4), 0.95 + (gap - 0.4) * (0.05 / 0.6))
            feature = ti.sqrt(ti.max(ti.abs(a[3] - b[3]), ti.abs(a[4] - b[4])) * math.sqrt(0.5))
            error = colour ** (1 - feature)
        errors[pixel] = error
    ti.loop_config(block_dim=ti.static(lane_count() // 64))
    for lane in range(lane_count()):
        first, stride, count = lane_terms(lane, pixels)
        total = ti.f64(0.0)
        for term in range(count):
            total += errors[first + term * stride]
        lanes[lane] = ti.Vector([total])
