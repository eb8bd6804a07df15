"""The one rasteriser: for each pixel, the depth and number of the nearest triangle.

Edges are set up in homogeneous coordinates (Olano and Greer, "Triangle Scan Conversion using 2D Homogeneous
Coordinates"), so a triangle that passes behind the eye needs no cutting up: the near plane clips its pixels.
In double precision the set-up is exact but for one rounding, and two triangles get the very same line for
the edge that they share. A sample on it goes to the triangle on its right, or below it.
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import BAKED, Geometry
from kernels.core.lanes import as_int, last_not_above
from kernels.core.materials import MASKED, ONE_SIDED, Materials, flags_of, is_solid
from kernels.core.random import mix
from kernels.core.surface import handedness
from kernels.core.view import View, project
from kernels.launch import func, long_kernel
from kernels.raster.clusters import CLUSTER_SIZE, DrawList
from kernels.raster.culling import Survivors, cull
from kernels.runtime import Vec3, Wide, device, ti, vec3

_QUEUE_LENGTH = 1 << 19
_QUEUED, _TILES = range(2)
# Samples are taken this far right and down, in pixels: about what float32 corners are rounded by, and far
# more than the set-up rounds. So a sample on an edge or a vertex is not left to that rounding.
_NUDGE_X, _NUDGE_Y = 2.0**-18 / 3, 2.0**-33


@dataclass
class Target:
    # The bits of 1 / depth above the inverted number, so that the greatest wins; 0 where there is nothing.
    visibility: Array
    # Triangles too large for one thread wait here, to be drawn in tiles.
    queue: Array  # the draw, its triangle, and the window's two corners as x + 2^16 y
    first_tiles: Array
    reserved: Array  # places in the queue above bit 40, tiles below
    accepted: Array


class Rasteriser:
    def __init__(self, draws: DrawList, pixels: int) -> None:
        self._draws = draws
        self._survivors = Survivors.for_draws(draws)
        self._target = Target(
            Array(pixels, np.int64),
            Array(_QUEUE_LENGTH, np.int32, 4),
            Array(_QUEUE_LENGTH, np.int32),
            Array(1, np.int64),
            Array(2, np.int32),
        )

    def draw(self, geometry: Geometry, materials: Materials, view: View, seed: int) -> Array:
        """The visibility buffer, good until the next draw. The seed decides what blended surfaces show."""
        if view.width * view.height > self._target.visibility.length:
            raise ValueError("the view has more pixels than the rasteriser was made for")
        cull(geometry, self._draws, view, self._survivors)
        _draw_clusters(geometry, materials, self._draws, view, self._survivors, seed, self._target)
        return self._target.visibility


@func
def visible_triangle(draws: DrawList, word: Wide) -> tuple[int, int]:
    """The draw and the triangle that a word of the visibility buffer names."""
    number = ~ti.u32(word)
    draw = last_not_above(draws.first_numbers, draws.count, number)
    return draw, draws.draws[draw][1] + int(number - draws.first_numbers[draw])


def _tile_shape() -> tuple[int, int]:
    return device.pick(cpu=(1 << 15, 16), gpu=(32, 2))


@func
def _project_corners(geometry: Geometry, view: View, instance: int, triangle: int) -> tuple[Vec3, Vec3, Vec3]:
    """A vertex must land on the same spot in each triangle that has it, or cracks open between them.

    The compiler orders each copy of these sums as it likes, so they are done in double precision, and
    rounding to single then drops the difference.
    """
    corners = geometry.triangles[triangle]
    points = [ti.cast(geometry.positions[corners[k]], ti.f64) for k in ti.static(range(3))]
    if instance != BAKED:
        rows = [ti.cast(geometry.transforms[3 * instance + k], ti.f64) for k in ti.static(range(3))]
        for k in ti.static(range(3)):
            points[k] = ti.Vector([row.xyz.dot(points[k]) + row[3] for row in ti.static(rows)])
    a, b, c = [vec3(project(view.projection, point)) for point in ti.static(points)]
    return a, b, c


@func
def _window(view: View, a: Vec3, b: Vec3, c: Vec3) -> Wide:
    """Left, top, right and bottom of the samples that a triangle may cover, the last two excluded."""
    window = ti.Vector([0, 0, 0, 0])
    size = ti.Vector([view.width, view.height])
    if ti.min(a[2], b[2], c[2]) >= view.near:
        p, q, r = a.xy / a[2], b.xy / b[2], c.xy / c[2]
        low, high = ti.min(p, q, r) - 0.01, ti.max(p, q, r) + 0.01  # more than the division rounds
        window.xy = int(ti.ceil(ti.min(ti.max(low, 0.0), size)))
        window.zw = int(ti.ceil(ti.min(ti.max(high, 0.0), size)))
    elif ti.max(a[2], b[2], c[2]) >= view.near:
        before = ti.max(a.xy + a[2], b.xy + b[2], c.xy + c[2])
        beyond = ti.min(a.xy - size * a[2], b.xy - size * b[2], c.xy - size * c[2])
        if ti.min(before[0], before[1]) >= 0 and ti.max(beyond[0], beyond[1]) <= 0:
            window.zw = size
    return window


@func
def _fill(
    geometry: Geometry,
    materials: Materials,
    draws: DrawList,
    view: View,
    target: Target,
    draw: int,
    triangle: int,
    corners: Wide,
    window: Wide,
    seed: int,
) -> None:
    instance, flags = draws.draws[draw][0], flags_of(materials, geometry.triangles[triangle][3])
    p = [ti.cast(corners[k], ti.f64) for k in ti.static(range(3))]
    edges = [p[1].cross(p[2]), p[2].cross(p[0]), p[0].cross(p[1])]
    volume = p[0].dot(edges[0])  # negative where the front is seen
    hidden = volume == 0
    if flags & ONE_SIDED:
        hidden = volume * handedness(geometry, instance) >= 0
    if not hidden:
        nearness = (edges[0] + edges[1] + edges[2]) / volume  # 1 / depth, as a plane over the screen
        number = ~(draws.first_numbers[draw] + ti.u32(triangle - draws.draws[draw][1]))
        # An edge crosses row y at x = slope y + offset. A level one bounds the rows instead.
        slopes, offsets, on_left = ti.Vector.zero(ti.f64, 3), ti.Vector.zero(ti.f64, 3), ti.Vector([0, 0, 0])
        top, bottom = window[1], window[3]
        for k in ti.static(range(3)):
            edge = edges[k]
            if edge[0] != 0:
                slopes[k], on_left[k] = -edge[1] / edge[0], edge[0] * volume > 0
                offsets[k] = -edge[2] / edge[0] + slopes[k] * _NUDGE_Y - _NUDGE_X
            else:
                offsets[k], on_left[k] = -1.0, 1
                if edge[1] != 0:
                    row = int(ti.ceil(ti.min(ti.max(-edge[2] / edge[1] - _NUDGE_Y, 0.0), 65536.0)))
                    if edge[1] * volume > 0:
                        top = ti.max(top, row)
                    else:
                        bottom = ti.min(bottom, row)
                elif edge[2] * volume < 0:
                    bottom = top
        for y in range(top, bottom):
            left, right = ti.f64(window[0]), ti.f64(window[2])
            for k in ti.static(range(3)):
                crossing = slopes[k] * y + offsets[k]
                left = ti.select((on_left[k] != 0) & (crossing > left), crossing, left)
                right = ti.select((on_left[k] == 0) & (crossing < right), crossing, right)
            if left < right:
                first = int(ti.ceil(left, ti.f64))
                start, step = ti.f32(nearness[0] * first + nearness[1] * y + nearness[2]), ti.f32(nearness[0])
                for x in range(first, int(ti.ceil(right, ti.f64))):
                    near, pixel = start + step * (x - first), y * view.width + x
                    word = (ti.i64(as_int(near)) << 32) | ti.i64(number)
                    if (word > target.visibility[pixel]) & (near * view.near <= 1):
                        solid = 1
                        if flags & MASKED:
                            at = ti.cast(ti.Vector([x, y, 1]), ti.f64) / (volume * near)
                            u, v = ti.f32(edges[1].dot(at)), ti.f32(edges[2].dot(at))
                            solid = is_solid(
                                geometry, materials, triangle, u, v, int(mix(seed, pixel)) + instance
                            )
                        if solid:
                            ti.atomic_max(target.visibility[pixel], word)


@func
def _postpone(target: Target, draw: int, triangle: int, window: Wide) -> int:
    """Queue a triangle for drawing in tiles, if there is room."""
    wide, high = ti.static(_tile_shape())
    tiles = ((window[2] - window[0] + wide - 1) // wide) * ((window[3] - window[1] + high - 1) // high)
    before = ti.atomic_add(target.reserved[0], (ti.i64(1) << 40) + tiles)  # in one step, so both ascend
    place, first = before >> 40, before & ((ti.i64(1) << 40) - 1)
    fits = (place >= 0) & (place < _QUEUE_LENGTH) & (first < 1 << 30)
    if fits:
        target.queue[int(place)] = ti.Vector(
            [draw, triangle, window[0] | window[1] << 16, window[2] | window[3] << 16]
        )
        target.first_tiles[int(place)] = int(first)
        ti.atomic_max(target.accepted[_QUEUED], int(place) + 1)
        ti.atomic_max(target.accepted[_TILES], int(first) + tiles)
    return fits


@long_kernel
def _draw_clusters(
    geometry: Geometry,
    materials: Materials,
    draws: DrawList,
    view: View,
    survivors: Survivors,
    seed: int,
    target: Target,
) -> None:
    for pixel in range(view.width * view.height):
        target.visibility[pixel] = 0
        if pixel == 0:
            target.reserved[0], target.accepted[_QUEUED], target.accepted[_TILES] = 0, 0, 0

    share = ti.static(device.pick(cpu=CLUSTER_SIZE, gpu=1))  # triangles for each thread
    ti.loop_config(block_dim=device.pick(cpu=8, gpu=128))
    for i in range(survivors.cluster_count[0] * (CLUSTER_SIZE // share)):
        cluster = survivors.clusters[i // (CLUSTER_SIZE // share)]
        draw = draws.draws[cluster[0]]
        first = cluster[1] * CLUSTER_SIZE + i % (CLUSTER_SIZE // share) * share
        for triangle in range(draw[1] + first, draw[1] + ti.min(first + share, draw[2])):
            a, b, c = _project_corners(geometry, view, draw[0], triangle)
            window = _window(view, a, b, c)
            area = (window[2] - window[0]) * (window[3] - window[1])
            if area > device.pick(cpu=1 << 15, gpu=64) and target.accepted[_QUEUED] < _QUEUE_LENGTH:
                area *= 1 - _postpone(target, cluster[0], triangle, window)
            if area > 0:
                _fill(geometry, materials, draws, view, target, cluster[0], triangle, (a, b, c), window, seed)

    ti.loop_config(block_dim=device.pick(cpu=4, gpu=128))
    for tile in range(target.accepted[_TILES]):
        wide, high = ti.static(_tile_shape())
        place = last_not_above(target.first_tiles, target.accepted[_QUEUED], tile)
        job, nth = target.queue[place], tile - target.first_tiles[place]
        left, top, right, bottom = job[2] & 65535, job[2] >> 16, job[3] & 65535, job[3] >> 16
        columns = (right - left + wide - 1) // wide
        left, top = left + nth % columns * wide, top + nth // columns * high
        window = ti.Vector([left, top, ti.min(left + wide, right), ti.min(top + high, bottom)])
        corners = _project_corners(geometry, view, draws.draws[job[0]][0], job[1])
        _fill(geometry, materials, draws, view, target, job[0], job[1], corners, window, seed)
