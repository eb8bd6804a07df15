"""What fills a distortion buffer: drops on the lens, and hot air. Both are functions of time alone."""

from kernels.core.buffers import Buffer, bilinear, place_in, place_of
from kernels.core.random import mix, unit
from kernels.launch import func, kernel
from kernels.runtime import Vec2, Word, ti, vec2

_LIFE = 6.0  # of a drop, in seconds


@func
def _earlier(before: Buffer, pixel: int) -> Vec2:
    offset = vec2(0.0)
    if before.width:
        offset = before.pixels[pixel]
    return offset


@func
def _drop(at: Vec2, key: Word, time: float, share: float) -> Vec2:
    """Each cell of a grid may hold one, which lands, creeps down and dries. It shows the view inverted."""
    cell = ti.floor(at, int)
    key = mix(mix(key, cell[0]), cell[1])
    lives, offset = time / _LIFE + unit(key), vec2(0.0)
    key, age = mix(key, int(lives)), lives % 1
    if unit(key) < share:
        radius = (0.1 + 0.15 * unit(mix(key, 1))) * ti.sqrt(ti.min(40 * age, 1.0, 4 * (1 - age)))
        centre = vec2(0.3 + 0.4 * unit(mix(key, 2)), 0.3 + 0.25 * unit(mix(key, 3)) + 0.15 * age * age)
        away = (at - cell - centre) / ti.max(radius, 1e-3)
        shape = vec2(away[0] * (1.1 - 0.15 * ti.min(ti.max(away[1], -1.0), 1.0)), 0.9 * away[1])  # a pear
        if shape.norm_sqr() < 1:
            rim = 1 - ti.math.smoothstep(0.8, 1.0, shape.norm_sqr())
            offset = -radius * away * (3 + 3 * shape.norm_sqr()) * rim
    return offset


@kernel
def add_drops(before: Buffer, seed: int, time: float, share: float, side: float, offsets: Buffer) -> None:
    """`side` is that of the larger drops' cells, in pixels."""
    for pixel in range(offsets.width * offsets.height):
        offset, at = vec2(0.0), place_of(offsets, pixel) + 0.5
        for layer in range(2):
            cell = side * (1 - 0.57 * layer)
            middle = 2 * (ti.floor(at / cell) + 0.5) * cell / vec2(offsets.width, offsets.height) - 1
            outwards = ti.min(0.1 + middle.norm_sqr(), 1.0)  # few land where the eye rests
            if (offset == 0).all():
                offset = cell * _drop(at / cell, mix(seed, layer), time, share * outwards * (1 - 0.5 * layer))
        offsets.pixels[pixel] = _earlier(before, pixel) + offset


@func
def _noise(at: Vec2, key: Word) -> Vec2:
    """Smooth, from -1 to 1."""
    cell, total = ti.floor(at, int), vec2(0.0)
    eased = ti.math.smoothstep(0.0, 1.0, at - cell)
    for k in range(4):
        bits = mix(mix(key, cell[0] + (k & 1)), cell[1] + (k >> 1))
        weights = 1 - ti.abs(eased - vec2(k & 1, k >> 1))
        total += weights[0] * weights[1] * (2 * vec2(unit(bits), unit(bits << 16)) - 1)
    return total


@kernel
def add_heat(before: Buffer, mask: Buffer, seed: int, time: float, reach: float, offsets: Buffer) -> None:
    for pixel in range(offsets.width * offsets.height):
        offset, amount = _earlier(before, pixel), reach
        if mask.width:
            amount *= bilinear(mask, place_in(mask, offsets, pixel))
        if amount != 0:
            at = place_of(offsets, pixel) / offsets.height
            for octave in range(2):  # they rise at different speeds, so that the pattern churns
                rising = (at + vec2(0, (0.12 + 0.08 * octave) * time)) * vec2(24, 40) * (1 + 0.9 * octave)
                offset += amount * (0.65 - 0.3 * octave) * _noise(rising, mix(seed, octave))
        offsets.pixels[pixel] = offset
