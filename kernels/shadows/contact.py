"""Contact shadows: a few steps from each pixel towards the light, through the depths on the screen."""

from kernels.core.buffers import Buffer
from kernels.core.random import mix, unit
from kernels.core.view import View, pixel_direction, project, project_direction
from kernels.launch import func, kernel
from kernels.lighting.shading import anchor_of
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import GLASS, unpack_depth, unpack_mask
from kernels.runtime import Vec3, ti


@func
def _is_blocked(
    gbuffer: GBuffer,
    view: View,
    pixel: int,
    towards: Vec3,
    length: float,
    thickness: float,
    steps: int,
    seed: int,
) -> int:
    point, face, _ = anchor_of(gbuffer, view, pixel)
    start = project(view.projection, point)
    stride, width = towards * (length * start[2] / steps), view.step_y.norm() * start[2]
    heading, along, blocked = project_direction(view.projection, stride), 1 - unit(mix(seed, pixel)), False
    while along <= steps and not blocked:
        at = start + along * heading
        x, y = int(ti.floor(at[0] / at[2] + 0.5)), int(ti.floor(at[1] / at[2] + 0.5))
        if not (0 <= x < view.width and 0 <= y < view.height):
            break
        other = y * view.width + x
        depth = unpack_depth(gbuffer.words[other])
        if depth > 0 and 0 < at[2] - depth < thickness * start[2]:
            # Depths alone would let a slanting surface shade itself: what is met must stand above this
            # pixel's plane, and the step must be behind that one's.
            there = view.projection.eye + depth * pixel_direction(view, other)
            _, its_face, _ = anchor_of(gbuffer, view, other)
            blocked = (there - point).dot(face) > 0.5 * width and (point + along * stride - there).dot(
                its_face
            ) < 0
            blocked &= (unpack_mask(gbuffer.words[other]) & GLASS) == 0
        along += 1
    return blocked


@kernel
def shade_contacts(
    gbuffer: GBuffer,
    view: View,
    towards: Vec3,
    length: float,
    thickness: float,
    steps: int,
    seed: int,
    before: Buffer,
    shadow: Buffer,
) -> None:
    """`length` and `thickness` are shares of a pixel's depth. If `before` has no width, it is all 1."""
    for pixel in range(view.width * view.height):
        visible = 1.0
        if before.width:
            visible = before.pixels[pixel]
        if visible > 0 and unpack_mask(gbuffer.words[pixel]):
            _, face, _ = anchor_of(gbuffer, view, pixel)
            if face.dot(towards) <= 0:
                visible = 0.0
            elif _is_blocked(gbuffer, view, pixel, towards, length, thickness, steps, seed):
                visible = 0.0
        shadow.pixels[pixel] = visible
