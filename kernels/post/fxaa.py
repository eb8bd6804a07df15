"""FXAA, after Lottes: find how far along its step an edge's pixel lies, and blend across the edge by that."""

from kernels.arrays import Array
from kernels.core.buffers import Buffer, texel
from kernels.core.vectors import luminance
from kernels.launch import func, long_kernel
from kernels.runtime import Wide, ti

_REACH = 16  # pixels, along an edge
_DARK = 0.03  # contrast that cannot be seen


@func
def _luma(picture: Buffer, at: Wide) -> float:
    colour = texel(picture, at[0], at[1])
    return luminance(colour)


@func
def _step_share(picture: Buffer, at: Wide, across: Wide, here: float, there: float) -> float:
    """How much of the pixel the other side covers, if the edge runs straight to the step's nearer end."""
    middle, lengths, changes = 0.5 * (here + there), ti.Vector([0.0, 0.0]), ti.Vector([0.0, 0.0])
    for side in ti.static(range(2)):
        for distance in range(1, _REACH + 1):
            place = at + (2 * side - 1) * distance * ti.abs(across.yx)
            changes[side] = 0.5 * (_luma(picture, place) + _luma(picture, place + across)) - middle
            lengths[side] = distance - 0.5
            if ti.abs(changes[side]) >= 0.25 * ti.abs(there - here):
                break
    change = ti.select(lengths[0] < lengths[1], changes[0], changes[1])
    return ti.select((change < 0) != (here < middle), 0.5 - lengths.min() / lengths.sum(), 0.0)


@long_kernel
def smooth_edges(picture: Buffer, threshold: float, subpixel: float, result: Array) -> None:
    for pixel in range(picture.width * picture.height):
        at, colour = ti.Vector([pixel % picture.width, pixel // picture.width]), picture.pixels[pixel]
        here = luminance(colour)
        west, east, north, south = [
            _luma(picture, at + ti.Vector(step)) for step in ti.static(((-1, 0), (1, 0), (0, -1), (0, 1)))
        ]
        high = ti.max(here, west, east, north, south)
        contrast = high - ti.min(here, west, east, north, south)
        if contrast > ti.max(_DARK, threshold * high):
            nw, ne, sw, se = [
                _luma(picture, at + ti.Vector(step))
                for step in ti.static(((-1, -1), (1, -1), (-1, 1), (1, 1)))
            ]
            level = (
                ti.abs(nw + sw - 2 * west) + 2 * ti.abs(north + south - 2 * here) + ti.abs(ne + se - 2 * east)
            )
            upright = (
                ti.abs(nw + ne - 2 * north) + 2 * ti.abs(west + east - 2 * here) + ti.abs(sw + se - 2 * south)
            )
            across, there, behind = ti.Vector([1, 0]), east, west
            if level >= upright:
                across, there, behind = ti.Vector([0, 1]), south, north
            if ti.abs(behind - here) > ti.abs(there - here):
                across, there = -across, behind
            around = (2 * (west + east + north + south) + nw + ne + sw + se) / 12
            alone = ti.math.smoothstep(0.0, 1.0, ti.abs(around - here) / contrast)
            share = ti.max(_step_share(picture, at, across, here, there), subpixel * alone * alone)
            colour += share * (texel(picture, at[0] + across[0], at[1] + across[1]) - colour)
        result[pixel] = colour
