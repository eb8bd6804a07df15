"""What bakes need of the screen: where on which triangle a pixel lies, and a sample of its surfaces."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.geometry import Geometry, world_corners
from kernels.core.surface import handedness
from kernels.core.view import View, pixel_direction
from kernels.launch import func, kernel
from kernels.raster.clusters import DrawList
from kernels.raster.gbuffer import GBuffer, barycentrics, read_surface
from kernels.raster.packing import unpack_mask
from kernels.raster.rasterise import visible_triangle
from kernels.runtime import Wide, ti, vec3

Spot = ti.types.struct(instance=int, triangle=int, weights=vec3, is_back=int)


@dataclass
class Visible:
    geometry: Geometry
    draws: DrawList
    words: Array  # the visibility buffer
    view: View


@func
def spot_at(visible: Visible, pixel: int) -> Wide:
    """For a pixel that shows a surface."""
    draw, triangle = visible_triangle(visible.draws, visible.words[pixel])
    placed, direction = visible.draws.draws[draw][0], pixel_direction(visible.view, pixel)
    a, b, c = world_corners(visible.geometry, placed, visible.geometry.triangles[triangle])
    u, v = barycentrics(a, b, c, visible.view.projection.eye, direction)
    is_back = (b - a).cross(c - a).dot(direction) * handedness(visible.geometry, placed) > 0
    return Spot(visible.draws.sources[draw][1], triangle, vec3(1 - u - v, u, v), ti.select(is_back, 1, 0))


@kernel
def pick_surfaces(gbuffer: GBuffer, count: int, places: Array, faces: Array) -> None:
    """Spread evenly over the screen. Those that fall on the sky stay zero."""
    for i in range(count):
        x = ti.min(int(ti.math.fract(0.5 + i * 0.618034) * gbuffer.width), gbuffer.width - 1)
        pixel = i * gbuffer.height // count * gbuffer.width + x
        if unpack_mask(gbuffer.words[pixel]):
            s = read_surface(gbuffer, pixel)
            places[i], faces[i] = s.origin, s.face
