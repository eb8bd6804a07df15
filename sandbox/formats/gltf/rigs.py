"""Skins and morph targets."""

from typing import NamedTuple

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry


class Skin(NamedTuple):
    nodes: np.ndarray
    inverse_binds: np.ndarray  # (joints, 4, 4), from the mesh to each joint


def read_skin(skin: Entry, nodes: list[Entry], accessors: Accessors) -> Skin:
    joints = np.array(skin.indices("joints", nodes), int)
    if not len(joints):
        raise skin.wrong("joints", "at least one node")
    matrices = np.tile(np.eye(4), (len(joints), 1, 1))
    if "inverseBindMatrices" in skin:
        stored = accessors.read(skin, "inverseBindMatrices", "MAT4")
        if len(stored) < len(joints):
            raise InputError(f"{skin.place} has {len(joints)} joints but {len(stored)} inverseBindMatrices")
        matrices[:, :3] = stored[: len(joints)].reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3]
    return Skin(joints, matrices)


class RestWeights:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._counts: dict[Entry, int] = {}

    def of(self, node: Entry) -> tuple[float, ...]:
        """One for each morph target of the node's mesh."""
        if "mesh" not in node:
            return ()
        mesh = node.follow("mesh", self._document.meshes)
        if mesh not in self._counts:
            counts = (len(primitive.children("targets")) for primitive in mesh.children("primitives"))
            self._counts[mesh] = max(counts, default=0)
        count = self._counts[mesh]
        self._document.unpacking(32 * count, node)
        return (node if "weights" in node else mesh).numbers("weights", (0.0,) * count) if count else ()


def joint_sets(attributes: Entry) -> int:
    """Each holds four joints for a vertex."""
    count = 0
    while f"JOINTS_{count}" in attributes:
        count += 1
    return count
