"""Grouping emissive triangles into clusters, which are picked as lamps are."""

import numpy as np

from kernels.lighting.lamps import Lamps
from sandbox.device.lamps import upload_balls

_MOST_CLUSTERS = 4096


def homes_of(middles: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Where each instance's triangles are taken to be: together, if they make up one lamp."""
    offsets = middles - middles[:, :1]
    compact = np.abs(offsets).max(axis=(1, 2), initial=0) <= 2 * np.sqrt(areas.sum(axis=1))
    return middles - offsets * compact[:, None, None]


def cells_of(centres: np.ndarray, area: float) -> np.ndarray:
    """A number for each triangle, the same within a cube. A few lamps close together get one cube."""
    offsets, side = centres - centres.min(axis=0, initial=np.inf), np.sqrt(area) / 4
    if offsets.max(initial=0) <= 8 * side:
        return np.zeros(len(centres), int)
    side = max(side, offsets.max() / 2**20)
    while True:
        keys, cells = np.unique((offsets // side).astype(np.int64) @ [1, 2**21, 2**42], return_inverse=True)
        if len(keys) <= _MOST_CLUSTERS:
            return cells
        side *= 2


def upload_clusters(
    spheres: np.ndarray, powers: np.ndarray, cells: np.ndarray
) -> tuple[Lamps, np.ndarray, np.ndarray]:
    """Of triangles in the order of their cells: the lamps, their runs, and each one's cluster's power."""
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    shares = np.add.reduceat(powers, firsts)
    centres = np.add.reduceat(spheres[:, :3] * powers[:, None], firsts) / shares[:, None]
    radii = np.maximum.reduceat(
        np.linalg.norm(spheres[:, :3] - centres[cells], axis=1) + spheres[:, 3], firsts
    )
    lamps, order = upload_balls(centres, radii, shares)
    return lamps, np.column_stack([firsts, np.append(firsts, len(cells))[1:]])[order], shares[cells]
