"""Lightmaps: where each texel lies on its triangles, and what a pixel finds in the atlas.

A chart's edges run through the middles of its outer texels, so charts need no gutters between them.
"""

from dataclasses import dataclass

from kernels.ambient.drawn import Visible, spot_at
from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.lanes import last_not_above
from kernels.launch import func, kernel
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import unpack_mask
from kernels.runtime import FAR, Vec2, Vec3, ti, vec2, vec3, vec4

REACH_STEPS, OPEN = 32, 255  # for each texel of a reach; and the reach of a texel that nothing is near
_FADE = 0.15  # of the radius


@dataclass
class Atlas:
    width: int
    uvs: Array  # three for each triangle, in texels from its chart's first
    charts: Array  # for each triangle
    rectangles: Array  # for each chart's front and back: x, y, width and height, which are 0 if it has none


@dataclass
class Lightmaps:
    atlas: Atlas
    instances: int
    runs: Array  # for each instance, where its triangles begin among those with charts; and then their count
    triangles: Array  # their numbers on the device, ascending in each run
    light: Array  # half floats: irradiance over pi and over `unit`, and 1 if the texel is baked
    unit: float
    reaches: Array  # a byte each for how far a texel sees along +u, -u, +v and -v
    centre: Vec3  # of the ball that is baked
    radius: float


@func
def _nearest(atlas: Atlas, triangle: int, at: Vec2) -> tuple[float, Vec3]:
    """The square of the distance to a triangle in the atlas, and the weights of its nearest point."""
    least, weights, areas = FAR, vec3(1 / 3), vec3(0.0)
    for k in ti.static(range(3)):
        a, b = atlas.uvs[3 * triangle + (k + 1) % 3], atlas.uvs[3 * triangle + (k + 2) % 3]
        along = ti.min(ti.max((at - a).dot(b - a) / ((b - a).norm_sqr() + 1e-20), 0.0), 1.0)
        square, areas[k] = (a + along * (b - a) - at).norm_sqr(), (b - a).cross(at - a)
        if square < least:
            least, weights[k], weights[(k + 1) % 3], weights[(k + 2) % 3] = square, 0.0, 1 - along, along
    if areas.min() > 0 or areas.max() < 0:
        least, weights = 0.0, areas / areas.sum()
    return least, weights


@kernel
def locate_texels(
    atlas: Atlas, triangles: int, texels: int, words: Array, owners: Array, weights: Array
) -> None:
    """For each texel that a lookup can touch: twice its nearest triangle plus its side, and where on that."""
    for texel in range(texels):
        words[texel], owners[texel] = ti.i64(1) << 62, -1
    for turn in ti.static(range(2)):
        ti.loop_config(block_dim=32)
        for face in range(2 * triangles):
            x, y, width, height = atlas.rectangles[2 * atlas.charts[face // 2] + face % 2]
            a, b, c = atlas.uvs[face // 2 * 3], atlas.uvs[face // 2 * 3 + 1], atlas.uvs[face // 2 * 3 + 2]
            low = ti.cast(ti.max(ti.floor(ti.min(a, b, c)), 0.0), int)
            high = ti.cast(ti.min(ti.ceil(ti.max(a, b, c)) + 1, vec2(width, height)), int)
            for row, column in ti.ndrange(
                (low[1], ti.max(high[1], low[1])), (low[0], ti.max(high[0], low[0]))
            ):
                square, nearest = _nearest(atlas, face // 2, vec2(column, row))
                texel = (y + row) * atlas.width + x + column
                if ti.static(turn == 0):
                    if square < 2:
                        ti.atomic_min(words[texel], ti.i64(square * 4096) << 32 | face)
                elif words[texel] < ti.i64(1) << 62 and int(words[texel]) == face:
                    owners[texel], weights[texel] = face, nearest


@func
def _trust(maps: Lightmaps, texel: int, offset: Vec2) -> float:
    """0 if a wall stands between a texel and a point at this offset, or light would leak under walls."""
    shifts = ti.Vector([0, 16]) + ti.select(offset < 0, 8, 0)
    reach = (maps.reaches[texel] >> shifts) & OPEN
    past = ti.select(reach == OPEN, 0.0, ti.abs(offset) * REACH_STEPS / (reach + 0.1)).sum()
    return ti.min(ti.max(10 * (0.95 - past), 0.0), 1.0)


@func
def _row_of(maps: Lightmaps, instance: int, triangle: int) -> int:
    row = -1
    if instance < maps.instances:
        first, end = maps.runs[instance], maps.runs[instance + 1]
        if end > first:
            found = last_not_above(maps.triangles, end - first, triangle, first)
            row = ti.select(maps.triangles[found] == triangle, found, -1)
    return row


@kernel
def look_up_lightmaps(gbuffer: GBuffer, visible: Visible, maps: Lightmaps, result: Buffer) -> None:
    """The irradiance over pi, and the share of the pixel's light that it should be."""
    for pixel in range(result.width * result.height):
        share = (1 - (gbuffer.anchors[pixel].xyz - maps.centre).norm() / maps.radius) / _FADE
        if unpack_mask(gbuffer.words[pixel]) and share > 0:
            spot, total = spot_at(visible, pixel), vec4(0.0)
            row = _row_of(maps, spot.instance, spot.triangle)
            if row >= 0:
                x, y, width, height = maps.atlas.rectangles[2 * maps.atlas.charts[row] + spot.is_back]
                at = vec2(0.0)
                for k in ti.static(range(3)):
                    at += spot.weights[k] * maps.atlas.uvs[3 * row + k]
                at = ti.max(ti.min(at, vec2(width, height) - 1), 0.0)
                for corner in range(4):
                    place = ti.cast(at, int) + ti.Vector([corner & 1, corner >> 1])
                    if place[0] < width and place[1] < height:
                        texel, offset = (y + place[1]) * maps.atlas.width + x + place[0], at - place
                        weight = (1 - ti.abs(offset[0])) * (1 - ti.abs(offset[1])) + 1e-3
                        total += weight * _trust(maps, texel, offset) * ti.cast(maps.light[texel], float)
            if total[3] > 0:
                result.pixels[pixel] = vec4(
                    total.xyz * (maps.unit / total[3]), ti.min(share, 10 * total[3], 1.0)
                )
