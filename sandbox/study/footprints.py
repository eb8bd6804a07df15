"""Very many rectangles on a square of pixels, and the one that is on top in each pixel."""

import numpy as np

_LARGE = 400  # pixels; from here on, filling a slice beats listing its pixels


class Footprints:
    """`shown` lists the rectangles that touch the square, largest first. Other arrays follow that order."""

    def __init__(self, low: np.ndarray, high: np.ndarray, pixels: int) -> None:
        """`low` and `high` are (n, 2) corners as x and y in pixels. A rectangle covers at least one."""
        shown = np.flatnonzero(((high >= 0) & (low < pixels)).all(axis=1))
        areas = np.maximum(high[shown] - low[shown], 1e-3).prod(axis=1)
        order = np.argsort(-areas, kind="stable")
        self.shown, self.areas, self.pixels = shown[order], areas[order], pixels
        low, high = low[self.shown], high[self.shown]
        thin = high - low < 1
        first = np.where(thin, np.floor((low + high) / 2), np.rint(low)).clip(0, pixels - 1).astype(np.int32)
        last = np.maximum(np.where(thin, 0, np.rint(high)).clip(0, pixels).astype(np.int32), first + 1)
        self.sides = last - first
        counts = self.sides.prod(axis=1)
        self._large = np.flatnonzero(counts >= _LARGE)
        self._slices = [np.s_[first[i, 1] : last[i, 1], first[i, 0] : last[i, 0]] for i in self._large]
        counts[self._large] = 0
        self._owners = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        within = np.arange(len(self._owners)) - np.repeat(counts.cumsum() - counts, counts)
        rows, columns = np.divmod(within, self.sides[self._owners, 0])
        self._places = (first[self._owners, 1] + rows) * pixels + first[self._owners, 0] + columns

    def uppermost(self, present: np.ndarray) -> np.ndarray:
        """For each pixel, the smallest of the present rectangles that cover it, or -1."""
        top = np.full((self.pixels, self.pixels), -1, np.int32)
        for index in np.flatnonzero(present[self._large]).tolist():
            top[self._slices[index]] = self._large[index]
        entries = np.flatnonzero(present.take(self._owners))
        np.maximum.at(top.reshape(-1), self._places.take(entries), self._owners.take(entries))
        return top
