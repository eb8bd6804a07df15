"""A hooded figure."""

import numpy as np

from sandbox.scene.camera import Point
from sandbox.scene.material import Colour, Material
from sandbox.scene.mesh import Mesh
from sandbox.worlds.shapes import at, ball, lathe, moved, points, sheet, tube

_ROBE = [(0, 0.36), (0.3, 0.31), (0.7, 0.24), (1.02, 0.17), (1.25, 0.21), (1.42, 0.22), (1.5, 0.07)]
_CLOAK = [(0.12, 0.52), (0.5, 0.43), (0.9, 0.35), (1.25, 0.3), (1.43, 0.27), (1.54, 0.09)]


def figure(cloak: Colour, hand: Point) -> list[Mesh]:
    """It is 1.8 m tall, faces +Z, and holds out its right `hand`, on the side of -X."""
    cloth, robe = Material("cloak", cloak), Material("robe", (0.3, 0.25, 0.19))
    skin, leather = Material("skin", (0.62, 0.38, 0.27), subsurface=1), Material("belt", (0.07, 0.04, 0.02))
    hood = [(1.46, 0.14), (1.56, 0.165), (1.68, 0.17), (1.78, 0.13), (1.85, 0.01)]
    parts = [
        _draped(_ROBE, 0, 0, robe),
        _draped(_CLOAK, 55, 0.16, cloth),
        _draped(hood, 42, 0, cloth, folds=0),
        lathe(ball(0.105, 1.64, 8), skin, 12),
        moved(lathe([(0.17, 0.98), (0.185, 1.0), (0.185, 1.06), (0.17, 1.08)], leather, 12), at()),
    ]
    for side, end in ((-1, np.array(hand)), (1, np.array((0.34, 1.05, 0.3)))):
        shoulder = np.array((0.17 * side, 1.4, 0))
        elbow = (shoulder + end) / 2 + (0.08 * side, -0.1, -0.06)
        parts.append(tube([shoulder, elbow, 0.15 * elbow + 0.85 * end], [0.08, 0.07, 0.085], cloth, 8))
        parts.append(moved(lathe(ball(0.05, 0, 6), skin, 8), at(*end)))
    return parts


def _draped(
    outline: list[tuple[float, float]], gap: float, trail: float, cloth: Material, folds: float = 0.07
) -> Mesh:
    """Cloth around (height, radius) pairs, open by `gap` degrees on each side of the front."""
    y, radius = np.array(outline).T[:, :, None]
    angle = np.radians(np.linspace(gap, 360 - gap, 41))
    loose = np.clip(1 - y / 1.5, 0, 1)
    radius = radius * (1 + folds * (0.3 + loose) * np.sin(9 * angle + 1.5 * y))
    return sheet(points(radius * np.sin(angle), y, 0.85 * radius * np.cos(angle) - trail * loose**2), cloth)
