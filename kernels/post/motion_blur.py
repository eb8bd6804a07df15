"""Motion blur as a gather along the fastest motion nearby, after McGuire et al. and Jimenez."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer, place_in, place_of, texel
from kernels.launch import func, long_kernel
from kernels.post.taa import depth_or_far
from kernels.raster.packing import unpack_motion
from kernels.runtime import Vec2, ti, vec2

_MOST_TAPS = 16


@dataclass
class Streaks:
    side: int  # of a tile, which is also the furthest that a streak reaches each way
    tiles: Buffer  # the longest streak in each, packed with its length uppermost
    pixels: Array  # each one's reach and depth

    @classmethod
    def of_size(cls, width: int, height: int) -> "Streaks":
        side = max(height // 32, 8)
        across, down = -(-width // side), -(-height // side)
        tiles = Buffer(across, down, Array(across * down, np.int32))
        return cls(side, tiles, Array.in_planes(width * height, width=2))


@func
def _pack(streak: Vec2) -> int:
    """For one no longer than 1."""
    steps = ti.cast(streak * 511 + 511.5, int)
    return int(streak.norm() * 1023) << 20 | steps[0] << 10 | steps[1]


@func
def _longest_near(streaks: Streaks, at: Vec2) -> Vec2:
    longest = 0
    for k in range(9):
        x, y = int(at[0]) // streaks.side + k % 3 - 1, int(at[1]) // streaks.side + k // 3 - 1
        longest = ti.max(longest, texel(streaks.tiles, x, y))
    return vec2((longest >> 10 & 1023) - 511, (longest & 1023) - 511) * ti.select(
        longest, streaks.side / 511, 0.0
    )


@long_kernel
def smear(source: Buffer, surfaces: Buffer, shutter: float, streaks: Streaks, result: Array) -> None:
    """`surfaces` holds the GBuffer's words."""
    for tile in range(streaks.tiles.width * streaks.tiles.height):
        streaks.tiles.pixels[tile] = 0
    for pixel in range(source.width * source.height):
        at = place_in(surfaces, source, pixel) + 0.5
        words = texel(surfaces, int(at[0]), int(at[1]))
        streak = unpack_motion(words) * (0.5 * shutter * source.height / surfaces.height)
        streak /= ti.max(streak.norm() / streaks.side, 1.0)
        streaks.pixels[pixel] = vec2(streak.norm(), depth_or_far(words))
        tile = (
            pixel // source.width // streaks.side * streaks.tiles.width + pixel % source.width // streaks.side
        )
        packed = _pack(streak / streaks.side)
        if streak.norm() > 0.5 and packed > streaks.tiles.pixels[tile]:
            ti.atomic_max(streaks.tiles.pixels[tile], packed)
    for pixel in range(source.width * source.height):
        at, colour, own = place_of(source, pixel), source.pixels[pixel], streaks.pixels[pixel]
        longest = _longest_near(streaks, at)
        reach, total, weights = longest.norm(), 0.0 * colour, 0.0
        taps = ti.min(int(ti.ceil(4 * reach)), _MOST_TAPS)
        dither = (at[0] * 0.7548777 + at[1] * 0.5698403) % 1
        for tap in range(taps):
            along = 2 * (tap + dither) / taps - 1
            place = ti.min(ti.max(at + along * longest + 0.5, 0.0), vec2(source.width, source.height) - 1)
            other = int(place[1]) * source.width + int(place[0])
            theirs = streaks.pixels[other]
            # What is in front covers this pixel by its own streak. What is behind shows through this one's.
            covering = ti.select(theirs[1] < own[1], theirs[0], own[0])
            if ti.abs(along) * reach <= covering + 0.05:
                weight = reach / (taps * ti.max(covering, 0.5))
                total, weights = total + weight * source.pixels[other], weights + weight
        result[pixel] = (total + ti.max(1 - weights, 0.0) * colour) / ti.max(weights, 1.0)
