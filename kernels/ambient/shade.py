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
from kernels.runtime import Static, Vec3, Wide, ti, vec3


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
def light_from_probes(
    gbuffer: GBuffer,
    view: View,
    table: Array,
    probes: Probes,
    maps: CubeMaps,
    has_maps: Static,
    occlusion: Buffer,
    diffuse_share: float,
    glossy_share: float,
    result: Buffer,
) -> None:
    for pixel in range(view.width * view.height):
        if unpack_mask(gbuffer.words[pixel]):
            s, arriving = read_surface(gbuffer, pixel), pixel_direction(view, pixel).normalized()
            brdf, light = (
                shading_of(table, s, arriving).brdf,
                light_around(probes, s.origin, s.face, -arriving),
            )
            diffuse, glossy = diffuse_share * mean_radiance(light, s.normal, 1.0), vec3(0.0)
            if brdf.glossy_share * glossy_share > 0:
                to = lobe_direction(s, arriving)
                if ti.static(has_maps):
                    glossy = radiance_among(light, True, maps, s.origin, s.face, to, s.roughness)
                else:
                    glossy = mean_radiance(light, to, s.roughness)
            share = openness(s, occlusion, pixel)
            result.pixels[pixel] = ambient_reflected(brdf, s.roughness, diffuse, glossy, share)


