"""Water in the GBuffer: it darkens the ground, and gives it a smooth coat with the ripples' normals."""

from kernels.arrays import Array
from kernels.core.buffers import Buffer, bilinear
from kernels.core.view import View
from kernels.effects.decals import Marks, cover_of, picture_in, pixel_width, repacked, takes_marks
from kernels.effects.records import BOX, Record, in_box
from kernels.effects.ripples import CELLS
from kernels.launch import long_kernel
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.runtime import ti, vec2

WATER = Record(**BOX, texture=1, colour=3, cells=2, strength=1)
REFLECTANCE, ROUGHNESS = 0.02, 0.04
_DAMP = 0.35  # the roughness of ground that is only wet


@long_kernel
def flood(gbuffer: GBuffer, view: View, waters: Marks, index: int, slopes: Buffer, result: Array) -> None:
    """`result` may be the GBuffer's own words. The slopes repeat, and have no width for still water."""
    for pixel in range(view.width * view.height):
        words, water = gbuffer.words[pixel], WATER.at(waters.table, index)
        local = in_box(water, gbuffer.anchors[pixel].xyz - water.centre)
        if takes_marks(words) and ti.abs(local).max() < 1:
            s = read_surface(gbuffer, pixel)
            up, width = water.y.normalized(), pixel_width(view, s.origin, s.face)
            wetness = picture_in(waters.textures, int(water.texture), water, local, width)[3]
            wetness *= cover_of(water, local, s.face)
            if wetness > 0:
                damp = ti.math.smoothstep(0.0, 0.45, wetness)
                pool = ti.math.smoothstep(0.45, 0.6, wetness) * ti.math.smoothstep(0.9, 0.97, s.face.dot(up))
                slope, lost = vec2(0.0), 0.0
                if slopes.width:
                    size = vec2(slopes.width, slopes.height)
                    at = (0.5 * local.xz * water.cells + 0.5 * size) % size
                    # Ripples that a pixel cannot resolve would sparkle, so they become roughness.
                    lost = ti.math.smoothstep(0.2, 0.8, 0.5 * width * water.x.norm() * water.cells[0] / CELLS)
                    slope = water.strength * (1 - lost) * bilinear(slopes, at)
                normal = (up - slope[0] * water.x.normalized() - slope[1] * water.z.normalized()).normalized()
                s.albedo *= 1 + (0.7 * damp + 0.3 * pool) * (water.colour - 1)
                s.roughness = ti.select(s.specular.sum() + s.metallic > 0, s.roughness, 1.0)
                s.roughness += damp * ti.min(_DAMP - s.roughness, 0.0)
                s.roughness += pool * (ROUGHNESS * (1 + lost) - s.roughness)
                s.specular = ti.max(s.specular, damp * REFLECTANCE)
                s.normal = (s.normal + pool * (normal - s.normal)).normalized(1e-20)
                words = repacked(words, s)
        result[pixel] = words
