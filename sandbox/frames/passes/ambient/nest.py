"""Where probes and cube maps go: one grid over the scene, and windows of ever finer grids around the eye.

The grids are fixed in the world, and are baked and cached in bricks. So a window that follows the eye
only fetches its new bricks, as a game would stream them.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kernels.ambient.lattice import SIGHT, SIGHT_SIDE, SIGHT_STEPS, Lattice, in_sight
from kernels.ambient.survey import look_around
from kernels.arrays import Array
from kernels.bvh.rays import World
from kernels.runtime import FAR
from sandbox.frames.passes.ambient.baking import Arrays, Bakery
from sandbox.frames.progress import aside

_MOST_GRIDS = 12
_MOST_SHIFT, _CLEARANCE = 0.45, 0.2  # in spacings: how far a site may move, and the room that it seeks
_BURIED = 0.6  # the share of a site's rays that meet the backs of triangles, from which it is in a solid


@dataclass(frozen=True)
class Layout:
    what: str
    cells: int  # of the coarsest grid, across a scene that is a cube
    ratio: int  # of one grid's spacing to the next
    brick: int  # sites along its side
    window: tuple[int, int, int]  # in bricks
    fade: float  # in spacings
    per_room: float  # the spacing that is wanted, over the distance of the eye's surroundings
    at_once: int  # bricks


# Is given sites' places, their seeds and the spacing. Gives arrays with a row for each, the harmonics first.
Bake = Callable[[np.ndarray, np.ndarray, float], Arrays]
# Is given a window's counts of sites, and their places, distances and bakes. Gives those for the device.
Finish = Callable[[np.ndarray, Arrays], Arrays]


class Grid:
    """Sites lie in the middles of cells, and there is a layer of them outside the scene's bounds."""

    def __init__(self, bounds: np.ndarray, spacing: float, layout: Layout, is_whole: bool) -> None:
        self.spacing, self._layout = spacing, layout
        inner = np.ceil((bounds[1] - bounds[0]) / spacing - 1e-6).astype(int)
        self.start = bounds.mean(axis=0) - (inner + 1) / 2 * spacing
        self._all = -(-(inner + 2) // layout.brick)
        self.bricks = self._all if is_whole else np.minimum(self._all, layout.window)
        self.counts = self.bricks * layout.brick

    def window(self, eye: np.ndarray) -> tuple[tuple[int, ...], np.ndarray]:
        """Its first brick, and its rows of the lattice. The box that it serves glides with the eye."""
        brick, fade, last = self._layout.brick, self._layout.fade, self._all * self._layout.brick - 1
        reach = (self.counts - 1 - brick) / 2
        middle = np.clip((eye - self.start) / self.spacing, reach - fade, last - reach + fade)
        first = np.clip(np.floor((middle - reach) / brick), 0, self._all - self.bricks)
        rows = np.zeros((4, 4))
        rows[0], rows[1, :3] = (*self.start + first * brick * self.spacing, self.spacing), self.counts
        for row, sign in ((2, -1), (3, 1)):
            edge = self.start + (middle + sign * reach) * self.spacing
            rows[row] = *np.where(self.bricks == self._all, sign * FAR, edge), fade * self.spacing
        return tuple(first.astype(int).tolist()), rows


class Nest:
    """Keeps the lattice and its sites' arrays on the device as the eye moves."""

    def __init__(self, bakery: Bakery, layout: Layout, spacing: float | None) -> None:
        self._bakery, self._layout, self._wanted = bakery, layout, spacing
        sides = bakery.bounds[1] - bakery.bounds[0]
        # A flat scene has few layers, and so can have more sites in each.
        choices = sides.max() / np.arange(layout.cells, 2 * layout.cells + 1)
        fits = (np.ceil(sides / choices[:, None] - 1e-6) + 2).prod(axis=1) <= (layout.cells + 2) ** 3
        widest = float(choices[fits][-1])
        if spacing:
            widest = spacing * layout.ratio ** min(self._steps(widest, spacing, np.ceil), _MOST_GRIDS - 1)
            widest = max(widest, float(choices[fits][-1]))
        self.grids = [Grid(bakery.bounds, widest, layout, True)]
        self._measured: tuple[np.ndarray, float] | None = None
        self._windows: list[tuple[int, ...]] = []
        self._eye: np.ndarray | None = None
        self._all: list[Array] = []
        self.arrays: list[Array] = []  # what the bake gives

    def _steps(self, wide: float, fine: float, rounding: Callable[[float], float] = round) -> int:
        return max(int(rounding(np.log(wide / fine) / np.log(self._layout.ratio))), 0)

    @property
    def sites(self) -> int:
        return sum(int(grid.counts.prod()) for grid in self.grids)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.lattice.places, self.lattice.distances, *self.arrays))

    def refine(self, eye: np.ndarray) -> None:
        """Add finer grids if the eye has come close to things. None is ever taken away."""
        if self._measured and np.linalg.norm(eye - self._measured[0]) < self._measured[1]:
            return
        room = FAR if self._wanted else room_around(self._bakery, eye)
        self._measured, widest = (eye, room / 2), self.grids[-1].spacing
        steps = min(self._steps(widest, self._wanted or room * self._layout.per_room), _MOST_GRIDS - 1)
        for step in range(len(self.grids), steps + 1):
            self.grids.insert(
                0, Grid(self._bakery.bounds, widest / self._layout.ratio**step, self._layout, False)
            )

    def follow(
        self, eye: np.ndarray, name: str, bake: Bake, finish: Finish = lambda _, tables: tables
    ) -> None:
        """`name` holds all that the bake depends on. It must be the same at each call."""
        if self._eye is not None and np.array_equal(eye, self._eye):
            return
        self.refine(eye)
        windows, boxes = zip(*(grid.window(eye) for grid in self.grids), strict=True)
        rows, counts = np.array(boxes), np.array([grid.counts.prod() for grid in self.grids])
        rows[:, 1, 3] = firsts = np.cumsum(counts) - counts
        if len(windows) != len(self._windows):
            self._windows, self._all = [()] * len(windows), []
        for index, (grid, window) in enumerate(zip(self.grids, windows, strict=True)):
            if window != self._windows[index]:
                tables = finish(grid.counts, self._fetch(grid, window, name, bake))
                self._upload(tables, firsts[index], counts.sum())
                self._windows[index] = window
        places, distances, *self.arrays = self._all
        self.lattice, self._eye = Lattice(len(windows), Array.of(rows.reshape(-1, 4)), places, distances), eye

    def _upload(self, tables: Arrays, first: int, total: int) -> None:
        """Each table is (sites, elements for each, lanes)."""
        if not self._all:
            self._all = [
                Array(total * t.shape[1], t.dtype, t.shape[2] if t.ndim > 2 else None) for t in tables
            ]
        for array, table in zip(self._all, tables, strict=True):
            array.write(table.reshape(-1, *table.shape[2:]), first * table.shape[1])

    def _fetch(self, grid: Grid, window: tuple[int, ...], name: str, bake: Bake) -> Arrays:
        layout, side = self._layout, self._layout.brick
        bricks = list(itertools.product(*(range(a, a + n) for a, n in zip(window, grid.bricks, strict=True))))
        names = {brick: f"{layout.what} {name} {grid.spacing!r} {brick}" for brick in bricks}
        found = {brick: arrays for brick in bricks if (arrays := self._bakery.find(names[brick]))}
        missing = [brick for brick in bricks if brick not in found]
        for done in range(0, len(missing), layout.at_once):
            with aside(f"baking {layout.what} {grid.spacing:.3g} m apart") as status:
                status.count(done * side**3, len(missing) * side**3, layout.what)
                some = missing[done : done + layout.at_once]
                points = (side * np.array(some)[:, None] + np.argwhere(np.ones((side,) * 3))).reshape(-1, 3)
                tables = self._bake_sites(grid, points, bake)
            for index, brick in enumerate(some):
                own = tuple(table[index * side**3 :][: side**3].copy() for table in tables)
                found[brick] = self._bakery.keep(names[brick], own)
        order = np.arange(grid.counts.prod()).reshape(*grid.bricks, side, side, side)
        order = order.transpose(0, 3, 1, 4, 2, 5).ravel()
        return tuple(np.concatenate(parts)[order] for parts in zip(*map(found.get, bricks), strict=True))

    def _bake_sites(self, grid: Grid, points: np.ndarray, bake: Bake) -> Arrays:
        world, places = self._bakery.world, grid.start + points * grid.spacing
        shifts = _into_the_open(world, places, grid.spacing)
        places += shifts * grid.spacing
        sights = look_around(world, places, SIGHT * grid.spacing, SIGHT_SIDE)[0] / grid.spacing
        baked = bake(places, points @ (73856093, 19349663, 83492791) % 2**31, grid.spacing)
        is_open = ((sights < 0).mean(axis=1) < _BURIED) & (baked[0][:, 0].max(axis=1) > 0)
        distances = (np.abs(sights) * (SIGHT_STEPS / SIGHT) + 0.5).astype(np.uint8)
        return np.column_stack([shifts, is_open]).astype(np.float32)[:, None], distances, *baked


def _into_the_open(world: World, places: np.ndarray, spacing: float) -> np.ndarray:
    """Shifts, in spacings, that take sites out of solids where a short one can, and away from surfaces."""
    shifts = np.tile([0.0013, 0.0031, 0.0017], (len(places), 1))  # so that none lies in a modeller's plane
    moving = np.arange(len(places))
    for turn in range(3):
        sights, directions = look_around(world, places[moving] + shifts[moving] * spacing, spacing, 8)
        nearest = np.abs(sights).argmin(axis=1)
        gap = sights[np.arange(len(moving)), nearest] / spacing
        leaves = (gap < 0) & (gap > 0.05 - _MOST_SHIFT) & ((sights < 0).mean(axis=1) >= _BURIED) & (turn == 0)
        steps = np.where(leaves, 0.05 - gap, np.minimum(np.abs(gap) - _CLEARANCE, 0))
        behind = np.abs(sights[np.arange(len(moving)), (directions @ directions.T).argmin(axis=1)[nearest]])
        steps = np.maximum(steps, np.minimum(np.abs(gap) - behind / spacing, 0) / 2)  # to the middle of a gap
        shifts[moving] = np.clip(
            shifts[moving] + steps[:, None] * directions[nearest], -_MOST_SHIFT, _MOST_SHIFT
        )
        moving = moving[steps != 0]
        if not len(moving):
            break
    return shifts


def neighbours(counts: np.ndarray, places: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The (2, n) pairs of a window's sites that are next to each other, in the open and in sight."""
    numbers, pairs = np.arange(counts.prod()).reshape(counts), []
    for axis, step in enumerate(np.eye(3)):
        a, b = (np.delete(numbers, end, axis).ravel() for end in (-1, 0))
        ways = step + places[b, :3] - places[a, :3]
        ways, sites, seen = np.concatenate([ways, -ways]), np.concatenate([a, b]), Array(2 * len(a), np.int32)
        in_sight(
            Array.of(distances.ravel(), np.uint8), Array.of(sites, np.int32), Array.of(ways), len(sites), seen
        )
        pairs.append(
            np.array([a, b])[:, ((seen.read() > 0) & (places[sites, 3] > 0)).reshape(2, -1).all(axis=0)]
        )
    return np.hstack(pairs)


def room_around(bakery: Bakery, eye: np.ndarray) -> float:
    """The median distance of what surrounds the eye."""

    def measure() -> Arrays:
        sights = np.abs(look_around(bakery.world, eye[None], FAR, 32)[0])
        met, size = sights[sights < FAR / 2], np.linalg.norm(bakery.bounds[1] - bakery.bounds[0])
        return (np.array(np.median(met) if len(met) else size, float),)

    return max(float(bakery.cached(f"room {eye.tolist()}", measure)[0]), 1e-30)
