"""What stands in streets, fields and rooms. Feet reach a little below 0, to sink into what carries them."""

import numpy as np

from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh
from sandbox.worlds.palette import Palette
from sandbox.worlds.shapes import at, ball, box, facets, lathe, moved, points, prism, sheet, tube
from sandbox.worlds.solids import Block, all_moved, beam, carved, joined

FENCE = 3.6  # the length of a panel


class Props:
    def __init__(self, palette: Palette, random: np.random.Generator) -> None:
        p = palette
        self.barrel, self.crate, self.jar = barrel(p), crate(p), joined("jar", [_jug(p.clay, 1)])
        self.cart, self.fountain, self.bench = cart(p), fountain(p), bench(p)
        self.stalls = [stall(f"stall {i + 1}", cloth, p) for i, cloth in enumerate(p.cloths)]
        self.bunting, self.planter = bunting(p), planter(p)
        self.woodpile, self.fence, self.haystack = woodpile(p, random), fence(p), haystack(p)
        self.street_lamp, self.ceiling_lamp = street_lamp(p), ceiling_lamp(p)
        self.table, self.chair, self.dresser = table(p), chair(p), dresser(p, random)
        self.beds = [bed(f"bed {i + 1}", cloth, p) for i, cloth in enumerate(p.cloths)]


def barrel(p: Palette) -> Mesh:
    def radius(y: float) -> float:
        return 0.37 - 0.36 * (y - 0.45) ** 2

    staves = [(radius(y), y) for y in np.linspace(-0.03, 0.92, 9)]
    parts = [prism([*staves, (0.26, 0.92), (0.26, 0.87), (0, 0.87)], p.planks, 18)]
    for y in (0.08, 0.28, 0.58, 0.78):
        hoop = [
            (radius(y) - 0.01, y),
            (radius(y) + 0.014, y),
            (radius(y + 0.05) + 0.014, y + 0.05),
            (0.28, y + 0.05),
        ]
        parts.append(lathe(hoop, p.iron, 36))
    return joined("barrel", parts)


def crate(p: Palette) -> Mesh:
    frame: list[Block] = [((-0.35, -0.03, -0.35), (0.35, 0.67, 0.35), p.weathered)]
    frame += [((-x, 0.32 - y, -z), (x, 0.32 + y, z), None) for x, y, z in 0.27 + 0.08 * np.eye(3)]
    return joined("crate", carved([*frame, ((-0.32, 0.01, -0.32), (0.32, 0.64, 0.32), p.planks)]))


def cart(p: Palette) -> Mesh:
    tray: list[Block] = [
        ((-0.65, 0.62, -1.1), (0.65, 1.1, 1.1), p.planks),
        ((-0.6, 0.68, -1.05), (0.6, 1.1, 1.05), None),
    ]
    wheel = [
        prism([(0.46, -0.04), (0.54, -0.04), (0.54, 0.04), (0.46, 0.04), (0.46, -0.04)], p.timber, 28),
        lathe([(0, -0.1), (0.08, -0.1), (0.11, 0), (0.08, 0.1), (0, 0.1)], p.iron, 12),
        *all_moved(
            [tube([(0.05, 0, 0), (0.48, 0, 0)], 0.022, p.weathered)], *(at(turn=30 * i) for i in range(12))
        ),
    ]
    parts = carved(tray) + all_moved(
        wheel, *(at(x, 0.52, z, 90, 90) for x in (-0.76, 0.76) for z in (-0.65, 0.65))
    )
    parts += [beam((-0.75, 0.56, z), (0.75, 0.56, z), 0.16, 0.1, p.timber) for z in (-0.65, 0.65)]
    parts += [tube([(x, 0.66, 1), (0.7 * x, -0.02, 2.5)], 0.035, p.weathered) for x in (-0.4, 0.4)]
    sack = lathe([*ball(0.3, 0.27)[:-2], (0.06, 0.58), (0.11, 0.68), (0, 0.66)], p.linen, 16)
    parts += all_moved([sack], *(at(0.26 * (-1) ** i, 0.68, 0.36 * i - 0.72, 70 * i, 9) for i in range(5)))
    return joined("cart", parts)


def fountain(p: Palette) -> Mesh:
    basin = [
        (2.3, -0.05),
        (2.3, 0.14),
        (1.95, 0.14),
        (1.95, 0.62),
        (2.05, 0.66),
        (2.05, 0.76),
        (1.7, 0.76),
        (1.7, 0.3),
    ]
    stem = [
        (0.45, 0.3),
        (0.42, 0.8),
        (0.2, 0.95),
        (0.28, 1.2),
        (0.17, 1.5),
        (0.5, 1.62),
        (0.9, 1.82),
        (0.96, 1.95),
    ]
    stem += [
        (0.86, 1.95),
        (0.8, 1.82),
        (0.16, 1.82),
        (0.1, 2.3),
        (0.2, 2.45),
        (0.08, 2.6),
        *ball(0.2, 2.8)[2:],
    ]
    water = [prism([(1.75, 0.6), (0, 0.6)], p.water, 8), prism([(0.85, 1.9), (0, 1.9)], p.water, 32)]
    return joined("fountain", [prism(basin, p.ashlar, 8), lathe(stem, p.ashlar, 32), *water])


def stall(name: str, cloth: Material, p: Palette) -> Mesh:
    """Its counter faces +Z."""
    parts = carved(
        [((-1.3, -0.03, 0.1), (1.3, 0.85, 0.9), p.planks), ((-1.25, 0.78, 0.15), (1.25, 0.85, 0.85), None)]
    )
    parts += [
        tube([(x, -0.05, z), (x, y, z)], 0.04, p.timber)
        for x in (-1.38, 1.38)
        for z, y in ((-0.9, 2.62), (1, 2.2))
    ]
    z, y = np.array(
        [(1.2, 1.92), (1.18, 2.14), (1, 2.2), (0.5, 2.24), (0, 2.33), (-0.5, 2.47), (-0.95, 2.63)]
    ).T
    for i, x in enumerate(np.linspace(-1.5, 1.2, 10)):
        parts.append(sheet(points([x, x + 0.3], y[:, None], z[:, None]), cloth if i % 2 else p.linen))
    for side, fruit in zip((-1, 1), p.fruit, strict=True):
        places = [
            at(side * x, 0.85, z) for x in np.arange(0.12, 1.2, 0.15) for z in np.arange(0.25, 0.8, 0.16)
        ]
        parts += all_moved([lathe(ball(0.075, 0, 6), fruit, 8)], *places)
    return joined(name, parts)


def bunting(p: Palette) -> Mesh:
    """Pennants on a cord between two poles, along X."""
    x = np.linspace(-9, 9, 61)
    cord = points(x, 4.3 + 1.3 * (x / 9) ** 2, 0)
    parts = [tube(cord[::3], 0.012, p.iron, 4)]
    parts += [tube([(end, -0.05, 0), (end, 5.7, 0)], [0.08, 0.05], p.timber) for end in (-9, 9)]
    left, right = cord[1:-1:2], cord[2::2]
    tips = (left + right) / 2 + points(0, -0.42, 0.1 * np.sin(2 * left[:, 0]))
    pennants = np.stack([left, tips, right, right], axis=1)
    parts += [facets(pennants[i::4], cloth) for i, cloth in enumerate([*p.cloths, p.linen])]
    return joined("bunting", parts)


def planter(p: Palette) -> Mesh:
    """For a tree or a bush, whose foot belongs at 0.3."""
    kerb = prism([(0.85, -0.04), (0.85, 0.4), (0.68, 0.4), (0.68, 0.2)], p.ashlar, 8)
    return joined("planter", [kerb, prism([(0.72, 0.3), (0, 0.3)], p.bark, 8)])


def bench(p: Palette) -> Mesh:
    legs: list[Block] = [((x - 0.06, -0.03, -0.17), (x + 0.06, 0.4, 0.17), p.timber) for x in (-0.65, 0.65)]
    back: list[Block] = [((x - 0.06, 0.4, -0.24), (x + 0.06, 0.9, -0.17), p.timber) for x in (-0.65, 0.65)]
    boards: list[Block] = [
        ((-0.9, 0.4, -0.2), (0.9, 0.46, 0.24), p.planks),
        ((-0.9, 0.66, -0.2), (0.9, 0.86, -0.15), p.planks),
    ]
    return joined("bench", carved(legs + back + boards))


def woodpile(p: Palette, random: np.random.Generator) -> Mesh:
    log = prism([(0, -0.35), (0.1, -0.35), (0.1, 0.35), (0, 0.35)], p.weathered, 9)
    places = [(0.2 * (i + row / 2) - 0.8, 0.08 + 0.172 * row) for row in range(5) for i in range(9 - row)]
    depths = random.permutation(np.linspace(-0.07, 0.07, len(places)))
    logs = [
        at(x, y, z, tilt=90) @ at(turn=random.uniform(0, 40))
        for (x, y), z in zip(places, depths, strict=True)
    ]
    return joined("woodpile", all_moved([log], *logs))


def fence(p: Palette) -> Mesh:
    """Along X."""
    half = FENCE / 2
    post = lathe([(0.07, -0.4), (0.06, 1.15), (0.06, 1.15), (0, 1.2)], p.weathered, 8)
    rails = [
        tube(
            [(-half, y, 0.05), (0, y - 0.03, 0.07), (half, y + 0.02, 0.04)], [0.045, 0.04, 0.033], p.weathered
        )
        for y in (0.45, 0.92)
    ]
    return joined("fence", [*all_moved([post], at(0.3 - half), at(half - 0.9, turn=11)), *rails])


def haystack(p: Palette) -> Mesh:
    outline = [(1.3, -0.2), (1.5, 0.5), (1.48, 1.1), (1.25, 1.8), (0.8, 2.45), (0.3, 2.85), (0, 2.95)]
    return joined(
        "haystack", [lathe(outline, p.hay, 24), tube([(0, 2.5, 0), (0.04, 3.7, 0)], 0.04, p.timber)]
    )


def _lantern(p: Palette) -> list[Mesh]:
    """From 0 to 0.5 high. Its light is six triangles."""
    bars = all_moved(
        [tube([(0.09, 0.02, 0.09), (0.14, 0.36, 0.14)], 0.01, p.iron, 4)],
        *(at(turn=90 * i) for i in range(4)),
    )
    return [
        prism([(0, 0.01), (0.06, 0.2), (0, 0.37)], p.flame, 3),
        prism([(0, 0.35), (0.18, 0.35), (0.04, 0.47), (0, 0.52)], p.iron),
        prism([(0.1, 0), (0.1, 0.03), (0.085, 0.03), (0.085, 0), (0.1, 0)], p.iron),
        *bars,
    ]


def street_lamp(p: Palette) -> Mesh:
    post = [
        (0.16, -0.05),
        (0.15, 0.25),
        (0.09, 0.35),
        (0.08, 0.9),
        (0.11, 0.95),
        (0.055, 1.05),
        (0.04, 2.8),
        (0.17, 3.01),
        (0, 3.02),
    ]
    return joined("street lamp", [lathe(post, p.iron, 16), *all_moved(_lantern(p), at(y=3, scale=1.3))])


def ceiling_lamp(p: Palette) -> Mesh:
    """It hangs from the origin."""
    return joined(
        "ceiling lamp",
        [tube([(0, -0.3, 0), (0, 0.03, 0)], 0.01, p.iron), *all_moved(_lantern(p), at(y=-0.75))],
    )


def _jug(material: Material, height: float) -> Mesh:
    outline = [
        (0.17, -0.03),
        (0.3, 0.2),
        (0.36, 0.45),
        (0.32, 0.68),
        (0.17, 0.85),
        (0.16, 0.92),
        (0.21, 1),
        (0.15, 0.97),
        (0, 0.6),
    ]
    return moved(lathe(outline, material, 20), at(scale=height))


def _legs(x: float, z: float, height: float, radius: float, p: Palette) -> list[Mesh]:
    turned = [(0.6, -0.02), (0.8, 0.3), (1.1, 0.55), (0.65, 0.62), (1.1, 0.7), (1, 1)]
    leg = lathe([(radius * r, height * y) for r, y in turned], p.timber, 10)
    return all_moved([leg], *(at(i * x, 0, j * z) for i in (-1, 1) for j in (-1, 1)))


def table(p: Palette) -> Mesh:
    plate = lathe([(0.06, -0.005), (0.13, 0.03), (0.12, 0.03), (0.06, 0.008), (0, 0.008)], p.limewash)
    parts = [box((-0.8, 0.72, -0.45), (0.8, 0.78, 0.45), p.planks), *_legs(0.68, 0.34, 0.74, 0.05, p)]
    parts += all_moved([plate], *(at(x, 0.78, z) for x in (-0.4, 0.4) for z in (-0.27, 0.27)))
    return joined("table", [*parts, moved(_jug(p.clay, 0.3), at(y=0.78))])


def chair(p: Palette) -> Mesh:
    """It faces +Z."""
    parts = [box((-0.22, 0.42, -0.22), (0.22, 0.46, 0.22), p.planks), *_legs(0.17, 0.17, 0.44, 0.028, p)]
    parts += [
        tube([(x, 0.44, -0.18), (x, 0.92, -0.25)], 0.014, p.timber) for x in np.linspace(-0.17, 0.17, 5)
    ]
    return joined("chair", [*parts, box((-0.22, 0.88, -0.275), (0.22, 0.97, -0.225), p.planks)])


def dresser(p: Palette, random: np.random.Generator) -> Mesh:
    """Its shelves face +Z."""
    blocks: list[Block] = [
        ((-0.7, -0.02, -0.22), (0.7, 1.95, 0.12), p.paints[0]),
        ((-0.7, -0.02, -0.22), (0.7, 0.8, 0.28), p.paints[0]),
    ]
    crockery = []
    for y in (0.8, 1.19, 1.58):
        blocks.append(((-0.65, y, -0.18), (0.65, y + 0.34, 0.12), None))
        for x in np.linspace(-0.5, 0.5, 5):
            jug = _jug(p.clay if random.random() < 0.5 else p.limewash, random.uniform(0.16, 0.28))
            crockery.append(moved(jug, at(x, y, -0.02)))
    return joined("dresser", carved(blocks) + crockery)


def bed(name: str, cloth: Material, p: Palette) -> Mesh:
    """Its head is at -X."""
    blocks: list[Block] = [
        ((-1, 0.2, -0.55), (1, 0.36, 0.55), p.planks),
        ((-0.95, 0.36, -0.5), (0.95, 0.5, 0.5), p.linen),
        ((-0.9, 0.5, -0.35), (-0.55, 0.6, 0.35), p.linen),
        ((-1.05, -0.02, -0.55), (-1, 1, 0.55), p.planks),
        ((1, -0.02, -0.55), (1.05, 0.65, 0.55), p.planks),
    ]
    x, t = np.meshgrid(np.linspace(-0.45, 0.97, 16), np.linspace(1, -1, 17))
    folds = 0.008 * np.sin(14 * x + 5 * t)
    blanket = sheet(points(x, 0.525 - 0.26 * t**12 + folds, (0.6 + 2 * folds) * np.sin(t * np.pi / 2)), cloth)
    return joined(name, [*carved(blocks), blanket])
