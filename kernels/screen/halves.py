"""A GBuffer of every other pixel of every other row, and the way back from what is worked out on it."""

from dataclasses import replace

from kernels.arrays import Array
from kernels.core.buffers import Buffer, texel
from kernels.core.view import Projection, View, pixel_direction
from kernels.launch import func, kernel
from kernels.lighting.film import ALBEDO_FLOOR
from kernels.lighting.shading import shading_of
from kernels.raster import packing
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.runtime import Vec3, ti, vec2, vec3
from kernels.screen.edges import apartness, patch_at


def halved_view(view: View) -> View:
    """Its pixel (x, y) is the view's (2x, 2y)."""

    def times(factor: float, vector: Vec3) -> list[float]:
        return [factor * part for part in vector]

    whole = view.projection
    return replace(
        view,
        projection=Projection(whole.eye, times(0.5, whole.to_x), times(0.5, whole.to_y), whole.forward),
        step_x=times(2, view.step_x),
        step_y=times(2, view.step_y),
        width=(view.width + 1) // 2,
        height=(view.height + 1) // 2,
    )


@kernel
def halve_gbuffer(whole: GBuffer, half: GBuffer) -> None:
    for pixel in range(half.width * half.height):
        source = 2 * (pixel // half.width * whole.width + pixel % half.width)
        words = whole.words[source]
        words[packing.MOTION] = packing.pack_motion(0.5 * packing.unpack_motion(words))
        half.words[pixel], half.anchors[pixel] = words, whole.anchors[source]
        half.sources[pixel] = whole.sources[source]
        if packing.unpack_mask(words) & packing.GLASS:
            half.glass[pixel] = whole.glass[source]
        if whole.has_shifts:
            half.shifts[pixel] = whole.shifts[source]


@kernel
def scale_by_albedo(
    gbuffer: GBuffer, view: View, table: Array, divides: int, light: Buffer, result: Buffer
) -> None:
    """The result may be the light itself."""
    for pixel in range(view.width * view.height):
        value = vec3(0.0)
        if packing.unpack_mask(gbuffer.words[pixel]):
            s = read_surface(gbuffer, pixel)
            albedo = shading_of(table, s, pixel_direction(view, pixel).normalized()).brdf.albedo
            albedo = ti.max(albedo + s.transmission * s.albedo, ALBEDO_FLOOR)
            value = light.pixels[pixel] * ti.select(divides, 1 / albedo, albedo)
        result.pixels[pixel] = value


@func
def _is_near(edges: Buffer, x: int, y: int) -> int:
    """Whether an edge may lie between a pixel and the samples that it is interpolated from."""
    near = False
    for k in range(9):
        near = near or texel(edges, x + k % 3 - 1, y + k // 3 - 1) > 0.5
    return near


@kernel
def mend_edges(
    whole: GBuffer, view: View, edges: Buffer, crease: float, half: GBuffer, small: Buffer, result: Buffer
) -> None:
    """Near edges, an upsampled picture takes only the samples of its own surface, from further if need be."""
    for pixel in range(view.width * view.height):
        x, y = pixel % view.width, pixel // view.width
        if _is_near(edges, x, y):
            here, total, weights = patch_at(whole, pixel), small.pixels[0] * 0.0, 0.0
            for v in range(ti.max((y - 1) // 2, 0), ti.min(y // 2 + 2, half.height)):
                for u in range(ti.max((x - 1) // 2, 0), ti.min(x // 2 + 2, half.width)):
                    apart = ti.min(apartness(here, patch_at(half, v * half.width + u), view, crease), 100.0)
                    weight = 1 / ((1 + apart**8) * (0.2 + vec2(2 * u - x, 2 * v - y).norm_sqr()) ** 2)
                    total, weights = total + weight * small.pixels[v * half.width + u], weights + weight
            result.pixels[pixel] = total / weights
