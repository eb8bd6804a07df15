"""Mending links after blocks of a pool have been moved."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.layout import (
    COUNT_BITS,
    ENTRY_UNIT,
    FIRST_ENTRY,
    SLOT_BYTES,
    leaf_count,
    leaf_slot,
    row_bytes,
)
from kernels.core.lanes import last_not_above
from kernels.launch import func, kernel
from kernels.runtime import ti


@dataclass
class Moves:
    count: int
    sources: Array  # where each moved run began, in bytes, ascending from 0
    drops: Array  # how far down it went


@func
def _moved(moves: Moves, link: int) -> int:
    is_entry = (link < 0) & (leaf_count(link) == 0)
    unit = ti.select(link >= 0, row_bytes(), ti.select(is_entry, ENTRY_UNIT, SLOT_BYTES))
    place = ti.select(link >= 0, link, leaf_slot(link) - ti.select(is_entry, FIRST_ENTRY, 0))
    if place >= 0:  # not a marker
        steps = moves.drops[last_not_above(moves.sources, moves.count, place * unit)] // unit
        link += ti.select(link >= 0, -steps, steps << COUNT_BITS)
    return link


@kernel
def _mend(moves: Moves, words: Array, runs: Array, ends: Array, count: int, total: int) -> None:
    for i in range(total):
        run = last_not_above(ends, count, i)
        first, stride, width = runs[run][0], runs[run][1], runs[run][2]
        for lane in range(width):
            place = first + (i - ends[run]) * stride + lane
            words[place] = _moved(moves, words[place])


def mend_links(moves: Moves, words: Array, runs: np.ndarray) -> None:
    """Each run is a first word, a stride, how many links lie side by side, and how many times."""
    ends = np.concatenate([[0], np.cumsum(runs[:, 3])])
    _mend(moves, words, Array.of(runs, np.int32), Array.of(ends, np.int32), len(runs), ends[-1])


def moved_links(moves: Moves, links: np.ndarray) -> np.ndarray:
    words = Array.of(links, np.int32)
    mend_links(moves, words, np.array([[0, 1, 1, len(links)]]))
    return words.read()
