"""Edges, and the filter and the upsampling that they guide."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kernels.arrays import Array
from kernels.core.brdf import albedo_table
from kernels.core.buffers import Buffer
from kernels.core.filters import blur, upsample
from kernels.lighting.shading import linear_depth
from kernels.raster.gbuffer import GBuffer
from kernels.screen.edges import find_edges, room_between
from kernels.screen.halves import carry_over, halved_view, mend_edges, scale_by_albedo, thin_gbuffer
from sandbox.errors import InputError
from sandbox.frames.passes.base import checked_buffer, frame_pass, size_of
from sandbox.frames.shot import Shot
from sandbox.scene import checks

_CREASE = 30.0  # degrees


def _chord(degrees: float) -> float:
    return 2 * math.sin(math.radians(degrees) / 2)


@frame_pass
def edges(shot: Shot, gbuffer: GBuffer, *, crease: float = _CREASE) -> Buffer:
    """1 on both sides of a silhouette, of a step, or of a turn of over `crease` degrees; 0 elsewhere."""
    result = Buffer.of_size(*size_of(gbuffer), 1)
    find_edges(gbuffer, shot.view, _chord(checks.number(crease, "the crease", 1, 180)), result)
    return result


@frame_pass
def blur_within(shot: Shot, buffer: Buffer, edges: Buffer, *, sigma: float = 2.0) -> Buffer:
    """A Gaussian of `sigma` pixels, which narrows near `edges` so that nothing crosses one."""
    checked_buffer(edges, "the edges", 1)
    checked_buffer(buffer, "what is blurred", getattr(buffer, "channels", 1), (edges.width, edges.height))
    sigma, spread = checks.number(sigma, "sigma", 0.1, 20), edges.blank()
    room_between(edges, math.ceil(3 * sigma), edges.blank(), spread)
    return blur(buffer, sigma, spread=spread)


@frame_pass
def at_half_size(
    shot: Shot,
    gbuffer: GBuffer,
    work: Callable[..., Buffer],
    /,
    *arguments: Any,
    guide: Buffer | None = None,
    **options: Any,
) -> Buffer:
    """Runs `work(shot, gbuffer, ...)` on a quarter of the pixels, and gives its result at the GBuffer's size.

    That is light, whose textures stay sharp, or one channel such as AO. `guide` is the `edges`, if at hand.
    """
    size = size_of(gbuffer)
    if not callable(work):
        raise InputError(f"at_half_size takes a pass to run, such as traced_light, not {type(work).__name__}")
    guide = edges(shot, gbuffer) if guide is None else checked_buffer(guide, "the guide", 1, size)
    small_shot = replace(shot)
    small_shot.view = halved_view(shot.view)
    half = _halved(gbuffer)
    small = work(small_shot, half, *arguments, **options)
    is_light = getattr(small, "channels", 3) != 1
    checked_buffer(
        small, f"what {getattr(work, '__name__', 'the work')} gives", 3 if is_light else 1, size_of(half)
    )
    if is_light:
        light, small = small, small.blank()
        scale_by_albedo(half, small_shot.view, albedo_table(), True, light, small)
    result = upsample(small, _depth(half), _depth(gbuffer))
    mend_edges(gbuffer, shot.view, guide, _chord(_CREASE), half, small, result)
    if is_light:
        scale_by_albedo(gbuffer, shot.view, albedo_table(), False, result, result)
    return result


def _depth(gbuffer: GBuffer) -> Buffer:
    result = Buffer.of_size(gbuffer.width, gbuffer.height, 1)
    linear_depth(gbuffer, result)
    return result


def _thinned(gbuffer: GBuffer, stride: int) -> GBuffer:
    width, height = -(-gbuffer.width // stride), -(-gbuffer.height // stride)

    def like(array: Array, lanes: int) -> Array:
        return Array.in_planes(width * height * bool(array.length), array.dtype, width=lanes)

    arrays = (
        like(gbuffer.words, 8),
        like(gbuffer.anchors, 4),
        like(gbuffer.sources, 4),
        like(gbuffer.glass, 4),
    )
    copy = GBuffer(*arrays, width, height, gbuffer.has_shifts, like(gbuffer.shifts, 3))
    thin_gbuffer(gbuffer, stride, copy)
    return copy


def _halved(gbuffer: GBuffer) -> GBuffer:
    """With its parts, if it is matte."""
    parts: dict[str, Any] = {
        name: _halved(part) for name, part in vars(gbuffer).items() if isinstance(part, GBuffer)
    }
    return replace(gbuffer, **vars(_thinned(gbuffer, 2)) | parts)


class Still:
    """Light that one run of a first frame has worked out, for its other runs."""

    def __init__(self, shot: Shot, gbuffer: GBuffer, light: Buffer) -> None:
        self._gbuffer, self._light = _thinned(gbuffer, 1), Buffer.of_size(light.width, light.height)
        scale_by_albedo(gbuffer, shot.view, albedo_table(), True, light, self._light)

    def on(self, shot: Shot, gbuffer: GBuffer) -> Buffer:
        result = self._light.blank()
        carry_over(gbuffer, shot.view, _chord(_CREASE), self._gbuffer, self._light, result)
        scale_by_albedo(gbuffer, shot.view, albedo_table(), False, result, result)
        return result
