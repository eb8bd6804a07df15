"""The one builder. It sees only boxes, so it serves triangles, instances and tiles alike."""

import numpy as np

from kernels.arrays import Array
from kernels.bvh import collapse, split, sweep
from kernels.bvh.boxes import SharedBoxes
from kernels.launch import simd_kernel
from kernels.runtime import device, start, ti


class Builder:
    """Scratch memory for builds of up to `capacity` items in all. Fill `items` with boxes, then `build`."""

    def __init__(self, capacity: int) -> None:
        start()
        self.capacity = capacity
        self.items = Array(2 * capacity, width=8)
        self.item_leaves = Array(capacity, np.int32, 2)
        self.links = Array(capacity, np.int32)
        nodes, boxes = Array(2 * capacity, np.int32, 4), Array(2 * capacity, width=8)
        self._trees = split.BinaryTrees(self.items, capacity, nodes, boxes, 0)
        self._least_large = device.pick(cpu=2 * split.chunk_size(), gpu=256)
        tasks = capacity // self._least_large + 1
        chunks = capacity // split.chunk_size() + tasks
        self._bin_sets = max(chunks + tasks, device.threads)
        self._splitter = split.Splitter(
            item_bins=Array(capacity, np.int32),
            bins=SharedBoxes.over(Array(self._bin_sets * split.BIN_SET, width=8)),
            bin_counts=Array(self._bin_sets * split.BIN_SET, np.int32),
            tasks=Array(2 * tasks, np.int32, 8),
            task_length=tasks,
            centres=SharedBoxes.over(Array(2 * tasks, width=8)),
            chunk_tasks=Array(chunks, np.int32),
            chunk_lefts=Array(split.TIERS * chunks, np.int32),
            small_nodes=Array(capacity, np.int32),
            counters=Array(4, np.int32),
            item_nodes=Array(2 * capacity * device.gpu, np.int32),
            best_splits=Array(2 * capacity * device.gpu, np.int64),
            small_size=0,
        )
        self._jobs = Array(capacity, np.int32, 8)
        self._job_count = Array(1, np.int32)

    @property
    def nbytes(self) -> int:
        parts = [
            self.items,
            self.item_leaves,
            self.links,
            self._jobs,
            self._job_count,
            *vars(self._splitter).values(),
            self._splitter.bins.boxes,
            self._splitter.centres.boxes,
            self._trees.nodes,
            self._trees.boxes,
        ]
        return sum(part.nbytes for part in parts if isinstance(part, Array))

    def end_rows(self) -> np.ndarray:
        """Where the nodes of each tree of the last build end."""
        return self._placements.read()[:, collapse.NEXT_ROW]

    def build(
        self,
        counts: np.ndarray,
        first_link: int,
        nodes: Array,
        first_rows: np.ndarray,
        allowances: np.ndarray,
        first_slots: np.ndarray,
    ) -> None:
        """Build a tree over each run of `counts` items, in its allowance of nodes from its first row on.

        Items before `first_link` go into leaves of slots, and `items` and `item_leaves` then say which goes
        where. Each of the rest is a leaf by itself, whose link its number finds in `links`.
        """
        ends = np.cumsum(counts)
        total = int(ends[-1])
        if total > self.capacity or counts.min() < 1:
            raise ValueError(f"trees need at least 1 item each, and at most {self.capacity} in all")
        trees, splitter = self._trees, self._splitter
        trees.first_link = first_link
        # On a GPU, a small batch is bound by its count of launches, and a large one by the sweep's work.
        small_size = device.pick(cpu=total // (4 * device.threads), gpu=512 * (total < 2**16))
        splitter.small_size = max(self._least_large, small_size)
        placements = self._placements = Array.of(
            np.array([first_rows, allowances, first_slots - ends + counts, ends]).T, np.int32
        )
        collapser = collapse.Collapser(
            nodes, placements, self._jobs, self._job_count, self.item_leaves, self.links
        )
        _add_roots(trees, splitter, collapser, len(counts))
        self._split(counts)
        self._collapse(collapser, total, int(np.count_nonzero(allowances)))

    def _split(self, counts: np.ndarray) -> None:
        """Make the binary trees, whose roots are queued."""
        trees, splitter = self._trees, self._splitter
        side, small = 0, len(counts)
        if counts.max() > splitter.small_size:
            while (counters := splitter.counters.read())[split.LARGE]:
                split.split_level(trees, splitter, side, counters[split.LARGE], counters[split.CHUNKS])
                side = 1 - side
            small = int(counters[split.SMALL])
        if device.gpu:
            sweep.sweep_small(trees, splitter, small)
        else:
            split.split_small(trees, splitter, small, min(small, device.threads))

    def _collapse(self, collapser: collapse.Collapser, total: int, queued: int) -> None:
        """One team finishes a small batch by itself. Otherwise all threads take each level in turn."""
        trees, done = self._trees, 0
        if total < device.pick(cpu=2**11, gpu=2**14):
            collapse.collapse_jobs(trees, collapser, 0, queued, 0)
            return
        while queued > done:
            collapse.collapse_jobs(trees, collapser, done, queued, queued - done)
            done, queued = queued, int(self._job_count.read()[0])


@simd_kernel
def _add_roots(trees: split.BinaryTrees, s: split.Splitter, c: collapse.Collapser, count: int) -> None:
    s.counters[split.LARGE], s.counters[split.CHUNKS], s.counters[split.SMALL], s.counters[split.TAKEN] = (
        0,
        0,
        0,
        0,
    )
    c.job_count[0] = 0
    for tree in range(count):
        begin = ti.select(tree > 0, c.placements[ti.max(tree - 1, 0)][collapse.ITEMS_END], 0)
        end = c.placements[tree][collapse.ITEMS_END]
        split.add_node(trees, s, 2 * begin, begin, end, 0)
        collapse.add_root_job(trees, c, tree, begin, end)
