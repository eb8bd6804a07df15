"""Ambient light on the GBuffer, from probes, cube maps and lightmaps."""

from kernels.ambient.cube_maps import CubeMaps, radiance_among
from kernels.ambient.probes import Probes, light_around, mean_radiance
from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.view import View, pixel_direction
from kernels.launch import func, long_kernel
from kernels.lighting.shading import shading_of
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.raster.packing import unpack_mask
from kernels.runtime import Static, Vec3, Wide, ti, vec3, vec4


@func
def lobe_direction(s: Wide, arriving: Vec3) -> Vec3:
    """The middle of the highlight's lobe, which leans to the normal as it widens."""
    mirrored, alpha = arriving - 2 * arriving.dot(s.normal) * s.normal, s.roughness * s.roughness
    lean = (1 - alpha) * (ti.sqrt(ti.max(1 - alpha, 0.0)) + alpha)
    return (s.normal + lean * (mirrored - s.normal)).normalized(1e-20)


@func
def openness(s: Wide, occlusion: Buffer, pixel: int) -> float:
    """The lesser of the material's and the buffer's, if that has a width."""
    share = s.occlusion
    if occlusion.width:
        share = ti.min(share, ti.max(occlusion.pixels[pixel], 0.0))
    return share


@func
def ambient_reflected(brdf: Wide, roughness: float, diffuse: Vec3, glossy: Vec3, share: float) -> Vec3:
    """Given the mean radiance over each lobe, and the `openness`.

    What occludes is taken to be like the surface and to reflect in turn, so a white furnace stays white.
    """
    bounced = share / ti.max(1 - ti.min(brdf.albedo, 1.0) * (1 - share), 1e-6)
    return (brdf.diffuse * diffuse) * bounced + (brdf.albedo - brdf.diffuse) * glossy * (
        1 + ti.min(2 * roughness, 1.0) * (bounced - 1)  # a sharp reflection shows the occluder itself
    )


@long_kernel
def light_from_bakes(
    gbuffer: GBuffer,
    view: View,
    table: Array,
    probes: Probes,
    maps: CubeMaps,
    has_maps: Static,
    mapped: Buffer,
    occlusion: Buffer,
    has_diffuse: int,
    has_glossy: int,
    result: Buffer,
) -> None:
    """`mapped`, if it has a width, is from `look_up_lightmaps`."""
    for pixel in range(view.width * view.height):
        if unpack_mask(gbuffer.words[pixel]):
            s, arriving = read_surface(gbuffer, pixel), pixel_direction(view, pixel).normalized()
            brdf, baked = shading_of(table, s, arriving).brdf, vec4(0.0)
            diffuse, glossy, is_glossy = vec3(0.0), vec3(0.0), has_glossy and brdf.glossy_share > 0
            if mapped.width:
                baked = mapped.pixels[pixel]
            if is_glossy or (has_diffuse and baked[3] < 1):
                light = light_around(
                    probes, s.origin, s.face, -arriving, (s.origin - view.projection.eye).norm()
                )
                diffuse = mean_radiance(light, s.normal, 1.0)
                if is_glossy:
                    to = lobe_direction(s, arriving)
                    if ti.static(has_maps):
                        glossy = radiance_among(light, True, maps, s.origin, s.face, to, s.roughness)
                    else:
                        glossy = mean_radiance(light, to, s.roughness)
                    # A lightmap knows of shade that the probes are too far apart to see.
                    glossy *= 1 - baked[3] * ti.max(1 - baked.xyz.sum() / (diffuse.sum() + 1e-30), 0.0)
            diffuse = has_diffuse * (diffuse + baked[3] * (baked.xyz - diffuse))
            share = openness(s, occlusion, pixel)
            share += baked[3] * (s.occlusion - share)
            result.pixels[pixel] = ambient_reflected(brdf, s.roughness, diffuse, glossy, share)
