"""A world's materials. The seed picks a region: its greens, its stone and its roofs."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from sandbox.scene.material import Material, Texture
from sandbox.worlds import leaves, patterns
from sandbox.worlds.chance import Chance

_GLOSS = (0.04, 0.04, 0.04)
_PLASTERS = {
    "white": (0.86, 0.82, 0.72),
    "cream": (0.84, 0.70, 0.46),
    "ochre": (0.78, 0.50, 0.20),
    "rose": (0.74, 0.42, 0.32),
    "blue": (0.50, 0.60, 0.66),
}
_PAINTS = {"blue": (0.05, 0.17, 0.33), "green": (0.06, 0.2, 0.11), "red": (0.36, 0.05, 0.035)}
_STONES = [(0.46, 0.42, 0.36), (0.54, 0.44, 0.31), (0.38, 0.38, 0.38), (0.46, 0.37, 0.27)]
_ROOFS = [(0.5, 0.16, 0.07), (0.34, 0.12, 0.07), (0.56, 0.26, 0.12), (0.12, 0.12, 0.135)]

Maps = tuple[Texture, Texture | None]  # colour and normals


@cache
def _maps() -> dict[str, Maps]:
    """Shared by all worlds."""
    return {
        "mottle": (patterns.mottle(), None),
        "planks": (patterns.grain("planks", 0, 8), None),
        "grain": (patterns.grain("grain", 0, 0), None),
        "paving": patterns.paving(),
        "masonry": patterns.rubble("masonry", 10, 6),
        "cobbles": patterns.rubble("cobbles", 12, 10),
        "ground": patterns.grit("ground", 0.7, 0.9),
        "rock": patterns.grit("rock", 1.0, 7),
    }


def _surface(name: str, colour: ArrayLike, maps: str = "mottle") -> Material:
    texture, normals = _maps()[maps]
    return Material(name, tuple(np.asarray(colour)), diffuse_texture=texture, normal_texture=normals)


def foliage(name: str, colour: ArrayLike, texture: Texture) -> Material:
    return Material(name, tuple(np.asarray(colour)), alpha_mode="mask", diffuse_texture=texture)


class Palette:
    def __init__(self, chance: Chance) -> None:
        random = chance.stream("palette")
        self.dryness, self.autumn = random.random(2)
        self.straw = np.array([0.36, 0.3, 0.1])
        self.meadow = np.array([0.12, 0.22, 0.04]) + self.dryness * np.array([0.11, 0.03, 0.015])
        self.litter = np.array([0.15, 0.16, 0.05])
        self.stone = np.array(_STONES[random.integers(len(_STONES))])
        self.dust = 0.3 * self.stone + np.array([0.26, 0.18, 0.09])

        self.ground, self.rock = _surface("ground", (1, 1, 1), "ground"), _surface("rock", (1, 1, 1), "rock")
        self.masonry = _surface("masonry", 1.35 * self.stone, "masonry")
        self.cobbles = _surface("cobbles", 0.55 * self.stone + (0.13, 0.12, 0.09), "cobbles")
        self.paving = _surface("paving", (0.7, 0.72, 0.76), "paving")
        self.ashlar = _surface("dressed stone", 0.8 * self.stone + (0.13, 0.11, 0.08))
        self.limewash = _surface("limewash", (0.88, 0.85, 0.78))
        self.plasters = [_surface(f"{name} plaster", colour) for name, colour in _PLASTERS.items()]
        self.paints = [_surface(f"{name} paint", colour, "planks") for name, colour in _PAINTS.items()]
        self.cloths = [_surface(f"{name} cloth", np.multiply(c, 1.8)) for name, c in _PAINTS.items()]
        self.linen = _surface("linen", (0.85, 0.8, 0.68))
        self.roofs = [_surface(f"roof tiles {i + 1}", _ROOFS[i]) for i in random.permutation(4)[:3]]
        self.timber = _surface("timber", (0.15, 0.085, 0.045), "grain")
        self.planks = _surface("planks", (0.48, 0.29, 0.14), "planks")
        self.weathered = _surface("weathered wood", (0.38, 0.3, 0.21), "grain")
        self.clay = _surface("terracotta", (0.58, 0.23, 0.1))
        self.hay = _surface("hay", (0.66, 0.48, 0.17), "grain")
        self.iron = Material("iron", (0.03, 0.03, 0.035), specular=_GLOSS, roughness=0.5)
        self.copper = Material("copper", (0.1, 0.24, 0.2), specular=_GLOSS, roughness=0.5)
        self.water = Material("water", (0.03, 0.16, 0.18), specular=(0.02, 0.02, 0.02), roughness=0.1)
        self.fruit = [_surface("apples", (0.6, 0.06, 0.03)), _surface("pears", (0.55, 0.55, 0.07))]
        self.flame = Material("lamp", (0, 0, 0), emission=(12, 7.5, 3.2))
        self.bark = _surface("bark", (0.2, 0.14, 0.09), "grain")
        self.birch_bark = _surface("birch bark", (0.75, 0.72, 0.64), "masonry")
        self.blossom = foliage("blossom", (0.8, 0.1, 0.16), leaves.shoot())
