"""What each instance holds in the BVH, and bringing the BVH in line when that changes."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.layout import ALWAYS, AS_FIRST, AS_SECOND
from kernels.bvh.rays import World
from kernels.core.geometry import BAKED
from kernels.core.levels import NO_SHAPE, Residency
from kernels.core.scatter import write_at
from sandbox.device.scene import DeviceScene
from sandbox.streaming.budget import FIRST, PINNED, SECOND
from sandbox.streaming.pool import PoolFull
from sandbox.streaming.structure import Members, Structure, entry_records, tile_keys

_NOT_TRACED = (NO_SHAPE, NO_SHAPE, 0, BAKED)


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
        self.holders = np.empty(0, np.int64)  # the instances that hold any, ascending
        self._traced = np.empty((0, 4), np.int32)
        # Where the BVH has each instance, which may lag behind where it is.
        self.tiles, self.baked, self._transforms = (
            np.empty(0, np.int64),
            np.empty(0, bool),
            np.empty((0, 3, 4)),
        )
        self._stale: list[np.ndarray] = []  # tiles to build again
        self.follow(scene)

    def follow(self, scene: DeviceScene) -> None:
        """Take in a scene's new shapes and instances."""
        self.structure.follow(scene)
        known = len(self.held)
        if added := len(scene.shapes.baked) - known:
            self.held = np.concatenate([self.held, np.full((added, 3), NO_SHAPE)])
            self._traced = np.concatenate(
                [self._traced, np.tile(np.array(_NOT_TRACED, np.int32), (added, 1))]
            )
            self.residency = Residency(True, Array.of(self._traced, np.int32))
            self.tiles = np.append(
                self.tiles, tile_keys(scene.instance_boxes[known:], self._tile_size, scene.origin)
            )
            self.baked = np.append(self.baked, scene.shapes.baked[known:])
            self._transforms = np.concatenate([self._transforms, scene.shapes.transforms[known:]])

    @property
    def world(self) -> World:
        return self.structure.scene.world(self.structure.bvh, self.residency)

    def catch_up(self, instances: np.ndarray) -> None:
        """Take these instances' new places, from the next `hold` on."""
        scene, linked = self.structure.scene, self.held[instances, :PINNED].max(axis=1) != NO_SHAPE
        self._stale.append(self.tiles[instances[linked]])
        self.tiles[instances] = tile_keys(scene.instance_boxes[instances], self._tile_size, scene.origin)
        self.baked[instances], self._transforms[instances] = (
            scene.shapes.baked[instances],
            scene.shapes.transforms[instances],
        )
        self._stale.append(self.tiles[instances[linked]])

    def hold(self, instances: np.ndarray, held: np.ndarray, blends: np.ndarray) -> Work:
        """Give these instances, which must include all holders, these shapes. `blends` are out of DRAWS."""
        structure, before = self.structure, self.held[instances]
        traced = np.column_stack(
            [held[:, :PINNED], blends, np.where(self.baked[instances], BAKED, instances)]
        )
        if len(news := np.flatnonzero((traced != self._traced[instances]).any(axis=1))):
            self._traced[instances[news]] = traced[news]
            write_at(self.residency.traced, instances[news], traced[news])
        changed = held != before
        if not changed.any() and not self._stale:
            return Work(instances[:0], 0, 0, structure.nbytes)
        stale = np.unique(
            np.concatenate([*self._stale, self.tiles[instances[changed[:, FIRST] | changed[:, SECOND]]]])
        )
        self.held[instances], self.holders, self._stale = held, instances[held.max(axis=1) != NO_SHAPE], []

        # A level that is being replaced goes only once the new one is there, if the pool has room for both.
        used = np.zeros(len(structure.starts) + 1, bool)
        used[held] = used[NO_SHAPE] = True
        leaving, arriving = (
            np.unique(before[changed & ~used[before]]),
            np.unique(held[changed & (held != NO_SHAPE)]),
        )
        arriving = arriving[structure.starts[arriving] < 0]
        swapped = np.isin(leaving, before[np.isin(held, arriving).any(axis=1)])
        structure.evict(leaving[~swapped])
        structure.clear_tiles(stale)
        members = self._members(self.holders[np.isin(self.tiles[self.holders], stale)])
        try:
            structure.build(arriving, members)
            peak = structure.nbytes
            structure.evict(leaving[swapped])
        except PoolFull:
            structure.evict(leaving[swapped])
            structure.build(arriving[structure.starts[arriving] < 0], members)
            peak = structure.nbytes
        return Work(arriving, len(leaving), len(np.unique(members.tiles)), peak)

    def _members(self, instances: np.ndarray) -> Members:
        rows, columns = np.nonzero(self.held[instances, :PINNED] != NO_SHAPE)
        instances = instances[rows]
        shapes, baked, transforms = (
            self.held[instances, columns],
            self.baked[instances],
            self._transforms[instances],
        )
        roles = np.where(
            self.held[instances, SECOND] == NO_SHAPE, ALWAYS, np.where(columns == FIRST, AS_FIRST, AS_SECOND)
        )
        entered = ~baked | (roles != ALWAYS)
        entries = entry_records(transforms[entered], instances[entered], baked[entered], roles[entered])
        boxes = self.structure.scene.boxes_of(shapes, transforms, baked)
        return Members(self.tiles[instances], boxes, shapes, entered, entries)
