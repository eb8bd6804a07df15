"""Counting the pixels that show each piece, and the rays of the light's paths that end on it."""

from kernels.arrays import Array
from kernels.bvh.rays import MISS, NO_RAY, Hits, Rays
from kernels.core.geometry import BAKED
from kernels.core.lanes import as_int
from kernels.inspect.naming import Names, piece_and_shape
from kernels.launch import func, kernel
from kernels.lighting import lights as kinds
from kernels.lighting.batch import Paths, Step, slot_kind
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import unpack_mask
from kernels.runtime import ti, vec4

# A tally has these columns, and a row for each piece. One more row, the last, is for the sky and for misses.
PIXELS, GI, SHADOW = range(3)
COLUMNS = 3


@func
def _count(names: Names, tally: Array, sky: int, column: int, instance: int, triangle: int) -> None:
    piece = sky
    if triangle != MISS:
        piece = piece_and_shape(names, instance, triangle)[0]
    tally[COLUMNS * piece + column] += 1


@kernel
def count_pixels(gbuffer: GBuffer, pixels: int, sky: int, tally: Array) -> None:
    for pixel in range(pixels):
        piece = ti.select(unpack_mask(gbuffer.words[pixel]), gbuffer.sources[pixel][1], sky)
        tally[COLUMNS * piece + PIXELS] += 1


@kernel
def count_bounces(names: Names, paths: Paths, step: Step, sky: int, tally: Array) -> None:
    for i in range(step.count):
        if paths.rays.origins[i][3] > 0:
            _count(names, tally, sky, GI, paths.hits.instances[i], as_int(paths.hits.places[i][3]))


@kernel
def keep_blocked(paths: Paths, count: int, rays: Rays) -> None:
    """Copy the shadow rays that were blocked, to find what each meets first."""
    for place in range(count):
        origin, blocked = paths.shadow_rays.origins[place], paths.blocked[place]
        rays.origins[place] = vec4(origin.xyz, ti.select(blocked == 0 or blocked == NO_RAY, 0.0, origin[3]))
        rays.directions[place] = paths.shadow_rays.directions[place]


@kernel
def count_shadows(
    names: Names, paths: Paths, step: Step, has_glass: int, nearest: Hits, sky: int, tally: Array
) -> None:
    """Among glass the rays are used up, and have no `nearest`: the blocker counts, or else the last pane."""
    for place in range(step.slots * step.count):
        blocked, kind = paths.blocked[place], slot_kind(step, place // step.count)
        if blocked != NO_RAY:
            instance, triangle = BAKED, MISS
            if has_glass and blocked:
                instance, triangle = ti.max(blocked - 2, BAKED), ti.max(~blocked, 0)
            elif has_glass:
                instance, triangle = paths.panes.instances[place], as_int(paths.panes.places[place][3])
            elif blocked:
                instance, triangle = nearest.instances[place], as_int(nearest.places[place][3])
            column = ti.select(kind == kinds.ESCAPE or kind == kinds.SKY_MAP, GI, SHADOW)
            _count(names, tally, sky, column, instance, triangle)
