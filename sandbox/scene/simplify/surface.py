"""A mesh welded into one surface, and the way back to a mesh."""

from dataclasses import dataclass

import numpy as np

from sandbox.scene import checks
from sandbox.scene.mesh import Mesh, material_ids

_GRID = 1 << 20  # vertices are welded on a grid with this many steps across the mesh


@dataclass(frozen=True)
class Faces:
    """Some triangles of a level. A wedge is a vertex of the original, which lends a corner its attributes."""

    origins: np.ndarray  # (t,) the triangle in the original
    wedges: np.ndarray  # (3, t)
    corners: np.ndarray  # (3, t) into points
    points: np.ndarray  # (p, 3)


class Surface:
    """Arrays of triangles are (3, t), and edge k of a triangle runs from its corner k to the next one."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        vertices = mesh.triangles.T
        used = np.zeros(len(mesh.positions), bool)
        used[vertices] = True
        positions = mesh.positions[used]
        self.low, self.high = positions.min(axis=0), positions.max(axis=0)
        self.diagonal = float(np.linalg.norm(self.high - self.low))

        steps = np.rint((positions - self.low) / (self.diagonal or 1) * _GRID).astype(np.int64)
        _, first, welded = np.unique(steps @ [1 << 42, 1 << 21, 1], return_index=True, return_inverse=True)
        self.points = positions[first]
        self.point_of = np.zeros(len(used), np.intp)  # for each vertex
        self.point_of[used] = welded

        self.origins = np.flatnonzero(is_proper(self.point_of[vertices]))
        vertices = np.ascontiguousarray(vertices[:, self.origins])
        self.corners = self.point_of[vertices]
        self.normals, self.areas = unit_normals(self.points.T, self.corners)
        self.faceted = mesh.normals is not None and _is_faceted(mesh.normals, vertices, self.normals)
        painted = _first_alike(self.point_of, mesh.uvs, mesh.second_uvs, mesh.colours)
        self.wedges = _first_alike(painted, None if self.faceted else mesh.normals)[vertices]
        self.borders, self.material_seams, self.paint_seams = _edge_kinds(
            self.corners, material_ids(mesh)[self.origins], painted[vertices]
        )

    def to_mesh(self, parts: list[Faces]) -> Mesh:
        mesh = self.mesh
        origins = np.concatenate([part.origins for part in parts])
        wedges = np.concatenate([part.wedges.T for part in parts])
        places = np.concatenate([part.points[part.corners.T] for part in parts])
        keys, normals = wedges, None
        if mesh.normals is not None:
            # A normal that no longer fits its triangle gives way to the triangle's own.
            own = unit_normals(places.reshape(-1, 3).T, np.arange(wedges.size).reshape(-1, 3).T)[0].T[:, None]
            normals = mesh.normals[wedges]
            stale = (self.faceted | ((normals * own).sum(axis=2) < 0.1)) & normals.any(axis=2)
            normals = np.where(stale[..., None], own, normals).reshape(-1, 3)
            keys = np.where(stale, len(mesh.positions) + np.arange(wedges.size).reshape(-1, 3), wedges)
        _, first, triangles = np.unique(keys.ravel(), return_index=True, return_inverse=True)
        sources = wedges.ravel()[first]
        return Mesh(
            checks.freeze(places.reshape(-1, 3)[first]),
            triangles.reshape(-1, 3),
            mesh.materials,
            None if mesh.material_ids is None else mesh.material_ids[origins],
            None if normals is None else normals[first],
            None if mesh.uvs is None else mesh.uvs[sources],
            None if mesh.colours is None else mesh.colours[sources],
            mesh.name,
            None if mesh.second_uvs is None else mesh.second_uvs[sources],
        )


def is_proper(corners: np.ndarray) -> np.ndarray:
    a, b, c = corners
    return (a != b) & (b != c) & (c != a)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of (3, n) arrays, for which NumPy's own is slow."""
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(dot(vectors, vectors)), 1e-150)


def unit_normals(points: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The normals (3, t) and areas of triangles among points (3, p). Without area the normal is zero."""
    a, b, c = (points.take(corner, axis=1) for corner in corners)
    normals = cross(b - a, c - a)
    return unit(normals), np.sqrt(dot(normals, normals)) / 2


def _is_faceted(normals: np.ndarray, vertices: np.ndarray, face_normals: np.ndarray) -> bool:
    agreement = np.min([dot(normals[corner].T, face_normals) for corner in vertices], axis=0)
    return bool(np.count_nonzero(agreement > 1 - 1e-5) > 0.95 * len(agreement))


def _first_alike(groups: np.ndarray, *attributes: np.ndarray | None) -> np.ndarray:
    """For each vertex, the first one in its group that has the same attributes."""
    columns = [column for values in attributes if values is not None for column in values.T]
    order = np.lexsort([*columns, groups])
    new = np.zeros(len(order), bool)
    new[0] = True
    for column in (groups, *columns):
        ordered = column[order]
        new[1:] |= ordered[1:] != ordered[:-1]
    first = np.empty_like(order)
    first[order] = order[new][np.cumsum(new) - 1]
    return first


def _edge_kinds(corners: np.ndarray, materials: np.ndarray, painted: np.ndarray) -> list[np.ndarray]:
    """Which edges (3, t) are open borders, which part two materials, and which part UVs or colours."""
    if not corners.size:
        return [np.zeros((3, 0), bool)] * 3
    start, end = corners.ravel(), corners[[1, 2, 0]].ravel()
    keys = (np.minimum(start, end).astype(np.int64) << 32) | np.maximum(start, end)
    order = np.argsort(keys)
    keys = keys[order]
    firsts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    counts = np.diff(np.r_[firsts, len(keys)])
    edge_of = np.empty_like(order)
    edge_of[order] = np.repeat(np.arange(len(firsts)), counts)

    def differ(values: np.ndarray) -> np.ndarray:
        values = values.ravel()[order]
        return np.minimum.reduceat(values, firsts) != np.maximum.reduceat(values, firsts)

    # A sheet whose triangles are all there twice, for its two sides, still has a border.
    borders = (counts % 2 == 1) | ~differ(corners[[2, 0, 1]])
    kinds = borders, differ(np.tile(materials, 3)), differ(painted + painted[[1, 2, 0]])
    return [kind[edge_of].reshape(3, -1) for kind in kinds]
