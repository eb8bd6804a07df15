"""Squared differences with their noise removed.

With Di a pixel's difference under seed i and T the sum over seeds, Di (T - Di) sums Di Dj over the other
seeds. Seeds are independent, so each such product has the squared bias as its mean.
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.sums import Sums, lane_count, lane_terms
from kernels.launch import func, kernel
from kernels.metrics.samples import Samples, luminances
from kernels.metrics.trails import Causes
from kernels.runtime import Vec2, ti, vec2, vec4

ERROR, SHADOW, FLICKER, SHADOW_FLICKER = range(4)  # the lanes of a difference
# Summed over the pixels for each seed: each lane's products, sizes and squares; then ERROR's products where
# the pixel is too bright, and its differences.
_SIZES, _SQUARES, _LEAK, _SIGNED, _BLAMED = 4, 8, 12, 13, 14
_AROUND = 2  # pixels on each side that say whether a difference is a leak
_UNITS = 2.0**52  # blame is added as integers, whose sum has no order; all of it makes this many


@dataclass
class Differences:
    of_paths: Array
    of_pixels: Array  # summed over seeds
    leaks: Array  # for each pixel: whether it is too bright


class BiasMeter:
    def __init__(self, pixels: int, seeds: int) -> None:
        self._differences = Differences(
            Array.in_planes(pixels * seeds, width=4), Array(pixels, width=4), Array(pixels, np.int32)
        )
        self._sums, self._light = Sums(seeds, _BLAMED + 1), Sums(seeds, 3)
        self._blame, self._found, self._count = Array(0, np.int64), Array(0, np.int64, 3), Array(1, np.int32)
        self._seeds, self._blamed = seeds, 0.0

    def light(self, reference: Samples) -> np.ndarray:
        """For each seed, sums over the pixels: of the two `luminances`, and of 1 where a surface shows."""
        _sum_light(reference, self._light.lanes)
        return self._light.read()

    def __call__(
        self, width: int, reference: Samples, now: Samples, before: Samples, causes: Causes
    ) -> np.ndarray:
        """A row of sums for each seed. `before` is `now` itself if the residency has not changed."""
        changed = before is not now
        _sum_products(width, reference, now, before, changed, causes, self._differences, self._sums.lanes)
        sums = self._sums.read()
        self._blamed = sums[:, _BLAMED].sum()
        return sums[:, :_BLAMED]

    def signed(self, lane: int) -> np.ndarray:
        """Of the last call: each pixel's mean difference."""
        means = Array(self._differences.of_pixels.length)
        _take_lane(self._differences.of_pixels, means.length, lane, 1 / self._seeds, means)
        return means.read()

    def blame(
        self, now: Samples, numbers: Array, count: int, causes: Causes, pieces: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of the last call: pieces, and their parts of the sum of ERROR in leaking and in darkened pixels."""
        if self._found.length < pieces:
            self._blame, self._found = Array(2 * pieces, np.int64), Array(pieces, np.int64, 3)
        scale = Array.of([_UNITS / (self._blamed or 1)], np.float64)
        blame, found = self._blame, self._found
        _blame(
            now.pixels, numbers, count, causes, self._differences, scale, pieces, blame, found, self._count
        )
        rows = found.read(0, self._count.read()[0])
        rows = rows[np.argsort(rows[:, 0])]
        return rows[:, 0], rows[:, 1:] * (self._blamed / _UNITS)


@kernel
def _take_lane(vectors: Array, count: int, lane: int, scale: float, numbers: Array) -> None:
    for i in range(count):
        numbers[i] = scale * vectors[i][lane]


@kernel
def _sum_light(reference: Samples, lanes: Array) -> None:
    ti.loop_config(block_dim=ti.static(lane_count() // 64))
    for thread in range(reference.seeds * lane_count()):
        first, stride, count = lane_terms(thread % lane_count(), reference.pixels)
        total = ti.Vector([ti.f64(0.0)] * 3)
        for term in range(count):
            number = thread // lane_count() * reference.pixels + first + term * stride
            if reference.traced[number]:
                light = luminances(reference.light[number])
                total += ti.Vector([ti.f64(light[0]), ti.f64(light[1]), ti.f64(1.0)])
        lanes[thread] = total


@func
def _difference(reference: Samples, samples: Samples, number: int) -> Vec2:
    difference = vec2(0.0)
    if samples.traced[number]:
        difference = luminances(samples.light[number] - reference.light[number])
    return difference


@func
def _blamed(causes: Causes, differences: Differences, number: int, pixel: int) -> float:
    """A path's part of ERROR, by its first sample."""
    others = differences.of_pixels[pixel][ERROR] - differences.of_paths[number][ERROR]
    return ti.f64(causes.changes[number]) * ti.f64(others)


@kernel
def _sum_products(
    width: int,
    reference: Samples,
    now: Samples,
    before: Samples,
    changed: int,
    causes: Causes,
    differences: Differences,
    lanes: Array,
) -> None:
    for pixel in range(now.pixels):
        total = vec4(0.0)
        for seed in range(now.seeds):
            number = seed * now.pixels + pixel
            wrong, pop = _difference(reference, now, number), vec2(0.0)
            if changed:
                if now.traced[number] and before.traced[number]:  # so that equal light gives exactly 0
                    pop = _difference(before, now, number)
                else:
                    pop = wrong - _difference(reference, before, number)
            differences.of_paths[number] = vec4(wrong, pop)
            total += vec4(wrong, pop)
        differences.of_pixels[pixel] = total

    # A pixel's own sign would go with its own noise, and make leaks of darkening. Its neighbours' does not.
    for pixel in range(now.pixels):
        x, y, around = pixel % width, pixel // width, 0.0
        own = differences.of_pixels[pixel][ERROR]
        for v in range(ti.max(y - _AROUND, 0), ti.min(y + _AROUND + 1, now.pixels // width)):
            for u in range(ti.max(x - _AROUND, 0), ti.min(x + _AROUND + 1, width)):
                if u != x or v != y:
                    around += differences.of_pixels[v * width + u][ERROR]
        differences.leaks[pixel] = ti.select(around == 0, own, around) > 0

    ti.loop_config(block_dim=ti.static(lane_count() // 64))
    for thread in range(now.seeds * lane_count()):
        first, stride, count = lane_terms(thread % lane_count(), now.pixels)
        sums = ti.Vector([ti.f64(0.0)] * (_BLAMED + 1))
        for term in range(count):
            pixel = first + term * stride
            number = thread // lane_count() * now.pixels + pixel
            own = differences.of_paths[number]
            products = ti.cast(own, ti.f64) * ti.cast(differences.of_pixels[pixel] - own, ti.f64)
            for lane in ti.static(range(4)):
                sums[lane] += products[lane]
                sums[_SIZES + lane] += ti.abs(own[lane])
                sums[_SQUARES + lane] += ti.f64(own[lane]) * own[lane]
            if differences.leaks[pixel]:
                sums[_LEAK] += products[ERROR]
            sums[_SIGNED] += own[ERROR]
            if now.traced[number]:
                sums[_BLAMED] += ti.abs(_blamed(causes, differences, number, pixel))
        lanes[thread] = sums


@kernel
def _blame(
    pixels: int,
    numbers: Array,
    count: int,
    causes: Causes,
    differences: Differences,
    scale: Array,
    pieces: int,
    blame: Array,
    found: Array,
    found_count: Array,
) -> None:
    found_count[0] = 0
    for i in range(count):
        number = numbers[i]
        piece, pixel = causes.pieces[number], number % pixels
        if piece >= 0:
            part = ti.i64(_blamed(causes, differences, number, pixel) * scale[0])
            if part != 0:
                blame[2 * piece + ti.select(differences.leaks[pixel], 0, 1)] += part
    for piece in range(pieces):
        if blame[2 * piece] != 0 or blame[2 * piece + 1] != 0:
            place = ti.atomic_add(found_count[0], 1)
            found[place] = ti.Vector([ti.i64(piece), blame[2 * piece], blame[2 * piece + 1]])
            blame[2 * piece] = blame[2 * piece + 1] = ti.i64(0)
