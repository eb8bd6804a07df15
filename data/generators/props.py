"""What stands and hangs in the courtyard."""

import numpy as np

from data.generators import palette
from data.generators.glb import Part
from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh
from sandbox.worlds.shapes import at, ball, box, lathe, moved, points, prism, sheet, tube, unit


def fountain() -> Part:
    rim = [(1.3, 0.42), (1.37, 0.44), (1.37, 0.52), (1.1, 0.52), (1.1, 0.3)]
    stem = [
        (0.3, 0.3),
        (0.3, 0.5),
        (0.3, 0.5),
        (0.15, 0.58),
        (0.2, 0.74),
        (0.11, 0.98),
        (0.14, 1.06),
        (0.14, 1.06),
    ]
    bowl = [(0.38, 1.11), (0.56, 1.21), (0.62, 1.3), (0.66, 1.32), (0.65, 1.35), (0.58, 1.35), (0.54, 1.28)]
    stand = [(0.13, 1.28), (0.06, 1.4), (0.05, 1.48), (0.1, 1.54)]
    meshes = [
        prism([(1.55, -0.02), (1.55, 0.1), (1.3, 0.1)], palette.STONE, 8),
        prism([(1.3, 0.1), (1.3, 0.42)], palette.GLAZE, 8, repeat=0.26),
        prism(rim, palette.STONE, 8),
        prism([(1.15, 0.43), (0, 0.43)], palette.WATER, 8),
        lathe(stem + bowl, palette.STONE, 28),
        prism([(0.57, 1.325), (0, 1.325)], palette.WATER, 28),
        lathe(stand, palette.BRASS),
        lathe(ball(0.26, 1.77, 18), palette.BRASS, 32),
    ]
    return Part("fountain", meshes)


def pot() -> Part:
    body = [(0.17, -0.01), (0.25, 0.16), (0.3, 0.36), (0.29, 0.48), (0.29, 0.48), (0.33, 0.5), (0.33, 0.55)]
    clay = lathe([*body, (0.28, 0.56), (0.26, 0.46)], palette.CLAY)
    return Part("pot", [clay, prism([(0.275, 0.49), (0, 0.49)], palette.SOIL, 20)])


def jar() -> Part:
    body = [(0.15, -0.01), (0.27, 0.2), (0.37, 0.48), (0.38, 0.64), (0.32, 0.8), (0.19, 0.91), (0.17, 0.97)]
    return Part(
        "jar", [lathe([*body, (0.22, 1.02), (0.2, 1.05), (0.14, 1.0), (0.15, 0.8)], palette.CLAY, 24)]
    )


def foliage(name: str, material: Material, seed: int) -> Part:
    """A clump of leaf cards about a metre across, growing outwards from the origin."""
    random = np.random.default_rng(seed)
    cards = []
    for outwards in unit(random.normal(size=(64, 3))):
        along = unit(outwards + random.normal(0, 0.55, 3))
        across = unit(np.cross(along, outwards + random.normal((0, 1, 0), 0.4)))
        root = outwards * random.uniform(0.05, 0.3)
        grid = root + 0.36 * np.array(
            [[row * along + side * across for side in (-0.5, 0.5)] for row in (0, 1)]
        )
        cards.append(sheet(grid, material, smooth=False))
    return Part(name, cards)


def tree() -> tuple[Part, np.ndarray]:
    """An orange tree without its leaves, and the places for them."""
    random = np.random.default_rng(3)
    fork = np.array([0.05, 1.5, 0.02])
    meshes: list[Mesh] = [
        prism([(0.8, -0.02), (0.8, 0.16), (0.66, 0.16), (0.66, 0.05)], palette.STONE, 8),
        prism([(0.7, 0.1), (0, 0.1)], palette.SOIL, 8),
        tube(
            [(0, 0, 0), (0.02, 0.3, 0), (-0.04, 0.9, 0.03), fork * 1.05],
            [0.17, 0.11, 0.095, 0.09],
            palette.BARK,
        ),
    ]
    # A golden-angle spiral spreads the boughs evenly over the crown.
    rise, angle = np.linspace(-0.3, 0.97, 22), 2.4 * np.arange(22)
    spread = np.sqrt(1 - rise**2)
    tips = points(1.25 * spread * np.cos(angle), 2.75 + 1.15 * rise, 1.25 * spread * np.sin(angle))
    tips += random.normal(0, 0.13, tips.shape)
    t = np.linspace(0, 1, 5)[:, None]
    for tip in tips:
        bend = (fork + tip) / 2 + (0, 0.2, 0) + random.normal(0, 0.12, 3)
        path = (1 - t) ** 2 * (fork - (0, 0.1, 0)) + 2 * t * (1 - t) * bend + t**2 * tip
        meshes.append(tube(path, np.linspace(0.05, 0.012, 5), palette.BARK, 5))
    return Part("orange tree", meshes), tips


def orange() -> Part:
    return Part("orange", [lathe(ball(0.055, 0, 6), palette.ORANGE, 8)])


def banner(material: Material) -> Part:
    """It hangs from the origin, in folds that deepen towards the hem."""
    x, drop = np.meshgrid(np.linspace(-0.55, 0.55, 21), np.linspace(1, 0, 9))
    folds = 0.055 * drop * np.sin(15 * x + 1.5 * drop) + 0.03 * drop * np.sin(6 * x + 1)
    cloth = sheet(points(x * (1 - 0.05 * drop), -2.15 * drop, folds), material)
    return Part(material.name, [cloth, tube([(-0.66, 0, 0), (0.66, 0, 0)], 0.022, palette.BRASS)])


def lantern() -> Part:
    """Unlit. It hangs from the origin."""
    body = [(0, -1.12), (0.03, -1.06), (0.1, -1.02), (0.15, -0.76), (0.17, -0.75), (0.04, -0.62), (0, -0.58)]
    return Part(
        "lantern", [prism(body, palette.BRASS, 6), tube([(0, -0.6, 0), (0, 0.02, 0)], 0.008, palette.IRON)]
    )


def bench() -> Part:
    leg = box((-0.07, -0.02, -0.17), (0.07, 0.4, 0.17), palette.STONE)
    seat = box((-0.8, 0.39, -0.22), (0.8, 0.46, 0.22), palette.WOOD)
    return Part("bench", [seat, moved(leg, at(-0.58)), moved(leg, at(0.58))])
