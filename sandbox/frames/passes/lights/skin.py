"""Subsurface scattering."""

import math

from kernels.core.buffers import Buffer
from kernels.lighting.subsurface import scattered
from kernels.raster.gbuffer import GBuffer
from sandbox.frames.passes.base import checked_buffer, frame_pass, size_of
from sandbox.frames.shot import Shot
from sandbox.scene import checks
from sandbox.scene.lighting import triple
from sandbox.scene.material import Colour


@frame_pass
def subsurface(
    shot: Shot, light: Buffer, gbuffer: GBuffer, *, radius: float = 0.006, shares: Colour = (0.8, 0.4, 0.25)
) -> Buffer:
    """The light, blurred by a Gaussian of `radius` metres where materials have `subsurface`.

    Those `shares` of red, green and blue are spread, times the mask. With no such material, it gives `light`.
    """
    checked_buffer(light, "the light", 3, size_of(gbuffer))
    radius, spread = checks.number(radius, "the radius", 0), triple(shares, "the shares", 0, 1)
    if not (radius and shot.keep("has subsurface", lambda: any(m.subsurface for m in shot.source.materials))):
        return light
    return scattered(light, gbuffer, radius / math.hypot(*shot.view.step_y), spread)
