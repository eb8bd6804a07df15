"""Ambient light from a sky that nothing hides."""

from kernels.ambient.probes import harmonics_of, mean_radiance
from kernels.ambient.shade import ambient_reflected, lobe_direction, openness
from kernels.ambient.sphere import TERMS, projection
from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.vectors import PI, on_circle
from kernels.core.view import View, pixel_direction
from kernels.launch import kernel, long_kernel
from kernels.lighting.lights import Sky, sky_radiance
from kernels.lighting.shading import shading_of
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.raster.packing import unpack_mask
from kernels.runtime import Vec3, ti, vec3

_SHARP = 0.4  # the roughness from which a highlight shows only the sky's harmonics


@long_kernel
def light_from_sky(
    gbuffer: GBuffer,
    view: View,
    table: Array,
    sky: Sky,
    harmonics: Array,
    tint: Vec3,
    occlusion: Buffer,
    result: Buffer,
) -> None:
    for pixel in range(view.width * view.height):
        if unpack_mask(gbuffer.words[pixel]):
            s, arriving = read_surface(gbuffer, pixel), pixel_direction(view, pixel).normalized()
            brdf, light, glossy = shading_of(table, s, arriving).brdf, harmonics_of(harmonics, 0), vec3(0.0)
            if brdf.glossy_share > 0:
                to = lobe_direction(s, arriving)
                glossy = mean_radiance(light, to, s.roughness)
                if s.roughness < _SHARP:
                    sharp, _ = sky_radiance(sky, to)
                    glossy += (1 - s.roughness / _SHARP) ** 2 * (sharp - glossy)
            diffuse, share = mean_radiance(light, s.normal, 1.0), openness(s, occlusion, pixel)
            result.pixels[pixel] = tint * ambient_reflected(brdf, s.roughness, diffuse, glossy, share)


@kernel
def project_sky(sky: Sky, rows: int, sums: Array, harmonics: Array) -> None:
    """Over so many rings of latitude, which a map's small sun cannot fall between."""
    for row in range(rows):
        total, columns = ti.Matrix.zero(float, TERMS, 3), ti.max(sky.width, 32)
        down = on_circle(0.5 + 0.5 * (row + 0.5) / rows)
        for column in range(columns):
            around = on_circle((column + 0.5) / columns)
            direction = vec3(down[1] * around[1], down[0], -down[1] * around[0])
            radiance, _ = sky_radiance(sky, direction)
            total += projection(direction).outer_product(radiance)
        total *= ti.abs(down[1]) * 2 * PI * PI / (rows * columns)
        for term in ti.static(range(TERMS)):
            sums[row * TERMS + term] = vec3(total[term, 0], total[term, 1], total[term, 2])
    for term in range(TERMS):
        colour = vec3(0.0)
        for row in range(rows):
            colour += sums[row * TERMS + term]
        harmonics[term] = colour


@kernel
def sky_means(harmonics: Array, normals: Array, count: int, means: Array) -> None:
    for i in range(count):
        means[i] = mean_radiance(harmonics_of(harmonics, 0), normals[i], 1.0)
