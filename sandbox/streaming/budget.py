"""Choosing, by priority, what fits in the byte budget.

A claim is an instance's wish to hold a shape. It pays for the shape's tree, for the instance's link and for
its tile, but only for those that no claim before it has paid for.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernels.bvh.forest import LINK_BYTES, TILE_BYTES
from kernels.bvh.layout import ENTRY_BYTES

# What an instance may hold: the columns of a table of shapes, NO_SHAPE where there is no claim.
FIRST, SECOND, PINNED, STAND_IN = range(4)


@dataclass
class Prices:
    """A row for each instance, as in the table of shapes."""

    shape_bytes: np.ndarray  # by shape
    entered: np.ndarray
    tiles: np.ndarray
    traced: np.ndarray  # if not, what is pinned needs no link
    priorities: np.ndarray

    @cached_property
    def order(self) -> np.ndarray:
        return np.argsort(-self.priorities, kind="stable")

    def claims(self, *masks: np.ndarray) -> np.ndarray:
        """The places in the flattened table that these (n, 4) masks mark: mask by mask, and by priority."""
        places = 4 * self.order[:, None] + np.arange(4)
        return np.concatenate([places[mask[self.order]] for mask in masks])

    def _goods(self, table: np.ndarray, claims: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For trees, links and tiles: which one each claim needs, and its price."""
        rows, columns, shapes = claims >> 2, claims & 3, table.ravel()[claims]
        linked = (columns != PINNED) | self.traced[rows]
        links = (
            np.where(linked, 2 * rows + (columns == SECOND), -1),
            linked * (LINK_BYTES + ENTRY_BYTES * self.entered[rows]),
        )
        tiles = np.where(linked, self.tiles[rows], -2), linked * (TILE_BYTES + LINK_BYTES)
        return [(shapes, self.shape_bytes[shapes]), links, tiles]

    def total(self, table: np.ndarray, mask: np.ndarray) -> int:
        goods = self._goods(table, np.flatnonzero(mask))
        return TILE_BYTES + sum(
            int(price[np.unique(which, return_index=True)[1]].sum()) for which, price in goods
        )

    def fit(self, table: np.ndarray, budget: int, *masks: np.ndarray) -> np.ndarray:
        """A mask of the claims that are granted. One that does not fit is passed over, and no other."""
        claims, room = self.claims(*masks), budget - TILE_BYTES
        goods = [
            (*np.unique(which, return_inverse=True), price) for which, price in self._goods(table, claims)
        ]
        paid = [np.zeros(len(kinds), bool) for kinds, _, _ in goods]
        granted, left = np.zeros(table.size, bool), np.arange(len(claims))
        while len(left):
            dues = [
                price[left] * ~done[which[left]] for (_, which, price), done in zip(goods, paid, strict=True)
            ]
            affordable = sum(dues) <= room
            left, costs = left[affordable], np.zeros(np.count_nonzero(affordable), int)
            for (_, which, _), due in zip(goods, dues, strict=True):
                firsts = np.unique(which[left], return_index=True)[1]
                costs[firsts] += due[affordable][firsts]
            count = np.searchsorted(np.cumsum(costs), room, side="right")
            for (_, which, _), done in zip(goods, paid, strict=True):
                done[which[left[:count]]] = True
            granted[claims[left[:count]]] = True
            room, left = room - costs[:count].sum(), left[count:]
        return granted.reshape(table.shape)
