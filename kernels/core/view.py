"""A camera as kernels see it. Pixel (x, y) is sampled at the coordinates (x, y), y downwards.

In an orthographic view, the eye is where the ray of pixel (0, 0) starts, and nothing depends on distance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.lanes import element
from kernels.launch import func
from kernels.runtime import FAR, Static, Vec3, Wide, ti, vec2, vec3


@dataclass
class Projection:
    eye: Vec3
    to_x: Vec3
    to_y: Vec3
    forward: Vec3


@dataclass
class View:
    projection: Projection
    corner: Vec3  # the direction through pixel (0, 0), a unit long along `forward`
    step_x: Vec3
    step_y: Vec3
    width: int
    height: int
    near: float
    footprint: float  # the width over which textures are filtered, at a depth of 1
    error: float  # how far a drawn shape may be from full detail, at a distance of 1
    far: float = FAR  # what lies wholly beyond this depth need not be drawn
    orthographic: Static = False


@dataclass
class Views:
    """Views of either kind, each with its rectangle in an atlas. A kernel takes one with `view_at`."""

    count: int
    numbers: Array
    rectangles: Array  # left, top, width and height
    right: int  # the furthest that any reaches
    bottom: int
    tallest: int
    most_error: float = 0.0

    @classmethod
    def of(cls, views: Sequence[View], corners: Sequence[tuple[int, int]]) -> "Views":
        """`corners` are the rectangles' left and top."""
        boxes = np.array([(*at, v.width, v.height) for v, at in zip(views, corners, strict=True)], np.int32)
        boxes = boxes.reshape(-1, 4)
        if boxes.min(initial=0) < 0:
            raise ValueError("a view's rectangle starts outside the atlas")
        vectors = [(*vars(v.projection).values(), v.corner, v.step_x, v.step_y) for v in views]
        scalars = [(v.near, v.footprint, v.error, v.far, v.orthographic) for v in views]
        rows = np.hstack([np.reshape(vectors, (-1, 21)), np.reshape(scalars, (-1, 5))])
        right, bottom = (boxes[:, :2] + boxes[:, 2:]).max(axis=0, initial=0).tolist()
        numbers, tallest = Array.of(np.ravel(rows)), int(boxes[:, 3].max(initial=0))
        return cls(
            len(views),
            numbers,
            Array.of(boxes, np.int32),
            right,
            bottom,
            tallest,
            max((v.error for v in views), default=0.0),
        )


def view_at(views: Views, index: Wide) -> View:
    """For kernels: `view = view_at(views, i)`."""
    keep = ti.lang.impl.expr_init
    first, box = keep(index * 26), keep(element(views.rectangles, index))
    row = [keep(element(views.numbers, first + k)) for k in range(26)]
    eye, to_x, to_y, forward, corner, step_x, step_y = (
        keep(ti.Vector(row[k : k + 3])) for k in range(0, 21, 3)
    )
    projection, (near, footprint, error, far, kind) = Projection(eye, to_x, to_y, forward), row[21:]
    width, height = element(box, 2), element(box, 3)
    view = View(
        projection, corner, step_x, step_y, width, height, near, footprint, error, far, keep(kind != 0)
    )
    for bundle in (view, projection):
        vars(bundle)["_data_oriented"] = True  # so that assignment names it, and does not try to copy it
    return view


def spread_at(view: View, depth: Wide) -> Wide:
    """What a pixel's width, `footprint` and `error` are multiplied by at this depth."""
    if isinstance(view.orthographic, bool):
        return 1.0 if view.orthographic else depth
    return ti.select(view.orthographic, 1.0, depth)


@func
def ray_through(view: View, x: int, y: int) -> tuple[Vec3, Vec3]:
    """In a view of either kind: its start, and its direction, a unit long along the view's axis."""
    start, direction = view.projection.eye, view.corner + x * view.step_x + y * view.step_y
    if view.orthographic:
        start, direction = start + x * view.step_x + y * view.step_y, view.projection.forward
    return start, direction


@func
def box_window(view: View, centre: Vec3, half: Vec3) -> tuple[Wide, Wide, float]:
    """The first and last pixel that a box may cover, which hold if its least depth, the third, is above 0."""
    p = view.projection
    half += 1e-6 * (ti.abs(centre) + ti.abs(centre - p.eye) + half)
    middle, low, high = project(p, centre), vec2(FAR), vec2(-FAR)
    x, y, z = [project_direction(p, half * ti.Vector.unit(3, axis)) for axis in ti.static(range(3))]
    for k in ti.static(range(8)):
        corner = middle + (k % 2 * 2 - 1) * x + (k // 2 % 2 * 2 - 1) * y + (k // 4 * 2 - 1) * z
        at = corner.xy * (1 / spread_at(view, ti.max(corner[2], 1e-15)))
        low, high = ti.min(low, at), ti.max(high, at)
    size = vec2(view.width, view.height)
    first = ti.ceil(ti.min(ti.max(low - 0.02, 0.0), size), ti.i32)
    last = ti.floor(ti.min(ti.max(high + 0.02, -1.0), size - 1), ti.i32)
    return first, last, middle[2] - half.dot(ti.abs(p.forward))


@func
def project(projection: Projection, point: Vec3) -> Vec3:
    """Homogeneous pixel coordinates, or plain ones in an orthographic view; the third is linear depth."""
    return project_direction(projection, point - projection.eye)


@func
def project_direction(projection: Projection, direction: Vec3) -> Vec3:
    return vec3(
        direction.dot(projection.to_x), direction.dot(projection.to_y), direction.dot(projection.forward)
    )


@func
def pixel_direction(view: View, pixel: int) -> Vec3:
    y = pixel // view.width
    return view.corner + (pixel - y * view.width) * view.step_x + y * view.step_y
