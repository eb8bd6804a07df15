"""The square grid that carries the terrain, and the maps that are drawn on it."""

import numpy as np
from numpy.typing import ArrayLike

PATCH = 64  # metres
CELLS = 30  # along a patch
STEP = PATCH / CELLS


class Grid:
    """Maps are arrays indexed [z, x]. The world reaches from -half to half, a whole number of patches."""

    def __init__(self, size: float) -> None:
        patches = int(np.ceil(size / (2 * PATCH)))
        self.half = float(patches * PATCH)
        self.axis = np.arange(-patches * CELLS, patches * CELLS + 1) * PATCH / CELLS

    def filled(self, value: float) -> np.ndarray:
        return np.full((len(self.axis),) * 2, value, np.float32)

    def holds(self, x: ArrayLike, z: ArrayLike, margin: ArrayLike = 0) -> np.ndarray:
        return np.maximum(np.abs(x), np.abs(z)) <= self.half - np.asarray(margin, float)

    def around(self, x: float, z: float, reach: float) -> tuple[tuple[slice, slice], np.ndarray, np.ndarray]:
        """The part of a map near a point, and the offsets of its columns and rows from that point."""
        left, right, top, bottom = self.axis.searchsorted([x - reach, x + reach, z - reach, z + reach])
        dx, dz = self.axis[left:right] - x, self.axis[top:bottom, None] - z
        return (slice(top, bottom), slice(left, right)), dx.astype(np.float32), dz.astype(np.float32)

    def sample(self, values: np.ndarray, x: ArrayLike, z: ArrayLike) -> np.ndarray:
        """Interpolates a map over the terrain's own triangles. Beyond the edge, the edge's value holds."""
        last = len(self.axis) - 1
        u, v = (np.clip((np.asarray(w, float) + self.half) / STEP, 0, last) for w in (x, z))
        i, j = np.minimum(u.astype(int), last - 1), np.minimum(v.astype(int), last - 1)
        u, v = u - i, v - j
        side = values[j + (v > u), i + (v <= u)]
        more, less = np.maximum(u, v), np.minimum(u, v)
        return (1 - more) * values[j, i] + (more - less) * side + less * values[j + 1, i + 1]

    def mark_line(self, distances: np.ndarray, line: np.ndarray, reach: float) -> None:
        """Lowers a map to the distance from a line through (x, z) points, where that is within reach."""
        for middle, (hx, hz) in zip(
            (line[1:] + line[:-1]) / 2, (np.diff(line, axis=0) / 2).tolist(), strict=True
        ):
            window, dx, dz = self.around(middle[0], middle[1], reach + max(abs(hx), abs(hz)))
            if dx.size and dz.size:
                t = np.clip((dx * hx + dz * hz) / (hx * hx + hz * hz), -1, 1)
                found = np.sqrt((dx - t * hx) ** 2 + (dz - t * hz) ** 2)
                np.minimum(distances[window], found, out=distances[window])

    def mark_box(
        self, distances: np.ndarray, frame: np.ndarray, half: tuple[float, float], reach: float
    ) -> None:
        """The same for a rectangle around the origin of a frame. Distances inside it are negative."""
        window, found = self.box_distance(frame, half, reach)
        np.minimum(distances[window], found, out=distances[window])

    def box_distance(
        self, frame: np.ndarray, half: tuple[float, float], reach: float
    ) -> tuple[tuple[slice, slice], np.ndarray]:
        window, dx, dz = self.around(frame[0, 3], frame[2, 3], reach + np.hypot(*half))
        u = np.abs(dx * frame[0, 0] + dz * frame[2, 0]) - half[0]
        v = np.abs(dx * frame[0, 2] + dz * frame[2, 2]) - half[1]
        return window, np.hypot(np.maximum(u, 0), np.maximum(v, 0)) + np.minimum(np.maximum(u, v), 0)
