"""What lies behind each pixel's centre, for rays and for the rasteriser, in one form."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import MISS, Hits, Rays
from kernels.core.geometry import Geometry, world_corners
from kernels.core.lanes import as_float, as_int
from kernels.core.materials import ONE_SIDED, Materials, flags_of
from kernels.core.random import mix
from kernels.core.surface import handedness, surface_at
from kernels.core.view import View, pixel_direction
from kernels.inspect.naming import Names, piece_and_shape
from kernels.launch import func, kernel, long_kernel
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.raster.packing import unpack_depth, unpack_mask
from kernels.runtime import FAR, Vec3, Wide, ti, vec3, vec4


@dataclass
class Seen:
    ids: Array  # the piece and the shape, or -1; and whether it is the back of a one-sided surface
    colours: Array  # and the linear depth
    faces: Array  # the triangle's normal

    @classmethod
    def of_size(cls, pixels: int) -> "Seen":
        return cls(Array(pixels, np.int32, 3), Array(pixels, width=4), Array(pixels, width=3))


@kernel
def aim_at_pixels(view: View, rays: Rays) -> None:
    for pixel in range(view.width * view.height):
        direction = pixel_direction(view, pixel)
        rays.origins[pixel] = vec4(view.projection.eye + view.near * direction, FAR)
        rays.directions[pixel] = vec4(direction, as_float(mix(pixel, 0)))


@func
def _colour(s: Wide) -> Vec3:
    return ti.min(s.albedo + s.emission, 1.0)


@long_kernel
def see_hits(
    geometry: Geometry, materials: Materials, names: Names, view: View, hits: Hits, seen: Seen
) -> None:
    for pixel in range(view.width * view.height):
        hit, ids, colour, face = hits.places[pixel], ti.Vector([-1, -1, 0]), vec4(0.0), vec3(0.0)
        if as_int(hit[3]) != MISS:
            instance, corners = hits.instances[pixel], geometry.triangles[as_int(hit[3])]
            direction, depth = pixel_direction(view, pixel), hit[0] + view.near
            width = depth * view.footprint * ti.rsqrt(direction.norm())
            s = surface_at(
                geometry, materials, instance, corners, hit[1], hit[2], direction.normalized(), width
            )
            a, b, c = world_corners(geometry, instance, corners)
            is_back = (b - a).cross(c - a).dot(direction) * handedness(geometry, instance) > 0
            ids[:2] = piece_and_shape(names, instance, as_int(hit[3]))
            ids[2] = ti.select(is_back and (flags_of(materials, corners[3]) & ONE_SIDED) != 0, 1, 0)
            colour, face = vec4(_colour(s), depth), s.face
        seen.ids[pixel], seen.colours[pixel], seen.faces[pixel] = ids, colour, face


@kernel
def see_gbuffer(gbuffer: GBuffer, pixels: int, seen: Seen) -> None:
    for pixel in range(pixels):
        ids, colour, face = ti.Vector([-1, -1, 0]), vec4(0.0), vec3(0.0)
        if unpack_mask(gbuffer.words[pixel]):
            s, source = read_surface(gbuffer, pixel), gbuffer.sources[pixel]
            ids[0], ids[1] = source[1], source[3]
            colour, face = vec4(_colour(s), unpack_depth(gbuffer.words[pixel])), s.face
        seen.ids[pixel], seen.colours[pixel], seen.faces[pixel] = ids, colour, face
