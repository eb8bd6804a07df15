"""Lens flare: a glare around the sun, and ghosts of the aperture on the line through the picture's centre."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.buffers import Buffer, place_of, texel
from kernels.core.vectors import on_circle
from kernels.launch import func, kernel
from kernels.raster.packing import unpack_mask
from kernels.runtime import Vec2, Vec3, ti, vec2, vec3

_TAPS, _SUN_RADIUS = 64, 0.012  # lengths are in picture heights
# Each has a place (1 at the sun, 0 at the centre), a radius, and a radiance for an irradiance of 1.
GHOSTS = (
    (0.55, 0.030, 0.0067, 0.0048, 0.0021),
    (0.25, 0.060, 0.0014, 0.0030, 0.0021),
    (-0.30, 0.040, 0.0054, 0.0034, 0.0014),
    (-0.55, 0.100, 0.0008, 0.0019, 0.0030),
    (-1.00, 0.170, 0.0015, 0.0009, 0.0018),
)


@dataclass
class Sun:
    x: float  # from the picture's centre, in its heights
    y: float
    irradiance: float


@func
def _glare(away: Vec2) -> Vec3:
    spread = away.norm_sqr() / _SUN_RADIUS**2
    direction = away * ti.rsqrt(away.norm_sqr() + 1e-12)
    spikes = (direction[0] * (4 * direction[0] ** 2 - 3)) ** 16  # cos 3a: one from each side of the aperture
    return vec3(1.0, 0.88, 0.7) * (6 / (1 + spread) ** 2 + 0.35 * (1 + 0.8 * spikes) / (3 + 0.5 * spread))


@func
def _aperture(away: Vec2) -> float:
    """A soft hexagon of radius 1, a little brighter at its rim."""
    edge = ti.max(ti.abs(away[0]), 0.5 * ti.abs(away[0]) + 0.866 * ti.abs(away[1]))
    return (0.7 + 0.3 * edge * edge) * (1 - ti.math.smoothstep(0.75, 1.0, edge))


@kernel
def draw_flare(surfaces: Buffer, sun: Sun, ghosts: Array, open_taps: Array, flare: Buffer) -> None:
    """`surfaces` holds the GBuffer's words. Off the screen the sun counts as hidden."""
    open_taps[0] = 0
    for tap in range(_TAPS):
        size = vec2(surfaces.width, surfaces.height)
        around = _SUN_RADIUS * ti.sqrt((tap + 0.5) / _TAPS) * on_circle(tap * 0.618034 % 1)
        at = (vec2(sun.x, sun.y) + around) * size[1] + 0.5 * size
        if (at >= 0).all() and (at < size).all() and not unpack_mask(texel(surfaces, int(at[0]), int(at[1]))):
            ti.atomic_add(open_taps[0], 1)
    for pixel in range(flare.width * flare.height):
        at = (place_of(flare, pixel) + 0.5) / vec2(flare.width, flare.height) - 0.5
        at *= vec2(surfaces.width / surfaces.height, 1)
        total = _glare(at - vec2(sun.x, sun.y))
        for k in range(len(GHOSTS)):
            ghost = ghosts[k]
            total += vec3(ghost[2], ghost[3], ghost[4]) * _aperture(
                (at - ghost[0] * vec2(sun.x, sun.y)) / ghost[1]
            )
        flare.pixels[pixel] = total * (sun.irradiance * open_taps[0] / _TAPS)
