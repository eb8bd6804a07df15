"""The rest pose of a deforming mesh: its default morph weights, then its joints where the nodes put them."""

from typing import NamedTuple

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.entry import Entry
from sandbox.scene.maths import cofactors


class Vertices(NamedTuple):
    positions: np.ndarray
    normals: np.ndarray | None


def joint_matrices(skin: Entry, world: np.ndarray, nodes: list[Entry], accessors: Accessors) -> np.ndarray:
    """From the mesh's space to the world, for each joint."""
    joints = world[skin.indices("joints", nodes)]
    if "inverseBindMatrices" not in skin:
        return joints
    inverse_bind = accessors.read(skin, "inverseBindMatrices", "MAT4")
    if len(inverse_bind) < len(joints):
        raise InputError(f"{skin.place} has {len(joints)} joints but {len(inverse_bind)} inverseBindMatrices")
    return joints @ inverse_bind[: len(joints)].reshape(-1, 4, 4).transpose(0, 2, 1)


def morphed(vertices: Vertices, primitive: Entry, owner: Entry, accessors: Accessors) -> Vertices:
    """`owner` is the node or the mesh that holds the weights."""
    positions, normals = vertices
    targets = primitive.children("targets")
    for target, weight in zip(targets, owner.numbers("weights", (0,) * len(targets)), strict=True):
        if weight and "POSITION" in target:
            offsets = accessors.read(target, "POSITION", "VEC3", rows=len(positions))
            positions = positions + weight * offsets.astype(np.float64)
        if weight and "NORMAL" in target and normals is not None:
            offsets = accessors.read(target, "NORMAL", "VEC3", rows=len(positions))
            normals = normals + weight * offsets.astype(np.float64)
    return Vertices(positions, normals)


def skinned(vertices: Vertices, attributes: Entry, joints: np.ndarray, accessors: Accessors) -> Vertices:
    count = len(vertices.positions)
    blend = np.zeros((count, 4, 4))
    group = 0
    while f"JOINTS_{group}" in attributes:
        indices = accessors.indices(attributes, f"JOINTS_{group}", "VEC4", below=len(joints), rows=count)
        weights = accessors.read(attributes, f"WEIGHTS_{group}", "VEC4", rows=count)
        for column in range(4):
            blend += weights[:, column, None, None] * joints[indices[:, column]]
        group += 1
    # The corner element is the sum of the weights. A vertex without any stays where it is.
    blend[blend[:, 3, 3] == 0] = np.eye(4)
    blend /= blend[:, 3:, 3:]
    linear = blend[:, :3, :3]
    positions = np.einsum("vij,vj->vi", linear, vertices.positions) + blend[:, :3, 3]
    if vertices.normals is None:
        return Vertices(positions, None)
    sign = np.where(np.linalg.det(linear) < 0, -1, 1)[:, None]
    return Vertices(positions, sign * np.einsum("vij,vj->vi", cofactors(linear), vertices.normals))
