"""Where the villages stand, and the roads between them."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from sandbox.worlds.chance import Chance
from sandbox.worlds.shapes import at

SPACING = 420  # between villages, each of which has a square of this size to itself
GATE = 54  # from a village's middle to where its streets become roads
ROAD = 2.2  # half a road's width
Cell = tuple[int, int]
HOME: Cell = (0, 0)
_TOUR = [HOME, (-1, 0), (-1, -1), (0, -1), HOME]


@dataclass(frozen=True)
class Site:
    """A village's place. Its main street runs along its own X, and a side street along its own Z."""

    cell: Cell
    x: float
    z: float
    turn: float

    def frame(self, y: float = 0) -> np.ndarray:
        return at(self.x, y, self.z, self.turn)

    def point(self, x: float, z: float) -> np.ndarray:
        """(x, z) in the world."""
        return (self.frame() @ (x, 0, z, 1))[[0, 2]]


class Network:
    """It reaches beyond the world's edge, so that roads lead out of it."""

    def __init__(self, chance: Chance, half: float) -> None:
        reach = int(half / SPACING + 0.5) + 1
        self.sites = {(i, j): _site(chance, (i, j)) for i, j in product(range(-reach, reach + 1), repeat=2)}
        self.roads: dict[tuple[Cell, Cell], np.ndarray] = {}  # (n, 2), from middle to middle
        for (i, j), start in self.sites.items():
            for end in ((i + 1, j), (i, j + 1)):
                random = chance.stream("road", i, j, *end)
                wanted = end[1] == j or random.random() < 0.4 or {(i, j), end} <= set(_TOUR)
                if wanted and end in self.sites:
                    self.roads[(i, j), end] = _road(start, self.sites[end], random)

    def has_road(self, cell: Cell, step: Cell) -> bool:
        other = (cell[0] + step[0], cell[1] + step[1])
        return (cell, other) in self.roads or (other, cell) in self.roads

    def tour(self) -> np.ndarray:
        """(n, 2): in at the home village's east gate, through three others, and back to its square."""
        legs = [
            self.roads[a, b] if (a, b) in self.roads else self.roads[b, a][::-1] for a, b in pairwise(_TOUR)
        ]
        return np.concatenate([[self.sites[HOME].point(GATE, 0)], legs[0][:1], *(leg[1:] for leg in legs)])


def resampled(line: np.ndarray, step: float) -> np.ndarray:
    """Evenly spaced points along a line, at most a step apart."""
    along = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    places = np.linspace(0, along[-1], int(np.ceil(along[-1] / step)) + 1)
    return np.stack([np.interp(places, along, column) for column in line.T], axis=1)


def _site(chance: Chance, cell: Cell) -> Site:
    random = chance.stream("site", *cell)
    if cell == HOME:  # turned little, so that it fits the smallest world
        return Site(cell, 0, 0, random.uniform(-14, 14))
    x, z = SPACING * np.array(cell) + random.uniform(-75, 75, 2)
    return Site(cell, x, z, random.uniform(-32, 32))


def _road(start: Site, end: Site, random: np.random.Generator) -> np.ndarray:
    """Straight inside the villages; between them, a Bézier curve that also meanders."""
    way = np.subtract(end.cell, start.cell)
    a, b = start.point(*GATE * way), start.point(*(GATE + 95) * way)
    c, d = end.point(*-(GATE + 95) * way), end.point(*-GATE * way)
    t = np.linspace(0, 1, 29)[:, None]
    curve = (1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d
    swing = random.uniform(14, 32) * np.sin(random.uniform(5, 11) * t + random.uniform(0, 2 * np.pi))
    curve += swing * np.sin(np.pi * t) ** 2 * way[::-1]
    return np.concatenate([[start.point(0, 0)], curve, [end.point(0, 0)]])
