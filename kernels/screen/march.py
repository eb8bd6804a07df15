"""Rays against the GBuffer. A pixel is a patch of its triangle's plane, so most hits are right to a pixel."""

from dataclasses import dataclass

from kernels.core.buffers import Buffer
from kernels.core.filters import Pyramid, fill_pyramid
from kernels.core.lanes import as_int
from kernels.core.view import View, pixel_direction, project, project_direction
from kernels.launch import func, kernel
from kernels.lighting.walks import begin_walk, clipped, next_cell
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import unpack_depth, unpack_direction, unpack_mask
from kernels.runtime import FAR, Static, Vec3, Wide, ti, vec2, vec3

NO_PIXEL = -1
# In pixels' widths: how far behind a plane a ray may seem by rounding, how far it may be and yet have just
# crossed it, and how deep a plane that is seen edge on may reach.
_ROUNDING, _CROSSED, _DEEPEST = 0.02, 0.5, 16.0

# `clear` is how far the ray was in plain sight, and so met nothing that is drawn.
ScreenHit = ti.types.struct(pixel=int, distance=float, clear=float)


@dataclass
class Screen:
    gbuffer: GBuffer
    view: View
    ranges: Pyramid  # of 1 / depth: see `next_cell`
    thickness: float  # that a surface is guessed to have, over its depth
    reach: float  # beyond which nothing lies
    steps: int


def fill_screen(screen: Screen, bounds: Buffer) -> Screen:
    """`bounds` has two channels, and is the source of the screen's pyramid."""
    _bound_pixels(screen, bounds)
    fill_pyramid(bounds, screen.ranges, ti.min)
    return screen


@kernel
def _bound_pixels(screen: Screen, bounds: Buffer) -> None:
    view = screen.view
    for pixel in range(view.width * view.height):
        words, pair = screen.gbuffer.words[pixel], vec2(0.0)
        if unpack_mask(words):
            face = unpack_direction(as_int(screen.gbuffer.anchors[pixel][3]))
            tilt = 0.5 * (ti.abs(face.dot(view.step_x)) + ti.abs(face.dot(view.step_y)))
            tilt /= ti.max(ti.abs(face.dot(pixel_direction(view, pixel))), 1e-9)
            tilt = ti.min(tilt, _DEEPEST * view.step_x.norm())
            pair = vec2(1 / (1 + screen.thickness + tilt), -1 - tilt) / unpack_depth(words)
        bounds.pixels[pixel] = pair


@func
def _distance(ends: Wide, share: float) -> float:
    """Along the ray, of a share of its way over the screen. `ends` has its span, then 1 / depth there."""
    near, far = (1 - share) * ends[2], share * ends[3]
    return (ends[0] * near + ends[1] * far) / (near + far)


@func
def march_screen(
    screen: Screen,
    origin: Vec3,
    direction: Vec3,
    length: float,
    guesses: int,
    is_thick: Static,
    given: Static,
) -> Wide:
    """The first pixel whose plane the ray crosses.

    Unless it `guesses`, it gives up when it goes out of sight. If it does, it also stops within the thickness
    of any pixel for which `is_thick(given, pixel)`.
    """
    view, hit = screen.view, ScreenHit(pixel=NO_PIXEL)
    start, heading = project(view.projection, origin), project_direction(view.projection, direction)
    start.xy, heading.xy = start.xy + 0.5 * start[2], heading.xy + 0.5 * heading[2]
    span = clipped(vec2(0.0, ti.min(length, screen.reach)), start[2] - view.near, heading[2])
    for axis, size in ti.static(((0, view.width), (1, view.height))):
        span = clipped(span, start[axis], heading[axis])
        span = clipped(span, size * start[2] - start[axis], size * heading[2] - heading[axis])
    if span[0] < span[1]:
        a, b = start + span[0] * heading, start + span[1] * heading
        a, b = (
            vec3(a[0], 1.0, a[1]) / ti.max(a[2], view.near),
            vec3(b[0], 1.0, b[1]) / ti.max(b[2], view.near),
        )
        ends, width = ti.Vector([span[0], span[1], a[1], b[1]]), view.step_x.norm()
        walk = begin_walk(a, b - a, vec2(0.0, 1.0), view.width, view.height, screen.steps)
        while hit.pixel == NO_PIXEL and (guesses or walk.under == FAR):
            if not next_cell(walk, screen.ranges, True):
                break
            pixel = walk.cell[1] * view.width + walk.cell[0]
            words = screen.gbuffer.words[pixel]
            if unpack_mask(words):
                anchor, depth = screen.gbuffer.anchors[pixel], unpack_depth(words)
                face, size = unpack_direction(as_int(anchor[3])), depth * width
                first, last = _distance(ends, walk.enter), _distance(ends, walk.leave)
                height, slope = face.dot(origin - anchor.xyz), face.dot(direction)
                lowest = height + slope * ti.select(slope < 0, last, first)
                if lowest < ti.select(slope < 0, 0.0, -_ROUNDING * size):
                    at = ti.select(slope < -1e-9, ti.min(ti.max(-height / slope, first), last), first)
                    behind = start[2] + at * heading[2] - depth
                    if behind > -_DEEPEST * size:
                        meets = slope < 0 and height + slope * first > -_CROSSED * size
                        meets = meets and behind < _DEEPEST * size
                        if not meets:
                            walk.under = ti.min(walk.under, walk.enter)
                            if guesses and lowest < -size and behind < screen.thickness * depth:
                                meets = is_thick(given, pixel)
                        if meets:
                            hit.pixel, hit.distance = pixel, at
        if span[0] == 0:
            hit.clear = _distance(ends, ti.min(walk.under, walk.leave))
            if hit.pixel != NO_PIXEL and walk.under == FAR:
                hit.clear = hit.distance
    return hit
