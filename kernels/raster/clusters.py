"""Runs of consecutive triangles with a box each: what the rasteriser culls and hands out as work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import BAKED, Geometry, world_corners
from kernels.core.levels import Levels
from kernels.launch import kernel
from kernels.runtime import FAR, ti, vec3

CLUSTER_SIZE = 64


@dataclass
class DrawList:
    """What there is to draw. Every triangle of every draw has a number, which settles equal depths."""

    count: int
    sources: Array  # the instance or BAKED, the instance, its shape or NO_SHAPE, and the shape last drawn
    draws: Array  # as last drawn: the instance or BAKED, the first triangle, their count, the first cluster
    first_numbers: Array  # ascending, unsigned
    draw_boxes: Array  # in world space: the centre, then half the size
    cluster_boxes: Array  # the same, in the mesh's space
    cluster_total: int  # over all draws
    levels: Levels
    reach: float  # about how far the eye may see

    def __post_init__(self) -> None:
        self.impostors: Callable[[], Any] | None = None  # gives those that LOD may use; kernels do not see it


def cluster_counts(triangle_counts: np.ndarray) -> np.ndarray:
    return -(-triangle_counts // CLUSTER_SIZE)


def cluster_bounds(geometry: Geometry, first_triangles: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The low and high corners of each mesh's clusters in turn, (n, 2, 3)."""
    clusters = cluster_counts(counts)
    place = np.arange(clusters.sum()) - np.repeat(np.cumsum(clusters) - clusters, clusters)
    begins = np.repeat(first_triangles, clusters) + place * CLUSTER_SIZE
    ends = np.minimum(begins + CLUSTER_SIZE, np.repeat(first_triangles + counts, clusters))
    corners = Array(2 * len(begins), width=3)
    _bound_runs(geometry, Array.of(np.stack([begins, ends], axis=1), np.int32), len(begins), corners)
    return corners.read().reshape(-1, 2, 3)


@kernel
def _bound_runs(geometry: Geometry, runs: Array, count: int, corners: Array) -> None:
    for run in range(count):
        low, high = vec3(FAR), vec3(-FAR)
        for triangle in range(runs[run][0], runs[run][1]):
            a, b, c = world_corners(geometry, BAKED, geometry.triangles[triangle])
            low, high = ti.min(low, a, b, c), ti.max(high, a, b, c)
        corners[2 * run], corners[2 * run + 1] = low, high
