"""Makes vertex attributes from what files give for each corner or leave out."""

import numpy as np

from sandbox.scene.maths import from_srgb

_BATCH = 1 << 15  # triangles


def split_vertices(vertices: np.ndarray, count: int, labels: np.ndarray) -> tuple[np.ndarray, int]:
    """Renumbers corners so that those that share a vertex also share a label, and gives the new count.

    Only the corners along seams are sorted, so this usually takes linear time.
    """
    kept = np.empty(count, labels.dtype)
    kept[vertices] = labels
    seams = np.flatnonzero(kept[vertices] != labels)
    if len(seams) == 0:
        return vertices, count
    keys = vertices[seams].astype(np.int64) << 32 | labels[seams].astype(np.uint32)
    distinct, inverse = np.unique(keys, return_inverse=True)
    vertices = vertices.copy()
    vertices[seams] = count + inverse
    return vertices, count + len(distinct)


def smooth_normals(
    positions: np.ndarray, triangles: np.ndarray, targets: np.ndarray, count: int
) -> np.ndarray:
    """Sums each triangle's normal into the (t, 3) `targets`, of which there are `count`; not normalised.

    Corner angles are the weights, so the result does not depend on how polygons were split.
    """
    sums = np.zeros((3, count))
    for start in range(0, len(triangles), _BATCH):
        points = positions.take(triangles[start : start + _BATCH], axis=0)
        edges = points[:, [1, 2, 0]] - points
        normals = np.cross(edges[:, 0], edges[:, 1])
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        angles = np.arctan2(lengths, -np.einsum("ijk,ijk->ij", edges, edges[:, [2, 0, 1]]))
        weights = angles / np.where(lengths > 0, lengths, 1)
        places = targets[start : start + _BATCH].ravel()
        for axis in range(3):
            np.add.at(sums[axis], places, (weights * normals[:, axis, None]).ravel())
    sums[:, np.abs(sums).max(axis=0) < 1e-9] = 0  # opposite faces cancel: flat, not rounding noise
    return sums.T.astype(np.float32, order="C")


def linear_colours(srgb: np.ndarray) -> np.ndarray:
    """Rows of sRGB from 0 to 1, with or without alpha, as linear RGBA."""
    rgba = np.ones((len(srgb), 4), np.float32)
    rgba[:, : srgb.shape[1]] = srgb.clip(0, 1)
    rgb = rgba[:, :3]
    rgb[:] = from_srgb(rgb).clip(0, 1)
    return rgba
