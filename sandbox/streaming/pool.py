"""A fixed amount of device memory, handed out in blocks."""

import bisect

import numpy as np

from kernels.arrays import Array
from kernels.bvh.layout import GRAIN


class PoolFull(MemoryError):
    """The blocks asked for do not fit."""


class Pool:
    def __init__(self, nbytes: int) -> None:
        self.capacity = self.free_bytes = int(nbytes) // GRAIN * GRAIN
        self.words = Array((self.capacity + GRAIN) // 4, np.int32)  # a leaf's spare lanes read past its end
        self._gaps = [(0, self.capacity)]  # as (begin, end), in order, none touching another

    def grow(self, nbytes: int) -> None:
        old, end = self.words, self.capacity
        self.capacity = max(nbytes // GRAIN * GRAIN, end)
        self.words = Array((self.capacity + GRAIN) // 4, np.int32)
        self.words.copy_from(old, 0, 0, old.length)
        self.release(end, self.capacity - end)

    def take(self, sizes: np.ndarray) -> np.ndarray:
        """Where each of these blocks starts. If they do not all fit, none is taken."""
        total, (begin, end) = int(sizes.sum()), self._gaps[0] if self._gaps else (0, 0)
        if total < end - begin:  # as in a new pool
            self._gaps[0], self.free_bytes = (begin + total, end), self.free_bytes - total
            return begin + np.cumsum(sizes, dtype=np.int64) - sizes
        ends, starts = [end for _, end in self._gaps], []
        rooms = np.array([*(end - begin for begin, end in self._gaps), 2**62])
        for size in sizes.tolist():
            if (place := (rooms >= size).argmax()) == len(ends):
                raise PoolFull(f"the pool has no gap of {size:,} bytes")
            starts.append(ends[place] - rooms[place])
            rooms[place] -= size
        self._gaps = [(end - room, end) for end, room in zip(ends, rooms.tolist(), strict=False) if room]
        self.free_bytes -= total
        return np.array(starts, np.int64)

    def release(self, begin: int, size: int) -> None:
        end, place = begin + size, bisect.bisect(self._gaps, (begin, begin))
        if place < len(self._gaps) and self._gaps[place][0] == end:
            end = self._gaps.pop(place)[1]
        if place > 0 and self._gaps[place - 1][1] == begin:
            place -= 1
            begin = self._gaps.pop(place)[0]
        self._gaps.insert(place, (begin, end))
        self.free_bytes += size

    def compact(self) -> tuple[np.ndarray, np.ndarray, int]:
        """Slide all blocks down. Gives where runs of them began, how far each went, and the bytes moved."""
        begins, ends = np.array([(0, 0), *self._gaps], np.int64).T
        drops, sizes = np.cumsum(ends - begins), np.append(begins[1:], self.capacity) - ends
        spare = Array(min(int(sizes[1:].max(initial=4)), 2**24) // 4, np.int32)
        for source, drop, size in zip(ends[1:].tolist(), drops[1:].tolist(), sizes[1:].tolist(), strict=True):
            for first in range(source // 4, (source + size) // 4, spare.length):  # the two places may overlap
                count = min(spare.length, (source + size) // 4 - first)
                spare.copy_from(self.words, first, 0, count)
                self.words.copy_from(spare, 0, first - drop // 4, count)
        self._gaps = [(self.capacity - self.free_bytes, self.capacity)]
        return ends, drops, int(sizes[1:].sum())
