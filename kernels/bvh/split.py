"""Binary trees by binned SAH, for many trees at once.

Large nodes are split a level at a time, their items shared out in chunks. A small node's whole subtree is
then one CPU thread's work, or goes to `sweep`. A large node whose items are all alike is halved as it lies.
"""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.bvh.boxes import SharedBoxes, centre_box, empty_box, grow_shared, half_area
from kernels.bvh.layout import leaf_lanes
from kernels.core.lanes import LocalArray
from kernels.launch import func, simd_kernel
from kernels.runtime import FAR, Wide, device, ti

BINS = 16  # on each axis
BIN_SET = 3 * BINS

# The columns of a node. A child of 0 marks a leaf. STATE is twice the node to do next, plus the items' side.
BEGIN, END, CHILD, STATE = range(4)
# The columns of a large node's task. LEFT and RIGHT are where its children's items begin.
NODE, FIRST_CHUNK, PLANE, LEFT, RIGHT = range(5)
# The counters.
LARGE, CHUNKS, SMALL, TAKEN = range(4)
NO_PLANE = -1
TIERS, _TIER_BITS = 3, 6  # chunks' counts are also summed in groups, and in groups of those


@dataclass
class BinaryTrees:
    items: Array  # boxes, on two sides of `side_length` each; every leaf's end up on the first
    side_length: int
    nodes: Array  # a tree whose items begin at b has its root at 2b
    boxes: Array  # for each node
    first_link: int  # items before this are triangles, which share leaves; the rest are links, which do not


@dataclass
class Splitter:
    """Scratch memory and settings."""

    item_bins: Array  # a byte for each axis
    bins: SharedBoxes
    bin_counts: Array
    tasks: Array  # for large nodes: this level's and the next's, in turn
    task_length: int
    centres: SharedBoxes  # for each task
    chunk_tasks: Array
    chunk_lefts: Array  # how many items go left, in TIERS planes
    small_nodes: Array
    counters: Array
    item_nodes: Array  # these two are the sweep's, and have two sides like the items
    best_splits: Array
    small_size: int  # nodes up to this size go to one thread


def chunk_size() -> int:
    return device.pick(cpu=4096, gpu=32)


def _group(trees: BinaryTrees, begin: Wide) -> Wide:
    return ti.select(begin < trees.first_link, leaf_lanes(), 1)


@func
def _measure(trees: BinaryTrees, side: int, begin: int, end: int) -> tuple[Wide, Wide]:
    box, centres = empty_box(), empty_box()
    for i in range(begin, end):
        item = trees.items[side * trees.side_length + i]
        box, centres = ti.min(box, item), ti.min(centres, centre_box(item))
    return box, centres


@func
def _clear_bins(s: Splitter, first: int, count: int) -> None:
    for place in range(first, first + count):
        s.bins.boxes[place] = empty_box()
        s.bin_counts[place] = 0


@func
def _fill_bins(
    trees: BinaryTrees, s: Splitter, side: int, begin: int, end: int, centres: Wide, bin_set: int, bins: int
) -> None:
    _clear_bins(s, bin_set * BIN_SET, 3 * bins)
    scale = [bins / ti.max(-centres[axis + 4] - centres[axis], 1e-30) for axis in ti.static(range(3))]
    for i in range(begin, end):
        item = trees.items[side * trees.side_length + i]
        offset = centre_box(item) - centres
        chosen = 0
        for axis in ti.static(range(3)):
            bin_ = ti.max(ti.min(int(offset[axis] * scale[axis]), bins - 1), 0)
            place = bin_set * BIN_SET + axis * bins + bin_
            s.bins.boxes[place] = ti.min(s.bins.boxes[place], item)
            s.bin_counts[place] = s.bin_counts[place] + 1
            chosen |= bin_ << (8 * axis)
        s.item_bins[i] = chosen  # kept, since working it out again might round another way


@func
def _best_plane(s: Splitter, bin_set: int, bins: int, count: int, group: int) -> tuple[int, int]:
    """The cheapest plane, as 256 x axis + the last bin on its left, and how many items lie there.

    Items cost the same in groups of this size, a power of two.
    """
    right_areas = LocalArray(BINS, ti.f32)
    best, plane, best_left = FAR * 1e8, NO_PLANE, 0
    for axis in range(3):
        first = bin_set * BIN_SET + axis * bins
        box = empty_box()
        for step in range(1, bins):
            box = ti.min(box, s.bins.boxes[first + bins - step])
            right_areas.at[bins - step - 1] = half_area(box)
        box, left = empty_box(), 0
        for bin_ in range(bins - 1):
            box = ti.min(box, s.bins.boxes[first + bin_])
            left += s.bin_counts[first + bin_]
            cost = half_area(box) * ((left + group - 1) & -group)
            cost += right_areas.at[bin_] * ((count - left + group - 1) & -group)
            if (left > 0) & (left < count) & (cost < best):
                best, plane, best_left = cost, (axis << 8) | bin_, left
    return plane, best_left


@func
def _partition(
    trees: BinaryTrees, s: Splitter, side: int, begin: int, end: int, plane: int, left: int, right: int
) -> None:
    """Move items to the other side, from `left` on or from `right` on."""
    for i in range(begin, end):
        goes_left = ti.select(((s.item_bins[i] >> (8 * (plane >> 8))) & 255) <= (plane & 255), 1, 0)
        place = (1 - side) * trees.side_length + ti.select(goes_left, left, right)
        trees.items[place] = trees.items[side * trees.side_length + i]
        left, right = left + goes_left, right + 1 - goes_left


@func
def add_node(trees: BinaryTrees, s: Splitter, node: int, begin: int, end: int, side: int) -> None:
    """Queue a node. A large one's level has the parity of its side."""
    trees.nodes[node] = ti.Vector([begin, end, 0, side])
    if end - begin > s.small_size:
        task = side * s.task_length + ti.atomic_add(s.counters[LARGE], 1)
        chunk = ti.atomic_add(s.counters[CHUNKS], (end - begin + chunk_size() - 1) // chunk_size())
        s.tasks[task] = ti.Vector([node, chunk, NO_PLANE, 0, 0, 0, 0, 0])
    else:
        s.small_nodes[ti.atomic_add(s.counters[SMALL], 1)] = node


@func
def _chunk_items(trees: BinaryTrees, s: Splitter, task: int, chunk: int) -> tuple[int, int]:
    node = trees.nodes[s.tasks[task][NODE]]
    begin = node[BEGIN] + (chunk - s.tasks[task][FIRST_CHUNK]) * chunk_size()
    return begin, ti.min(begin + chunk_size(), node[END])


@func
def _lefts_before(s: Splitter, chunks: int, chunk: int) -> int:
    total = 0
    for tier in ti.static(range(TIERS)):
        own = chunk >> tier * _TIER_BITS
        for other in range(0 if ti.static(tier == TIERS - 1) else own >> _TIER_BITS << _TIER_BITS, own):
            total += s.chunk_lefts[tier * chunks + other]
    return total


@simd_kernel
def split_level(trees: BinaryTrees, s: Splitter, side: int, tasks: int, chunks: int) -> None:
    """Split each large node once. Chunk c has bin set c; the tasks' merged sets follow."""
    lanes = ti.static(device.pick(cpu=1, gpu=BIN_SET))
    for thread in range(tasks * lanes):
        task, lane = side * s.task_length + thread // lanes, thread % lanes
        node, first = trees.nodes[s.tasks[task][NODE]], s.tasks[task][FIRST_CHUNK]
        own = (node[END] - node[BEGIN] + chunk_size() - 1) // chunk_size()
        for turn in range((own - lane + lanes - 1) // lanes):
            s.chunk_tasks[first + lane + turn * lanes] = task
        merged = (chunks + thread // lanes) * BIN_SET + lane
        _clear_bins(s, merged, BIN_SET // lanes)
        s.centres.boxes[task] = empty_box()
        s.counters[LARGE], s.counters[CHUNKS] = 0, 0

    ti.loop_config(block_dim=device.pick(cpu=1, gpu=64))
    for chunk in range(chunks):
        task = s.chunk_tasks[chunk]
        begin, end = _chunk_items(trees, s, task, chunk)
        _, centres = _measure(trees, side, begin, end)
        grow_shared(s.centres, task, centres)
        for tier in ti.static(range(TIERS)):
            s.chunk_lefts[tier * chunks + chunk] = 0

    ti.loop_config(block_dim=device.pick(cpu=1, gpu=64))
    for chunk in range(chunks):
        task = s.chunk_tasks[chunk]
        begin, end = _chunk_items(trees, s, task, chunk)
        _fill_bins(trees, s, side, begin, end, s.centres.boxes[task], chunk, BINS)

    for place in range(chunks * BIN_SET):
        if s.bin_counts[place] > 0:
            merged = (
                chunks + s.chunk_tasks[place // BIN_SET] - side * s.task_length
            ) * BIN_SET + place % BIN_SET
            grow_shared(s.bins, merged, s.bins.boxes[place])
            ti.atomic_add(s.bin_counts[merged], s.bin_counts[place])

    for t in range(tasks):
        task = side * s.task_length + t
        node = s.tasks[task][NODE]
        begin, end = trees.nodes[node][BEGIN], trees.nodes[node][END]
        box = empty_box()
        for bin_ in range(BINS):
            box = ti.min(box, s.bins.boxes[(chunks + t) * BIN_SET + bin_])
        trees.boxes[node] = box
        plane, left = _best_plane(s, chunks + t, BINS, end - begin, _group(trees, begin))
        middle = begin + ti.select(plane == NO_PLANE, (end - begin) >> 1, left)
        s.tasks[task][PLANE], s.tasks[task][LEFT], s.tasks[task][RIGHT] = plane, begin, middle
        trees.nodes[node][CHILD] = 2 * middle  # no other node splits here
        for k in range(2):
            add_node(
                trees, s, 2 * middle + k, ti.select(k, middle, begin), ti.select(k, end, middle), 1 - side
            )

    for chunk in range(chunks):
        plane, lefts = s.tasks[s.chunk_tasks[chunk]][PLANE], 0
        for bin_ in range(ti.select(plane == NO_PLANE, 0, (plane & 255) + 1)):
            lefts += s.bin_counts[chunk * BIN_SET + (plane >> 8) * BINS + bin_]
        for tier in ti.static(range(TIERS)):
            ti.atomic_add(s.chunk_lefts[tier * chunks + (chunk >> tier * _TIER_BITS)], lefts)

    # Items keep their order, so that neither the tree nor a ray's work depends on the threads' timing.
    ti.loop_config(block_dim=device.pick(cpu=1, gpu=64))
    for chunk in range(chunks):
        task = s.chunk_tasks[chunk]
        plane = s.tasks[task][PLANE]
        begin, end = _chunk_items(trees, s, task, chunk)
        if plane == NO_PLANE:
            for i in range(begin, end):
                trees.items[(1 - side) * trees.side_length + i] = trees.items[side * trees.side_length + i]
        else:
            lefts = _lefts_before(s, chunks, chunk) - _lefts_before(s, chunks, s.tasks[task][FIRST_CHUNK])
            left, rights = s.tasks[task][LEFT], begin - s.tasks[task][LEFT] - lefts
            _partition(trees, s, side, begin, end, plane, left + lefts, s.tasks[task][RIGHT] + rights)


@simd_kernel
def split_small(trees: BinaryTrees, s: Splitter, count: int, workers: int) -> None:
    """Finish each small node's subtree, depth first. The nodes themselves hold the stack."""
    ti.loop_config(block_dim=1)
    for worker in range(workers):
        taken = ti.atomic_add(s.counters[TAKEN], 1)
        while taken < count:
            node = s.small_nodes[taken]
            free = 2 * trees.nodes[node][BEGIN] + 2
            while True:
                record = trees.nodes[node]
                begin, end, side = record[BEGIN], record[END], record[STATE] & 1
                box, centres = _measure(trees, side, begin, end)
                trees.boxes[node] = box
                plane, left = NO_PLANE, 0
                if end - begin > _group(trees, begin):
                    bins = ti.min(BINS, 4 + ((end - begin) >> 2))
                    _fill_bins(trees, s, side, begin, end, centres, worker, bins)
                    plane, left = _best_plane(s, worker, bins, end - begin, _group(trees, begin))
                if plane != NO_PLANE:
                    _partition(trees, s, side, begin, end, plane, begin, begin + left)
                    trees.nodes[node][CHILD] = free
                    trees.nodes[free] = ti.Vector([begin, begin + left, 0, 2 * (free + 1) + 1 - side])
                    trees.nodes[free + 1] = ti.Vector([begin + left, end, 0, record[STATE] ^ 1])
                    node, free = free, free + 2
                else:
                    for i in range(begin, ti.select(side, end, begin)):
                        trees.items[i] = trees.items[trees.side_length + i]
                    node = record[STATE] >> 1
                    if node == 0:
                        break
            taken = ti.atomic_add(s.counters[TAKEN], 1)
