"""Decals: pictures that change the GBuffer's surfaces inside their boxes."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.textures import NO_TEXTURE, Textures, sample_texture
from kernels.core.view import View
from kernels.effects.records import BOX, Record, in_box
from kernels.effects.tiles import Tiles, mark_tiles, next_item, window_of
from kernels.launch import func, long_kernel
from kernels.raster import packing
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.runtime import Vec3, Vec4, Wide, ti, vec3

DECAL = Record(**BOX, texture=1, normals=1, colour=3, opacity=1, roughness=1, metallic=1, emission=3)
_COAT = 0.04


@dataclass
class Marks:
    """Effects of one kind that lie on surfaces."""

    count: int
    table: Array
    textures: Textures


@func
def cover_of(box: Wide, local: Vec3, face: Vec3) -> float:
    """1 well within the box on a surface that faces its way; 0 outside it, and where it would smear."""
    share = 0.0
    if ti.abs(local).max() < 1:
        share = ti.math.smoothstep(0.2, 0.5, face.dot(box.y.normalized()))
        share *= ti.min(4 * (1 - ti.abs(local[1])), 1.0)
    return share


@func
def pixel_width(view: View, point: Vec3, face: Vec3) -> float:
    """Over which a surface's textures are filtered."""
    away = point - view.projection.eye
    slant = ti.abs(face.dot(away.normalized(1e-20)))
    return away.dot(view.projection.forward) * view.footprint * ti.rsqrt(ti.max(slant, 0.01))


@func
def picture_in(textures: Textures, texture: int, box: Wide, local: Vec3, width: float) -> Vec4:
    area = 0.25 * width * width * box.x.norm() * box.z.norm()
    return sample_texture(textures, texture, 0.5 * local.xz + 0.5, area)


@func
def repacked(words: Wide, s: Wide) -> Wide:
    """A pixel's words, with its surface changed."""
    mask = packing.unpack_mask(words) | ti.select(s.specular.sum() + s.metallic > 0, packing.GLOSSY, 0)
    mask |= ti.select(s.emission.sum() > 0, packing.EMISSIVE, 0)
    changed = packing.pack(s, mask, packing.unpack_depth(words))
    changed[packing.MOTION] = words[packing.MOTION]
    return changed


@func
def takes_marks(words: Wide) -> int:
    return packing.unpack_mask(words) & (packing.SURFACE | packing.UNLIT) == packing.SURFACE


@long_kernel
def stamp(gbuffer: GBuffer, view: View, decals: Marks, tiles: Tiles, result: Array) -> None:
    for i in range(decals.count):
        box = DECAL.at(decals.table, i)
        tiles.windows[i] = window_of(view, box.centre, box.half)
    mark_tiles(tiles)
    for pixel in range(view.width * view.height):
        words, item = gbuffer.words[pixel], next_item(tiles, pixel, 0)
        if item < tiles.count and takes_marks(words):
            s, is_changed = read_surface(gbuffer, pixel), False
            width = pixel_width(view, s.origin, s.face)
            while item < tiles.count:
                decal = DECAL.at(decals.table, item)
                local = in_box(decal, s.origin - decal.centre)
                alpha, colour, bent = decal.opacity * cover_of(decal, local, s.face), vec3(0.0), s.normal
                for is_bump in range(2):
                    texture = int(ti.select(is_bump, decal.normals, decal.texture))
                    if alpha > 0 and texture != NO_TEXTURE:
                        texel = picture_in(decals.textures, texture, decal, local, width)
                        if is_bump:
                            tilt = 2 * texel.xyz - 1
                            bent = tilt[0] * decal.x.normalized() - tilt[1] * decal.z.normalized()
                            bent += ti.max(tilt[2], 0.01) * s.face
                        else:
                            colour, alpha = texel.xyz, alpha * texel[3]
                if alpha > 0:
                    s.albedo += alpha * (decal.colour * colour - s.albedo)
                    s.emission += alpha * (decal.emission * colour - s.emission)
                    s.specular += alpha * (ti.select(decal.roughness < 1, _COAT, 0.0) - s.specular)
                    s.roughness += alpha * (decal.roughness - s.roughness)
                    s.metallic += alpha * (decal.metallic - s.metallic)
                    s.normal, is_changed = (s.normal + alpha * (bent - s.normal)).normalized(1e-20), True
                item = next_item(tiles, pixel, item + 1)
            if is_changed:
                words = repacked(words, s)
        result[pixel] = words
