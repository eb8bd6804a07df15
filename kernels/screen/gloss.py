"""Splits smooth surfaces into a matte one and a glossy one, whose BRDFs add up to theirs."""

from kernels.arrays import Array
from kernels.core.view import View, pixel_direction
from kernels.launch import kernel
from kernels.lighting.shading import shading_of
from kernels.raster import packing
from kernels.raster.gbuffer import GBuffer
from kernels.runtime import ti, vec3


@kernel
def split_gloss(
    gbuffer: GBuffer, view: View, table: Array, roughness: float, matte: Array, glossy: Array
) -> None:
    """Both are a GBuffer's words. Where nothing is split off, `glossy` shows no surface."""
    for pixel in range(view.width * view.height):
        words, shine = gbuffer.words[pixel], ti.Vector([0] * 8)
        mask, s, motion = packing.unpack_mask(words), packing.unpack_surface(words), words[packing.MOTION]
        if mask & (packing.GLOSSY | packing.GLASS) == packing.GLOSSY and s.roughness <= roughness + 1e-3:
            depth, arriving = packing.unpack_depth(words), pixel_direction(view, pixel).normalized()
            diffuse = shading_of(table, s, arriving).brdf.diffuse
            s.specular, s.albedo, s.metallic = (
                s.specular + s.metallic * (s.albedo - s.specular),
                vec3(0.0),
                0.0,
            )
            shine = packing.pack(s, mask, depth)
            s.specular, s.albedo = vec3(0.0), diffuse
            words = packing.pack(s, mask & ~packing.GLOSSY, depth)
        words[packing.MOTION], shine[packing.MOTION] = motion, motion
        matte[pixel], glossy[pixel] = words, shine
