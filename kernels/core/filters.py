"""The one blur, the one pyramid and the one upsampler, for buffers of any number of channels."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer, no_buffer, texel
from kernels.launch import func, kernel
from kernels.runtime import Static, Wide, ti

_MOST_TAPS = 64  # on each side; a wider blur belongs on a pyramid's level


@dataclass
class _Guides:
    has_depth: int
    depth: Buffer
    tolerance: float
    has_spread: int
    spread: Buffer


def blur(
    source: Buffer,
    sigma: float,
    depth: Buffer | None = None,
    tolerance: float = 0.02,
    spread: Buffer | None = None,
) -> Buffer:
    """A separable Gaussian of `sigma` pixels.

    With `depth`, it fades across differences of `tolerance` times the depth for each pixel's distance.
    `spread` multiplies sigma for each pixel; where it is 0, a pixel neither gives nor takes.
    """
    none = no_buffer(1)
    guides = _Guides(depth is not None, depth or none, tolerance, spread is not None, spread or none)
    result = source.blank()
    _blur(source, sigma, guides, source.blank(), result)
    return result


@func
def _likeness(here: float, there: float, tolerance: float) -> float:
    apart = (there - here) / (tolerance * ti.max(here, there) + 1e-30)
    return ti.max(1 - 0.25 * apart * apart, 0.0) ** 2


@func
def _blur_line(
    source: Buffer, sigma: float, guides: _Guides, pixel: int, at: int, length: int, stride: int
) -> Wide:
    total, weights = source.pixels[pixel] * 1.0, 1.0
    if guides.has_spread:
        sigma *= guides.spread.pixels[pixel]
    taps = int(ti.min(ti.ceil(3 * sigma), _MOST_TAPS))
    # Each tap's weight is the last one's times a ratio, which itself falls by a constant factor.
    gaussian, ratio = 1.0, ti.exp(-0.5 / ti.max(sigma * sigma, 1e-6))
    fall = ratio * ratio
    for tap in range(1, taps + 1):
        gaussian, ratio = gaussian * ratio, ratio * fall
        for side in ti.static((-1, 1)):
            other, weight = pixel + (ti.min(ti.max(at + side * tap, 0), length - 1) - at) * stride, gaussian
            if guides.has_depth:
                weight *= _likeness(
                    guides.depth.pixels[pixel], guides.depth.pixels[other], guides.tolerance * tap
                )
            if guides.has_spread:
                weight *= ti.select(guides.spread.pixels[other] > 0, 1.0, 0.0)
            total, weights = total + weight * source.pixels[other], weights + weight
    return total / weights


@kernel
def _blur(source: Buffer, sigma: float, guides: _Guides, between: Buffer, result: Buffer) -> None:
    for pixel in range(source.width * source.height):
        between.pixels[pixel] = _blur_line(
            source, sigma, guides, pixel, pixel % source.width, source.width, 1
        )
    for pixel in range(source.width * source.height):
        row = pixel // source.width
        result.pixels[pixel] = _blur_line(between, sigma, guides, pixel, row, source.height, source.width)


@dataclass
class Pyramid:
    """Level 0 is half the source's size, rounded up, and each next level half of that."""

    levels: int
    shapes: Array  # for each level: its first pixel, its width and its height
    pixels: Array

    @classmethod
    def for_source(cls, source: Buffer, levels: int | None = None) -> "Pyramid":
        """Still empty. By default it ends at one pixel."""
        most = max((max(source.width, source.height) - 1).bit_length(), 1)
        halvings = 2 ** np.arange(1, min(levels or most, most) + 1)[:, None]
        sizes = -(-np.array([source.width, source.height]) // halvings)
        counts = sizes.prod(axis=1)
        shapes = Array.of(np.column_stack([np.cumsum(counts) - counts, sizes]), np.int32)
        return cls(len(sizes), shapes, Buffer.of_size(int(counts.sum()), 1, source.channels).pixels)

    def read(self, level: int) -> np.ndarray:
        first, width, height = self.shapes.read()[level]
        rows = self.pixels.read(first, width * height)
        return rows.reshape(height, width, *rows.shape[1:])


def mean_of_four(a: Wide, b: Wide, c: Wide, d: Wide) -> Wide:
    return 0.25 * (a + b + c + d)


TENT = "tent"  # as a `join`: the mean of 4 x 4 pixels weighed 1, 3, 3, 1, which holds steady as things move


def fill_pyramid(source: Buffer, pyramid: Pyramid, join: Wide = mean_of_four) -> Pyramid:
    """Each pixel joins the four below it, by their mean, `ti.min` or `ti.max`."""
    _halve_source(source, pyramid, join)
    for first in range(1, pyramid.levels, _AT_ONCE):
        _halve_levels(pyramid, first, join)
    return pyramid


_AT_ONCE = 5  # levels for each launch: more would take longer to compile


@func
def level_texel(pyramid: Pyramid, level: int, x: int, y: int) -> Wide:
    first, width, height = pyramid.shapes[level]
    value = pyramid.pixels[first + ti.min(ti.max(y, 0), height - 1) * width + ti.min(ti.max(x, 0), width - 1)]
    return value


@func
def _pixel_count(pyramid: Pyramid, level: int) -> int:
    count = 0
    if level < pyramid.levels:
        count = pyramid.shapes[level][1] * pyramid.shapes[level][2]
    return count


@func
def _below(source: Static, level: int, x: int, y: int) -> Wide:
    if ti.static(isinstance(source, Pyramid)):
        return level_texel(source, level - 1, x, y)
    else:
        return texel(source, x, y)


@func
def fill_level(source: Static, pyramid: Pyramid, level: int, join: Static) -> None:
    """A parallel loop of a kernel. The source is a buffer for level 0, and otherwise the pyramid itself."""
    for i in range(_pixel_count(pyramid, level)):
        first, width, _ = pyramid.shapes[level]
        x, y = 2 * (i % width), 2 * (i // width)
        if ti.static(join == TENT):
            total = 0.0 * _below(source, level, x, y)
            for k in range(16):
                across, down = k & 3, k >> 2
                weight = (4 - ti.abs(2 * across - 3)) * (4 - ti.abs(2 * down - 3)) * (1 / 64)
                total += weight * _below(source, level, x + across - 1, y + down - 1)
            pyramid.pixels[first + i] = total
        else:
            four = [_below(source, level, x + k % 2, y + k // 2) for k in ti.static(range(4))]
            pyramid.pixels[first + i] = join(*four)


@kernel
def _halve_source(source: Buffer, pyramid: Pyramid, join: Static) -> None:
    fill_level(source, pyramid, 0, join)


@kernel
def _halve_levels(pyramid: Pyramid, first_level: int, join: Static) -> None:
    for step in ti.static(range(_AT_ONCE)):
        fill_level(pyramid, pyramid, first_level + step, join)


def upsample(small: Buffer, small_depth: Buffer, depth: Buffer, tolerance: float = 0.05) -> Buffer:
    """To the size of `depth`: bilinear, but among only the pixels of like depth, or else the likest."""
    result = Buffer.of_size(depth.width, depth.height, small.channels)
    _upsample(small, small_depth, depth, tolerance, result)
    return result


@kernel
def _upsample(small: Buffer, small_depth: Buffer, depth: Buffer, tolerance: float, result: Buffer) -> None:
    for pixel in range(depth.width * depth.height):
        u = (pixel % depth.width + 0.5) * small.width / depth.width - 0.5
        v = (pixel // depth.width + 0.5) * small.height / depth.height - 0.5
        total, weights, here = small.pixels[0] * 0.0, 0.0, depth.pixels[pixel]
        for corner in range(4):
            x, y = int(ti.floor(u)) + (corner & 1), int(ti.floor(v)) + (corner >> 1)
            there = texel(small_depth, x, y)
            weight = ((1 - ti.abs(u - x)) * (1 - ti.abs(v - y)) + 1e-4) * _likeness(here, there, tolerance)
            weight += 1e-12 / (1e-3 + ti.abs(there - here) / (ti.max(here, there) + 1e-30)) ** 2
            total, weights = total + weight * texel(small, x, y), weights + weight
        result.pixels[pixel] = total / weights
