"""Trees, bushes, grass and crops: tubes of bark that carry alpha-masked cards."""

from dataclasses import dataclass

import numpy as np

from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh
from sandbox.worlds import leaves
from sandbox.worlds.chance import Chance
from sandbox.worlds.palette import Palette, foliage
from sandbox.worlds.shapes import points, tube, unit
from sandbox.worlds.solids import joined

TUFT = 2.0  # the radius of a patch of grass
CROP = 6.0  # the side of a patch of a crop
_VARIANTS = 3


@dataclass(frozen=True)
class Habit:
    """How a broadleaf grows, in metres."""

    height: float
    spread: float  # the crown's radius
    fork: float  # the height of the lowest bough
    girth: float  # the trunk's radius
    boughs: int
    cards: int
    card: float


_OAK = Habit(13, 5.2, 2.8, 0.42, 30, 1900, 1.2)
_MAPLE = Habit(11, 3.9, 2.4, 0.28, 24, 1500, 1.05)
_BIRCH = Habit(14, 2.7, 4, 0.18, 24, 1200, 0.95)
_POPLAR = Habit(19, 1.6, 2, 0.3, 26, 1600, 1)
_PINE = Habit(18, 4, 11, 0.3, 18, 900, 1.5)
_BUSH = Habit(1.7, 1.1, 0.1, 0.04, 9, 240, 0.7)


class Flora:
    """Some variants of each species."""

    def __init__(self, chance: Chance, palette: Palette) -> None:
        random = chance.stream("plants")
        green = np.array([0.21, 0.35, 0.055]) + palette.dryness * np.array([0.07, 0, 0.01])
        turned = palette.autumn**2

        def species(name: str, habit: Habit, colour: np.ndarray, bark: Material = palette.bark) -> list[Mesh]:
            leaf = foliage(f"{name} leaves", colour, leaves.frond() if habit is _PINE else leaves.shoot())
            return [broadleaf(f"{name} {i + 1}", habit, bark, leaf, random) for i in range(_VARIANTS)]

        self.oak = species("oak", _OAK, green)
        self.maple = species(
            "maple", _MAPLE, (1 - turned) * 1.2 * green + turned * np.array([0.7, 0.17, 0.03])
        )
        birch = (1 - turned) * np.array([0.36, 0.48, 0.08]) + turned * np.array([0.7, 0.52, 0.05])
        self.birch = species("birch", _BIRCH, birch, palette.birch_bark)
        self.poplar = species("poplar", _POPLAR, green * (1.1, 1.05, 1.3))
        self.pine = species("pine", _PINE, np.array([0.18, 0.3, 0.09]))
        self.bush = species("bush", _BUSH, green * 0.9)
        self.roses = broadleaf(
            "rose bush", _BUSH, palette.bark, self.bush[0].materials[1], random, palette.blossom
        )
        needles = foliage("spruce needles", (0.12, 0.24, 0.085), leaves.frond())
        self.spruce = [spruce(f"spruce {i + 1}", palette.bark, needles, random) for i in range(_VARIANTS)]

        stalk = (int(118 + 40 * palette.dryness), 152, 62)
        kinds = {
            "grass": leaves.blades("grass", stalk),
            "long grass": leaves.blades("long grass", stalk, (200, 184, 120), 14, 0.12),
            "daisies": leaves.blades("daisies", stalk, (245, 242, 225), 9),
            "poppies": leaves.blades("poppies", stalk, (225, 48, 30), 7),
        }
        self.grass = [tufts(name, foliage(name, (1, 1, 1), image), random) for name, image in kinds.items()]
        wheat = leaves.blades("wheat", (206, 174, 90), (228, 196, 112), 45, 0.14)
        lavender = leaves.blades("lavender", (110, 132, 104), (158, 128, 204), 70, 0.24)
        self.crops = {
            "wheat": crop("wheat", foliage("wheat", (1, 1, 1), wheat), 12, 1.15, random),
            "lavender": crop("lavender", foliage("lavender", (1, 1, 1), lavender), 4, 0.9, random),
        }


def cards(
    roots: np.ndarray, along: np.ndarray, across: np.ndarray, material: Material, random: np.random.Generator
) -> Mesh:
    """Flat cards that grow from the middle of their lower edge, each in a shade of its own."""
    corners = (
        np.stack([-across / 2, across / 2, along + across / 2, along - across / 2], axis=1) + roots[:, None]
    )
    count = len(roots)
    triangles = 4 * np.arange(count)[:, None, None] + [[0, 1, 2], [0, 2, 3]]
    uvs = np.tile([[0, 1], [1, 1], [1, 0], [0, 0]], (count, 1))
    shades = random.uniform(0.8, 1, (count, 1)) * random.uniform((0.85, 0.95, 0.85), 1, (count, 3))
    return Mesh(
        corners.reshape(-1, 3), triangles.reshape(-1, 3), material, uvs=uvs, colours=shades.repeat(4, axis=0)
    )


def broadleaf(
    name: str,
    habit: Habit,
    bark: Material,
    leaf: Material,
    random: np.random.Generator,
    flower: Material | None = None,
) -> Mesh:
    trunk, stem = _trunk(0.8 * habit.height, habit.girth, bark, random)
    # A golden-angle spiral spreads the boughs evenly over the crown.
    rise, angle = np.linspace(-0.75, 0.98, habit.boughs), 2.4 * np.arange(habit.boughs) + random.uniform(0, 6)
    reach = habit.spread * np.sqrt(1 - rise**2) * random.uniform(0.7, 1.1, habit.boughs)
    half = (habit.height - habit.fork) / 2
    tips = points(reach * np.cos(angle), habit.fork + half * (1 + 0.92 * rise), reach * np.sin(angle))
    starts = np.clip(tips[:, 1] - 0.9 * reach - 0.2 * half, habit.fork, 0.76 * habit.height)
    starts += random.uniform(0, 0.03 * habit.height, habit.boughs)
    roots = points(
        np.interp(starts, stem[:, 1], stem[:, 0]), starts, np.interp(starts, stem[:, 1], stem[:, 2])
    )
    bends = (roots + tips) / 2 + random.normal(0, 0.12 * habit.spread, tips.shape)

    def curve(bough: np.ndarray | int, t: np.ndarray) -> np.ndarray:
        return (1 - t) ** 2 * roots[bough] + 2 * t * (1 - t) * bends[bough] + t**2 * tips[bough]

    steps = np.linspace(0, 1, 7)
    girths = 0.42 * habit.girth * (1.05 - starts / habit.height)
    parts = [
        trunk,
        *(tube(curve(i, steps[:, None]), g * (1.1 - steps), bark, 6) for i, g in enumerate(girths)),
    ]
    for material, count in [(leaf, habit.cards)] + ([(flower, habit.cards // 5)] if flower else []):
        places = curve(random.integers(habit.boughs, size=count), 1 - 0.62 * random.random((count, 1)) ** 1.5)
        outwards = unit(places - (0, habit.fork + 0.6 * half, 0))
        along = unit(0.6 * outwards + random.normal(0, 0.8, (count, 3)))
        across = unit(np.cross(along, outwards + random.normal((0, 0.8, 0), 0.5, (count, 3))))
        size = habit.card * random.uniform(0.75, 1.25, (count, 1))
        parts.append(cards(places, size * along, size * across, material, random))
    return joined(name, parts)


def spruce(name: str, bark: Material, needles: Material, random: np.random.Generator) -> Mesh:
    height, count = random.uniform(17, 22), 1300
    trunk, stem = _trunk(height, 0.3, bark, random)
    t = random.random(count) ** 1.1
    y, angle = 2.6 + t * (height - 2.7), random.uniform(0, 2 * np.pi, count)
    roots = points(np.interp(y, stem[:, 1], stem[:, 0]), y, np.interp(y, stem[:, 1], stem[:, 2]))
    length = ((3.7 * (1 - t) + 0.55) * random.uniform(0.35, 1.05, count))[:, None]
    along = unit(points(np.cos(angle), random.normal(-0.42 + 0.75 * t**3, 0.13), np.sin(angle)))
    across = unit(np.cross(along, random.normal((0, 1, 0), 0.5, (count, 3))))
    return joined(name, [trunk, cards(roots, length * along, 0.5 * length * across, needles, random)])


def tufts(name: str, material: Material, random: np.random.Generator) -> Mesh:
    count = 130
    radius, angle = TUFT * random.random(count) ** 0.6, random.uniform(0, 2 * np.pi, count)
    heights = random.uniform(0.35, 0.7, count) * (1 - 0.4 * (radius / TUFT) ** 2)
    roots = points(radius * np.cos(angle), -0.06, radius * np.sin(angle))
    return joined(name, [_upright(roots, heights, material, random)])


def crop(name: str, material: Material, rows: int, height: float, random: np.random.Generator) -> Mesh:
    count = 420
    z = CROP * ((random.integers(rows, size=count) + 0.5) / rows - 0.5) + random.normal(0, 0.06, count)
    roots = points(random.uniform(-CROP / 2, CROP / 2, count), -0.15, z)
    return joined(name, [_upright(roots, height * random.uniform(0.85, 1.1, count), material, random)])


def _upright(roots: np.ndarray, heights: np.ndarray, material: Material, random: np.random.Generator) -> Mesh:
    angle = random.uniform(0, 2 * np.pi, len(roots))
    along = unit(random.normal((0, 1, 0), (0.3, 0, 0.3), roots.shape)) * heights[:, None]
    across = points(np.cos(angle), 0, np.sin(angle)) * np.minimum(1.5 * heights, 0.85)[:, None]
    return cards(roots, along, across, material, random)


def _trunk(
    height: float, girth: float, bark: Material, random: np.random.Generator
) -> tuple[Mesh, np.ndarray]:
    """The mesh, flared at the foot and rooted below the ground, and the line through its middle."""
    t = np.r_[-0.05, np.linspace(0, 1, 20) ** 1.5]
    sway = 0.012 * height * np.sin(np.outer(t, random.uniform(3, 8, 2))) * random.normal(size=2)
    stem = points(sway[:, 0], height * t, sway[:, 1])
    radii = girth * (1.03 - t + 0.55 * np.exp(-np.maximum(t, 0) * 28))
    return tube(stem, radii, bark, 14), stem
