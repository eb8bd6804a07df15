"""Pictures resampled: by a buffer of offsets, by a lens's barrel, and colour by colour."""

from kernels.arrays import Array
from kernels.core.buffers import Buffer, bicubic_within, bilinear, place_of
from kernels.core.vectors import on_circle
from kernels.launch import func, kernel
from kernels.runtime import Vec2, ti, vec2, vec3

_TAPS = 8


@func
def _looks_at(source: Buffer, offsets: Buffer, strength: float, at: Vec2) -> Vec2:
    scale = vec2(source.width / offsets.width, source.height / offsets.height)
    return at + strength * scale * bilinear(offsets, (at + 0.5) / scale - 0.5)


@kernel
def displace(source: Buffer, offsets: Buffer, strength: float, result: Array) -> None:
    for pixel in range(source.width * source.height):
        at = place_of(source, pixel)
        seen = _looks_at(source, offsets, strength, at)
        colour = bilinear(source, seen)
        # Where the view is shrunk, as in a drop, one sample would sparkle.
        if (_looks_at(source, offsets, strength, at + 0.5) - seen).norm_sqr() > 2:
            for tap in range(1, _TAPS):
                around = 1.5 * ti.sqrt(tap / _TAPS) * on_circle(tap * 0.618034 % 1)
                colour += bilinear(source, _looks_at(source, offsets, strength, at + around))
            colour /= _TAPS
        result[pixel] = colour


@func
def _outwards(source: Buffer, pixel: int) -> tuple[Vec2, float]:
    """From the centre to a pixel, and the square of that distance, which is 1 in a corner."""
    half = 0.5 * vec2(source.width, source.height)
    away = place_of(source, pixel) + 0.5 - half
    return away, away.norm_sqr() / half.norm_sqr()


@kernel
def bend(source: Buffer, strength: float, result: Array) -> None:
    for pixel in range(source.width * source.height):
        away, square = _outwards(source, pixel)
        stretch = (1 + strength * square) / (1 + ti.max(strength, 0.0))  # so that the corners stay filled
        result[pixel] = bicubic_within(source, place_of(source, pixel) + (stretch - 1) * away)


@kernel
def split_colours(source: Buffer, strength: float, result: Array) -> None:
    for pixel in range(source.width * source.height):
        away, square = _outwards(source, pixel)
        at, shift = place_of(source, pixel), strength * square * away
        red, green, blue = bilinear(source, at - shift), source.pixels[pixel], bilinear(source, at + shift)
        result[pixel] = vec3(red[0], green[1], blue[2])
