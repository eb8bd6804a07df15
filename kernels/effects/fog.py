"""Fog that is even up to a level, and thins exponentially above it."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.buffers import Buffer, place_of
from kernels.core.filters import Pyramid
from kernels.core.vectors import PI
from kernels.core.view import View, pixel_direction
from kernels.effects.halves import depth_at
from kernels.launch import func, kernel
from kernels.post.bloom import smoothly
from kernels.runtime import Vec3, ti, vec3


@dataclass
class Air:
    """As the eye sees it. Heights are in units over which the density falls by e."""

    density: float
    height: float  # of the eye
    rise: Vec3  # the gradient of the height
    reach: float  # where the fog ends


@func
def density_at(air: Air, way: Vec3, distance: float) -> float:
    return air.density * ti.exp(-ti.max(air.height + distance * air.rise.dot(way), 0.0))


@func
def transmittance(air: Air, way: Vec3, distance: float) -> float:
    """From the eye, along a unit direction."""
    distance = ti.min(distance, air.reach)
    end = air.height + distance * air.rise.dot(way)
    low, high, mean = ti.min(air.height, end), ti.max(air.height, end), 1.0
    if high > 0:
        span = high - ti.max(low, 0.0)
        mean = ti.exp(-ti.max(low, 0.0)) * ti.select(
            span < 0.02, 1 - span * (0.5 - span / 6), (1 - ti.exp(-span)) / ti.max(span, 0.02)
        )
        if low < 0:
            mean += (1 - mean) * low / (low - high)
    return ti.exp(-air.density * distance * mean)


@func
def phase(anisotropy: float, cosine: float) -> float:
    """Henyey and Greenstein's. The cosine is 1 when looking towards the light."""
    square = 1 + anisotropy * (anisotropy - 2 * cosine)
    return (1 - anisotropy * anisotropy) / (4 * PI * square * ti.sqrt(square))


@kernel
def add_fog(
    words: Array,
    view: View,
    air: Air,
    colour: Vec3,
    light: Buffer,
    pyramid: Pyramid,
    level: int,
    mean: Array,
    result: Buffer,
) -> None:
    """If the light's pyramid has levels, `colour` multiplies a mix of this one and its mean."""
    for _ in range(ti.min(pyramid.levels, 1)):
        first, width, height = pyramid.shapes[level]
        total = vec3(0.0)
        for texel in range(first, first + width * height):
            total += pyramid.pixels[texel]
        mean[0] = total / (width * height)
    for pixel in range(view.width * view.height):
        sight, glow = pixel_direction(view, pixel), colour
        clear = transmittance(air, sight.normalized(), depth_at(words, pixel) * sight.norm())
        if pyramid.levels:
            near = smoothly(pyramid, level, (place_of(light, pixel) + 0.5) / (2 << level) - 0.5)
            glow *= 0.5 * (near + mean[0])
        result.pixels[pixel] = glow + clear * (light.pixels[pixel] - glow)
