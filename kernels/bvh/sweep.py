"""Finishing small subtrees on a GPU, where one thread's bins would be slow: a team tries every split.

Each item counts and bounds the items that come before it on each axis. That is the cost of splitting there,
and also its place once the node is sorted. The work is quadratic, but all of it is parallel.
"""

from kernels.bvh.boxes import centre_box, empty_box, half_area
from kernels.bvh.split import BEGIN, CHILD, END, STATE, BinaryTrees, Splitter
from kernels.core.lanes import as_int
from kernels.core.teams import anyone, team_size
from kernels.launch import func, simd_kernel
from kernels.runtime import ti

RANK_BITS = 10  # so a subtree has at most 2^10 items
_DONE = -1


@func
def _weigh(trees: BinaryTrees, s: Splitter, first: int, node: int, i: int) -> None:
    """Offer each split that has item i first on its right. `first` is where this side's items begin."""
    begin, end = trees.nodes[node][BEGIN], trees.nodes[node][END]
    centre = centre_box(trees.items[first + i])
    lefts, rights = [empty_box() for _ in ti.static(range(3))], [empty_box() for _ in ti.static(range(3))]
    ranks = [0, 0, 0]
    for j in range(begin, end):
        other = trees.items[first + j]
        other_centre = centre_box(other)
        for k in ti.static(range(3)):
            if (other_centre[k] < centre[k]) | ((other_centre[k] == centre[k]) & (j < i)):
                lefts[k], ranks[k] = ti.min(lefts[k], other), ranks[k] + 1
            else:
                rights[k] = ti.min(rights[k], other)
    s.item_bins[i] = ranks[0] | ranks[1] << RANK_BITS | ranks[2] << 2 * RANK_BITS
    if i == begin:
        trees.boxes[node] = ti.min(lefts[0], rights[0])
    for k in ti.static(range(3)):
        if ranks[k] > 0:
            right = end - begin - ranks[k]
            cost = half_area(lefts[k]) * ranks[k] + half_area(rights[k]) * right
            # The low bits go to balance, or items that are all alike would be split off one at a time.
            key = as_int(ti.abs(cost)) >> 8 << 8 | ti.abs(right - ranks[k]) * 255 // (end - begin)
            ti.atomic_min(s.best_splits[first + begin], ti.i64(key) << 32 | ti.i64(k << RANK_BITS | ranks[k]))


@func
def _move(trees: BinaryTrees, s: Splitter, first: int, node: int, i: int) -> None:
    """Take item i to its place on the other side, and into its child."""
    begin, end, other = trees.nodes[node][BEGIN], trees.nodes[node][END], trees.side_length - first
    best, mask = int(s.best_splits[first + begin]), (1 << RANK_BITS) - 1
    middle, place = (
        begin + (best & mask),
        begin + ((s.item_bins[i] >> RANK_BITS * (best >> RANK_BITS)) & mask),
    )
    child = 2 * middle + ti.select(place < middle, 0, 1)
    trees.items[other + place], s.item_nodes[other + place] = trees.items[first + i], child
    if (place == begin) | (place == middle):
        trees.nodes[node][CHILD] = 2 * middle
        trees.nodes[child] = ti.Vector([place, ti.select(place < middle, middle, end), 0, 0])
        s.best_splits[other + place] = ti.i64(1) << 63 ^ -1


@simd_kernel
def sweep_small(trees: BinaryTrees, s: Splitter, count: int) -> None:
    ti.loop_config(block_dim=team_size())
    for thread in range(count * team_size()):
        root, lane = s.small_nodes[thread // team_size()], thread % team_size()
        record = trees.nodes[root]
        first, turns = (
            record[STATE] * trees.side_length,
            (record[END] - record[BEGIN] - lane + team_size() - 1) // team_size(),
        )
        for turn in range(turns):
            s.item_nodes[first + record[BEGIN] + lane + turn * team_size()] = root
        s.best_splits[first + record[BEGIN]] = ti.i64(1) << 63 ^ -1
        busy = 1
        while anyone(busy):
            busy = 0
            for turn in range(turns):
                i = record[BEGIN] + lane + turn * team_size()
                node = s.item_nodes[first + i]
                if node != _DONE:
                    if trees.nodes[node][END] - trees.nodes[node][BEGIN] == 1:
                        item = trees.items[first + i]
                        trees.boxes[node], trees.items[i] = item, item
                        s.item_nodes[i], s.item_nodes[trees.side_length + i] = _DONE, _DONE
                    else:
                        _weigh(trees, s, first, node, i)
                        busy = 1
            if anyone(busy):
                for turn in range(turns):
                    i = record[BEGIN] + lane + turn * team_size()
                    if s.item_nodes[first + i] != _DONE:
                        _move(trees, s, first, s.item_nodes[first + i], i)
            first = trees.side_length - first
