"""What each piece holds in the BVH, and bringing the BVH in line when that changes."""

from dataclasses import dataclass, replace

import numpy as np

from kernels.arrays import Array
from kernels.bvh.layout import ALWAYS, AS_FIRST, AS_SECOND
from kernels.bvh.rays import World
from kernels.core.geometry import BAKED
from kernels.core.levels import NO_SHAPE, Residency
from kernels.core.scatter import copy_at, write_at
from sandbox.device.boxes import moved_boxes
from sandbox.device.scene import DeviceScene
from sandbox.streaming.budget import FIRST, PINNED, SECOND
from sandbox.streaming.moving_tile import MovingTile
from sandbox.streaming.pool import PoolFull
from sandbox.streaming.refits import Refitter, Refreshed
from sandbox.streaming.structure import MOVING_TILE, NONE, Members, Structure, entry_records, tile_keys


@dataclass
class Work:
    built: np.ndarray  # shapes
    evictions: int
    tiles_built: int
    peak_bytes: int


class Residents:
    def __init__(self, scene: DeviceScene, budget: int | None, tile_size: float) -> None:
        self.structure, self._tile_size = Structure(scene, budget), tile_size
        self.held = np.empty((0, 3), np.int64)  # shapes, in the columns FIRST, SECOND and PINNED
        self.linked = NONE  # the pieces that rays meet, in no order
        self._blends, self._holds = NONE, NONE  # for each piece; how many hold each shape
        # Where the BVH has each piece, which may lag behind where it is.
        self.tiles, self.baked, self._transforms = NONE, np.empty(0, bool), np.empty((0, 3, 4))
        self._moved: list[np.ndarray] = []  # pieces, and the tiles that they left
        self._left: list[np.ndarray] = []
        self._moving_tile, self._has_stirred = MovingTile(self.structure), False
        self.refitter, self._boxes = (
            Refitter(self.structure),
            np.empty((0, 2, 3)),
        )  # of shapes, as their trees are
        self.follow(scene)

    def follow(self, scene: DeviceScene) -> None:
        """Take in a scene's new shapes and pieces."""
        self.structure.follow(scene)
        if added := len(scene.shapes.meshes) - len(self._holds):
            self._holds = np.append(self._holds, np.zeros(added, int))
            self._boxes = np.concatenate([self._boxes, np.zeros((added, 2, 3))])
        known = len(self.held)
        if added := len(scene.shapes.baked) - known:
            self._fetch_moving()
            self.held = np.concatenate([self.held, np.full((added, 3), NO_SHAPE)])
            self._blends = np.append(self._blends, np.zeros(added, int))
            self.tiles = np.append(self.tiles, self._tiles_of(slice(known, None)))
            self.baked = np.append(self.baked, scene.shapes.baked[known:])
            self._transforms = np.concatenate([self._transforms, scene.shapes.transforms[known:]])
            self._residency = Residency(True, Array.of(self._traced(np.arange(len(self.held))), np.int32))
            self._device_transforms = Array.of(self._transforms.reshape(-1, 4))

    def _tiles_of(self, pieces: np.ndarray | slice) -> np.ndarray:
        scene = self.structure.scene
        keys = tile_keys(scene.instance_boxes[pieces], self._tile_size, scene.origin)
        return np.where(scene.shapes.moving[pieces], MOVING_TILE, keys)

    def _traced(self, pieces: np.ndarray) -> np.ndarray:
        rows = np.empty((len(pieces), 4), np.int32)
        rows[:, :2], rows[:, 2] = self.held[pieces, :PINNED], self._blends[pieces]
        rows[:, 3] = np.where(self.baked[pieces], BAKED, pieces)
        return rows

    @property
    def world(self) -> World:
        world = self.structure.scene.world(self.structure.bvh, self._residency)
        return replace(world, geometry=replace(world.geometry, transforms=self._device_transforms))

    @property
    def has_moves(self) -> bool:
        """That may change what pieces cost."""
        return bool(self._moved)

    def is_linked(self, pieces: np.ndarray) -> np.ndarray:
        return (self.held[pieces, FIRST] != NO_SHAPE) | (self.held[pieces, SECOND] != NO_SHAPE)

    def catch_up(self, pieces: np.ndarray) -> None:
        """Take these pieces' new places, from the next `hold` on."""
        if len(pieces) == 0:
            return
        scene = self.structure.scene
        source, target = (
            array.view(np.float32, 12) for array in (scene.geometry.transforms, self._device_transforms)
        )
        copy_at(source, target, pieces)
        moving = scene.shapes.moving[pieces]
        self._has_stirred |= bool(moving.any())
        if len(pieces := pieces[~moving]):
            self._moved.append(pieces)
            self._left.append(self.tiles[pieces[self.is_linked(pieces)]])
            self.tiles[pieces], self.baked[pieces] = self._tiles_of(pieces), scene.shapes.baked[pieces]
            self._transforms[pieces] = scene.shapes.transforms[pieces]

    def refresh(self, due: np.ndarray, work: float) -> Refreshed:
        """See `Refitter`. Rays may be traced again after the next `hold` or `refit_moving`."""
        done = self.refitter(due, work)
        if len(shapes := np.append(done.refitted, done.rebuilt)):
            self._boxes[shapes], self._has_stirred = self.structure.scene.boxes[shapes], True
        return done

    def refit_moving(self) -> None:
        """Let rays meet what animated pieces hold now, in their new poses."""
        if self._has_stirred:
            self._moving_tile.refit(self._residency, self._device_transforms, self._boxes)
        self._has_stirred = False

    def _fetch_moving(self) -> None:
        """Where the BVH has animated pieces is kept only on the device, until it is needed here."""
        if len(pieces := np.flatnonzero(self.tiles == MOVING_TILE)):
            rows = self._device_transforms.read(3 * pieces[0], 3 * (pieces[-1] + 1 - pieces[0]))
            self._transforms[pieces] = rows.reshape(-1, 3, 4)[pieces - pieces[0]]

    def holdings(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What to give `hold` to come back to this."""
        return np.arange(len(self.held)), self.held.copy(), self._blends.copy()

    def changes(self, pieces: np.ndarray, held: np.ndarray, blends: np.ndarray) -> tuple[np.ndarray, bool]:
        """Which of these rows `hold` would change, and whether rays would meet anything else then."""
        differs, reblended = held != self.held[pieces], blends != self._blends[pieces]
        return differs.any(axis=1) | reblended, bool(differs[:, :PINNED].any() or reblended.any())

    def hold(self, pieces: np.ndarray, held: np.ndarray, blends: np.ndarray) -> Work:
        """Give these pieces these shapes. `blends` are out of DRAWS."""
        if self._moving_tile.has_decayed and self._has_stirred:
            self._left.append(np.array([MOVING_TILE]))
        work = self._hold(pieces, held, blends)
        self.refit_moving()
        return work

    def _hold(self, pieces: np.ndarray, held: np.ndarray, blends: np.ndarray) -> Work:
        structure = self.structure
        if len(pieces) == 0 and not self._left:
            return Work(NONE, 0, 0, structure.nbytes)
        before = self.held[pieces]
        differs = (held[:, FIRST] != before[:, FIRST]) | (held[:, SECOND] != before[:, SECOND])
        relinked, is_moving = pieces[differs], differs & (self.tiles[pieces] == MOVING_TILE)
        if is_moving.any():  # a refit can link a piece to another level, but neither add a link nor drop one
            self._has_stirred = True
            differs &= ~is_moving | ((held == NO_SHAPE) != (before == NO_SHAPE))[:, :PINNED].any(axis=1)
        news = np.unique(np.concatenate([relinked, pieces[blends != self._blends[pieces]], *self._moved]))
        was_linked = self.is_linked(relinked)
        self.held[pieces], self._blends[pieces] = held, blends
        write_at(self._residency.traced, news, self._traced(news))
        moved = [self.tiles[moved[self.is_linked(moved)]] for moved in self._moved]
        stale = np.unique(np.concatenate([self.tiles[pieces[differs]], *self._left, *moved]))
        self._moved, self._left = [], []
        now_linked = self.is_linked(relinked)
        if (was_linked & ~now_linked).any():
            self.linked = self.linked[self.is_linked(self.linked)]
        self.linked = np.append(self.linked, relinked[now_linked & ~was_linked])

        changed = held != before
        taken, given_up = held[changed & (held != NO_SHAPE)], before[changed & (before != NO_SHAPE)]
        np.add.at(self._holds, taken, 1)
        np.subtract.at(self._holds, given_up, 1)
        leaving, arriving = given_up[self._holds[given_up] == 0], taken[structure.starts[taken] < 0]
        if len(stale) + len(leaving) + len(arriving) == 0:
            return Work(NONE, 0, 0, structure.nbytes)
        evictions, swapped = 0, NONE
        arriving = np.unique(arriving)
        self._boxes[arriving] = structure.scene.boxes[arriving]
        if len(leaving):
            # A level that is being replaced goes only once the new one is there, if both fit the pool.
            leaving = np.unique(leaving)
            is_swap = np.isin(leaving, before[np.isin(held, arriving).any(axis=1)])
            structure.evict(leaving[~is_swap])
            evictions, swapped = len(leaving), leaving[is_swap]
        if MOVING_TILE in stale[:1]:
            self._fetch_moving()
        structure.clear_tiles(stale)
        tiles = self.tiles[self.linked]
        members = self._members(
            self.linked[stale.take(stale.searchsorted(tiles), mode="clip") == tiles] if len(stale) else NONE
        )
        tile_count = len(structure.tiles)
        try:
            structure.build(arriving, members)
        except PoolFull:
            structure.evict(swapped)
            structure.build(arriving[structure.starts[arriving] < 0], members)
            swapped = NONE
        peak = structure.nbytes
        self.refitter.built(arriving)
        if len(swapped):
            structure.evict(swapped)
        return Work(arriving, evictions, len(structure.tiles) - tile_count, peak)

    def _members(self, pieces: np.ndarray) -> Members:
        pieces = np.sort(pieces)  # so that a tile's tree does not depend on the order of arrival
        held = self.held.take(pieces, axis=0)
        rows, columns = np.nonzero(held[:, :PINNED] != NO_SHAPE)
        pieces, shapes = pieces[rows], held[rows, columns]
        baked, transforms = self.baked[pieces], self._transforms.take(pieces, axis=0)
        roles = np.where(
            held[rows, SECOND] == NO_SHAPE, ALWAYS, np.where(columns == FIRST, AS_FIRST, AS_SECOND)
        )
        entered = ~baked | (roles != ALWAYS)
        entries = entry_records(transforms[entered], pieces[entered], baked[entered], roles[entered])
        return Members(
            self.tiles[pieces],
            moved_boxes(self._boxes.take(shapes, axis=0), transforms, baked),
            shapes,
            entered,
            entries,
        )
