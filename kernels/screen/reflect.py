"""Reflections of the lit picture, with no ray to the BVH."""

from kernels.arrays import Array
from kernels.core import brdf as reflection
from kernels.core.buffers import Buffer
from kernels.core.random import mix, sample_pair
from kernels.core.view import pixel_direction
from kernels.launch import func, long_kernel
from kernels.lighting.lights import Sky, sky_radiance
from kernels.lighting.shading import shading_of
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.raster.packing import unpack_mask
from kernels.runtime import FAR, Static, ti, vec2, vec3
from kernels.screen.march import NO_PIXEL, Screen, march_screen

_BORDER = 0.04  # of the picture's height: hits fade out over this much of its sides
_BLUR = 0.25  # times GGX's alpha and the picture's height: about the width of a reflection's noise


@func
def _always(given: Static, pixel: int) -> int:
    return True


@long_kernel
def reflect_screen(
    screen: Screen,
    glossy: GBuffer,
    table: Array,
    light: Buffer,
    fallback: Buffer,
    sky: Sky,
    seed: int,
    sample: int,
    result: Buffer,
    spread: Buffer,
) -> None:
    """One sample of each highlight. A miss takes its pixel of `fallback`, or if that has no width, the sky.

    `spread` is how many pixels wide a blur would hide the noise.
    """
    view = screen.view
    for pixel in range(view.width * view.height):
        if unpack_mask(glossy.words[pixel]):
            s = read_surface(glossy, pixel)
            shading = shading_of(table, s, pixel_direction(view, pixel).normalized())
            local = reflection.sample(shading.brdf, sample_pair(mix(seed, pixel), 0, sample))
            to = local[0] * shading.x + local[1] * shading.y + local[2] * shading.normal
            colour, hit = vec3(0.0), march_screen(screen, s.origin, to, FAR, True, _always, 0)
            if fallback.width:
                colour = fallback.pixels[pixel]
            else:
                colour, _ = sky_radiance(sky, to)
                colour *= shading.brdf.albedo
            if hit.pixel != NO_PIXEL and to.dot(s.face) > 0:
                seen = light.pixels[hit.pixel]
                if fallback.width:  # the picture lacks its reflections as yet
                    seen += fallback.pixels[hit.pixel]
                at = vec2(hit.pixel % view.width, hit.pixel // view.width) + 0.5
                inside = ti.min(at, vec2(view.width, view.height) - at).min() / (_BORDER * view.height)
                colour += ti.min(inside, 1.0) * (shading.brdf.albedo * seen - colour)
            result.pixels[pixel] = colour
            spread.pixels[pixel] = ti.min(_BLUR * shading.brdf.alpha * view.height, 4.0)
