"""The sun's shadow where things touch, from the screen."""

from kernels.core.buffers import Buffer, no_buffer
from kernels.raster.gbuffer import GBuffer
from kernels.shadows.contact import shade_contacts
from sandbox.frames.passes.base import checked_buffer, frame_pass, size_of
from sandbox.frames.shot import Shot
from sandbox.scene import checks


@frame_pass
def contact_shadows(
    shot: Shot,
    gbuffer: GBuffer,
    shadow: Buffer | None = None,
    *,
    length: float = 0.015,
    thickness: float = 0.005,
    steps: int = 12,
) -> Buffer:
    """The sun's `shadow`, with the small shadows that its map is too coarse for.

    Each pixel looks towards the sun for `length` times its depth, and takes what it sees to be `thickness`
    times that depth thick.
    """
    size, steps = size_of(gbuffer), checks.whole(steps, "the steps", 1, 256)
    reach = checks.number(length, "the length", 0, 0.5), checks.number(thickness, "the thickness", 0, 1)
    before = no_buffer(1) if shadow is None else checked_buffer(shadow, "the shadow", 1, size)
    result = Buffer.of_size(*size, 1)
    if shot.lights.sun_irradiance:
        shade_contacts(gbuffer, shot.view, shot.lights.sun, *reach, steps, shot.seed, before, result)
    return result
