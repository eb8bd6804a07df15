"""What the GBuffer's surfaces reflect of the sun and of the lamps."""

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.vectors import PI
from kernels.core.view import View, pixel_direction
from kernels.launch import kernel, long_kernel
from kernels.lighting.lamp_table import MERGED, LampTable, cell_at, lamp_in, lamps_in
from kernels.lighting.shading import anchor_of, reflected, shading_of
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.raster.packing import unpack_mask
from kernels.runtime import Vec3, ti, vec3
from kernels.shadows.maps import LampMaps, lamp_visibility


@kernel
def reflect_sun(
    gbuffer: GBuffer, view: View, albedos: Array, sun: Vec3, irradiance: float, shadow: Buffer, light: Buffer
) -> None:
    """A shadow with no width is left out."""
    for pixel in range(view.width * view.height):
        arriving = irradiance
        if shadow.width:
            arriving *= shadow.pixels[pixel]
        if unpack_mask(gbuffer.words[pixel]) and arriving > 0:
            shading = shading_of(
                albedos, read_surface(gbuffer, pixel), pixel_direction(view, pixel).normalized()
            )
            light.pixels[pixel] = arriving * reflected(shading, sun)


@long_kernel
def reflect_lamps(
    gbuffer: GBuffer, view: View, albedos: Array, table: LampTable, shadows: LampMaps, light: Buffer
) -> None:
    for pixel in range(view.width * view.height):
        if unpack_mask(gbuffer.words[pixel]):
            shading = shading_of(
                albedos, read_surface(gbuffer, pixel), pixel_direction(view, pixel).normalized()
            )
            point, face, slack = anchor_of(gbuffer, view, pixel)
            cell, total = cell_at(table, point), vec3(0.0)
            for nth in range(lamps_in(table, cell)):
                lamp, to, arriving = lamp_in(table, cell, nth, point)
                if arriving.max() > 0 and to.dot(face) > 0:
                    if lamp == MERGED:  # its highlight would be in the wrong place
                        total += arriving * shading.brdf.albedo * (ti.max(to.dot(shading.normal), 0.0) / PI)
                    else:
                        visible = lamp_visibility(shadows, lamp, point, face, slack)
                        total += visible * arriving * reflected(shading, to)
            light.pixels[pixel] = total
