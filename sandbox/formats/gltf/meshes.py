"""A glTF mesh's primitives, merged into one Mesh and put in its rest pose."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry
from sandbox.formats.gltf.motion import Motion
from sandbox.formats.gltf.primitives import Part, Primitives
from sandbox.formats.gltf.rigs import RestWeights, joint_sets, read_skin
from sandbox.limits import check_limit
from sandbox.scene.checks import freeze
from sandbox.scene.mesh import Mesh
from sandbox.scene.rig import Rig

_TYPES = {"positions": np.float64, "joints": np.int32}  # the others are float32
_BYTES_FOR_A_PRIMITIVE = 4096
_RIG_ONLY = {"joints", "shares", "targets", "normal_targets"}


class Shape(NamedTuple):
    """A mesh as a node shows it. Nodes with equal shapes are instances of one Mesh."""

    mesh: Entry
    skin: Entry | None  # with one, the Mesh is in world space
    mirrored: bool  # a skinned mesh takes its winding, and nothing else, from its node
    weights: tuple[float, ...]
    morphing_node: int | None  # if its weights are animated

    @property
    def targets(self) -> list[int]:
        """Those that ever count."""
        return [n for n, weight in enumerate(self.weights) if weight or self.morphing_node is not None]


class Meshes:
    def __init__(self, document: Document, accessors: Accessors, world: np.ndarray, motion: Motion) -> None:
        self._document = document
        self._world = world
        self._motion = motion
        self._primitives = Primitives(document, accessors)
        self._weights = RestWeights(document)
        self._skins = document.root.children("skins")
        self._skin = cache(lambda skin: read_skin(skin, document.nodes, accessors))
        self._joint_sets = cache(_most_joint_sets)

    def shape(self, index: int) -> Shape:
        node = self._document.nodes[index]
        mesh = node.follow("mesh", self._document.meshes)
        skin = node.follow("skin", self._skins) if "skin" in node and self._joint_sets(mesh) else None
        mirrored = skin is not None and bool(np.linalg.det(self._world[index]) < 0)
        weights = self._weights.of(node)
        return Shape(mesh, skin, mirrored, weights, index if self._motion.morphs(index) else None)

    def check_sizes(self, shapes: Iterable[Shape]) -> None:
        """Each morph target, and each further set of joints, counts as another copy of the vertices."""
        triangles = vertices = 0
        for shape in shapes:
            parts = shape.mesh.children("primitives")
            copies = len(shape.targets) + (self._joint_sets(shape.mesh) if shape.skin else 1)
            self._document.unpacking(len(parts) * (_BYTES_FOR_A_PRIMITIVE + 8 * copies), shape.mesh)
            for own_triangles, own_vertices in map(self._primitives.size, parts):
                triangles, vertices = triangles + own_triangles, vertices + own_vertices * copies
        check_limit("triangles", triangles, "the scene")
        check_limit("vertices", vertices, "the scene")

    def build(self, shape: Shape) -> Mesh | None:
        """None if it has no triangles."""
        joints = len(self._skin(shape.skin).nodes) if shape.skin else 0
        targets = shape.targets
        read = (self._primitives.read(p, joints, targets) for p in shape.mesh.children("primitives"))
        parts = [part for part in read if part is not None]
        if not parts:
            return None
        starts = np.cumsum([0, *(len(part.columns["positions"]) for part in parts)]).tolist()
        names = dict.fromkeys(name for part in parts for name in part.columns)
        columns: dict[str, Any] = {name: _joined(parts, starts, name) for name in names}
        if columns.keys() & _RIG_ONLY:
            columns |= self._deformed(shape, columns)
        triangles = np.concatenate([part.triangles + at for part, at in zip(parts, starts, strict=False)])
        ids = {material: i for i, material in enumerate(dict.fromkeys(part.material for part in parts))}
        if len(ids) > 1:
            part_ids = np.array([ids[part.material] for part in parts], np.int32)
            columns["material_ids"] = np.repeat(part_ids, [len(part.triangles) for part in parts])
        return Mesh(
            triangles=freeze(triangles)[:, :: -1 if shape.mirrored else 1],
            materials=tuple(ids),
            name=shape.mesh.text("name", "") or shape.mesh.place,
            **{name: values for name, values in columns.items() if name not in _RIG_ONLY},
        )

    def _deformed(self, shape: Shape, columns: dict[str, np.ndarray]) -> dict[str, Any]:
        """The rest pose, and a rig with what the animation changes."""
        positions, normals = columns["positions"], columns.get("normals")
        rig = Rig(positions, normals)
        if columns.keys() & {"targets", "normal_targets"}:
            normal_targets = columns.get("normal_targets")
            targets = columns["targets"] if "targets" in columns else np.zeros_like(normal_targets)
            rig = Rig(positions, normals, targets=targets, normal_targets=normal_targets)
        weights, joints = np.array(shape.weights)[shape.targets], np.empty((0, 4, 4))
        if shape.morphing_node is None:
            rig = Rig(*rig.posed(joints, weights))
        moves = rig.targets is not None
        if "joints" in columns:
            skin = self._skin(shape.skin)
            rig = replace(rig, joints=columns["joints"], shares=columns["shares"])
            joints = self._world[skin.nodes] @ skin.inverse_binds
            moves = moves or self._motion.moves(skin.nodes[rig.joints[rig.shares > 0]])
        positions, normals = rig.posed(joints, weights)
        if moves and rig.joints is not None:
            rig = replace(rig, joints=rig.joints + self._motion.add_joints(shape.skin, *skin))
        if rig.targets is not None and shape.morphing_node is not None:
            rig = replace(rig, first_weight=self._motion.add_weights(shape.morphing_node))
        return {"positions": positions, "normals": normals, "rig": rig if moves else None}


def _most_joint_sets(mesh: Entry) -> int:
    return max((joint_sets(part.child("attributes")) for part in mesh.children("primitives")), default=0)


def _joined(parts: list[Part], starts: list[int], name: str) -> np.ndarray:
    """What a part lacks is 0, or white and opaque."""
    given = {at: part.columns[name] for part, at in zip(parts, starts, strict=False) if name in part.columns}
    row = (4,) if name == "colours" else max(values.shape[1:] for values in given.values())
    result = np.full((starts[-1], *row), name == "colours", _TYPES.get(name, np.float32))
    for at, values in given.items():
        result[at : at + len(values), : values.shape[1]] = values
    return freeze(result)
