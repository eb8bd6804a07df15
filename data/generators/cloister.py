"""The building: four equal wings of two storeys around a square. Parts are drawn for a wing that faces +Z."""

from collections.abc import Iterator

import numpy as np

from data.generators import palette
from data.generators.glb import Part, Placed
from sandbox.scene.mesh import Mesh
from sandbox.worlds.shapes import at, box, faceted_sheet, lathe, moved, points, prism, sheet

BAY, BAYS = 2.6, 5
HALF = BAY * BAYS / 2  # from the middle of the square to a row of columns
BACK = HALF + BAY - 0.15  # and to the galleries' back wall
STEP, SPRING, UPPER_FLOOR, RAIL, UPPER_SPRING, EAVES = 0.12, 2.35, 3.95, 4.75, 5.85, 6.6
ARCH, WALL = 1.08, 0.2  # an arch's radius, and half the thickness of its wall
ROOF_PITCH = 32
_ANGLES = np.linspace(np.pi, 0, 23)


def arch_band(inner: float, outer: float, depth: float, striped: bool) -> list[Mesh]:
    """Half a ring with a square section."""
    radius, z = np.array([[outer, -depth], [inner, -depth], [inner, depth], [outer, depth]]).T[:, :, None]
    grid = points(radius * np.cos(_ANGLES), radius * np.sin(_ANGLES), z)
    if not striped:
        return [faceted_sheet(grid, palette.STONE)]
    grid = np.concatenate([grid, grid[:1]])
    return [
        faceted_sheet(grid[:, i : i + 3], (palette.BRICK, palette.STONE)[i // 2 % 2]) for i in range(0, 22, 2)
    ]


def arch() -> Part:
    """One bay of wall, from the top of its columns upwards."""
    x = np.r_[-BAY / 2, (ARCH + 0.02) * np.cos(_ANGLES), BAY / 2]
    y = np.r_[0, (ARCH + 0.02) * np.sin(_ANGLES), 0]
    face = points(x, [y, np.full_like(y, 1.56)], WALL)
    front, back = faceted_sheet(face, palette.OCHRE), faceted_sheet(face * (-1, 1, -1), palette.LIMEWASH)
    return Part("arch", [front, back, *arch_band(ARCH, ARCH + 0.21, WALL + 0.025, striped=True)])


def column() -> Part:
    base = [(0.23, 0.24), (0.25, 0.27), (0.25, 0.3), (0.21, 0.34), (0.21, 0.34), (0.175, 0.35), (0.175, 0.35)]
    shaft = [(0.17, 0.4), (0.17, 0.9), (0.14, 1.93), (0.14, 1.93), (0.17, 1.945), (0.17, 1.965), (0.14, 1.98)]
    capital = [(0.14, 1.98), (0.15, 2.07), (0.19, 2.16), (0.26, 2.24)]
    plinth = prism([(0.27, -0.02), (0.27, 0.25), (0, 0.25)], palette.STONE)
    abacus = prism([(0, 2.23), (0.26, 2.23), (0.29, 2.29), (0.29, 2.36), (0, 2.36)], palette.STONE)
    return Part("column", [plinth, lathe(base + shaft + capital, palette.STONE), abacus])


def vault() -> Part:
    """A groin vault: four webs, each cut from a barrel along the diagonals."""
    x, y = BAY / 2 * np.cos(_ANGLES), BAY / 2 * np.sin(_ANGLES)
    grid = points(x, y, [np.abs(x), np.full_like(x, BAY / 2)])
    web = sheet(grid, palette.LIMEWASH, np.stack(np.broadcast_arrays(_ANGLES, grid[..., 2] / 1.3), axis=-1))
    return Part("vault", [moved(web, at(turn=turn)) for turn in range(0, 360, 90)])


def rib() -> Part:
    """The arch across the gallery between two vaults, and the pilaster that carries it."""
    band = [
        moved(mesh, at(0, SPRING, -BAY / 2, turn=90)) for mesh in arch_band(1.1, 1.33, 0.14, striped=False)
    ]
    pilaster = box((-0.17, 0, -BAY), (0.17, SPRING - 0.1, 0.24 - BAY), palette.STONE)
    impost = box((-0.22, SPRING - 0.12, -BAY - 0.01), (0.22, SPRING + 0.01, 0.3 - BAY), palette.STONE)
    return Part("rib", [*band, pilaster, impost])


def door() -> Part:
    """It stands against a wall at z = 0."""
    height, radius = 2.0, 0.62
    x, y = radius * np.cos(_ANGLES), height + radius * np.sin(_ANGLES)
    meshes = [faceted_sheet(points(x, [0 * y, y], 0.04), palette.PAINT)]
    meshes += [moved(mesh, at(y=height)) for mesh in arch_band(0.6, 0.76, 0.1, striped=True)]
    for side in (-1, 1):
        meshes.append(
            box((side * 0.68 - 0.1, 0, -0.12), (side * 0.68 + 0.1, height + 0.01, 0.12), palette.STONE)
        )
        for low, high in ((0.3, 0.95), (1.1, 2.0)):
            meshes.append(
                box((side * 0.29 - 0.2, low, 0.02), (side * 0.29 + 0.2, high, 0.065), palette.PAINT)
            )
    return Part("door", meshes)


def tile_row() -> Part:
    """Barrel tiles from the eaves to the ridge, before the roof's tilt."""
    across = np.linspace(np.pi, 0, 6)
    radius, z = np.array([[0.11, 0], [0.08, -0.46]]).T[:, :, None]
    tile = sheet(points(radius * np.cos(across), radius * np.sin(across), z), palette.CLAY)
    return Part("roof tiles", [moved(tile, at(z=-0.42 * i)) for i in range(10)])


def shell() -> Part:
    """All that runs around the whole square. These profiles go down, to face the middle."""
    front, rear, roof = HALF - WALL, HALF + WALL, HALF - 0.7
    ridge = (roof + 4.2 * np.cos(np.radians(ROOF_PITCH)), EAVES + 0.1 + 4.2 * np.sin(np.radians(ROOF_PITCH)))
    cornice = [(BACK, UPPER_FLOOR), (front - 0.14, UPPER_FLOOR), (front - 0.14, 3.87), (front - 0.02, 3.76)]
    rail = [(HALF + 0.17, RAIL), (HALF - 0.17, RAIL), (HALF - 0.17, RAIL - 0.1), (HALF + 0.17, RAIL - 0.1)]
    kerb = HALF - 0.42
    meshes = [
        prism([(kerb + 0.1, 0), (0, 0)], palette.PAVING, repeat=3.4),
        prism([(HALF + 0.32, STEP), (kerb, STEP), (kerb, -0.05)], palette.STONE),
        prism([(BACK, STEP), (HALF + 0.32, STEP)], palette.FLOOR),
        prism([(BACK, EAVES), (BACK, 1.2)], palette.LIMEWASH),
        prism([(BACK, 1.2), (BACK - 0.03, 1.19), (BACK - 0.03, 1.13), (BACK, 1.12)], palette.PAINT),
        prism([(BACK, 1.12), (BACK, STEP)], palette.GLAZE, repeat=0.28),
        prism([*cornice, (rear, 3.76)], palette.STONE),
        prism([*rail, rail[0]], palette.STONE),
        prism([(roof, EAVES + 0.1), (roof, EAVES), (HALF, EAVES)], palette.WOOD),
        prism([(HALF, EAVES), (BACK, EAVES)], palette.LIMEWASH),
        prism([ridge, (roof, EAVES + 0.1)], palette.CLAY),
        prism([(0, -0.1), (ridge[0], -0.1), ridge], palette.OCHRE),
    ]
    return Part("shell", meshes)


def building() -> Iterator[Placed]:
    bay, pillar, groin, cross_arch, doorway, tiles = arch(), column(), vault(), rib(), door(), tile_row()
    outline = [(0.06, -0.01), (0.06, 0.06), (0.035, 0.1), (0.075, 0.24), (0.03, 0.55), (0.055, 0.71)]
    baluster = Part("baluster", [lathe(outline, palette.STONE, 10)])
    rafter = Part("rafter", [box((-0.05, EAVES - 0.12, -BAY), (0.05, EAVES + 0.02, 0.62), palette.WOOD)])
    pier_outline = [
        (0.36, 0),
        (0.36, 0.3),
        (0.31, 0.34),
        (0.31, 2.22),
        (0.36, 2.28),
        (0.36, 2.37),
        (0.26, 2.38),
    ]
    pier = Part("corner pier", [prism([*pier_outline, (0.26, EAVES + 0.03)], palette.STONE)])
    lines = np.linspace(-HALF, HALF, BAYS + 1)
    upper_lines = np.linspace(-HALF, HALF, 2 * BAYS + 1)

    yield shell(), at()
    for turn in range(0, 360, 90):
        wing = at(turn=turn) @ at(z=-HALF)
        yield pier, wing @ at(-HALF)
        yield from ((pillar, wing @ at(x)) for x in lines[1:-1])
        yield from ((cross_arch, wing @ at(x)) for x in lines)
        yield from ((groin, wing @ at(x + BAY / 2, SPRING, -BAY / 2)) for x in lines)
        yield from ((bay, wing @ at(x + BAY / 2, SPRING)) for x in lines[:-1])
        yield from ((bay, wing @ at(x + BAY / 4, UPPER_SPRING, scale=0.5)) for x in upper_lines[:-1])
        yield from (
            (pillar, wing @ at(x, RAIL, scale=(UPPER_SPRING - RAIL) / SPRING)) for x in upper_lines[1:-1]
        )
        yield from ((baluster, wing @ at(x, UPPER_FLOOR)) for x in np.linspace(-HALF, HALF, 51)[2:-2])
        yield from ((rafter, wing @ at(x)) for x in np.linspace(-HALF, HALF, 27)[2:-2])
        for x in np.arange(-9.1, 9.2, 0.26):  # in the corners the rows end under the next wing's roof
            yield tiles, wing @ at(x, EAVES + 0.06, 0.77, tilt=ROOF_PITCH)
        yield from ((doorway, wing @ at(x, 0, HALF - BACK)) for x in (-3 * BAY, 0))
        yield from ((doorway, wing @ at(x, UPPER_FLOOR - 0.1, HALF - BACK, scale=0.9)) for x in (-BAY, BAY))
