"""Drawing one triangle, at once or in tiles: the one scan conversion.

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
from kernels.core.materials import GLASS, MASKED, ONE_SIDED, Materials, flags_of, is_solid
from kernels.core.random import mix
from kernels.core.surface import handedness
from kernels.core.view import View, project, spread_at
from kernels.launch import func
from kernels.runtime import Static, Vec3, Wide, device, ti, vec3

QUEUE_LENGTH = 1 << 19
_QUEUED, TILES = range(2)
# What a draw may be `without`.
NOTHING, ALL_GLASS, ALL_BUT_GLASS = -1, GLASS, 0
# Samples are taken this far right and down, in pixels: about what float32 corners are rounded by, and far
# more than the set-up rounds. So a sample on an edge or a vertex is not left to that rounding.
_NUDGE_X, _NUDGE_Y = 2.0**-18 / 3, 2.0**-33


@dataclass
class Queue:
    """Triangles too large for one thread wait here, to be drawn in tiles."""

    entries: Array  # the job, its triangle, and the window's two corners as x + 2^16 y
    first_tiles: Array
    reserved: Array  # places in the queue above bit 40, tiles below
    accepted: Array

    @classmethod
    def empty(cls, length: int = QUEUE_LENGTH) -> "Queue":
        entries, firsts = Array(length, np.int32, 4), Array(length, np.int32)
        return cls(entries, firsts, Array(1, np.int64), Array(2, np.int32))


@dataclass
class Target:
    # With `depth_only`, the bits of the depth. Otherwise those of 1 / depth above the triangle's inverted
    # number, so that the greatest wins, and 0 where there is nothing.
    pixels: Array
    width: int
    depth_only: Static
    queue: Queue
    seed: int  # decides what blended surfaces show
    without: int
    peels: Static  # if so, only what lies behind the words of `front` is drawn
    front: Array
    tests_alpha: Static = True


# One draw in one view. `first` is the view's first pixel; a triangle's number is `base` plus its index.
Job = ti.types.struct(name=int, instance=int, base=ti.u32, first=int, first_vertex=int)


def _tile_shape() -> tuple[int, int]:
    return device.pick(cpu=(1 << 15, 16), gpu=(32, 2))


@func
def _project_corners(geometry: Geometry, view: View, job: Wide, triangle: int) -> tuple[Vec3, Vec3, Vec3]:
    """A vertex must land on the same spot in each triangle that has it, or cracks open between them.

    The compiler orders each copy of these sums as it likes, so they are done in double precision, and
    rounding to single then drops the difference.
    """
    corners, instance = geometry.triangles[triangle] + job.first_vertex, job.instance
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
    if ti.select(view.orthographic, ti.max(a[2], b[2], c[2]), ti.min(a[2], b[2], c[2])) >= view.near:
        p, q, r = [corner.xy / spread_at(view, corner[2]) for corner in ti.static((a, b, c))]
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
def contest(view: View, target: Target, pixel: int, value: float, number: Wide) -> tuple[Wide, int]:
    """A sample's word, and whether it beats the pixel's."""
    ahead = ti.select(view.orthographic, value >= view.near, value * view.near <= 1)
    if ti.static(target.depth_only):
        bits = as_int(ti.select(view.orthographic, value, 1 / ti.max(value, 1e-30)))
        return bits, (bits < target.pixels[pixel]) & ahead
    else:
        word = (ti.i64(as_int(ti.select(view.orthographic, 1 / value, value))) << 32) | ti.i64(number)
        if ti.static(target.peels):
            ahead &= word < target.front[pixel]
        return word, (word > target.pixels[pixel]) & ahead


@func
def write_word(target: Target, pixel: int, word: Wide) -> None:
    if ti.static(target.depth_only):
        ti.atomic_min(target.pixels[pixel], word)
    else:
        ti.atomic_max(target.pixels[pixel], word)


@func
def _fill(
    geometry: Geometry,
    materials: Materials,
    view: View,
    target: Target,
    job: Wide,
    triangle: int,
    corners: Wide,
    window: Wide,
) -> None:
    instance, flags = job.instance, flags_of(materials, geometry.triangles[triangle][3])
    p = [ti.cast(vec3(c.xy, spread_at(view, c[2])), ti.f64) for c in ti.static(corners)]
    edges = [p[1].cross(p[2]), p[2].cross(p[0]), p[0].cross(p[1])]
    volume = p[0].dot(edges[0])  # negative where the front is seen
    hidden = volume == 0
    if ti.static(not target.depth_only):
        if flags & ONE_SIDED:
            hidden = volume * handedness(geometry, instance) >= 0
    if not hidden and (flags & GLASS) != target.without:
        plane = edges[0] + edges[1] + edges[2]  # over the screen: 1 / depth, or the depth if orthographic
        if view.orthographic:
            plane = corners[0][2] * edges[0] + corners[1][2] * edges[1] + corners[2][2] * edges[2]
        plane /= volume
        number = ~(job.base + ti.u32(triangle))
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
                start = plane[1] * y + plane[2]  # not from the window's edge, or tiles would round otherwise
                for x in range(int(ti.ceil(left, ti.f64)), int(ti.ceil(right, ti.f64))):
                    value, pixel = ti.f32(start + plane[0] * x), job.first + y * target.width + x
                    word, wins = contest(view, target, pixel, value, number)
                    if wins:
                        if ti.static(target.tests_alpha):
                            if flags & MASKED:
                                at = ti.cast(ti.Vector([x, y, 1]), ti.f64) / (volume * spread_at(view, value))
                                u, v = ti.f32(edges[1].dot(at)), ti.f32(edges[2].dot(at))
                                seed = int(mix(target.seed, pixel)) + instance
                                wins = is_solid(geometry, materials, triangle, u, v, seed)
                        if wins:
                            write_word(target, pixel, word)


@func
def _postpone(queue: Queue, job: int, triangle: int, window: Wide) -> int:
    """Queue a triangle for drawing in tiles, if there is room."""
    wide, high = ti.static(_tile_shape())
    tiles = ((window[2] - window[0] + wide - 1) // wide) * ((window[3] - window[1] + high - 1) // high)
    before = ti.atomic_add(queue.reserved[0], (ti.i64(1) << 40) + tiles)  # in one step, so both ascend
    place, first = before >> 40, before & ((ti.i64(1) << 40) - 1)
    fits = (place >= 0) & (place < QUEUE_LENGTH) & (first < 1 << 30)
    if fits:
        queue.entries[int(place)] = ti.Vector(
            [job, triangle, window[0] | window[1] << 16, window[2] | window[3] << 16]
        )
        queue.first_tiles[int(place)] = int(first)
        ti.atomic_max(queue.accepted[_QUEUED], int(place) + 1)
        ti.atomic_max(queue.accepted[TILES], int(first) + tiles)
    return fits


@func
def empty_queue(queue: Queue) -> None:
    queue.reserved[0], queue.accepted[_QUEUED], queue.accepted[TILES] = 0, 0, 0


@func
def draw_triangle(
    geometry: Geometry, materials: Materials, view: View, target: Target, job: Wide, triangle: int
) -> None:
    a, b, c = _project_corners(geometry, view, job, triangle)
    window = _window(view, a, b, c)
    area = (window[2] - window[0]) * (window[3] - window[1])
    if area > device.pick(cpu=1 << 15, gpu=64) and target.queue.accepted[_QUEUED] < QUEUE_LENGTH:
        area *= 1 - _postpone(target.queue, job.name, triangle, window)
    if area > 0:
        _fill(geometry, materials, view, target, job, triangle, (a, b, c), window)


@func
def draw_at_once(
    geometry: Geometry, materials: Materials, view: View, target: Target, job: Wide, triangle: int
) -> None:
    """For a view so small that no triangle need be queued."""
    a, b, c = _project_corners(geometry, view, job, triangle)
    window = _window(view, a, b, c)
    if (window.xy < window.zw).all():
        _fill(geometry, materials, view, target, job, triangle, (a, b, c), window)


@func
def queued_tile(queue: Queue, tile: int) -> tuple[int, int, Wide]:
    """The name of its job, its triangle and its window."""
    wide, high = ti.static(_tile_shape())
    place = last_not_above(queue.first_tiles, queue.accepted[_QUEUED], tile)
    entry, nth = queue.entries[place], tile - queue.first_tiles[place]
    left, top, right, bottom = entry[2] & 65535, entry[2] >> 16, entry[3] & 65535, entry[3] >> 16
    columns = (right - left + wide - 1) // wide
    left, top = left + nth % columns * wide, top + nth // columns * high
    return entry[0], entry[1], ti.Vector([left, top, ti.min(left + wide, right), ti.min(top + high, bottom)])


@func
def draw_tile(
    geometry: Geometry,
    materials: Materials,
    view: View,
    target: Target,
    job: Wide,
    triangle: int,
    window: Wide,
) -> None:
    corners = _project_corners(geometry, view, job, triangle)
    _fill(geometry, materials, view, target, job, triangle, corners, window)
