"""One primitive's triangles and vertex attributes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.gltf import draco
from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry
from sandbox.formats.gltf.materials import Materials
from sandbox.formats.gltf.rigs import joint_sets
from sandbox.scene.material import Material

_MODES = {**dict.fromkeys(range(4), "points and lines"), 4: "list", 5: "strip", 6: "fan"}


class Part(NamedTuple):
    material: Material
    triangles: np.ndarray
    columns: dict[str, np.ndarray]  # a row for each vertex, by the names that Mesh and Rig give them


class Primitives:
    def __init__(self, document: Document, accessors: Accessors) -> None:
        self._document = document
        self._notes = document.notes
        self._accessors = accessors
        self._materials = Materials(document)

    def size(self, primitive: Entry) -> tuple[int, int]:
        """At most how many triangles and vertices `read` gives, from the JSON alone."""
        attributes, mode = primitive.child("attributes"), primitive.choice("mode", _MODES, 4)
        if mode == "points and lines" or "POSITION" not in attributes:
            self._notes[mode if "POSITION" in attributes else "primitives without positions"] = "left out"
            return 0, 0
        if draco.is_packed(primitive, self._document):
            triangles, vertices = draco.packed_size(primitive, self._document)
            return triangles, max(vertices, self._accessors.count(attributes, "POSITION"))
        vertices = self._accessors.count(attributes, "POSITION")
        corners = self._accessors.count(primitive, "indices") if "indices" in primitive else vertices
        if mode == "list" and corners % 3:
            raise InputError(f"{primitive.place} has {corners} corners, which is not a multiple of 3")
        return corners // 3 if mode == "list" else max(corners - 2, 0), min(vertices, corners)

    def read(self, primitive: Entry, joints: int, targets: Sequence[int]) -> Part | None:
        """None without triangles. `joints` counts its skin's, and `targets` are the morph targets wanted."""
        if not self.size(primitive)[0]:
            return None
        accessors, attributes = self._accessors, primitive.child("attributes")
        triangles = self._triangles(primitive)
        count = len(accessors.read(attributes, "POSITION", "VEC3"))
        if not len(triangles):
            return None
        triangles, kept = _without_unused_vertices(triangles, count)

        def column(owner: Entry, key: str, *types: str) -> np.ndarray:
            return accessors.read(owner, key, *types, rows=count)[kept]

        material, uv_sets = self._materials.of(primitive)
        wanted = {"positions": ("POSITION", "VEC3"), "normals": ("NORMAL", "VEC3")}
        for name, number in zip(("uvs", "second_uvs"), uv_sets or (0,), strict=False):
            wanted[name] = f"TEXCOORD_{number}", "VEC2"
            if uv_sets and f"TEXCOORD_{number}" not in attributes:
                self._notes[f"textured primitives without TEXCOORD_{number}"] = (
                    "coloured by the texel at (0, 0)"
                )
        columns = {name: column(attributes, *how) for name, how in wanted.items() if how[0] in attributes}
        if "COLOR_0" in attributes:
            columns["colours"] = column(attributes, "COLOR_0", "VEC3", "VEC4").clip(0, 1)

        if joints and (sets := range(joint_sets(attributes))):
            shares = np.hstack([column(attributes, f"WEIGHTS_{n}", "VEC4") for n in sets]).clip(0)
            numbers = np.hstack([column(attributes, f"JOINTS_{n}", "VEC4") for n in sets])
            numbers[shares == 0] = 0  # exporters pad with any number
            if numbers.dtype.kind != "u" or numbers.max() >= joints:
                raise InputError(f"{attributes.place}: JOINTS must hold unsigned integers below {joints}")
            columns.update(joints=numbers, shares=shares)

        stored = primitive.children("targets")
        own = {i: stored[n] for i, n in enumerate(targets) if n < len(stored)}
        for name, key in (("targets", "POSITION"), ("normal_targets", "NORMAL")):
            given = {i: target for i, target in own.items() if key in target}
            if given and key in attributes:
                columns[name] = np.zeros((len(columns["positions"]), len(targets), 3), np.float32)
                for i, target in given.items():
                    columns[name][:, i] = column(target, key, "VEC3")
        if any(key.startswith(("TEXCOORD", "COLOR")) for target in own.values() for key in target.fields):
            self._notes["morph targets of UVs and colours"] = "left out"
        return Part(material, triangles, columns)

    def _triangles(self, primitive: Entry) -> np.ndarray:
        if draco.is_packed(primitive, self._document):
            return draco.unpack(primitive, self._document, self._accessors)
        count = len(self._accessors.read(primitive.child("attributes"), "POSITION", "VEC3"))
        indexed = "indices" in primitive
        corners = self._accessors.indices(primitive, "indices", below=count) if indexed else np.arange(count)
        return _assembled(corners.astype(np.int32), primitive.choice("mode", _MODES, 4))


def _assembled(corners: np.ndarray, mode: str) -> np.ndarray:
    if mode == "list":
        return corners.reshape(-1, 3)
    i = np.arange(max(len(corners) - 2, 0))
    order = (i, i + 1 + i % 2, i + 2 - i % 2) if mode == "strip" else (i + 1, i + 2, 0 * i)
    triangles = corners[np.stack(order, axis=1)]
    # Repeated corners only join one strip to the next.
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def _without_unused_vertices(triangles: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray | slice]:
    """Renumbered triangles, and the rows kept. Primitives often index a small share of one large array."""
    if count <= triangles.size:
        used = np.zeros(count, bool)
        used[triangles] = True
        if used.all():
            return triangles, slice(None)
    kept, corners = np.unique(triangles, return_inverse=True)
    return corners.reshape(-1, 3).astype(np.int32), kept
