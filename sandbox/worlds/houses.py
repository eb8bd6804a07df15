"""Houses that can be entered, each drawn around its middle with its door towards +Z."""

from dataclasses import dataclass

import numpy as np

from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh
from sandbox.worlds.palette import Palette
from sandbox.worlds.plants import cards
from sandbox.worlds.shapes import at, box, facets, moved, points, prism, unit
from sandbox.worlds.solids import Block, all_moved, beam, carved, extruded, joined

WALL, FLOOR, STOREY, SLAB = 0.36, 0.16, 2.9, 0.24
DOOR_WIDTH, DOOR_HEIGHT = 1.3, 2.2
_SILL, _PANE, _OPENING = 0.95, 0.5, 1.25  # a window's lower edge, half width and height
_STAIRS = 13


@dataclass(frozen=True)
class House:
    mesh: Mesh
    half_x: float
    half_z: float
    storeys: int


def house(name: str, storeys: int, palette: Palette, random: np.random.Generator) -> House:
    """The door is in the middle of the front. Stairs climb along the back wall, and the hearth is at +X."""
    x, z = round(random.uniform(4.2, 5.6), 1), round(random.uniform(3.3, 4.1), 1)
    plaster, paint = (kinds[random.integers(len(kinds))] for kinds in (palette.plasters, palette.paints))
    tiles = palette.roofs[random.choice(3, p=(0.5, 0.3, 0.2))]
    stone_below, timbered = random.random() < 0.45, random.random() < 0.65
    top = FLOOR + storeys * STOREY
    # Each wall's frame, half length, and the places of its windows.
    front = [-0.58 * x, 0, 0.58 * x]
    walls = [(at(z=z), x, front), (at(z=-z, turn=180), x, [-0.58 * x]), (at(-x, turn=270), z, [0.0])]
    walls.append((at(x, turn=90), z, []))

    blocks: list[Block] = [
        ((-x, -0.5, -z), (x, top, z), plaster),
        ((-x, -0.5, -z), (x, FLOOR + (STOREY - SLAB if stone_below else 0.6), z), palette.masonry),
        ((0.2 - x, 0, 0.2 - z), (x - 0.2, top - 0.1, z - 0.2), palette.limewash),
    ]
    parts = _door(z, paint, palette)
    window = _window(paint, palette)
    for storey in range(storeys):
        y = FLOOR + storey * STOREY
        blocks.append(((WALL - x, y - 0.1, WALL - z), (x - WALL, y, z - WALL), palette.planks))
        blocks.append(((WALL - x, y, WALL - z), (x - WALL, y + STOREY - SLAB, z - WALL), None))
        for joist in np.linspace(1 - x, x - 1, 6):
            ceiling = y + STOREY - SLAB
            parts.append(
                box(
                    (joist - 0.08, ceiling - 0.15, 1.45 - z),
                    (joist + 0.08, ceiling + 0.03, z - 0.3),
                    palette.timber,
                )
            )
        for frame, half, places in walls:
            for place in places:
                if storey == 0 and places is front and place == 0:
                    continue
                here = frame @ at(place, y + _SILL)
                low, high = (here @ (-_PANE, 0, -WALL, 1))[:3], (here @ (_PANE, _OPENING, 0, 1))[:3]
                blocks.append((tuple(low), tuple(high), None))
                parts += all_moved(window, here)
                if places is front and random.random() < 0.6:
                    parts += _flower_box(here, palette, random)
            if timbered and (storey > 0 or not stone_below):
                parts += all_moved(_framing(half, places, storey == 0, palette), frame @ at(y=y))
    if timbered and (storeys > 1 or not stone_below):
        foot = FLOOR + (STOREY - 0.26 if stone_below else 0.55)
        post = box((-0.2, foot, -0.2), (0.06, top - 0.02, 0.06), palette.timber)
        parts += all_moved([post], at(x, 0, z), at(x, 0, -z, 90), at(-x, 0, -z, 180), at(-x, 0, z, 270))
    blocks.append(((-DOOR_WIDTH / 2, FLOOR, z - WALL), (DOOR_WIDTH / 2, FLOOR + DOOR_HEIGHT, z), None))
    if storeys > 1:
        parts += _stairs(x, z, blocks, palette)
    pitch = random.uniform(0.65, 1.05)
    parts += [*carved(blocks, 2.4), *_hearth(x, top + pitch * z + 1, palette)]
    parts += all_moved(roof(x, z, pitch, plaster, tiles, palette), at(y=top))
    if timbered:
        parts += all_moved(_truss(z, pitch, palette), at(x, top, 0, 90), at(-x, top, 0, 270))
    return House(joined(name, parts), x, z, storeys)


def roof(x: float, z: float, pitch: float, gable: Material, tiles: Material, palette: Palette) -> list[Mesh]:
    """Over walls whose top is at 0: a closed loft, two boarded slopes, rows of pantiles and a ridge."""
    ridge, eaves, end = pitch * z + 0.1, z + 0.55, x + 0.45
    low = ridge - pitch * eaves
    loft = extruded([(-z - 0.03, -0.06), (z + 0.03, -0.06), (0, ridge + 0.06)], -x - 0.03, x + 0.03, gable)
    slope = [
        (-0.04, ridge + 0.04 * pitch - 0.2),
        (eaves, low - 0.2),
        (eaves, low + 0.08),
        (-0.04, ridge + 0.04 * pitch + 0.08),
    ]
    boards = [
        extruded(slope, -end, end, palette.timber),
        moved(extruded(slope, -end - 0.01, end + 0.01, palette.timber), at(turn=180)),
    ]
    courses, columns = int(np.hypot(eaves, pitch * eaves) / 0.42), int(end / 0.17)
    across = np.linspace(-end - 0.06, end + 0.06, 3 * columns + 1)
    wave = np.resize([0, 0.055, 0.055], len(across))
    down = np.linspace(eaves + 0.08, 0, courses + 1).repeat(2)[:-1, None]
    lift = np.resize([0.085, 0.135], len(down))[:, None]  # each course rests on the one below
    grid = points(across, ridge - pitch * down + lift + wave * (np.arange(len(down)) > 0)[:, None], down)
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)
    row, column = np.mgrid[: len(down) - 1, : 3 * columns]
    shades = np.random.default_rng(columns).uniform(0.62, 1, (courses, columns))[row // 2, column // 3]
    pantiles = facets(quads, tiles)
    colours = np.repeat(shades.ravel(), 12).reshape(-1, 3)
    parts = [loft, *boards]
    for side in all_moved([pantiles], at(), at(turn=180)):
        parts.append(Mesh(side.positions, side.triangles, tiles, uvs=side.uvs, colours=colours))
    cap = [(-0.22, ridge - 0.02), (0.22, ridge - 0.02), (0.08, ridge + 0.25), (-0.08, ridge + 0.25)]
    return [*parts, extruded(cap, -end - 0.09, end + 0.09, tiles)]


def _window(paint: Material, palette: Palette) -> list[Mesh]:
    """Unglazed, to let daylight in. The origin is the middle of the sill, on the outer face."""
    p, h = _PANE, _OPENING
    frame: list[Block] = [
        ((-p - 0.07, -0.05, -0.16), (p + 0.07, h + 0.09, 0.07), palette.weathered),
        ((0.04 - p, 0.04, -0.16), (p - 0.04, h - 0.04, 0.07), None),
        ((-0.025, 0.04, -0.16), (0.025, h - 0.04, -0.1), palette.limewash),
        ((0.04 - p, 0.76, -0.16), (p - 0.04, 0.81, -0.1), palette.limewash),
    ]
    sill = box((-p - 0.14, -0.11, -0.05), (p + 0.14, -0.02, 0.16), palette.ashlar)
    shutter = box((-0.24, 0.02, -0.012), (0.24, h, 0.085), paint)
    return [*carved(frame), sill, *all_moved([shutter], at(-p - 0.32), at(p + 0.32))]


def _flower_box(frame: np.ndarray, palette: Palette, random: np.random.Generator) -> list[Mesh]:
    count = 26
    roots = points(random.uniform(-0.42, 0.42, count), -0.14, 0.24) @ frame[:3, :3].T + frame[:3, 3]
    along = unit(random.normal((0, 0.7, 0.5), (0.4, 0.45, 0.25), (count, 3)))
    across = unit(np.cross(along, random.normal((0, 0.3, 1), 0.4, (count, 3))))
    trough = moved(box((-0.5, -0.3, -0.065), (0.5, -0.125, 0.32), palette.clay), frame)
    return [trough, cards(roots, 0.36 * along, 0.36 * across, palette.blossom, random)]


def _door(z: float, paint: Material, palette: Palette) -> list[Mesh]:
    """A stone surround, a step, and a leaf that stands open."""
    half, top = DOOR_WIDTH / 2, FLOOR + DOOR_HEIGHT
    surround: list[Block] = [
        ((-half - 0.2, -0.1, z - 0.1), (half + 0.2, top + 0.22, z + 0.09), palette.ashlar),
        ((0.02 - half, -0.1, z - 0.1), (half - 0.02, top - 0.02, z + 0.09), None),
    ]
    step = box((-half - 0.3, -0.15, z - 0.04), (half + 0.3, FLOOR - 0.03, z + 0.55), palette.ashlar)
    leaf = box((-0.03, 0.02, -0.03), (DOOR_WIDTH - 0.1, DOOR_HEIGHT - 0.03, 0.03), paint)
    return [*carved(surround), step, moved(leaf, at(-half - 0.02, FLOOR, z - WALL, turn=105))]


def _framing(half: float, windows: list[float], ground: bool, palette: Palette) -> list[Mesh]:
    """Half-timbering on one storey of a wall. Timbers that cross stand out by different amounts."""
    low, high, wood = 0.62 if ground else -0.12, STOREY - 0.36, palette.timber
    parts = [beam((0.05 - half, high + 0.03, 0), (half - 0.05, high + 0.03, 0), 0.17, 0.1, wood)]
    if not ground:
        parts.append(beam((0.05 - half, low, 0), (half - 0.05, low, 0), 0.2, 0.1, wood))
        parts.append(beam((0.05 - half, 0.72, 0), (half - 0.05, 0.72, 0), 0.12, 0.06, wood))
    posts = sorted([-half, half, *(place + side for place in windows or [0] for side in (-1.16, 1.16))])
    for left, right in zip(posts[::2], posts[1::2], strict=True):
        if right - left > 0.9:
            foot, head = (left, right) if left < 0 else (right, left)
            parts.append(beam((0.98 * foot, low, 0), (0.98 * head, high, 0), 0.13, 0.04, wood))
    kept = [post for i, post in enumerate(posts[1:-1]) if post - posts[i] > 0.2]
    return parts + [beam((post, low - 0.05, 0), (post, high, 0), 0.14, 0.08, wood) for post in kept]


def _truss(z: float, pitch: float, palette: Palette) -> list[Mesh]:
    rise, wood = pitch * z, palette.timber
    return [
        beam((0, -0.04, 0), (0, rise, 0), 0.16, 0.16, wood),
        beam((-z - 0.08, 0, 0), (z + 0.08, 0, 0), 0.2, 0.18, wood),
        beam((-0.5 * z, 0.5 * rise, 0), (0.5 * z, 0.5 * rise, 0), 0.14, 0.14, wood),
        beam((0, 0.05, 0), (0.5 * z, 0.5 * rise, 0), 0.12, 0.11, wood),
        beam((0, 0.05, 0), (-0.5 * z, 0.5 * rise, 0), 0.12, 0.12, wood),
    ]


def _stairs(x: float, z: float, blocks: list[Block], palette: Palette) -> list[Mesh]:
    """Also opens the floor above them."""
    left, back, tread = WALL - x + 0.9, WALL - z, 0.25
    well = (left, FLOOR + STOREY - SLAB, back), (left + _STAIRS * tread, FLOOR + STOREY, back + 1)
    blocks.append((*well, None))
    steps: list[Block] = [
        (
            (left + i * tread, FLOOR - 0.03, back - 0.03),
            (left + _STAIRS * tread + 0.03, FLOOR + (i + 1) * STOREY / (_STAIRS + 1), back + 0.95),
            palette.planks,
        )
        for i in range(_STAIRS)
    ]
    return carved(steps)


def _hearth(x: float, top: float, palette: Palette) -> list[Mesh]:
    """A fireplace, and a closed flue that rises through the roof."""
    inner, back = x - WALL - 0.6, x - WALL + 0.07
    blocks: list[Block] = [
        ((inner, FLOOR - 0.04, -0.95), (back, 1.65, 0.95), palette.masonry),
        ((inner, 1.65, -0.5), (back, top, 0.5), palette.masonry),
        ((inner - 0.1, 1.5, -1.05), (back, 1.65, 1.05), palette.timber),
        ((inner - 0.1, top - 0.15, -0.6), (back + 0.1, top, 0.6), palette.ashlar),
        ((inner, FLOOR + 0.08, -0.6), (back - 0.15, 1.2, 0.6), None),
    ]
    pot = prism([(0.16, top - 0.02), (0.12, top + 0.45), (0, top + 0.45)], palette.clay, 8)
    return [*carved(blocks, 2.4), moved(pot, at(inner + 0.33))]
