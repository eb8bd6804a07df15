"""The one builder. It sees only boxes, so it serves triangles, instances and tiles alike."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array
from kernels.bvh import collapse, split
from kernels.bvh.layout import leaf_lanes
from kernels.runtime import device, start


@dataclass
class Forest:
    """What a build made, with a row for each tree."""

    roots: np.ndarray  # links
    end_rows: np.ndarray  # just past its last node


class Builder:
    """Scratch memory for builds of up to `capacity` items in all. Fill `items` with boxes, then `build`."""

    def __init__(self, capacity: int) -> None:
        start()
        self.capacity = capacity
        self.items = Array(2 * capacity, width=8)
        self.item_leaves = Array(capacity, np.int32, 2)
        self._trees = split.BinaryTrees(
            self.items, capacity, Array(2 * capacity, np.int32, 4), Array(2 * capacity, width=8)
        )
        self._least_large = device.pick(cpu=2 * split.chunk_size(), gpu=split.chunk_size())
        tasks = capacity // self._least_large + 1
        chunks = capacity // split.chunk_size() + tasks
        self._bin_sets = max(chunks + tasks, device.threads)
        self._splitter = split.Splitter(
            item_bins=Array(capacity, np.int32),
            bin_boxes=Array(self._bin_sets * split.BIN_SET, width=8),
            bin_counts=Array(self._bin_sets * split.BIN_SET, np.int32),
            tasks=Array(2 * tasks, np.int32, 8),
            task_length=tasks,
            centres=Array(2 * tasks, width=8),
            chunk_tasks=Array(chunks, np.int32),
            small_nodes=Array(capacity, np.int32),
            counters=Array(4, np.int32),
            small_size=0,
            leaf_size=0,
            cost_shift=0,
        )
        self._jobs = Array(capacity, np.int32, 8)
        self._job_count = Array(1, np.int32)

    def build(
        self,
        counts: np.ndarray,
        nodes: Array,
        first_rows: ArrayLike,
        *,
        allowances: ArrayLike = 0,
        first_slots: ArrayLike = 0,
        links: Array | None = None,
    ) -> Forest:
        """Build a tree over each run of `counts` items, writing its nodes from its first row on.

        With `links`, each item becomes its own link, and a tree of n items takes at most `most_nodes(n)`.
        Without, leaves are runs of slots, a tree takes at most its allowance of nodes, and `items` and
        `item_leaves` say afterwards which item goes where.
        """
        starts = np.concatenate([[0], np.cumsum(counts)])
        if starts[-1] > self.capacity or np.min(counts) < 1:
            raise ValueError(f"trees need at least 1 item each, and at most {self.capacity} in all")
        device_starts = Array.of(starts, np.int32)
        self._split(device_starts, int(starts[-1]), grouped=links is None)

        placements = np.zeros((len(counts), 4), np.int32)
        placements[:, collapse.NEXT_ROW] = first_rows
        placements[:, collapse.ALLOWANCE] = allowances
        placements[:, collapse.SLOT_SHIFT] = first_slots - starts[:-1]
        self._job_count.write([0])
        collapser = collapse.Collapser(
            nodes=nodes,
            placements=Array.of(placements, np.int32),
            jobs=self._jobs,
            job_count=self._job_count,
            item_leaves=self.item_leaves,
            item_links=links or self._job_count,
            leaf_size=1 if links else device.pick(cpu=8, gpu=3),
        )
        collapse.collapse_roots(self._trees, collapser, device_starts, len(counts))
        done = 0
        while (queued := int(self._job_count.read()[0])) > done:
            collapse.collapse_level(self._trees, collapser, done, queued)
            done = queued
        placements = collapser.placements.read()
        return Forest(placements[:, collapse.ROOT], placements[:, collapse.NEXT_ROW])

    def _split(self, starts: Array, total: int, grouped: bool) -> None:
        splitter = self._splitter
        splitter.small_size = max(self._least_large, device.pick(cpu=total // (4 * device.threads), gpu=0))
        splitter.leaf_size = leaf_lanes() if grouped else 1
        splitter.cost_shift = splitter.leaf_size.bit_length() - 1
        splitter.counters.write([0, 0, 0, 0])
        split.add_roots(self._trees, splitter, starts, starts.length - 1)
        side = 0
        while (counters := splitter.counters.read())[split.LARGE]:
            split.split_level(self._trees, splitter, side, counters[split.LARGE], counters[split.CHUNKS])
            side = 1 - side
        small = int(counters[split.SMALL])
        workers = min(small, device.pick(cpu=device.threads, gpu=self._bin_sets))
        split.split_small(self._trees, splitter, small, workers)


def most_nodes(items: np.ndarray) -> np.ndarray:
    """A bound on the nodes of a tree over links: each has at least two children."""
    return items - 1
