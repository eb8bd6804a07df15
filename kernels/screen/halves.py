"""A copy of some or all of a GBuffer's pixels, and the way back from what is worked out on it."""

from dataclasses import replace

from kernels.arrays import Array
from kernels.core.buffers import Buffer, texel
from kernels.core.view import Projection, View, pixel_direction
from kernels.launch import func, kernel
from kernels.lighting.film import ALBEDO_FLOOR
from kernels.lighting.shading import shading_of
from kernels.raster import packing
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.runtime import Vec3, Wide, ti, vec2, vec3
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
def thin_gbuffer(whole: GBuffer, stride: int, copy: GBuffer) -> None:
    for pixel in range(copy.width * copy.height):
        source = stride * (pixel // copy.width * whole.width + pixel % copy.width)
        words = whole.words[source]
        words[packing.MOTION] = packing.pack_motion(packing.unpack_motion(words) / stride)
        copy.words[pixel], copy.anchors[pixel] = words, whole.anchors[source]
        copy.sources[pixel] = whole.sources[source]
        if packing.unpack_mask(words) & packing.GLASS:
            copy.glass[pixel] = whole.glass[source]
        if whole.has_shifts:
            copy.shifts[pixel] = whole.shifts[source]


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


@func
def _from_alike(
    here: Wide, view: View, crease: float, copy: GBuffer, values: Buffer, x: int, y: int, stride: int
) -> Wide:
    """The mean of the samples around a pixel that lie on its own surface, or else of the likest."""
    total, weights = values.pixels[0] * 0.0, 0.0
    for v in range(ti.max((y - 1) // stride, 0), ti.min(y // stride + 2, copy.height)):
        for u in range(ti.max((x - 1) // stride, 0), ti.min(x // stride + 2, copy.width)):
            apart = ti.min(apartness(here, patch_at(copy, v * copy.width + u), view, crease), 100.0)
            weight = 1 / ((1 + apart**8) * (0.2 + vec2(stride * u - x, stride * v - y).norm_sqr()) ** 2)
            total, weights = total + weight * values.pixels[v * copy.width + u], weights + weight
    return total / weights


@kernel
def mend_edges(
    whole: GBuffer, view: View, edges: Buffer, crease: float, half: GBuffer, small: Buffer, result: Buffer
) -> None:
    """Near edges, an upsampled picture takes only the samples of its own surface."""
    for pixel in range(view.width * view.height):
        x, y = pixel % view.width, pixel // view.width
        if _is_near(edges, x, y):
            result.pixels[pixel] = _from_alike(patch_at(whole, pixel), view, crease, half, small, x, y, 2)


@kernel
def carry_over(
    now: GBuffer, view: View, crease: float, before: GBuffer, values: Buffer, result: Buffer
) -> None:
    """From the same view with another jitter."""
    for pixel in range(view.width * view.height):
        here, value = patch_at(now, pixel), values.pixels[pixel]
        if apartness(here, patch_at(before, pixel), view, crease) > 1:
            value = _from_alike(
                here, view, crease, before, values, pixel % view.width, pixel // view.width, 1
            )
        result.pixels[pixel] = value
