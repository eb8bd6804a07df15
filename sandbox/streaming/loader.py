"""Shapes on their way in: loaded within the bandwidth, delayed, then built within the frame's work."""

import math

import numpy as np

from sandbox.streaming.settings import MEGABYTE, Streaming


class Loader:
    def __init__(self, settings: Streaming) -> None:
        self._settings = settings
        self._unloaded: dict[int, int] = {}  # the bytes still to come, for each shape on its way
        self._ready_at: dict[int, int] = {}

    def advance(
        self, missing: np.ndarray, sizes: np.ndarray, triangles: np.ndarray, frame: int
    ) -> tuple[np.ndarray, int]:
        """Of these shapes, in order of priority, those to build now; and the bytes loaded.

        The load of a shape that is not among them is given up.
        """
        settings, shapes = self._settings, missing.tolist()
        self._unloaded = {
            shape: self._unloaded.get(shape, size) for shape, size in zip(shapes, sizes.tolist(), strict=True)
        }
        self._ready_at = {shape: at for shape, at in self._ready_at.items() if shape in self._unloaded}
        bandwidth = math.inf if settings.bandwidth_mb is None else int(settings.bandwidth_mb * MEGABYTE)
        work, loaded, chosen = settings.build_triangles or math.inf, 0, []
        for shape, count in zip(shapes, triangles.tolist(), strict=True):
            part = int(min(self._unloaded[shape], bandwidth - loaded))
            loaded += part
            self._unloaded[shape] -= part
            if (
                self._unloaded[shape] == 0
                and self._ready_at.setdefault(shape, frame + settings.latency) <= frame
                and count <= work
            ):
                chosen.append(shape)
                work -= count
        return np.array(chosen, int), loaded
