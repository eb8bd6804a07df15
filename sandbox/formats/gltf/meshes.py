"""A glTF mesh's primitives, merged into one Mesh."""

from typing import NamedTuple

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry
from sandbox.formats.gltf.materials import Materials
from sandbox.formats.gltf.pose import Vertices, joint_matrices, morphed, skinned
from sandbox.scene.checks import freeze
from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh

_MODES = {**dict.fromkeys(range(4), "points and lines"), 4: "list", 5: "strip", 6: "fan"}


class _Part(NamedTuple):
    material: Material
    triangles: np.ndarray
    positions: np.ndarray
    normals: np.ndarray | None
    uvs: np.ndarray | None
    colours: np.ndarray | None


class Meshes:
    """Nodes that show the same mesh in the same pose get the same Mesh."""

    def __init__(self, document: Document, accessors: Accessors, world: np.ndarray) -> None:
        self._document = document
        self._accessors = accessors
        self._world = world
        self._materials = Materials(document)
        self._entries = document.root.children("meshes")
        self._skins = document.root.children("skins")
        self._built: dict[tuple[Entry, Entry | None, str], Mesh | None] = {}

    def of(self, node: Entry) -> Mesh | None:
        """None if it has no triangles. A skinned mesh comes in world space."""
        entry = node.follow("mesh", self._entries)
        skin = node.follow("skin", self._skins) if self.is_skinned(node) else None
        weights_owner = node if "weights" in node else entry
        key = (entry, skin, repr(weights_owner.fields.get("weights")))
        if key not in self._built:
            joints = None
            if skin is not None:
                self._document.notes["skins"] = "fixed in the rest pose"
                joints = joint_matrices(skin, self._world, self._document.nodes, self._accessors)
            parts = [
                self._part(primitive, weights_owner, joints) for primitive in entry.children("primitives")
            ]
            kept = [part for part in parts if part is not None]
            self._built[key] = _merged(kept, entry) if kept else None
        return self._built[key]

    def is_skinned(self, node: Entry) -> bool:
        if "skin" not in node:
            return False
        primitives = node.follow("mesh", self._entries).children("primitives")
        return any("JOINTS_0" in primitive.child("attributes") for primitive in primitives)

    def _part(self, primitive: Entry, weights_owner: Entry, joints: np.ndarray | None) -> _Part | None:
        notes, accessors = self._document.notes, self._accessors
        attributes = primitive.child("attributes")
        mode = primitive.choice("mode", _MODES, 4)
        if mode == "points and lines" or "POSITION" not in attributes:
            notes[mode if "POSITION" in attributes else "primitives without positions"] = "left out"
            return None
        self._refuse_compressed(primitive, attributes)
        positions = accessors.read(attributes, "POSITION", "VEC3")
        count = len(positions)

        def optional(key: str, *types: str) -> np.ndarray | None:
            return accessors.read(attributes, key, *types, rows=count) if key in attributes else None

        if "indices" in primitive:
            corners = accessors.indices(primitive, "indices", "SCALAR", below=count)[:, 0].astype(np.int32)
        else:
            corners = np.arange(count, dtype=np.int32)
        if mode == "list" and len(corners) % 3:
            raise InputError(f"{primitive.place} has {len(corners)} corners, which is not a multiple of 3")
        triangles = _triangles(corners, mode)
        if not len(triangles):
            return None

        vertices = Vertices(positions, optional("NORMAL", "VEC3"))
        if "targets" in primitive:
            notes["morph targets"] = "fixed at their default weights"
            vertices = morphed(vertices, primitive, weights_owner, accessors)
        if joints is not None:
            vertices = skinned(vertices, attributes, joints, accessors)
        material, uv_set = self._materials.of(primitive)
        uvs = optional(f"TEXCOORD_{uv_set or 0}", "VEC2")
        if uvs is None and uv_set is not None:
            notes[f"textured primitives without TEXCOORD_{uv_set}"] = "coloured by the texel at (0, 0)"
        columns = (*vertices, uvs, optional("COLOR_0", "VEC3", "VEC4"))
        return _without_unused_vertices(_Part(material, triangles, *columns))

    def _refuse_compressed(self, primitive: Entry, attributes: Entry) -> None:
        """For files that do not declare it as required: the positions would read as zeros."""
        name = "KHR_draco_mesh_compression"
        if name in primitive.child("extensions"):
            if "bufferView" not in attributes.follow("POSITION", self._document.accessors):
                raise InputError(f"{primitive.place} requires {name}, which this reader does not support")


def _triangles(corners: np.ndarray, mode: str) -> np.ndarray:
    if mode == "list":
        return corners.reshape(-1, 3)
    i = np.arange(max(len(corners) - 2, 0))
    order = (i, i + 1 + i % 2, i + 2 - i % 2) if mode == "strip" else (i + 1, i + 2, 0 * i)
    triangles = corners[np.stack(order, axis=1)]
    # Repeated corners only join one strip to the next.
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def _without_unused_vertices(part: _Part) -> _Part:
    """Primitives often index a small share of one large vertex array."""
    if len(part.positions) <= part.triangles.size:
        used = np.zeros(len(part.positions), bool)
        used[part.triangles] = True
        if used.all():
            return part
    kept, corners = np.unique(part.triangles, return_inverse=True)
    others = (None if values is None else values[kept] for values in (part.normals, part.uvs, part.colours))
    return _Part(part.material, corners.reshape(-1, 3).astype(np.int32), part.positions[kept], *others)


def _merged(parts: list[_Part], entry: Entry) -> Mesh:
    starts = [0]
    for part in parts:
        starts.append(starts[-1] + len(part.positions))

    def joined(arrays: list[np.ndarray | None], width: int, absent: float) -> np.ndarray | None:
        if all(values is None for values in arrays):
            return None
        result = np.full((starts[-1], width), absent, np.float32)
        for start, values in zip(starts, arrays, strict=False):
            if values is not None:
                result[start : start + len(values), : values.shape[1]] = values
        return freeze(result)

    positions = np.concatenate([part.positions for part in parts], dtype=np.float64)
    triangles = np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=False)])
    ids = {material: i for i, material in enumerate(dict.fromkeys(part.material for part in parts))}
    material_ids = None
    if len(ids) > 1:
        part_ids = np.array([ids[part.material] for part in parts], np.int32)
        material_ids = np.repeat(part_ids, [len(part.triangles) for part in parts])
    colours = joined([part.colours for part in parts], 4, absent=1)
    return Mesh(
        freeze(positions),
        freeze(triangles),
        materials=tuple(ids),
        material_ids=material_ids,
        normals=joined([part.normals for part in parts], 3, absent=0),
        uvs=joined([part.uvs for part in parts], 2, absent=0),
        colours=None if colours is None else colours.clip(0, 1),  # as the specification asks
        name=entry.text("name", "") or entry.place,
    )
