"""MSFT_lod: nodes that take the place of another, at coarser levels."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.meshes import Meshes, Shape
from sandbox.formats.gltf.nodes import IDENTITY, Hierarchy, descendants, is_instanced

_NAME = "MSFT_lod"
_BYTES_FOR_A_NODE = 1024


class Level(NamedTuple):
    shape: Shape
    matrix: tuple[float, ...]  # into the frame of the finest level


class Levels:
    def __init__(self, document: Document, hierarchy: Hierarchy, shown: list[int]) -> None:
        self._document = document
        self._hierarchy = hierarchy
        nodes = document.nodes
        heads = [index for index in shown if nodes[index].has_extension(_NAME)]
        ids = {head: nodes[head].extension(_NAME).indices("ids", nodes) for head in heads}
        self._ids = {head: [i for i in levels if i != head] for head, levels in ids.items() if levels}
        # Some exporters put the coarser nodes in the scene too.
        self.hidden = set(descendants([i for levels in self._ids.values() for i in levels], nodes))

    def of_nodes(self, meshes: Meshes) -> dict[int, tuple[Level, ...]]:
        """Where a level is a tree of nodes, its meshes stand for those of the finest, in their order."""
        chains: dict[int, tuple[Level, ...]] = defaultdict(tuple)
        for head, ids in self._ids.items():
            finest = [index for index in self._with_meshes(head) if index not in self.hidden]
            for top in ids if finest else ():
                parts, frame = self._with_meshes(top), self._frame(head, top)
                if parts and len(parts) != len(finest):
                    self._document.notes["MSFT_lod levels with another number of meshes"] = "left out"
                    continue
                for fine, coarse in zip(finest, parts, strict=False):
                    if level := self._level(fine, coarse, frame, meshes):
                        chains[fine] += (level,)
                    else:
                        self._document.notes["MSFT_lod levels that cannot share a frame"] = "left out"
        return dict(chains)

    def _with_meshes(self, top: int) -> list[int]:
        nodes = self._document.nodes
        below = descendants([top], nodes)
        self._document.unpacking(_BYTES_FOR_A_NODE * len(below), nodes[top])
        return [index for index in below if "mesh" in nodes[index]]

    def _frame(self, head: int, top: int) -> np.ndarray:
        """A level that is a root takes the head's parent; with no transform of its own, the head's place."""
        tree = self._hierarchy
        if tree.parents[top] >= 0:
            return np.eye(4)
        owner = head if np.array_equal(tree.local[top], np.eye(4)) else tree.parents[head]
        return tree.world[owner] if owner >= 0 else np.eye(4)

    def _level(self, fine: int, coarse: int, frame: np.ndarray, meshes: Meshes) -> Level | None:
        shape, skin = meshes.shape(coarse), meshes.shape(fine).skin
        if shape.skin or skin:  # joints put both in world space
            return Level(shape, IDENTITY) if shape.skin and skin else None
        own, other = self._hierarchy.world[fine], frame @ self._hierarchy.world[coarse]
        if np.array_equal(own, other):
            return Level(shape, IDENTITY)
        if not abs(np.linalg.det(own)) > 0:
            return None
        matrix = tuple(np.linalg.solve(own, other).round(9).flat)  # rounded, so that copies share a mesh
        movable = shape.morphing_node is None and not is_instanced(self._document.nodes[fine])
        return Level(shape, matrix) if movable or matrix == IDENTITY else None
