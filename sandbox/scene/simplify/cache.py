"""Keeps coarse levels, and the errors of authored ones, on disk, under a hash of what they were made from."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.scene import store
from sandbox.scene.mesh import Mesh

VERSION = 3  # raise it with every change that gives other levels or another layout

Levels = list[tuple[Mesh, float]]

# An entry is the number of levels, a row of this for each, and then each level's arrays.
_ROW = np.dtype([("positions", "<i8"), ("triangles", "<i8"), ("error", "<f8")])
_ARRAYS = {
    "positions": ("<f8", "positions"),
    "triangles": ("<i4", "triangles"),
    "material_ids": ("<i4", "triangles"),
    "normals": ("<f4", "positions"),
    "uvs": ("<f4", "positions"),
    "colours": ("<f4", "positions"),
    "second_uvs": ("<f4", "positions"),
}
_KIND = "lod"


def folder() -> Path:
    return store.folder(_KIND)


def key_of(mesh: Mesh, holed: np.ndarray) -> str:
    return _hashed([*(getattr(mesh, name) for name in _ARRAYS), holed])


def key_of_errors(chain: Iterable[Mesh]) -> str:
    return "errors-" + _hashed(array for mesh in chain for array in (mesh.positions, mesh.triangles))


def _hashed(arrays: Iterable[np.ndarray | None]) -> str:
    return store.hashed(f"version {VERSION}", arrays)


def read(key: str, mesh: Mesh) -> Levels | None:
    """The levels, with the mesh's materials and name; None if the file is missing or damaged."""
    body = store.read(_KIND, key)
    return None if body is None else _decode(body, mesh)


def read_errors(key: str) -> list[float] | None:
    body = store.read(_KIND, key)
    return None if body is None else np.frombuffer(body, "<f8").tolist()


def write_errors(key: str, errors: list[float]) -> None:
    store.write(_KIND, key, np.array(errors, "<f8").tobytes())


def write(key: str, levels: Levels) -> None:
    rows = np.array([(len(mesh.positions), len(mesh.triangles), error) for mesh, error in levels], _ROW)
    arrays = [
        getattr(mesh, name).astype(dtype).tobytes()
        for mesh, _ in levels
        for name, (dtype, _) in _ARRAYS.items()
        if getattr(mesh, name) is not None
    ]
    store.write(_KIND, key, b"".join([len(levels).to_bytes(8, "little"), rows.tobytes(), *arrays]))


def _decode(body: bytes, mesh: Mesh) -> Levels:
    rows = np.frombuffer(body, _ROW, int.from_bytes(body[:8], "little"), 8)
    offset = 8 + rows.nbytes
    levels = []
    for row in rows:
        arrays: dict[str, Any] = {}
        for name, (dtype, length) in _ARRAYS.items():
            if (original := getattr(mesh, name)) is not None:
                array = np.frombuffer(body, dtype, row[length] * original[0].size, offset)
                arrays[name] = array.reshape(-1, *original.shape[1:])
                offset += array.nbytes
        levels.append((Mesh(materials=mesh.materials, name=mesh.name, **arrays), float(row["error"])))
    return levels
