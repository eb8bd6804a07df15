"""Thins out leaf cards and other loose parts, and grows the rest to cover as much.

After Cook, Halstead, Planck and Ryu, "Stochastic simplification of aggregate detail", 2007.
"""

import numpy as np

from sandbox.scene.mesh import material_ids
from sandbox.scene.simplify.surface import Faces, Surface

_FEWEST = 6  # cards of one material; fewer no longer look alike from all sides
_CARD_SPREAD = 1 / 16  # the variance of a card's points along an axis, over its squared width
_WIDEST = 0.75  # a typical grown card's diagonal, over the mesh's


class Cards:
    def __init__(self, surface: Surface, rows: np.ndarray, parts: np.ndarray) -> None:
        self._surface, self._rows = surface, rows
        _, first, self._card_of = np.unique(parts, return_index=True, return_inverse=True)
        self._places = surface.points[surface.corners[:, rows]]  # (3, t, 3)
        low, high = np.full((len(first), 3), np.inf), np.full((len(first), 3), -np.inf)
        np.minimum.at(low, self._card_of, self._places.min(axis=0))
        np.maximum.at(high, self._card_of, self._places.max(axis=0))
        self._centres, self._sizes = (low + high) / 2, high - low
        self._areas = np.bincount(self._card_of, surface.areas[rows])
        # Each material is thinned on its own, so that a few flowers outlast many leaves. So is each size.
        materials = material_ids(surface.mesh)[surface.origins[rows[first]]]
        sizes = np.rint(np.log2(np.maximum(self._areas / (np.median(self._areas) or 1), 1e-3)) / 4)
        kinds = np.unique(np.c_[materials, sizes], axis=0, return_inverse=True)[1].ravel()
        order = np.argsort(_morton((self._centres - surface.low) / surface.diagonal), kind="stable")
        self._kinds = [order[kinds[order] == kind] for kind in range(kinds.max() + 1)]
        self._kept = list(self._kinds)
        self._box = low.min(axis=0), high.max(axis=0)
        self.triangles = len(rows)  # that are left

    def thin(self, share: float) -> Faces:
        """Keeps a share of the cards that are left, evenly through space."""
        surface = self._surface
        scales, centres = np.zeros(len(self._areas)), self._centres.copy()
        for index, (cards, kept) in enumerate(zip(self._kinds, self._kept, strict=True)):
            size = np.median(np.linalg.norm(self._sizes[cards], axis=1)) / surface.diagonal
            count = max(round(share * len(kept)), _FEWEST, int(len(cards) * (size / _WIDEST) ** 2))
            if count < len(kept):
                self._kept[index] = kept = kept[((np.arange(count) + 0.5) * len(kept) / count).astype(int)]
            area = self._areas[kept].sum()
            scales[kept] = scale = np.sqrt(self._areas[cards].sum() / area) if area else 1
            # Larger cards reach further out. Drawing them in keeps the spread of the crown as it was.
            middle, spread = self._centres[cards].mean(axis=0), self._centres[cards].var(axis=0)
            added = (scale**2 - 1) * (self._sizes[cards] ** 2).mean(axis=0) * _CARD_SPREAD
            drawn_in = np.sqrt(np.clip(1 - added / np.maximum(spread, 1e-150), 0.1, 1))
            centres[kept] -= (1 - drawn_in) * (centres[kept] - middle)

        # A grown card is pushed back into the box, and squeezed where it is wider than the box.
        low, high = self._box
        stretch = np.minimum(
            scales[:, None], (high - low) / np.maximum(self._sizes, 1e-12 * surface.diagonal)
        )
        reach = stretch * self._sizes / 2
        centres = np.clip(centres, low + reach, high - reach)
        shown = np.flatnonzero(scales[self._card_of])
        card, rows = self._card_of[shown], self._rows[shown]
        places = centres[card] + stretch[card] * (self._places[:, shown] - self._centres[card])
        points = np.clip(places.reshape(-1, 3), low, high)
        self.triangles = len(rows)
        return Faces(
            surface.origins[rows], surface.wedges[:, rows], np.arange(len(points)).reshape(3, -1), points
        )


def _morton(points: np.ndarray) -> np.ndarray:
    """Places along a curve through the unit cube."""
    steps = (points * 1023).astype(np.int64)
    codes = np.zeros(len(points), np.int64)
    for bit in range(10):
        codes |= ((steps >> bit) & 1) @ [4, 2, 1] << 3 * bit
    return codes
