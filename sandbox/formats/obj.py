"""Wavefront OBJ files as scenes, with one mesh for each object and group."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sandbox.formats.mtl import read_materials
from sandbox.formats.obj_parser import ObjData, parse_obj
from sandbox.formats.polygons import triangulate
from sandbox.formats.vertices import linear_colours, smooth_normals, split_vertices
from sandbox.limits import memory_for
from sandbox.scene.checks import freeze
from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene


def read_obj(path: Path) -> Scene:
    with memory_for(path):
        return _read(path)


def _read(path: Path) -> Scene:
    data = parse_obj(path)
    found = read_materials(path, data.libraries, data.material_names)
    _triangulate(data)
    _smooth(data)
    if (np.diff(data.mesh_ids) < 0).any():  # a group was reopened
        order = np.argsort(data.mesh_ids, kind="stable")
        _select(data, faces=order, corners=(3 * order[:, None] + np.arange(3)).ravel())
    return Scene(_meshes(data, found), name=path.stem)


def _select(data: ObjData, faces: np.ndarray, corners: np.ndarray) -> None:
    """In place and one array at a time, to keep the peak of memory low."""
    for name in ("mesh_ids", "material_ids", "smoothing_ids"):
        setattr(data, name, getattr(data, name)[faces])
    for name in ("position_ids", "uv_ids", "normal_ids"):
        if getattr(data, name) is not None:
            setattr(data, name, getattr(data, name)[corners])
    data.sizes = np.broadcast_to(np.int32(3), len(faces))


def _triangulate(data: ObjData) -> None:
    if data.sizes.max() > 3:
        corners = triangulate(data.positions, data.position_ids, data.sizes).ravel()
        _select(data, np.repeat(np.arange(len(data.sizes), dtype=np.int32), data.sizes - 2), corners)


def _smooth(data: ObjData) -> None:
    """Gives normals to the corners that have none and are in a smoothing group."""
    smooth = data.smoothing_ids >= 0
    if not smooth.any():
        return
    missing = np.repeat(smooth, 3)
    if data.normal_ids is not None:
        missing &= data.normal_ids < 0
    if not missing.any():
        return
    triangles = data.position_ids.reshape(-1, 3).compress(smooth, axis=0)
    groups = np.repeat(data.smoothing_ids[smooth], 3)
    targets, count = split_vertices(triangles.ravel(), len(data.positions), groups)
    normals = smooth_normals(data.positions, triangles, targets.reshape(-1, 3), count)
    if data.normal_ids is None:
        data.normal_ids = np.full(len(missing), -1, np.int32)
    data.normal_ids[missing] = len(data.normals) + targets[missing[np.repeat(smooth, 3)]]
    data.normals = np.concatenate([data.normals, normals])


def _weld(data: ObjData) -> tuple[np.ndarray, np.ndarray]:
    """Makes a vertex of each distinct mesh, position, uv and normal, and numbers them mesh by mesh.

    Gives the triangles, and one corner of each vertex.
    """
    vertices, count = data.position_ids, len(data.positions)
    for labels in (data.uv_ids, data.normal_ids):
        if labels is not None:
            vertices, count = split_vertices(vertices, count, labels)
    if len(data.mesh_names) > 1:
        vertices, count = split_vertices(vertices, count, np.repeat(data.mesh_ids, 3))
    corners = np.full(count, -1, np.int32)
    corners[vertices] = np.arange(len(vertices), dtype=np.int32)
    order = np.flatnonzero(corners >= 0)
    order = order[np.argsort(data.mesh_ids[corners[order] // 3], kind="stable")]
    numbers = np.empty(count, np.int32)
    numbers[order] = np.arange(len(order), dtype=np.int32)
    return numbers[vertices].reshape(-1, 3), corners[order]


def _meshes(data: ObjData, found: list[Material | None]) -> list[Mesh]:
    """The triangles must be sorted by mesh."""
    triangles, corners = _weld(data)
    edges = np.arange(len(data.mesh_names) + 1, dtype=np.int32)
    triangle_starts = np.searchsorted(data.mesh_ids, edges).tolist()
    vertex_starts = np.searchsorted(data.mesh_ids[corners // 3], edges).tolist()
    if data.colours is not None and (data.colours > 2).any():  # written as bytes
        data.colours /= 255
    data.uvs[:, 1] = 1 - data.uvs[:, 1]
    grey = Material()
    white = replace(grey, diffuse=(1.0, 1.0, 1.0))  # under vertex colours, which multiply it

    meshes = []
    for index, name in enumerate(data.mesh_names):
        faces = slice(*triangle_starts[index : index + 2])
        own = corners[slice(*vertex_starts[index : index + 2])]
        position_ids = data.position_ids[own]
        colours = _colours(data.colours, position_ids)
        default = grey if colours is None else white
        materials, material_ids = _materials(data.material_ids[faces], found, default)
        mesh = Mesh(
            freeze(data.positions.take(position_ids, axis=0)),
            freeze(triangles[faces] - np.int32(vertex_starts[index])),
            materials,
            material_ids,
            normals=_attribute(data.normals, data.normal_ids, own),
            uvs=_attribute(data.uvs, data.uv_ids, own),
            colours=colours,
            name=name,
        )
        meshes.append(mesh)
    return meshes


def _attribute(values: np.ndarray, ids: np.ndarray | None, corners: np.ndarray) -> np.ndarray | None:
    if ids is None:
        return None
    ids = ids[corners]
    if ids.max() < 0:
        return None
    rows = values.take(ids, axis=0)
    rows[ids < 0] = 0
    return freeze(rows)


def _colours(colours: np.ndarray | None, position_ids: np.ndarray) -> np.ndarray | None:
    if colours is None:
        return None
    rows = colours.take(position_ids, axis=0)
    return None if np.isnan(rows).all() else freeze(linear_colours(np.nan_to_num(rows, nan=1)))


def _materials(
    ids: np.ndarray, found: list[Material | None], default: Material
) -> tuple[list[Material], np.ndarray | None]:
    """Only the materials that these triangles use."""
    if ids.min() == ids.max():
        return [found[ids[0]] or default], None
    used = np.flatnonzero(np.bincount(ids))
    slots: dict[Material, int] = {}
    numbers = np.zeros(used[-1] + 1, np.int32)
    numbers[used] = [slots.setdefault(found[index] or default, len(slots)) for index in used]
    return list(slots), freeze(numbers[ids])
