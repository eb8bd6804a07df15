"""The one tile that holds all animated pieces. While it keeps its members it is only refitted."""

import numpy as np

from kernels.arrays import Array
from kernels.bvh.refit import Links, refit
from kernels.core.levels import Residency
from sandbox.streaming.refits import DECAY
from sandbox.streaming.structure import MOVING_TILE, Structure

_MARGIN = 0.1  # of its size: the joint holds it loosely, so that the joint too is seldom built anew


class MovingTile:
    def __init__(self, structure: Structure) -> None:
        self._structure = structure
        self._shapes, self._rows, self._known = np.empty(0, int), Array(0, np.int32), (0, 0)
        self._fitted: object = None  # the tile that the costs are of
        self._fresh = self._cost = 0.0

    @property
    def has_decayed(self) -> bool:
        return self._structure.tiles.get(MOVING_TILE) is self._fitted and self._cost > DECAY * self._fresh

    def refit(self, residency: Residency, transforms: Array, boxes: np.ndarray) -> None:
        """To the shapes that its pieces hold, in these places. `boxes` are those of all shapes' trees."""
        structure, shapes = self._structure, self._structure.scene.shapes
        if (tile := structure.tiles.get(MOVING_TILE)) is None:
            return
        if self._known != (known := (len(shapes.meshes), len(shapes.moving))):
            self._shapes, self._known = np.unique(shapes.chains[shapes.of_instance[shapes.moving]]), known
            self._rows = Array.of(np.searchsorted(self._shapes, np.arange(known[0])), np.int32)
        tables = (
            Array.of(structure.roots[self._shapes], np.int32),
            Array.of(boxes[self._shapes].reshape(-1, 3)),
        )
        links = Links(residency.traced, transforms, self._rows, *tables)
        costs, (box,) = refit(structure.bvh, structure.scene.geometry, [tile.root], [tile.nodes], links)
        self._cost = costs[0]
        if tile is not self._fitted:
            self._fitted, self._fresh = tile, costs[0]
        if (box[0] < tile.box[0]).any() or (box[1] > tile.box[1]).any():
            tile.box = box + _MARGIN * np.ptp(box, axis=0).max() * np.array([[-1], [1]])
            structure.build()
