"""The box around a scene, found without transforming every vertex of every instance."""

from collections.abc import Sequence

import numpy as np

from sandbox.scene.mesh import Mesh

_BUDGET = 1 << 25  # vertices to transform for one side of the box, beyond one pass over the meshes
_BATCH = 1 << 20


def instance_bounds(meshes: Sequence[Mesh], instance_mesh: np.ndarray, transforms: np.ndarray) -> np.ndarray:
    """Exact, unless very many large, rotated instances compete for a side: that side then errs outwards."""
    points = [_used_points(mesh) for mesh in meshes]
    sizes = np.array([p.shape[1] for p in points])
    low = np.array([p.min(axis=1) for p in points])[instance_mesh]
    high = np.array([p.max(axis=1) for p in points])[instance_mesh]
    bounds = np.empty((2, 3))
    for axis in range(3):
        for side, sign in enumerate((-1, 1)):
            planes = sign * transforms[:, axis]
            directions = planes[:, :3]
            limits = np.einsum("ij,ij->i", directions, np.where(directions > 0, high, low)) + planes[:, 3]
            bounds[side, axis] = sign * _furthest(points, sizes, instance_mesh, planes, limits)
    return bounds + 0.0  # no negative zeros


def _used_points(mesh: Mesh) -> np.ndarray:
    """(3, n), because reductions along rows are several times faster."""
    used = np.zeros(len(mesh.positions), bool)
    used[mesh.triangles] = True
    return np.ascontiguousarray(mesh.positions.compress(used, axis=0).T)


def _furthest(
    points: list[np.ndarray],
    sizes: np.ndarray,
    instance_mesh: np.ndarray,
    planes: np.ndarray,
    limits: np.ndarray,
) -> float:
    """Visits instances by falling `limits`, how far their boxes reach, until none can beat the best."""
    aligned = np.count_nonzero(planes[:, :3], axis=1) <= 1  # here a vertex reaches as far as the box
    best = limits.max(where=aligned, initial=-np.inf)
    queue = np.flatnonzero(limits > best)
    queue = queue[np.argsort(-limits[queue])]
    spent = np.cumsum(sizes[instance_mesh[queue]])
    budget = _BUDGET + sizes.sum()
    start = 0
    while start < len(queue) and limits[queue[start]] > best:
        if spent[start] > budget:
            return float(limits[queue[start]])
        stop = min(2 * start + 1, int(np.searchsorted(spent, spent[start] + _BATCH)))
        batch = queue[start:stop]
        for mesh in np.unique(instance_mesh[batch]):
            rows = planes[batch[instance_mesh[batch] == mesh]]
            best = max(best, ((rows[:, :3] @ points[mesh]).max(axis=1) + rows[:, 3]).max())
        start = stop
    return float(best)
