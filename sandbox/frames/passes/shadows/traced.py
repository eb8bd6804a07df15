"""The sun's shadow, from rays."""

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import Hits, Rays
from kernels.bvh.traverse import trace_any, trace_panes
from kernels.core.buffers import Buffer
from kernels.lighting.tracer import allow_skips, stage_of
from kernels.raster.gbuffer import GBuffer
from kernels.shadows.rays import aim_at_sun, note_open
from sandbox.frames.passes.base import frame_pass, size_of
from sandbox.frames.shot import Shot


@frame_pass
def traced_sun_shadow(shot: Shot, gbuffer: GBuffer) -> Buffer:
    """As `sun_shadow`, but by a ray from each pixel, which meets only what is resident. Glass stops none."""
    shadow, world = Buffer.of_size(*size_of(gbuffer), 1), shot.world
    if not shot.lights.sun_irradiance:
        return shadow
    count = shadow.pixels.length
    rays, blocked = shot.keep(("sun rays", count), lambda: (Rays.of_size(count), Array(count, np.int32)))
    allow_skips(world, rays)
    aim_at_sun(stage_of(world, shot.lights), gbuffer, shot.view, shot.seed, rays)
    if world.materials.has_glass:
        panes = shot.keep(("sun panes", count), lambda: Hits.of_size(count))
        trace_panes(world, rays, count, False, blocked, panes)
    else:
        trace_any(world, rays, count, blocked)
    note_open(gbuffer, blocked, shadow)
    return shadow
