"""Ambient occlusion: the share of cosine-weighted rays that meet nothing within a radius, so 1 is open.

By default the radius is an eighth of the first view's median distance, to the nearest power of two, and
all the passes share it.
"""

import math

import numpy as np

from kernels.ambient import occlusion as steps
from kernels.ambient.vertex_ao import look_up_vertices
from kernels.arrays import Array
from kernels.bvh.rays import Rays
from kernels.bvh.traverse import trace_any
from kernels.core.buffers import Buffer
from kernels.core.filters import Pyramid, blur, fill_pyramid
from kernels.core.random import reversed_index
from kernels.lighting.shading import linear_depth
from kernels.lighting.tracer import allow_skips, stage_of
from kernels.raster.gbuffer import GBuffer
from sandbox.frames.passes.ambient.seen import sample_of, visible_in
from sandbox.frames.passes.ambient.vertex_baking import baked_vertices
from sandbox.frames.passes.base import frame_pass, size_of
from sandbox.frames.shot import Shot
from sandbox.scene import checks

_BLUR = 1.6  # pixels: enough to gather a block's pattern
_SLOPE = 5  # of depth across the screen, at which the blur fades


@frame_pass
def ssao(shot: Shot, gbuffer: GBuffer, *, radius: float | None = None, samples: int = 12) -> Buffer:
    """AO from so many points above each pixel, tested against the depth pyramid, and then blurred."""
    samples, radius = checks.whole(samples, "SSAO's samples", 1, 1024), _radius(shot, gbuffer, radius)
    depth, pyramid, raw = _depths(shot, gbuffer)
    steps.sample_hemispheres(gbuffer, shot.view, depth, pyramid, radius, samples, shot.seed, raw)
    return _blurred(shot, raw, depth)


@frame_pass
def hbao(
    shot: Shot, gbuffer: GBuffer, *, radius: float | None = None, slices: int = 2, taps: int = 4
) -> Buffer:
    """AO from the horizons in the depth pyramid: so many `taps` each way along so many lines, then a blur."""
    slices, taps = checks.whole(slices, "HBAO's slices", 1, 64), checks.whole(taps, "HBAO's taps", 1, 256)
    radius, (depth, pyramid, raw) = _radius(shot, gbuffer, radius), _depths(shot, gbuffer)
    steps.search_horizons(gbuffer, shot.view, depth, pyramid, radius, slices, taps, shot.seed, raw)
    return _blurred(shot, raw, depth)


@frame_pass
def traced_ao(
    shot: Shot, gbuffer: GBuffer, *, radius: float | None = None, rays: int | None = None, smooth: bool = True
) -> Buffer:
    """AO from rays against what is resident: by default the frame's `spp` for each pixel.

    If it is not to be `smooth`, it is not blurred, and is what the other AO passes are measured against.
    """
    count = shot.spp if rays is None else checks.whole(rays, "the rays for each pixel", 1, 2**16)
    radius, (width, height) = _radius(shot, gbuffer, radius), size_of(gbuffer)
    pixels, result = width * height, Buffer.of_size(width, height, 1)
    aimed, blocked = shot.keep(("AO rays", pixels), lambda: (Rays.of_size(pixels), Array(pixels, np.int32)))
    allow_skips(shot.world, aimed)
    stage = stage_of(shot.world, shot.lights)
    for sample in range(count):
        steps.aim_rays(stage, gbuffer, shot.view, radius, shot.seed, reversed_index(sample), aimed)
        trace_any(shot.world, aimed, pixels, blocked)
        steps.add_open(gbuffer, blocked, 1 / count, result)
    return _blurred(shot, result, _depth(shot, gbuffer)) if smooth else result


@frame_pass
def vertex_ao(
    shot: Shot, gbuffer: GBuffer, *, radius: float | None = None, rays: int | None = None
) -> Buffer:
    """AO baked at the vertices, from so many `rays` for each side of each triangle: by default 4 to 256.

    A mesh's instances share the AO of the middlemost. What the animation moves is open, and shades nothing.
    """
    rays = None if rays is None else checks.whole(rays, "the rays for each triangle", 1, 2**16)
    values = baked_vertices(shot, _radius(shot, gbuffer, radius), rays)
    shot.count_bytes("vertex AO", values.nbytes)
    result = Buffer.of_size(*size_of(gbuffer), 1)
    look_up_vertices(gbuffer, visible_in(shot), values, result)
    return result


def _radius(shot: Shot, gbuffer: GBuffer, radius: float | None) -> float:
    size_of(gbuffer)
    if radius is not None:
        return checks.number(radius, "the radius of AO", 1e-9, 1e12)
    fitted = shot.keep("AO radius", list[float])
    if not fitted and len(places := sample_of(gbuffer).places):
        distance = min(float(np.median(np.linalg.norm(places - shot.lens.eye, axis=1))), shot.scene.size)
        fitted.append(2.0 ** round(np.log2(distance / 8)))
    return fitted[0] if fitted else shot.scene.size / 8


def _blurred(shot: Shot, raw: Buffer, depth: Buffer) -> Buffer:
    return blur(raw, _BLUR, depth, _SLOPE * math.hypot(*shot.view.step_x))


def _depth(shot: Shot, gbuffer: GBuffer) -> Buffer:
    depth = shot.keep(("AO depth", size_of(gbuffer)), lambda: Buffer.of_size(*size_of(gbuffer), 1))
    linear_depth(gbuffer, depth)
    return depth


def _depths(shot: Shot, gbuffer: GBuffer) -> tuple[Buffer, Pyramid, Buffer]:
    """And a buffer to work in."""
    depth = _depth(shot, gbuffer)
    pyramid, spare = shot.keep(
        ("AO pyramid", size_of(gbuffer)), lambda: (Pyramid.for_source(depth, steps.LEVELS), depth.blank())
    )
    return depth, fill_pyramid(depth, pyramid, steps.first_of_four), spare
