"""Materials and their textures, laid out for kernels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernels.arrays import Array
from kernels.core import materials as table
from kernels.core import textures as maps
from kernels.core.surface import SHARP_ROUGHNESS, SHARP_SHARE
from sandbox.scene.material import Material, Texture
from sandbox.scene.maths import from_srgb

_WRAPS = {"repeat": maps.REPEAT, "clamp": maps.CLAMP, "mirror": maps.MIRROR}
_LEAST_IOR = 1.001  # of a solid: at 1, a refracted ray does not tell which facet it came through
_BYTES = np.arange(256) / 255
SRGB_TO_LINEAR = from_srgb(_BYTES)

# A texture as one slot uses it: whether it is sRGB, and whether its clear texels are cut out.
_Use = tuple[Texture, bool, bool]


def upload_materials(materials: Sequence[Material]) -> table.Materials:
    materials = [_plain(m) if m.unlit else m for m in materials]
    values = np.zeros((len(materials), table.VALUES), np.float32)
    slots = np.full((len(materials), table.SLOTS), maps.NO_TEXTURE, np.int32)
    uses: dict[_Use, int] = {}
    for m, row, slot_row in zip(materials, values, slots, strict=True):
        masked = m.alpha_mode != "opaque"
        for column, colour in (
            (table.DIFFUSE, m.diffuse),
            (table.EMISSION, m.emission),
            (table.SPECULAR, m.specular),
        ):
            row[column : column + 3] = colour
        row[table.ROUGHNESS], row[table.METALLIC], row[table.OPACITY] = m.roughness, m.metallic, m.opacity
        row[table.CUTOFF] = table.BLEND if m.alpha_mode == "blend" else m.alpha_cutoff
        row[table.SUBSURFACE], row[table.NORMAL_SCALE] = m.subsurface, m.normal_scale
        row[table.OCCLUSION_STRENGTH] = m.occlusion_strength
        row[table.TRANSMISSION], row[table.IOR] = m.transmission, max(m.ior, _LEAST_IOR if m.solid else 1)
        for slot, texture, srgb, cut_out in (
            (table.DIFFUSE_MAP, m.diffuse_texture, True, masked),
            (table.EMISSION_MAP, m.emission_texture, True, False),
            (table.METAL_ROUGH_MAP, m.metal_rough_texture, False, False),
            (table.NORMAL_MAP, m.normal_texture, False, False),
            (table.OCCLUSION_MAP, m.occlusion_texture, False, False),
            (table.TRANSMISSION_MAP, m.transmission_texture, False, False),
            (table.OPACITY_MAP, m.opacity_texture, False, False),
        ):
            if texture is not None:
                slot_row[slot] = uses.setdefault((texture, srgb, cut_out), len(uses))
        textured = (slot_row != maps.NO_TEXTURE).any()
        slot_row[table.FLAGS] = (
            table.MASKED * masked | table.ONE_SIDED * (not m.two_sided) | table.TEXTURED * textured
        )
        slot_row[table.FLAGS] |= (
            table.GLASS * (m.transmission > 0) | table.SOLID * m.solid | table.UNLIT * m.unlit
        )
        if any(texture and texture.uv_set for texture in (m.diffuse_texture, m.opacity_texture)):
            slot_row[table.FLAGS] |= table.SECOND_ALPHA_UVS
    return table.Materials(
        Array.of(values.ravel()),
        Array.of(slots.ravel(), np.int32),
        _upload_textures(list(uses)),
        has_glass=any(m.transmission > 0 for m in materials),
        has_mirrors=any(_is_mirror(m) for m in materials),
    )


def _plain(unlit: Material) -> Material:
    black = (0.0, 0.0, 0.0)
    return replace(unlit, emission=black, specular=black, metallic=0.0, transmission=0.0)


def _is_mirror(m: Material) -> bool:
    """Whether a fair part of it is, as `is_sharp` will find."""
    roughness, metallic = np.array(m.roughness), np.array(m.metallic)
    if m.metal_rough_texture is not None:
        pixels = m.metal_rough_texture.pixels
        step = max(1, max(pixels.shape) // 64)
        roughness, metallic = (
            roughness * _BYTES[pixels[::step, ::step, 1]],
            metallic * _BYTES[pixels[::step, ::step, 2]],
        )
    return bool(
        np.mean((roughness <= SHARP_ROUGHNESS) & (np.maximum(metallic, max(m.specular)) > SHARP_SHARE)) > 0.01
    )


def _upload_textures(uses: list[_Use]) -> maps.Textures:
    rows = np.zeros((len(uses), maps.COLUMNS), np.int32)
    chains: dict[tuple, tuple[int, np.ndarray]] = {}  # its first user, and its levels' starts
    total = 0
    for index, (texture, srgb, cut_out) in enumerate(uses):
        height, width = texture.pixels.shape[:2]
        key = (id(texture.pixels), srgb, cut_out, texture.sharpen and (texture.sharpen, texture.wrap))
        if key not in chains:
            sizes = [w * h for w, h in _level_sizes(width, height)]
            chains[key] = (index, total + np.cumsum([0, *sizes[:-1]]))
            total += sum(sizes)
        starts = chains[key][1]
        settings = (
            width,
            height,
            len(starts),
            _WRAPS[texture.wrap[0]],
            _WRAPS[texture.wrap[1]],
            texture.nearest,
            srgb,
            texture.uv_set,
        )
        rows[index, : maps.LEVEL_STARTS + len(starts)] = (*settings, *starts)
    textures = maps.Textures(
        texels=Array(total, np.int32),
        table=Array.of(rows.ravel(), np.int32),
        uv_transforms=Array.of(np.ravel([texture.uv_transform for texture, _, _ in uses])),
        decode=Array.of(np.concatenate([_BYTES, SRGB_TO_LINEAR])),
    )
    for index, starts in chains.values():
        texture, _, cut_out = uses[index]
        textures.texels.write(np.ascontiguousarray(texture.pixels).view("<i4").ravel(), int(starts[0]))
        smaller = list(enumerate(_level_sizes(*texture.pixels.shape[1::-1])))[1:]
        for level, (width, height) in smaller:
            maps.build_mip(textures, index, level, width, height, cut_out)
        if texture.sharpen:  # only now, or each level would inherit the halos of those above it
            for level, (width, height) in smaller:
                words = Array(width * height, np.int32)
                maps.sharpen_mip(textures, index, level, width, height, cut_out, texture.sharpen, words)
                textures.texels.copy_from(words, 0, int(starts[level]), words.length)
    return textures


def _level_sizes(width: int, height: int) -> list[tuple[int, int]]:
    levels = min(max(width, height).bit_length(), maps.COLUMNS - maps.LEVEL_STARTS)
    return [(max(width >> level, 1), max(height >> level, 1)) for level in range(levels)]
