"""What it costs to move a point: squared distances to planes (Garland and Heckbert, 1997)."""

import numpy as np

from sandbox.scene.simplify.surface import Surface, cross, dot, unit

# Weights of planes that stand on an edge and hold it in place. A triangle's own plane weighs 1.
_BORDER, _MATERIAL_SEAM, _PAINT_SEAM = 4.0, 1.0, 0.2
_DRIFT = 1e-5  # weight of the distance moved, which keeps triangles well shaped on flat ground
_TERMS = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3), (3, 3))


def quadrics(surface: Surface, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(10, p), from the triangles `rows`, with the surface's points placed at `points` (3, p).

    Planes are not weighed by area, since the largest error counts and not the mean.
    """
    corners, normals, count = surface.corners[:, rows], surface.normals[:, rows], points.shape[1]
    total = _planes(normals, points[:, corners[0]], 1.0, corners, count)

    weights = (
        _BORDER * surface.borders
        + _MATERIAL_SEAM * surface.material_seams
        + _PAINT_SEAM * surface.paint_seams
    )[:, rows]
    side, row = np.nonzero(weights)
    ends = np.array([corners[side, row], corners[(side + 1) % 3, row]])
    start, end = points[:, ends[0]], points[:, ends[1]]
    total += _planes(unit(cross(end - start, normals[:, row])), start, weights[side, row], ends, count)

    # The planes around a tip or a thin rim hardly hold it back. Their normals cancel there.
    valence = np.bincount(corners.ravel(), minlength=count)
    mean = np.array([np.bincount(corners.ravel(), np.tile(n, 3), count) for n in normals])
    sharpness = (1 - np.sqrt(dot(mean, mean)) / np.maximum(valence, 1)) ** 2
    pull = valence * (_DRIFT + 0.3 * sharpness * sharpness)
    total[:3] += pull
    total[6:9] -= 2 * pull * points
    total[9] += pull * dot(points, points)
    return total


def _planes(
    normals: np.ndarray, through: np.ndarray, weights: np.ndarray | float, owners: np.ndarray, count: int
) -> np.ndarray:
    plane = [*normals, -dot(normals, through)]
    total = np.empty((len(_TERMS), count))
    for term, (i, j) in enumerate(_TERMS):
        values = plane[i] * plane[j] * weights * (1 if i == j else 2)
        total[term] = np.bincount(owners.ravel(), np.tile(values, len(owners)), count)
    return total


def evaluate(quadric: np.ndarray, points: np.ndarray) -> np.ndarray:
    xx, yy, zz, xy, xz, yz, xw, yw, zw, ww = quadric
    x, y, z = points
    return x * (xx * x + xy * y + xz * z + xw) + y * (yy * y + yz * z + yw) + z * (zz * z + zw) + ww
