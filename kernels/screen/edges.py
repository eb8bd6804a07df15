"""Where one surface ends and another begins, and filters that respect that."""

from kernels.core.buffers import Buffer, texel
from kernels.core.lanes import as_int
from kernels.core.view import View
from kernels.launch import func, kernel
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import unpack_depth, unpack_direction, unpack_mask
from kernels.runtime import FAR, Wide, ti, vec3

Patch = ti.types.struct(is_surface=int, point=vec3, face=vec3, normal=vec3, depth=float)


@func
def patch_at(gbuffer: GBuffer, pixel: int) -> Wide:
    words, patch = gbuffer.words[pixel], Patch()
    if unpack_mask(words):
        anchor = gbuffer.anchors[pixel]
        face = unpack_direction(as_int(anchor[3]))
        patch = Patch(True, anchor.xyz, face, unpack_direction(words[2]), unpack_depth(words))
    return patch


@func
def apartness(a: Wide, b: Wide, view: View, crease: float) -> float:
    """Over 1 if the chord between their normals is over `crease`, or one lies off the plane of the other."""
    apart = ti.select(a.is_surface == b.is_surface, 0.0, FAR)
    if a.is_surface and b.is_surface:
        between, width = b.point - a.point, ti.min(a.depth, b.depth) * view.step_x.norm()
        step = ti.max(ti.abs(between.dot(a.face)), ti.abs(between.dot(b.face))) / (
            width + 0.1 * between.norm()
        )
        apart = ti.max(step, (a.normal - b.normal).norm() / crease)
    return apart


@func
def is_edge(gbuffer: GBuffer, view: View, crease: float, pixel: int) -> int:
    here, apart = patch_at(gbuffer, pixel), 0.0
    for side in range(4):
        way = (side & 1) * 2 - 1
        x = ti.min(ti.max(pixel % view.width + ti.select(side < 2, way, 0), 0), view.width - 1)
        y = ti.min(ti.max(pixel // view.width + ti.select(side < 2, 0, way), 0), view.height - 1)
        apart = ti.max(apart, apartness(here, patch_at(gbuffer, y * view.width + x), view, crease))
    return apart > 1


@kernel
def find_edges(gbuffer: GBuffer, view: View, crease: float, edges: Buffer) -> None:
    for pixel in range(view.width * view.height):
        edges.pixels[pixel] = ti.select(is_edge(gbuffer, view, crease, pixel), 1.0, 0.0)


@kernel
def room_between(edges: Buffer, reach: int, across: Buffer, spread: Buffer) -> None:
    """For `blur`: the share of `reach` pixels that each pixel's taps can go, and cross no edge."""
    for pixel in range(edges.width * edges.height):
        x, y, nearest = pixel % edges.width, pixel // edges.width, float(reach)
        for step in range(-reach, reach + 1):
            if texel(edges, x + step, y) > 0.5:
                nearest = ti.min(nearest, ti.abs(step))
        across.pixels[pixel] = nearest
    for pixel in range(edges.width * edges.height):
        x, y, nearest = pixel % edges.width, pixel // edges.width, float(reach)
        for step in range(-reach, reach + 1):
            nearest = ti.min(nearest, ti.max(texel(across, x, y + step), ti.abs(step)))
        spread.pixels[pixel] = ti.max(nearest - 0.01, 0.0) / reach
