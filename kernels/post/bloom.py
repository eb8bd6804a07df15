"""Bloom: the mean of a pyramid's upper levels, which spreads light far and adds none."""

import math
from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.buffers import Buffer, bilinear, place_in, place_of
from kernels.core.filters import TENT, Pyramid, fill_level, level_texel
from kernels.launch import func, kernel, long_kernel
from kernels.post.exposure import FACTOR
from kernels.post.tonemap import tone_curve
from kernels.runtime import Vec2, Vec3, ti, vec3

_MOST_LEVELS, _USED = 8, 5


def level_count(size: tuple[int, int]) -> int:
    """The last is about 8 pixels high, so that the glow looks alike at any size."""
    return min(max(round(math.log2(min(size) / 8)), 1), _MOST_LEVELS)


def glow_step(size: tuple[int, int]) -> int:
    """The side of a pixel of the bloom buffer, in the picture's. It is that of the finest level used."""
    return 2 << max(level_count(size) - _USED, 0)


def glow_size(size: tuple[int, int]) -> tuple[int, int]:
    return -(-size[0] // glow_step(size)), -(-size[1] // glow_step(size))


@dataclass
class Glow:
    buffer: Buffer
    step: int
    strength: float  # the share of all light that it holds


@dataclass
class Over:
    """A picture that is tone mapped already, and its exposure."""

    is_given: int
    pixels: Array
    reading: Array


@func
def _spline(offset: float) -> float:
    t = ti.abs(offset)
    return (ti.max(2 - t, 0.0) ** 3 - 4 * ti.max(1 - t, 0.0) ** 3) / 6


@func
def smoothly(pyramid: Pyramid, level: int, at: Vec2) -> Vec3:
    total, corner = vec3(0.0), ti.floor(at, int) - 1
    for k in range(16):
        x, y = corner[0] + (k & 3), corner[1] + (k >> 2)
        total += _spline(at[0] - x) * _spline(at[1] - y) * level_texel(pyramid, level, x, y)
    return total


@func
def _glow_at(glow: Glow, picture: Buffer, pixel: int) -> Vec3:
    return bilinear(glow.buffer, (place_of(picture, pixel) + 0.5) / glow.step - 0.5)


@func
def _screened(under: Vec3, added: Vec3) -> Vec3:
    """For two sRGB colours, whose squares are near enough to linear light."""
    return ti.sqrt(ti.max(under * under + (1 - under * under) * ti.min(added * added, 1.0), 0.0))


@long_kernel
def spread(light: Buffer, pyramid: Pyramid, flare: Buffer, over: Over, glow: Glow, result: Array) -> None:
    fill_level(light, pyramid, 0, TENT)
    for level in ti.static(range(1, _MOST_LEVELS)):
        fill_level(pyramid, pyramid, level, TENT)
    for pixel in range(glow.buffer.width * glow.buffer.height):
        total, finest = vec3(0.0), ti.max(pyramid.levels - _USED, 0)
        for level in range(finest, pyramid.levels):
            at = (place_of(glow.buffer, pixel) + 0.5) / (1 << (level - finest)) - 0.5
            total += smoothly(pyramid, level, at)
        total *= glow.strength / (pyramid.levels - finest)
        if flare.width:
            total += bilinear(flare, place_in(flare, glow.buffer, pixel))
        if over.is_given:
            total = tone_curve(total * over.reading[FACTOR])
        glow.buffer.pixels[pixel] = total
    for pixel in range(light.width * light.height):
        added = _glow_at(glow, light, pixel)
        if over.is_given:
            result[pixel] = _screened(over.pixels[pixel], added)
        else:
            result[pixel] = (1 - glow.strength) * light.pixels[pixel] + added


@kernel
def light_dirt(
    source: Buffer, glow: Glow, dirt: Buffer, strength: float, is_shown: int, result: Array
) -> None:
    for pixel in range(source.width * source.height):
        caught = strength * bilinear(dirt, place_in(dirt, source, pixel))
        under, added = source.pixels[pixel], _glow_at(glow, source, pixel)
        lit = under + caught * ti.max(added - glow.strength * under, 0.0)  # so that an even sky stays clean
        result[pixel] = ti.select(is_shown, _screened(under, added * ti.sqrt(caught)), lit)
