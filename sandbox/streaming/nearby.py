"""Finding the instances near the player without looking at the whole world each frame."""

import math

import numpy as np

from sandbox.device.boxes import hulls_of

_GROUP = 256  # instances that share a box


def _within(bounds: np.ndarray, eye: np.ndarray, reach: float) -> np.ndarray:
    gaps = np.maximum(np.maximum(bounds[:, 0] - eye, eye - bounds[:, 1]), 0)
    return np.einsum("ij,ij->i", gaps, gaps) <= reach * reach


class Nearby:
    """It answers with a margin, and gives the same array again until the player has used that up."""

    def __init__(self, bounds: np.ndarray, keys: np.ndarray) -> None:
        self._order = np.argsort(keys, kind="stable")  # tile by tile, so that a group is compact
        self._bounds = bounds[self._order]
        self._firsts = np.arange(0, len(bounds), _GROUP)
        self._groups = hulls_of(self._bounds, self._firsts)
        self.floor, self.ceiling = float(self._groups[:, 0, 1].min()), float(self._groups[:, 1, 1].max())
        self._centre, self._radius, self._found = (0.0, 0.0, 0.0), -1.0, self._order

    def __call__(self, eye: tuple[float, float, float], reach: float) -> np.ndarray:
        """Ascending numbers, which include all that are within reach."""
        if math.dist(eye, self._centre) + reach > self._radius or self._radius > 2 * reach + 32:
            self._centre, self._radius = eye, 1.1 * reach + 16
            places = (
                self._firsts[_within(self._groups, np.array(eye), self._radius), None] + np.arange(_GROUP)
            ).ravel()
            places = places[places < len(self._order)]
            self._found = np.sort(
                self._order[places[_within(self._bounds[places], np.array(eye), self._radius)]]
            )
        return self._found
