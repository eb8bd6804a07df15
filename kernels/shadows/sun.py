"""The sun's cascades, filtered plainly or as variance shadow maps (Donnelly and Lauritzen)."""

from dataclasses import dataclass

from kernels.core.buffers import Buffer, bilinear
from kernels.core.view import View
from kernels.launch import func, kernel
from kernels.lighting.shading import anchor_of
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import unpack_mask
from kernels.runtime import Vec3, ti, vec2
from kernels.shadows.maps import NO_MAP, ROWS, Maps, filtered, finest_map, lifted, locate

_BLEND = 0.04  # the share of a cascade's width, at each edge, over which it gives way to the next


@dataclass
class SunMaps:
    maps: Maps  # the finest first; none without a sun
    border: float  # as `maps.BORDER`, but wider under a blur
    # If it has a width: the mean height and its mean square, at half the maps' size, one map below another.
    moments: Buffer
    bleeding: float  # Chebyshev's bounds up to this count as full shadow


@func
def _height(maps: Maps, index: int, depth: float) -> float:
    """Towards the sun from the cascade's middle, in its spans. Within 1, so that squares keep digits."""
    middle, span = maps.rows[ROWS * index + 1][3], maps.rows[ROWS * index + 2][3]
    return ti.min(ti.max((middle - depth) / span, -1.0), 1.0)


@kernel
def take_moments(maps: Maps, moments: Buffer) -> None:
    for pixel in range(moments.width * moments.height):
        row, total = pixel // moments.width, vec2(0.0)
        index, y, x = row // moments.width, 2 * (row % moments.width), 2 * (pixel % moments.width)
        first = (maps.slots[index] * maps.size + y) * maps.size + x
        for corner in ti.static(range(4)):
            height = _height(maps, index, maps.atlas[first + corner // 2 * maps.size + corner % 2])
            total += 0.25 * vec2(height, height * height)
        moments.pixels[pixel] = total


@func
def _bounded(sun: SunMaps, index: int, point: Vec3, face: Vec3, slack: float) -> float:
    at, _ = lifted(sun.maps, index, point, face, slack)
    mean, square = bilinear(sun.moments, vec2(at[0] - 0.5, at[1] - 0.5 + index * sun.maps.size) / 2)
    texel = sun.maps.rows[ROWS * index][3] / sun.maps.rows[ROWS * index + 2][3]
    variance = ti.max(square - mean * mean, texel * texel, 1e-6 * square)
    below = ti.max(mean - _height(sun.maps, index, at[2]), 0.0)
    return ti.max(variance / (variance + below * below) - sun.bleeding, 0.0) / (1 - sun.bleeding)


@func
def sun_visibility(sun: SunMaps, point: Vec3, face: Vec3, slack: float) -> float:
    """From 0 in shadow to 1, at any point in space. `face` and `slack` are as for `lamp_visibility`."""
    visible, left, index = 0.0, 1.0, finest_map(sun.maps, 0, sun.maps.count, point, sun.border)
    while index != NO_MAP:
        at, _ = locate(sun.maps, index, point)
        inside = ti.min(at[0], at[1], sun.maps.size - 1 - ti.max(at[0], at[1])) - sun.border
        share, here = ti.min(inside / (_BLEND * sun.maps.size), 1.0), 0.0
        if sun.moments.width:
            here = _bounded(sun, index, point, face, slack)
            share = ti.min(share, (1 - ti.abs(_height(sun.maps, index, at[2]))) / 0.2)
        else:
            here = filtered(sun.maps, index, point, face, slack)
        coarser = NO_MAP
        if share < 1:
            coarser = finest_map(sun.maps, index + 1, sun.maps.count - index - 1, point, sun.border)
        share = ti.select(coarser == NO_MAP, left, share * left)
        visible, left, index = visible + share * here, left - share, coarser
    return visible + left


@kernel
def shade_from_sun(gbuffer: GBuffer, view: View, sun: SunMaps, towards: Vec3, shadow: Buffer) -> None:
    for pixel in range(view.width * view.height):
        visible = 1.0
        if unpack_mask(gbuffer.words[pixel]):
            point, face, slack = anchor_of(gbuffer, view, pixel)
            visible = 0.0
            if face.dot(towards) > 0:
                visible = sun_visibility(sun, point, face, slack)
        shadow.pixels[pixel] = visible
