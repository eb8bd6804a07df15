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


def rest_weights(node: Entry, document: Document) -> tuple[float, ...]:
    """One for each morph target of the node's mesh."""
    mesh = node.follow("mesh", document.meshes)
    count = max((len(primitive.children("targets")) for primitive in mesh.children("primitives")), default=0)
    return (node if "weights" in node else mesh).numbers("weights", (0.0,) * count) if count else ()


def joint_sets(attributes: Entry) -> int:
    """Each holds four joints for a vertex."""
    count = 0
    while f"JOINTS_{count}" in attributes:
        count += 1
    return count
