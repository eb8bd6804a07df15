"""Which instances and levels are worth most within so many bytes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sandbox.policies.request import ABSENT

_HALVINGS, _MOST_EXTRAS = 12, 256


@dataclass
class Market:
    """n instances, of s shapes with L levels, in tiles. Shapes and tiles are numbered from 0.

    All instances of a shape get one level: once that is paid for, a coarser one saves nothing.
    """

    worth: np.ndarray  # (n,) at full detail
    held: np.ndarray  # (n,) the level so far, or ABSENT
    links: np.ndarray  # (n,) bytes
    shapes: np.ndarray  # (n,)
    tiles: np.ndarray  # (n,)
    quality: np.ndarray  # (s, L): the share of their worth that the instances keep
    trees: np.ndarray  # (s, L) bytes
    tile_bytes: int
    loyalty: float  # what is held seems this many times cheaper

    def choose(self, budget: float, least_price: float) -> np.ndarray:
        """A level or ABSENT for each instance: all that is worth its bytes, at the lowest price that fits."""
        best = self._at(least_price)
        if self.cost(best) <= budget:
            return best
        low, high = np.log(least_price), np.log(self.loyalty * (self.worth / self.links).max())
        best = np.full(len(best), ABSENT)
        for _ in range(_HALVINGS):
            levels = self._at(np.exp(middle := (low + high) / 2))
            if self.cost(levels) <= budget:
                best, high = levels, middle
            else:
                low = middle
        return self._topped_up(best, budget - self.cost(best), least_price)

    def _topped_up(self, levels: np.ndarray, room: float, least_price: float) -> np.ndarray:
        """The next best thing may be too large, and leave room for lesser ones."""
        chosen, is_paid = self.of_shapes(levels), np.bincount(self.tiles, levels != ABSENT) > 0
        level = np.where(chosen != ABSENT, chosen, (self.quality / self.trees).argmax(axis=1))
        trees = self.trees[np.arange(len(level)), level] * (chosen == ABSENT)
        tiles = self.tile_bytes * ~is_paid
        dues = self.links + trees[self.shapes] + tiles[self.tiles]
        rows = np.flatnonzero((levels == ABSENT) & (dues <= room) & (self.worth > least_price * dues))
        yields = self.worth[rows] * np.where(self.held[rows] != ABSENT, self.loyalty, 1) / dues[rows]
        for row in rows[np.argsort(-yields, kind="stable")[:_MOST_EXTRAS]]:
            shape, tile = self.shapes[row], self.tiles[row]
            if (due := self.links[row] + trees[shape] + tiles[tile]) <= room:
                levels[row], trees[shape], tiles[tile], room = level[shape], 0, 0, room - due
        return levels

    def cost(self, levels: np.ndarray) -> int:
        rows, chosen = np.flatnonzero(levels != ABSENT), self.of_shapes(levels)
        shapes, tiles = np.flatnonzero(chosen != ABSENT), np.count_nonzero(np.bincount(self.tiles[rows]))
        return int(
            self.trees[shapes, chosen[shapes]].sum() + self.links[rows].sum() + tiles * self.tile_bytes
        )

    def of_shapes(self, levels: np.ndarray) -> np.ndarray:
        """Each shape's level or ABSENT, given its instances'."""
        rows, chosen = np.flatnonzero(levels != ABSENT), np.full(len(self.trees), ABSENT)
        chosen[self.shapes[rows]] = levels[rows]
        return chosen

    @cached_property
    def _seeming(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The bytes of links, trees and tiles, as loyalty sees them."""
        is_held, before = self.held != ABSENT, self.of_shapes(self.held)
        trees = self.trees / np.where(np.arange(self.trees.shape[1]) == before[:, None], self.loyalty, 1)
        tiles = self.tile_bytes / np.where(np.bincount(self.tiles, is_held) > 0, self.loyalty, 1)
        return self.links / np.where(is_held, self.loyalty, 1), trees, tiles

    def _at(self, price: float) -> np.ndarray:
        """What gains most if a byte has this price."""
        (all_links, trees, tile_bytes), count = self._seeming, len(self.trees)
        rows, levels = np.flatnonzero(self.worth > price * all_links), np.full(len(self.worth), ABSENT)
        for _ in range(2):  # instances that drop out leave the others more of a tree or a tile to pay for
            worth, links = self.worth[rows], price * all_links[rows]
            shapes, tiles = self.shapes[rows], self.tiles[rows]
            whole = np.bincount(shapes, worth, count)
            gains = whole[:, None] * self.quality - price * trees
            level = gains.argmax(axis=1)
            gain, quality = gains[np.arange(count), level], self.quality[np.arange(count), level]
            wanted = (gain > np.bincount(shapes, links, count))[shapes] & (worth * quality[shapes] > links)
            surplus = (worth * (gain[shapes] / whole[shapes]) - links) * wanted
            rows = rows[wanted & (np.bincount(tiles, surplus, len(tile_bytes)) > price * tile_bytes)[tiles]]
        levels[rows] = level[self.shapes[rows]]
        return levels
