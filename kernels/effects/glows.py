"""Glowing air in convex shapes, summed along the part of each pixel's ray that is in sight."""

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.view import View, pixel_direction
from kernels.effects.fog import Air, transmittance
from kernels.effects.halves import Panes, depth_at
from kernels.effects.records import BOX, Record, in_box
from kernels.effects.tiles import Tiles, mark_tiles, next_item, window_of
from kernels.launch import func, long_kernel
from kernels.lighting.walks import clipped
from kernels.runtime import Vec2, Vec3, ti, vec2, vec3

GLOW = Record(**BOX, shape=1, emission=3)  # the emission is for each metre, at a density of 1
SHAPES = BALL, BOX_SHAPE, CONE = range(3)
_GAUSS = ((0.0694318, 0.1739274), (0.3300095, 0.3260726), (0.6699905, 0.3260726), (0.9305682, 0.1739274))


@func
def _chord(shape: int, start: Vec3, way: Vec3, span: Vec2) -> Vec2:
    """The part of a span that lies in the shape."""
    for axis in ti.static(range(3)):
        span = clipped(clipped(span, 1 + start[axis], way[axis]), 1 - start[axis], -way[axis])
    if shape != BOX_SHAPE and span[0] < span[1]:
        middle, signs, level = 0.5 * span.sum(), vec3(1.0), 1.0
        start += middle * way  # from afar, the quadratic would lose its digits
        if shape == CONE:
            start[1], way[1], signs[1], level = 0.5 * (start[1] + 1), 0.5 * way[1], -1.0, 0.0
        a, b, c = (signs * way).dot(way), (signs * way).dot(start), (signs * start).dot(start) - level
        a = ti.select(ti.abs(a) < 1e-5 * way.norm_sqr(), 1e-5 * way.norm_sqr(), a)
        root = ti.sqrt(ti.max(b * b - a * c, 0.0))
        low, high = middle - b / a - root / ti.abs(a), middle - b / a + root / ti.abs(a)
        if a > 0:
            span = vec2(ti.max(span[0], low), ti.min(span[1], high))
        elif way[1] > 0:
            span[0] = ti.max(span[0], high)
        else:
            span[1] = ti.min(span[1], low)
    return span


@func
def _density(shape: int, at: Vec3) -> float:
    """Its integral from the middle to the skin, across y, is a half."""
    density = 15 / 16 * (1 - at.norm_sqr()) ** 2
    if shape == BOX_SHAPE:
        rest = 1 - at * at
        density = 0.75 * rest[0] * rest[1] * rest[2]
    elif shape == CONE:
        radius = ti.max(0.5 * (at[1] + 1), 1e-4)
        density = 15 / 16 * ti.max(1 - at.xz.norm_sqr() / (radius * radius), 0.0) ** 2
        density *= (1 - radius) / ti.max(radius, 0.05)
    return ti.max(density, 0.0)


@long_kernel
def add_glows(
    words: Array,
    view: View,
    table: Array,
    tiles: Tiles,
    air: Air,
    panes: Panes,
    light: Buffer,
    result: Buffer,
) -> None:
    for i in range(tiles.count):
        box = GLOW.at(table, i)
        tiles.windows[i] = window_of(view, box.centre, box.half)
    mark_tiles(tiles)
    for pixel in range(view.width * view.height):
        total, item, sight = light.pixels[pixel], next_item(tiles, pixel, 0), pixel_direction(view, pixel)
        while item < tiles.count:
            glow = GLOW.at(table, item)
            start, way = in_box(glow, view.projection.eye - glow.centre), in_box(glow, sight)
            span = _chord(int(glow.shape), start, way, vec2(0.0, depth_at(words, pixel)))
            if span[0] < span[1]:
                mean, length = 0.0, span[1] - span[0]
                for share, weight in ti.static(_GAUSS):
                    mean += weight * _density(int(glow.shape), start + (span[0] + share * length) * way)
                clear = transmittance(air, sight.normalized(), 0.5 * span.sum() * sight.norm())
                added = mean * length * sight.norm() * clear * glow.emission
                if panes.through.width:
                    pane = panes.through.pixels[pixel]
                    added *= 1 + ti.max(span[1] - ti.max(pane[3], span[0]), 0.0) / length * (pane.xyz - 1)
                total += added
            item = next_item(tiles, pixel, item + 1)
        result.pixels[pixel] = total
