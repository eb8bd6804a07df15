"""Whose bytes the structure's are, and what it would take if pieces held something else."""

from dataclasses import dataclass

import numpy as np

from kernels.bvh.forest import blas_bytes, tile_bytes
from kernels.core.levels import NO_SHAPE
from sandbox.streaming.budget import PINNED, SECOND
from sandbox.streaming.streamer import Streamer


@dataclass
class Holding:
    """The pieces that hold anything in one frame, ascending, and their rows of `Residents.held`."""

    pieces: np.ndarray
    shapes: np.ndarray

    @classmethod
    def of(cls, held: np.ndarray) -> "Holding":
        pieces = np.flatnonzero((held != NO_SHAPE).any(axis=1))
        return cls(pieces, held[pieces])

    def without(self, dropped: np.ndarray) -> "Holding":
        """`dropped` is a mask over all pieces."""
        kept = ~dropped[self.pieces]
        return Holding(self.pieces[kept], self.shapes[kept])


class Accounts:
    def __init__(self, streamer: Streamer) -> None:
        self._shape_bytes = blas_bytes(streamer.scene.shapes.triangle_counts)
        self._baked = streamer.residents.baked
        self._tiles = np.unique(streamer.residents.tiles, return_inverse=True)[1]

    def total(self, holding: Holding) -> int:
        is_held = np.zeros(len(self._shape_bytes) + 1, bool)  # the last is for NO_SHAPE
        is_held[holding.shapes] = True
        _, sizes, joint = self._top(holding)
        return int(self._shape_bytes[is_held[:-1]].sum() + sizes.sum() + joint)

    def shares(self, holding: Holding) -> tuple[np.ndarray, np.ndarray]:
        """Each holder's even share of its BLASes, and of its tile and the joint. They add up to the byte."""
        blas, top = np.zeros((2, len(holding.pieces)), np.int64)
        rows, columns = np.nonzero(holding.shapes != NO_SHAPE)
        np.add.at(blas, rows, _shared_out(self._shape_bytes, holding.shapes[rows, columns]))
        rows, sizes, joint = self._top(holding)
        tiles = self._tiles[holding.pieces[rows]]
        np.add.at(top, rows, _shared_out(sizes, tiles) + _shared_out(np.array([joint]), 0 * tiles))
        return blas, top

    def _top(self, holding: Holding) -> tuple[np.ndarray, np.ndarray, int]:
        """The holder of each link in a tile, each tile's bytes, and the joint's."""
        rows = np.nonzero(holding.shapes[:, :PINNED] != NO_SHAPE)[0]
        pieces = holding.pieces[rows]
        entered, tiles = (
            ~self._baked[pieces] | (holding.shapes[rows, SECOND] != NO_SHAPE),
            self._tiles[pieces],
        )
        links = np.bincount(tiles)
        sizes = tile_bytes(links, np.bincount(tiles[entered], minlength=len(links))) * (links > 0)
        return rows, sizes, tile_bytes(np.count_nonzero(links), 0) if len(rows) else 0


def _shared_out(totals: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each member of a group, a whole share of its total. The first members take the remainder."""
    order, counts = np.argsort(groups, kind="stable"), np.bincount(groups)
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(groups)) - (counts.cumsum() - counts)[groups[order]]
    shares, remainders = np.divmod(totals[groups], counts[groups])
    return shares + (ranks < remainders)
