"""The node hierarchy: where each node is, and which nodes are shown."""

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry

# Each part of a transform: its key in a node, its accessor type in GPU instancing, and its default.
_PARTS = (
    ("translation", "VEC3", (0, 0, 0)),
    ("rotation", "VEC4", (0, 0, 0, 1)),
    ("scale", "VEC3", (1, 1, 1)),
)
_IDENTITY = tuple(np.eye(4).flat)


def world_transforms(nodes: list[Entry]) -> np.ndarray:
    """(nodes, 4, 4) float64."""
    world = _local_transforms(nodes)
    above = _parents(nodes)
    # Each round doubles the number of ancestors folded into a node, so no depth needs recursion.
    for _ in range(len(nodes).bit_length()):
        pending = np.flatnonzero(above >= 0)
        world[pending] = world[above[pending]] @ world[pending]
        above[pending] = above[above[pending]]
    if (above >= 0).any():
        raise InputError(f"the nodes form a cycle: {nodes[above.max()].place} is its own ancestor")
    finite = np.isfinite(world).all(axis=(1, 2))
    if not finite.all():
        raise InputError(f"the transform of {nodes[finite.argmin()].place} overflows")
    return world


def shown_nodes(document: Document) -> list[int]:
    """The nodes of the default scene, or else of the first, or else all; in the file's order."""
    root, nodes = document.root, document.nodes
    scenes = root.children("scenes")
    if not scenes:
        return list(range(len(nodes)))
    pending = (root.follow("scene", scenes) if "scene" in root else scenes[0]).indices("nodes", nodes)
    shown = set()
    while pending:
        index = pending.pop()
        if index not in shown:
            shown.add(index)
            pending += nodes[index].indices("children", nodes)
    return sorted(shown)


def gpu_instances(node: Entry, accessors: Accessors) -> np.ndarray | None:
    """The transforms of EXT_mesh_gpu_instancing, which apply before the node's own."""
    if "extensions" not in node:
        return None
    attributes = node.extension("EXT_mesh_gpu_instancing").child("attributes")
    given, count = {}, None
    for key, kind, _ in _PARTS:
        if key.upper() in attributes:
            given[key] = accessors.read(attributes, key.upper(), kind, rows=count).astype(np.float64)
            count = len(given[key])
    if count is None:
        return None
    if "rotation" in given and not given["rotation"].any(axis=1).all():
        raise InputError(f"{attributes.place}.ROTATION holds a quaternion of zero length")
    return _composed(*(given.get(key, np.tile(default, (count, 1))) for key, _, default in _PARTS))


def _parents(nodes: list[Entry]) -> np.ndarray:
    parents = np.full(len(nodes), -1)
    for index, node in enumerate(nodes):
        for child in node.indices("children", nodes):
            if parents[child] not in (-1, index):
                both = f"{nodes[parents[child]].place} and {node.place}"
                raise InputError(f"{nodes[child].place} has two parents, or lies on a cycle: {both}")
            parents[child] = index
    return parents


def _local_transforms(nodes: list[Entry]) -> np.ndarray:
    translation, rotation, scale = (
        np.array([node.numbers(key, default) for node in nodes], np.float64).reshape(-1, len(default))
        for key, _, default in _PARTS
    )
    for index in np.flatnonzero(np.linalg.norm(rotation, axis=1) == 0).tolist():
        raise nodes[index].wrong("rotation", "a unit quaternion")
    local = _composed(translation, rotation, scale)
    for index, node in enumerate(nodes):
        if "matrix" in node:
            matrix = np.reshape(node.numbers("matrix", _IDENTITY), (4, 4)).T
            if np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-5:
                raise node.wrong("matrix", "affine and in column-major order")
            if not np.array_equal(matrix.flat, _IDENTITY):  # some exporters write one beside the real parts
                local[index, :3] = matrix[:3]
    return local


def _composed(translation: np.ndarray, rotation: np.ndarray, scale: np.ndarray) -> np.ndarray:
    x, y, z, w = (rotation / np.linalg.norm(rotation, axis=1, keepdims=True)).T
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    matrices = np.tile(np.eye(4), (len(x), 1, 1))
    matrices[:, :3, :3] = np.transpose(rows, (2, 0, 1)) * scale[:, None, :]
    matrices[:, :3, 3] = translation
    return matrices
