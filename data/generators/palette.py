"""The courtyard's materials."""

from dataclasses import replace

from data.generators import patterns
from sandbox.scene.material import Material, Texture
from sandbox.worlds.patterns import mottle, paving

_WHITE, _GLOSS = (1.0, 1.0, 1.0), (0.04, 0.04, 0.04)
_MOTTLE = mottle()
_FLAGS, _FLAG_NORMALS = paving()


def _foliage(texture: Texture) -> Material:
    return Material(texture.name, _WHITE, alpha_mode="mask", diffuse_texture=texture)


OCHRE = Material("ochre plaster", (0.84, 0.58, 0.30), diffuse_texture=_MOTTLE)
LIMEWASH = Material("limewash", (0.92, 0.88, 0.80), diffuse_texture=_MOTTLE)
STONE = Material("limestone", (0.74, 0.65, 0.51), diffuse_texture=_MOTTLE)
BRICK = Material("brick", (0.60, 0.22, 0.12), diffuse_texture=_MOTTLE)
CLAY = Material("terracotta", (0.62, 0.23, 0.10), diffuse_texture=_MOTTLE)
PAVING = Material("paving", _WHITE, specular=_GLOSS, roughness=0.7, diffuse_texture=_FLAGS)
PAVING = replace(PAVING, normal_texture=_FLAG_NORMALS)
FLOOR = Material(
    "floor tiles", _WHITE, specular=_GLOSS, roughness=0.45, diffuse_texture=patterns.floor_tiles()
)
GLAZE = Material(
    "glazed tiles", _WHITE, specular=_GLOSS, roughness=0.25, diffuse_texture=patterns.glazed_tiles()
)
WOOD = Material("wood", (0.20, 0.10, 0.05), diffuse_texture=_MOTTLE)
PAINT = Material("blue paint", (0.04, 0.27, 0.48), specular=_GLOSS, roughness=0.5)
IRON = Material("iron", (0.03, 0.03, 0.03), specular=_GLOSS, roughness=0.5)
BRASS = Material("brass", (0.93, 0.70, 0.32), specular=_GLOSS, roughness=0.22, metallic=1)
WATER = Material("water", (0.03, 0.22, 0.24), specular=(0.02, 0.02, 0.02), roughness=0.1)
SOIL = Material("soil", (0.08, 0.05, 0.03))
BARK = Material("bark", (0.22, 0.16, 0.11), diffuse_texture=_MOTTLE)
ORANGE = Material("orange", (0.90, 0.30, 0.02), specular=_GLOSS, roughness=0.45)
RED_CLOTH = Material("red banner", _WHITE, diffuse_texture=patterns.banner((200, 30, 34)))
BLUE_CLOTH = Material("blue banner", _WHITE, diffuse_texture=patterns.banner((16, 116, 176)))
LEAVES = _foliage(patterns.sprig("leaves", (96, 136, 52)))
BLOSSOM = _foliage(patterns.sprig("blossom", (88, 126, 52), blossom=(226, 48, 134)))
