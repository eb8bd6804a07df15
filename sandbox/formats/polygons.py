"""Splits polygons into triangles that keep their winding."""

import mapbox_earcut
import numpy as np

_BATCH = 1 << 16  # corners


def triangulate(positions: np.ndarray, vertices: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(t, 3) indices into `vertices`, which lists the polygons' corners in turn.

    A polygon with n corners gives n - 2 triangles, in the polygons' order.
    """
    counts = sizes - 2
    corner_starts = np.cumsum(sizes) - sizes
    triangle_starts = np.cumsum(counts) - counts
    triangles = np.empty((counts.sum(), 3), np.int32)
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        polygons = np.flatnonzero(sizes == size)
        step = max(1, _BATCH // size)
        for start in range(0, len(polygons), step):
            batch = polygons[start : start + step, None]
            first = corner_starts[batch]
            local = _split(positions.take(vertices[first + np.arange(size)], axis=0))
            triangles[triangle_starts[batch] + np.arange(size - 2)] = first[:, None] + local
    return triangles


def _split(points: np.ndarray) -> np.ndarray:
    """Polygons of one size, (n, size, 3), to triangles of their own corners, (n, size - 2, 3)."""
    count, size, _ = points.shape
    fan = np.arange(size - 2)[:, None] * (0, 1, 1) + (0, 1, 2)
    triangles = np.tile(fan, (count, 1, 1))
    if size == 3:
        return triangles
    spokes = points - points[:, :1]
    areas = np.cross(spokes[:, 1:-1], spokes[:, 2:])
    normals = np.einsum("ijk->ik", areas)
    # A fan covers its polygon exactly when none of its triangles is turned over.
    tolerance = 1e-12 * np.einsum("ik,ik->i", normals, normals)
    folded = (np.einsum("ijk,ik->ij", areas, normals) < -tolerance[:, None]).any(axis=1)
    if size == 4:
        triangles[folded] = (fan + 1) % 4
    else:
        for index in np.flatnonzero(folded):
            ears = _clip_ears(spokes[index], normals[index])
            triangles[index] = 0  # earcut drops repeated and collinear corners: the rest have no area
            triangles[index, : len(ears)] = ears
    return triangles


def _clip_ears(points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    flat = np.ascontiguousarray(np.delete(points, np.abs(normal).argmax(), axis=1))
    ears = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    a, b, c = points[ears.T]
    return ears if np.cross(b - a, c - a).sum(axis=0) @ normal >= 0 else ears[:, ::-1]
