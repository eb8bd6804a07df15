"""Direct light at each pixel, from the sun and from the lamps."""

from kernels.core.brdf import albedo_table
from kernels.core.buffers import Buffer, no_buffer
from kernels.lighting.direct import reflect_lamps, reflect_sun
from kernels.raster.gbuffer import GBuffer
from sandbox.errors import InputError
from sandbox.frames.passes.base import checked_buffer, checked_result, frame_pass, size_of
from sandbox.frames.passes.lights.table import CUTOFF, LightTable, checked_shadows, table_for
from sandbox.frames.passes.shadows.lamps import LampShadows
from sandbox.frames.shot import Shot


@frame_pass
def sunlight(shot: Shot, gbuffer: GBuffer, shadow: Buffer | None = None) -> Buffer:
    """What surfaces reflect of the sun, where `shadow` lets it through."""
    size, lights = size_of(gbuffer), shot.lights
    shadow = no_buffer(1) if shadow is None else checked_buffer(shadow, "the shadow", 1, size)
    light = Buffer.of_size(*size)
    if lights.sun_irradiance:
        reflect_sun(gbuffer, shot.view, albedo_table(), lights.sun, lights.sun_irradiance, shadow, light)
    return light


@frame_pass
def lamplight(
    shot: Shot, gbuffer: GBuffer, shadows: LampShadows | None = None, table: LightTable | None = None
) -> Buffer:
    """What surfaces reflect of the scene's lights and the lighting's lamp. It makes a table if given none."""
    light, shadows = Buffer.of_size(*size_of(gbuffer)), checked_shadows(shot, shadows)
    if table is not None:
        checked_result(table, LightTable, "light_table")
    if table and table.lamps is not shot.lights.lamps:
        raise InputError("this table is of other lamps; call light_table in each frame")
    if shot.lights.lamps.count:
        table = table or table_for(shot, shadows, CUTOFF)
        reflect_lamps(gbuffer, shot.view, albedo_table(), table, shadows, light)
    return light
