"""Landmarks that cast long shadows: a belfry, a round keep and a windmill."""

import numpy as np

from sandbox.scene.mesh import Mesh
from sandbox.worlds.palette import Palette
from sandbox.worlds.shapes import at, ball, box, lathe, moved, prism, tube
from sandbox.worlds.solids import Block, all_moved, beam, carved, joined

TOWER = 4.4  # no foot reaches further from its axis, along X or Z
_SIDES = [at(turn=turn) for turn in range(0, 360, 90)]


def belfry(name: str, palette: Palette, random: np.random.Generator) -> Mesh:
    half, top = 2.9, round(random.uniform(19, 23), 1)
    loft = top - 4.6
    blocks: list[Block] = [
        ((-half, -1, -half), (half, top, half), palette.masonry),
        ((0.7 - half, 0.14, 0.7 - half), (half - 0.7, loft - 0.5, half - 0.7), None),
        ((0.7 - half, loft, 0.7 - half), (half - 0.7, top - 0.5, half - 0.7), None),
        ((-0.8, 0.14, 0), (0.8, 2.9, half), None),
    ]
    for left, right, low, high in [
        (-1.6, -0.3, loft + 0.6, top - 1),
        (0.3, 1.6, loft + 0.6, top - 1),
        (-0.3, 0.3, 6.6, 8.4),
    ]:
        blocks += [
            ((left, low, -half), (right, high, half), None),
            ((-half, low, left), (half, high, right), None),
        ]
    parts = carved(blocks, 2.8)
    for y in (5, loft - 4.2, loft, top):
        parts.append(
            prism(
                [(half - 0.1, y - 0.25), (half + 0.25, y), (half + 0.25, y + 0.15), (half - 0.1, y + 0.3)],
                palette.ashlar,
            )
        )
    quoins = [
        box(
            (half - 0.5 - 0.35 * (i % 2), y, half - 0.85 + 0.35 * (i % 2)),
            (half + 0.05, y + 0.47, half + 0.05),
            palette.ashlar,
        )
        for i, y in enumerate(np.arange(-0.2, top - 0.6, 0.5))
    ]
    dial = [
        prism([(1.25, -0.05), (1.25, 0.14), (1.1, 0.14), (1.1, 0.08)], palette.iron, 24),
        prism([(1.12, 0.1), (0, 0.1)], palette.limewash, 24),
        box((-0.05, 0.085, -0.9), (0.05, 0.15, 0.15), palette.iron),
        moved(box((-0.06, 0.08, -0.6), (0.06, 0.17, 0.15), palette.iron), at(turn=-120)),
        *all_moved(
            [box((-0.035, 0.09, 0.82), (0.035, 0.125, 1.02), palette.iron)],
            *(at(turn=30 * i + 0.5) for i in range(12)),
        ),
    ]
    parts += all_moved([*quoins, *all_moved(dial, at(0, loft - 2.1, half, tilt=90))], *_SIDES)
    peak = top + random.uniform(7, 11)
    spire = [
        (0, top + 0.2),
        (half + 0.55, top + 0.2),
        (half + 0.55, top + 0.35),
        (half - 0.9, top + 1.7),
        (0, peak),
    ]
    bell = [(0, 0.9), (0.75, 0), (0.8, 0), (0.55, 0.45), (0.42, 1.1), (0.1, 1.35), (0.08, 2.8)]
    parts += [
        prism(spire, palette.copper if random.random() < 0.5 else palette.roofs[0]),
        lathe(
            [(0.06, peak - 0.6), *ball(0.25, peak + 0.3)[1:-1], (0.04, peak + 0.7), (0, peak + 1.8)],
            palette.iron,
            10,
        ),
        moved(lathe(bell, palette.copper), at(y=loft + 1.4)),
    ]
    return joined(name, parts)


def keep(name: str, palette: Palette, random: np.random.Generator) -> Mesh:
    """Solid, with deep footings for a hillside."""
    top = random.uniform(24, 32)
    wall = [
        (4.3, -3),
        (4.3, 1),
        (3.7, 4),
        (3.4, top - 2),
        (4.2, top - 1),
        (4.2, top + 0.8),
        (3.7, top + 0.8),
        (3.7, top),
        (0, top),
    ]
    parts = [
        prism(wall, palette.masonry, 24, 3.2),
        prism([(2.3, top - 0.1), (2.3, top + 4)], palette.masonry, 16, 3.2),
    ]
    parts.append(
        prism([(0, top + 3.9), (2.9, top + 3.9), (2.9, top + 4.05), (0, top + 9.5)], palette.roofs[0], 16)
    )
    merlon = box((-0.6, top + 0.7, 3.62), (0.6, top + 1.7, 4.24), palette.ashlar)
    corbel = box((-0.2, top - 2.1, 3.3), (0.2, top - 0.9, 4.12), palette.ashlar)
    parts += all_moved([merlon], *(at(turn=30 * i) for i in range(12)))
    parts += all_moved([corbel], *(at(turn=15 * i) for i in range(24)))
    slit = [
        box((-0.4, -0.2, 3.2), (0.4, 1.7, 3.72), palette.ashlar),
        box((-0.14, 0, 3.3), (0.14, 1.5, 3.74), palette.iron),
    ]
    parts += all_moved(slit, *(at(y=y, turn=75 * i) for i, y in enumerate(np.arange(6, top - 5, 2.0))))
    return joined(name, parts)


def windmill(name: str, palette: Palette, random: np.random.Generator) -> Mesh:
    """Solid too. Its sails face +Z."""
    top = 14
    parts = [
        prism([(4.2, -3), (4.2, 2.4), (3.8, 2.6)], palette.masonry, 16, 2.8),
        lathe([(3.9, 2.4), (3.2, 8), (2.6, top)], palette.plasters[0], 32),
        lathe(
            [
                (0, top - 0.1),
                (3, top - 0.1),
                (3, top - 0.1),
                (2.7, top + 1.4),
                (1.6, top + 2.9),
                (0, top + 3.6),
            ],
            palette.roofs[1],
            32,
        ),
        tube([(0, top + 0.7, 2), (0, top + 0.7, 4.4), (0, top + 0.7, 4.5)], [0.35, 0.35, 0], palette.timber),
    ]
    parts += all_moved(
        [box((-0.35, 0, 2), (0.35, 1.1, 3.3), palette.paints[0])], *(side @ at(y=8) for side in _SIDES)
    )
    sail = [
        beam((0, 0.2, 0), (0, 10.5, 0), 0.24, 0.24, palette.timber),
        box((0.15, 2.4, -0.05), (1.9, 10.2, -0.02), palette.linen),
    ]
    sail += [beam((-0.4, y, 0), (2.1, y, 0), 0.08, 0.08, palette.timber) for y in np.arange(2.2, 10.5, 0.68)]
    start = random.uniform(15, 75)
    for i in range(4):
        spin = at(turn=-90) @ at(tilt=start + 90 * i) @ at(turn=90)
        parts += all_moved(sail, at(0, top + 0.7, 4.1 + 0.007 * i) @ spin)
    return joined(name, parts)
