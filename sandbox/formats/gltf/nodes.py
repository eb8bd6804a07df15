"""The node hierarchy: where each node is, and which nodes are shown."""

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.choices import chosen
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry
from sandbox.limits import LARGEST_NUMBER, check_limit
from sandbox.scene.checks import freeze
from sandbox.scene.keyframes import PARTS, UNMOVED, chained, composed

IDENTITY = tuple(np.eye(4).flat)
_ONCE = freeze(np.eye(4)[None])
_INSTANCING = "EXT_mesh_gpu_instancing"


class Hierarchy:
    """Arrays with a row for each node of the file, at rest."""

    def __init__(self, nodes: list[Entry]) -> None:
        self.parents = _parents(nodes)  # -1 for a root
        self.parts = _parts(nodes)
        self.local = composed(self.parts)
        self.has_matrix = np.zeros(len(nodes), bool)
        for index, node in enumerate(nodes):
            if (matrix := _matrix(node)) is not None:
                self.local[index, :3], self.has_matrix[index] = matrix[:3], True
        tops, depths = climbed(self.parents)
        for index in tops[self.parents[tops] >= 0].tolist():
            raise InputError(f"the nodes form a cycle: {nodes[index].place} is its own ancestor")
        check_limit("levels of nodes", int(depths.max(initial=0)) + 1, "the file")
        self.world = chained(self.local, self.parents)
        for index in np.flatnonzero(~(np.abs(self.world) <= LARGEST_NUMBER).all(axis=(1, 2))).tolist():
            raise InputError(f"the transform of {nodes[index].place} goes beyond {LARGEST_NUMBER:g}")


def climbed(parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's root, and the steps up to it. In place of a root, a cycle gives one of its nodes."""
    tops, steps = np.where(parents < 0, np.arange(len(parents)), parents), (parents >= 0).astype(np.int64)
    for _ in range(len(parents).bit_length()):
        tops, steps = tops[tops], steps + steps[tops]
    return tops, steps


def shown_scene(document: Document, choice: str | int | None) -> int | None:
    """The one chosen, or else the file's default, or else its first, if it has any."""
    root = document.root
    scenes = root.children("scenes")
    if choice is not None:
        return chosen(scenes, choice, "scene")
    if not scenes:
        return None
    return root.index("scene", scenes) if "scene" in root else 0


def shown_nodes(document: Document, choice: str | int | None) -> list[int]:
    """In the file's order. Without scenes, all are shown."""
    scene = shown_scene(document, choice)
    if scene is None:
        return list(range(len(document.nodes)))
    roots = document.root.children("scenes")[scene].indices("nodes", document.nodes)
    return sorted(descendants(roots, document.nodes))


def descendants(roots: list[int], nodes: list[Entry]) -> list[int]:
    """With the roots themselves, depth first, and each once."""
    pending = roots[::-1]
    found: dict[int, None] = {}
    while pending:
        index = pending.pop()
        if index not in found:
            found[index] = None
            pending += nodes[index].indices("children", nodes)[::-1]
    return list(found)


def is_instanced(node: Entry) -> bool:
    return node.has_extension(_INSTANCING) and bool(_instancing(node).fields)


def instance_count(node: Entry, accessors: Accessors) -> int:
    if not is_instanced(node):
        return 1
    attributes = _instancing(node)
    return accessors.count(attributes, next(iter(attributes.fields)))


def gpu_instances(node: Entry, accessors: Accessors) -> np.ndarray:
    """The transforms of EXT_mesh_gpu_instancing, which apply before the node's own; else one identity."""
    if not is_instanced(node):
        return _ONCE
    attributes = _instancing(node)
    parts = np.tile(np.array(UNMOVED, np.float64), (instance_count(node, accessors), 1))
    for key, part in PARTS.items():
        if key.upper() in attributes:
            parts[:, part] = accessors.read(
                attributes, key.upper(), f"VEC{len(UNMOVED[part])}", rows=len(parts)
            )
    if not parts[:, PARTS["rotation"]].any(axis=1).all():
        raise InputError(f"{attributes.place}.ROTATION holds a quaternion of zero length")
    return composed(parts)


def _instancing(node: Entry) -> Entry:
    return node.extension(_INSTANCING).child("attributes")


def _parents(nodes: list[Entry]) -> np.ndarray:
    parents = np.full(len(nodes), -1)
    for index, node in enumerate(nodes):
        for child in node.indices("children", nodes):
            if parents[child] not in (-1, index):
                both = f"{nodes[parents[child]].place} and {node.place}"
                raise InputError(f"{nodes[child].place} has two parents, or lies on a cycle: {both}")
            parents[child] = index
    return parents


def _parts(nodes: list[Entry]) -> np.ndarray:
    parts = np.empty((len(nodes), len(UNMOVED)))
    for key, part in PARTS.items():
        parts[:, part] = [node.numbers(key, UNMOVED[part]) for node in nodes] or 0
    for index in np.flatnonzero(np.linalg.norm(parts[:, PARTS["rotation"]], axis=1) == 0).tolist():
        raise nodes[index].wrong("rotation", "a unit quaternion")
    return parts


def _matrix(node: Entry) -> np.ndarray | None:
    numbers = node.numbers("matrix", IDENTITY)
    if numbers == IDENTITY:  # some exporters write one beside the real parts
        return None
    matrix = np.reshape(numbers, (4, 4)).T
    if np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-5:
        raise node.wrong("matrix", "affine and in column-major order")
    return matrix
