"""What every raster lighting pass begins and ends with."""

from kernels.arrays import Array
from kernels.core import brdf as reflection
from kernels.core.buffers import Buffer
from kernels.core.lanes import as_int
from kernels.core.vectors import tangents
from kernels.core.view import View, pixel_direction
from kernels.launch import func, kernel
from kernels.lighting.lights import Lights, shown_emission, sky_radiance
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import unpack_depth, unpack_direction, unpack_mask, unpack_surface
from kernels.runtime import FAR, Vec3, Wide, ti, vec3

# A surface's BRDF for one view, with the axes that it is in, and its triangle's normal.
Shading = ti.types.struct(brdf=reflection.Brdf, x=vec3, y=vec3, normal=vec3, face=vec3)


@func
def shading_of(table: Array, s: Wide, arriving: Vec3) -> Wide:
    """`table` is `albedo_table()`, and `arriving` the unit direction from the eye."""
    x, y = tangents(s.normal)
    view = -vec3(arriving.dot(x), arriving.dot(y), arriving.dot(s.normal))
    return Shading(reflection.make_brdf(table, s, view), x, y, s.normal, s.face)


@func
def reflected(shading: Wide, to: Vec3) -> Vec3:
    """The radiance towards the eye, for an irradiance of 1 from this unit direction."""
    value = vec3(0.0)
    if to.dot(shading.face) > 0:
        value, _ = reflection.evaluate(
            shading.brdf, vec3(to.dot(shading.x), to.dot(shading.y), to.dot(shading.normal))
        )
    return value


@func
def anchor_of(gbuffer: GBuffer, view: View, pixel: int) -> tuple[Vec3, Vec3, float]:
    """A pixel's point, its triangle's normal, and how far a coarse level may lie from the true surface."""
    anchor = gbuffer.anchors[pixel]
    slack = view.error * (anchor.xyz - view.projection.eye).norm()
    return anchor.xyz, unpack_direction(as_int(anchor[3])), slack


@kernel
def linear_depth(gbuffer: GBuffer, depth: Buffer) -> None:
    for pixel in range(depth.width * depth.height):
        words = gbuffer.words[pixel]
        depth.pixels[pixel] = ti.select(unpack_mask(words), unpack_depth(words), FAR)


@kernel
def add_up(
    gbuffer: GBuffer, view: View, lights: Lights, sun: Buffer, lamps: Buffer, ambient: Buffer, total: Buffer
) -> None:
    """What each pixel emits, or its sky, and what it reflects. A part with no width is left out."""
    for pixel in range(view.width * view.height):
        light = vec3(0.0)
        if unpack_mask(gbuffer.words[pixel]):
            light = shown_emission(lights, unpack_surface(gbuffer.words[pixel]))
            for part in ti.static((sun, lamps, ambient)):
                if part.width:
                    light += part.pixels[pixel]
        else:
            light, _ = sky_radiance(lights.sky, pixel_direction(view, pixel).normalized())
        total.pixels[pixel] = light
