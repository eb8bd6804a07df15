"""The trees as they lie in the pool, read back: their boxes by depth, and their quality."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from kernels.bvh.layout import (
    ENTRY_BYTES,
    ENTRY_UNIT,
    FIRST_ENTRY,
    LINK_ROW,
    NODE_ROWS,
    NOTHING,
    leaf_count,
    leaf_slot,
    node_width,
)
from sandbox.scene.maths import inverses
from sandbox.streaming.structure import Structure

# What a box holds, from the root down.
HOLDS = ("tiles", "one tile", "instances", "one instance", "BLAS node", "leaf")
TILES, TILE, INSTANCES, INSTANCE, NODE, LEAF = range(len(HOLDS))
_CORNERS = np.array(list(product((0, 1), repeat=3)))
_QUALITY = [("sah_cost", float), ("area", float), ("depth", int), ("nodes", int), ("leaves", int)]


@dataclass
class Boxes:
    """Those of one depth."""

    corners: np.ndarray  # (n, 8, 3) in the file's coordinates; in an instance they are turned with it
    holds: np.ndarray  # into HOLDS


def corners_of(boxes: np.ndarray) -> np.ndarray:
    """(n, 8, 3) from (n, 2, 3). A corner's number has a bit for each axis."""
    return boxes[:, _CORNERS, np.arange(3)]


class Trees:
    """A copy of the pool as it is now."""

    def __init__(self, structure: Structure) -> None:
        self._structure, self._words = structure, structure.pool.words.read()
        self._rows = self._words.reshape(-1, node_width())

    def children(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of all these nodes: the place of each child's parent among them, its box and its link."""
        parents, lanes = np.nonzero(self._rows[nodes + LINK_ROW] != NOTHING)
        words = self._rows[nodes[parents, None] + np.arange(NODE_ROWS), lanes[:, None]]
        boxes = words.view(np.float32)[:, :LINK_ROW].reshape(-1, 3, 2).transpose(0, 2, 1)
        return parents, boxes.astype(float), words[:, LINK_ROW].astype(int)

    def quality(self, shapes: np.ndarray) -> np.ndarray:
        """A row for each of these resident shapes.

        `sah_cost` is the nodes and triangles that a random line through its box meets, on average.
        """
        found, links = np.zeros(len(shapes), _QUALITY), self._structure.roots[shapes]
        is_leaf = links < 0
        found["area"], found["leaves"] = _areas(self._structure.scene.boxes[shapes]), is_leaf
        trees, links, depth = np.flatnonzero(~is_leaf), links[~is_leaf], 0
        below = np.zeros(len(shapes))
        while len(links):
            np.add.at(found["nodes"], trees, 1)
            parents, boxes, links = self.children(links)
            trees, depth = trees[parents], depth + 1
            if depth == 1:  # a tree that lags behind its pose does not have its shape's box
                firsts = np.flatnonzero(np.diff(trees, prepend=-1))
                hulls = np.minimum.reduceat(boxes[:, 0], firsts), np.maximum.reduceat(boxes[:, 1], firsts)
                found["area"][trees[firsts]] = _areas(np.stack(hulls, axis=1))
            np.add.at(below, trees, _areas(boxes) * np.where(links < 0, leaf_count(links), 1))
            np.add.at(found["leaves"], trees[links < 0], 1)
            found["depth"][trees] = depth
            trees, links = trees[links >= 0], links[links >= 0]
        counts = self._structure.scene.shapes.triangle_counts[shapes]
        found["sah_cost"] = np.where(is_leaf, counts, 1 + below / np.maximum(found["area"], 1e-300))
        return found

    def by_depth(self, choose: Callable[[np.ndarray], np.ndarray] | None = None) -> Iterator[Boxes]:
        """From the root down, through tiles and instances. `choose` picks those to follow, from corners."""
        structure = self._structure
        if structure.bvh.root == NOTHING:
            return
        tiles, origin = list(structure.tiles.values()), structure.scene.origin
        tile_roots, boxes = [tile.root for tile in tiles], np.array([tile.box for tile in tiles])
        boxes = np.array([[boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)]])
        links, above = np.array([structure.bvh.root]), np.array([TILES])
        spaces = np.column_stack([np.eye(3), origin])[None]
        while len(links):
            corners = corners_of(boxes) @ spaces[:, :, :3].transpose(0, 2, 1) + spaces[:, None, :, 3]
            if choose:
                kept = choose(corners)
                corners, links, above, spaces = corners[kept], links[kept], above[kept], spaces[kept]
            is_entry = (links < 0) & (leaf_count(links) == 0)
            holds = np.select(
                [
                    above >= INSTANCE,
                    is_entry | np.isin(links, structure.roots),
                    above >= TILE,
                    np.isin(links, tile_roots),
                ],
                [np.where(links < 0, LEAF, NODE), INSTANCE, INSTANCES, TILE],
                TILES,
            )
            yield Boxes(corners, holds)
            links[is_entry], spaces[is_entry] = self._entries(links[is_entry], origin)
            inner = np.flatnonzero(links >= 0)
            parents, boxes, links = self.children(links[inner])
            above, spaces = holds[inner[parents]], spaces[inner[parents]]

    def _entries(self, links: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their trees' roots, and transforms from those trees' spaces to the file's."""
        firsts = (leaf_slot(links) - FIRST_ENTRY) * (ENTRY_UNIT // 4)
        words = self._words[firsts[:, None] + np.arange(ENTRY_BYTES // 4)].reshape(-1, 4, 4)
        rows = words[:, :3].view(np.float32).astype(float)
        return words[:, 3, 0], np.dstack([inverses(rows[:, :, :3]), rows[:, :, 3] + origin])


def _areas(boxes: np.ndarray) -> np.ndarray:
    sides = boxes[:, 1] - boxes[:, 0]
    return (sides * np.roll(sides, 1, axis=1)).sum(axis=1)
