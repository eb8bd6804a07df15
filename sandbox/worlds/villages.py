"""Lays out a village on its level ground: a square with a belfry, streets, furnished houses and clutter."""

import numpy as np

from sandbox.scene.mesh import Mesh
from sandbox.worlds.houses import FLOOR, SLAB, STOREY, WALL, House
from sandbox.worlds.kit import Kit
from sandbox.worlds.land import LEVEL, Land
from sandbox.worlds.placing import Instances
from sandbox.worlds.roads import GATE, HOME, Site
from sandbox.worlds.shapes import at
from sandbox.worlds.solids import Block, carved, joined
from sandbox.worlds.towers import TOWER

SQUARE, STREET = 12.0, 3.0  # half widths
PAVEMENT = 0.06  # its height above the ground
BELFRY = (-SQUARE - 4.0, -SQUARE + 3.0)
_LAMPS = ((3.5, -3.5), (-3.3, 3.5), (-22, -2.7), (26, 2.7), (42, -2.7), (-42, 2.7))


class Village:
    """Building it adds its instances, and marks its ground as taken."""

    def __init__(self, site: Site, land: Land, kit: Kit, instances: Instances) -> None:
        self._land, self._kit, self._instances = land, kit, instances
        self._random = land.chance.stream("village", *site.cell)
        self.frame = site.frame(float(land.height(site.x, site.z)))
        self.houses: list[tuple[House, np.ndarray]] = []  # with their frames in the world
        self._taken: list[tuple[float, float, float, float]] = []  # middles and half sizes, in its own frame
        length = GATE if site.cell == HOME else self._random.uniform(36, GATE)
        north, south = (GATE if land.network.has_road(site.cell, (0, j)) else 0 for j in (-1, 1))
        self._pave(site, north, south)
        self._square()
        for turn in (0, 180):
            for way in (-1, 1):
                self._row(at(turn=turn), way, STREET + 0.5, SQUARE + 1.2, SQUARE + 11)
                self._row(at(turn=turn), way, SQUARE + 0.5, STREET + 2, length)
        for turn in (90, 270):
            for way in (-1, 1):
                self._row(at(turn=turn), way, SQUARE + 9, STREET + 2, length - 6)
        self._gardens()

    def show_house(self) -> tuple[House, np.ndarray]:
        """One with nothing before its door; of those, the tallest that is nearest to the middle."""

        def merit(pair: tuple[House, np.ndarray]) -> tuple[bool, int, float]:
            house, frame = pair
            approach = (np.linalg.inv(self.frame) @ frame @ (0, 0, house.half_z + 3, 1))[:3:2]
            free = np.abs(approach).max() > SQUARE + 2 and np.linalg.norm(approach - _LAMPS, axis=1).min() > 2
            return bool(free), house.storeys, -float(np.hypot(*approach))

        return max(self.houses, key=merit)

    def _put(self, mesh: Mesh, local: np.ndarray, tags: str = "prop") -> None:
        self._instances.add(mesh, self.frame @ local, tags)

    def _claim(self, local: np.ndarray, half_x: float, half_z: float) -> bool:
        """Takes a rectangle, if it is free and on level ground."""
        x, z = local[0, 3], local[2, 3]
        reach_x, reach_z = np.abs(local[:3:2, :3:2]) @ (half_x, half_z)
        free = all(abs(x - u) > reach_x + a or abs(z - v) > reach_z + b for u, v, a, b in self._taken)
        if not free or np.hypot(abs(x) + reach_x, abs(z) + reach_z) > LEVEL:
            return False
        self._taken.append((x, z, reach_x, reach_z))
        return True

    def _pave(self, site: Site, north: float, south: float) -> None:
        palette = self._kit.palette
        blocks: list[Block] = [
            ((-SQUARE, -0.2, -SQUARE), (SQUARE, PAVEMENT, SQUARE), palette.paving),
            ((-GATE, -0.2, -STREET), (GATE, PAVEMENT, STREET), palette.cobbles),
            ((-STREET, -0.2, -max(north, SQUARE)), (STREET, PAVEMENT, max(south, SQUARE)), palette.cobbles),
        ]
        self.paving = np.array([block[:2] for block in blocks])[..., ::2]
        self._put(joined("streets {} {}".format(*site.cell), carved(blocks, 2.6)), at(), "terrain")
        for half in ((SQUARE, SQUARE), (GATE, STREET)):
            self._land.occupy(self.frame, *half)
        self._taken += [(0, 0, SQUARE, SQUARE), (0, 0, LEVEL, STREET), (0, 0, STREET, LEVEL)]

    def _square(self) -> None:
        kit, props, random = self._kit, self._kit.props, self._random
        tower = at(BELFRY[0], 0, BELFRY[1], turn=90)
        self._put(kit.belfries[random.integers(len(kit.belfries))], tower, "building tower")
        self._taken.append((*BELFRY, TOWER, TOWER))
        self._land.occupy(self.frame @ tower, 3, 3)
        y = PAVEMENT
        self._put(props.fountain, at(6.8, y, -6.8))
        for x, z, turn in ((-7.2, -10, 0), (-9.8, 6.2, 90), (-7, 10.6, 180)):
            here = at(x, y, z, turn + random.uniform(-8, 8))
            self._put(props.stalls[random.integers(len(props.stalls))], here)
            self._put(props.crate, here @ at(-1.95, 0, 0.3, random.uniform(0, 90)))
            self._put(props.barrel, here @ at(1.9, 0, 0.2))
        self._put(props.cart, at(-8, y, -5.4, random.uniform(60, 110)))
        self._put(props.bunting, at(-3.9, y, 0, 90))
        for x, z, plant in (
            (4.4, 7, kit.flora.maple[0]),
            (9.5, 7, kit.flora.maple[1]),
            (4.2, -10.6, kit.flora.roses),
        ):
            self._put(props.planter, at(x, y, z))
            self._put(plant, at(x, y + 0.3, z, random.uniform(0, 360), scale=0.6), "foliage")
        for x, z, turn in ((11.2, -8, 270), (7, -11.2, 0), (7, 7, 180)):
            self._put(props.bench, at(x, y, z, turn))
        for x, z in _LAMPS:
            self._put(props.street_lamp, at(x, y, z), "prop lamp")

    def _row(self, street: np.ndarray, way: int, start: float, setback: float, end: float) -> None:
        """Houses on the -Z side of a street along X, from `start` to `end` in the direction `way`."""
        random, along = self._random, start
        while along < end - 7:
            house = self._kit.houses[random.integers(len(self._kit.houses))]
            depth = setback + house.half_z + random.uniform(0, 1.5)
            local = street @ at(way * (along + house.half_x + 0.9), 0, -depth, random.uniform(-4, 4))
            if self._claim(local, house.half_x + 0.6, house.half_z + 0.6):
                self._house(house, local)
                along += 2 * house.half_x + random.uniform(1.8, 4)
            else:
                along += 1.5

    def _house(self, house: House, local: np.ndarray) -> None:
        props, random = self._kit.props, self._random
        self._put(house.mesh, local, "building")
        self._land.occupy(self.frame @ local, house.half_x, house.half_z)
        self.houses.append((house, self.frame @ local))
        x, z = house.half_x - WALL, house.half_z - WALL
        # The strip from the door to the middle of the room stays free.
        for storey in range(house.storeys):
            floor = local @ at(y=FLOOR + storey * STOREY)
            dining = floor @ at(0.5 * x, 0, z - 1.35, random.uniform(-8, 8))
            furniture = [(props.table, dining), (props.dresser, floor @ at(0.9, 0, 0.26 - z))][: 2 - storey]
            for u, turn in ((-0.4, 0), (0.4, 0), (-0.4, 180), (0.4, 180)):
                seat = at(turn=turn) @ at(u, 0, -0.72, random.uniform(-15, 15))
                furniture.append((props.chair, dining @ seat))
            if storey == house.storeys - 1:
                furniture.append(
                    (props.beds[random.integers(len(props.beds))], floor @ at(1.1 - x, 0, z - 0.75))
                )
            else:
                furniture.append((props.bench, floor @ at(1.3 - x, 0, z - 0.35, 180)))
            furniture.append((props.barrel if storey == 0 else props.crate, floor @ at(x - 0.5, 0, 0.5 - z)))
            for mesh, place in furniture:
                self._put(mesh, place, "prop furniture")
        self._put(props.ceiling_lamp, local @ at(0.4 * x, FLOOR + STOREY - SLAB, z - 1.35), "prop lamp")
        front = house.half_z + 0.55
        for side in (-1, 1):
            clutter = [props.barrel, props.bench, props.jar, props.woodpile, props.crate][random.integers(5)]
            self._put(clutter, local @ at(side * random.uniform(2, x - 0.6), 0, front))
        if random.random() < 0.6:
            place = at(random.choice([-1, 1]) * (x + 0.9), 0, front, random.uniform(0, 360), scale=0.65)
            self._put(self._kit.flora.roses, local @ place, "foliage")

    def _gardens(self) -> None:
        flora, random = self._kit.flora, self._random
        trees = flora.maple + flora.birch + flora.oak + flora.poplar
        for x, z, turn, scale, pick in random.uniform(
            (-58, -58, 0, 0.6, 0), (58, 58, 360, 1, len(trees)), (140, 5)
        ):
            if self._claim(at(x, 0, z), 4.2 * scale, 4.2 * scale):
                self._put(trees[int(pick)], at(x, 0, z, turn, scale=scale), "foliage tree")
