"""What effects in the air know of the picture: its depths, at their own size, and its glass."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.buffers import Buffer, place_in
from kernels.core.view import View
from kernels.launch import func
from kernels.raster.packing import unpack_depth, unpack_mask
from kernels.runtime import FAR, Vec3, ti


@dataclass
class Panes:
    """The glass in the picture. Its buffers have no width if there is none."""

    own: Buffer  # the light that it adds
    through: Buffer  # the share that it passes, and the depth of its front or FAR


@dataclass
class Depths:
    full: Buffer
    small: Buffer


@func
def depth_at(words: Array, pixel: int) -> float:
    own = words[pixel]
    return ti.select(unpack_mask(own), unpack_depth(own), FAR)


@func
def fill_depths(words: Array, depths: Depths) -> None:
    """A parallel loop of a kernel. Small pixels take the nearest and the furthest of theirs in turn.

    So at an edge, the upsampler finds a small pixel for either side.
    """
    for pixel in range(depths.small.width * depths.small.height):
        x, y, low, high = pixel % depths.small.width, pixel // depths.small.width, FAR, 0.0
        wide, tall = depths.full.width, depths.full.height
        for row in range(y * tall // depths.small.height, (y + 1) * tall // depths.small.height):
            for column in range(x * wide // depths.small.width, (x + 1) * wide // depths.small.width):
                depth = depth_at(words, row * wide + column)
                depths.full.pixels[row * wide + column] = depth
                low, high = ti.min(low, depth), ti.max(high, depth)
        depths.small.pixels[pixel] = ti.select((x + y) & 1, low, high)


@func
def small_direction(view: View, depths: Depths, pixel: int) -> Vec3:
    """Through a small pixel's middle, a unit long along the view's axis."""
    at = place_in(depths.full, depths.small, pixel)
    return view.corner + at[0] * view.step_x + at[1] * view.step_y
