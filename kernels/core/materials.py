"""The material table, and the alpha test that the rasteriser and the rays share."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.geometry import Geometry, corner_uvs, vertex_colour
from kernels.core.random import mix, unit
from kernels.core.textures import NO_TEXTURE, Textures, sample_level, uv_set
from kernels.launch import func
from kernels.runtime import Vec3, Vec4, ti, vec3

# The columns of `Materials.values`.
DIFFUSE, EMISSION, SPECULAR = 0, 3, 6
ROUGHNESS, METALLIC, OPACITY, CUTOFF, SUBSURFACE, NORMAL_SCALE, OCCLUSION_STRENGTH = range(9, 16)
TRANSMISSION, IOR = 16, 17
VALUES = 18
BLEND = -1.0  # as a cutoff: draw a new one for each sample

# The columns of `Materials.slots`: textures, then flags.
DIFFUSE_MAP, EMISSION_MAP, METAL_ROUGH_MAP, NORMAL_MAP, OCCLUSION_MAP, TRANSMISSION_MAP = range(6)
OPACITY_MAP, FLAGS = 6, 7
SLOTS = 8

# Flags. They lie above a triangle's number, so that a BVH leaf can carry both in one word.
MASKED, ONE_SIDED, TEXTURED = 1 << 28, 1 << 29, 1 << 30
MAX_TRIANGLES = MASKED
GLASS, SOLID, UNLIT, SECOND_ALPHA_UVS = 1, 2, 4, 8  # and those that no leaf carries


@dataclass
class Materials:
    values: Array
    slots: Array
    textures: Textures
    has_glass: int
    has_mirrors: int


@func
def colour_of(materials: Materials, material: int, column: int) -> Vec3:
    at = material * VALUES + column
    return vec3(materials.values[at], materials.values[at + 1], materials.values[at + 2])


@func
def flags_of(materials: Materials, material: int) -> int:
    return materials.slots[material * SLOTS + FLAGS]


@func
def finest_texel(
    geometry: Geometry, materials: Materials, corners: Vec4, texture: int, u: float, v: float
) -> Vec4:
    a, b, c = corner_uvs(geometry, corners, uv_set(materials.textures, texture))
    return sample_level(materials.textures, texture, (1 - u - v) * a + u * b + v * c, 0)


@func
def is_solid(geometry: Geometry, materials: Materials, triangle: int, u: float, v: float, seed: int) -> int:
    """The alpha test. It reads the finest level, so that distant leaves keep their cover."""
    corners = geometry.triangles[triangle]
    material = corners[3]
    # Once for both maps: what is live in their loop takes registers from the whole traversal.
    a, b, c = corner_uvs(geometry, corners, ti.min(flags_of(materials, material) & SECOND_ALPHA_UVS, 1))
    uv = (1 - u - v) * a + u * b + v * c
    alpha = materials.values[material * VALUES + OPACITY] * vertex_colour(geometry, corners, u, v)[3]
    for own_map in range(2):
        texture = materials.slots[material * SLOTS + ti.select(own_map, OPACITY_MAP, DIFFUSE_MAP)]
        if texture != NO_TEXTURE:
            texel = sample_level(materials.textures, texture, uv, 0)
            alpha *= ti.select(own_map, texel[0], texel[3])
    cutoff = materials.values[material * VALUES + CUTOFF]
    if cutoff == BLEND:
        cutoff = 1 - unit(mix(seed, triangle))
    return alpha + 1e-6 >= cutoff and (alpha > 0 or cutoff == 0)  # interpolating ones may give just under 1
