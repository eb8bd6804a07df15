"""Wide nodes from binary trees, a level at a time, within limits on memory and on the traversal stack.

Each node hands its allowance of nodes on to its children by size; a child whose share is under one becomes
a leaf. Where following the binary tree would break either limit, a node's items are cut into equal runs.
"""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.bvh.boxes import empty_box, half_area, item_of
from kernels.bvh.layout import (
    LINK_ROW,
    MAX_LEAF,
    NODE_ROWS,
    NOTHING,
    SLACK,
    leaf_link,
    node_width,
    stack_share,
)
from kernels.bvh.split import BEGIN, CHILD, END, BinaryTrees
from kernels.core.lanes import LocalArray, as_float, as_int, declare, top_bit
from kernels.launch import func, simd_kernel
from kernels.runtime import Static, device, ti

# The columns of a tree's placement. NEXT_ROW advances as nodes are made.
NEXT_ROW, ALLOWANCE, SLOT_SHIFT, ROOT = range(4)
_NO_NODE = -1
# With this many nodes for each item, equal runs reach leaves of MAX_LEAF or fewer.
_LEAST_ALLOWANCE = 1.6 / (MAX_LEAF + 1)


@dataclass
class Collapser:
    nodes: Array  # the wide nodes' rows
    placements: Array  # for each tree
    jobs: Array  # wide nodes to make, in order of level
    job_count: Array
    item_leaves: Array  # for each place in the items' final order: its leaf's link, and its lane there
    item_links: Array  # with a leaf size of 1, each item is a link of the caller's
    leaf_size: int


@func
def _make_leaf(trees: BinaryTrees, c: Collapser, tree: int, begin: int, end: int) -> int:
    link = 0
    if c.leaf_size == 1:
        link = c.item_links[item_of(trees.items[begin])]
    else:
        link = leaf_link(begin + c.placements[tree][SLOT_SHIFT], end - begin)
        for i in range(begin, end):
            c.item_leaves[i] = ti.Vector([link, i - begin])
    return link


@func
def _needs_node(c: Collapser, size: int, allowance: float) -> int:
    return (size > c.leaf_size) & ((allowance >= 1) | (c.leaf_size == 1))


@simd_kernel
def collapse_roots(trees: BinaryTrees, c: Collapser, starts: Array, count: int) -> None:
    for tree in range(count):
        begin, end = starts[tree], starts[tree + 1]
        row, allowance = c.placements[tree][NEXT_ROW], float(c.placements[tree][ALLOWANCE])
        if _needs_node(c, end - begin, allowance):
            job = ti.Vector([2 * begin, begin, end, row, tree, 0, as_int(allowance), 0])
            c.jobs[ti.atomic_add(c.job_count[0], 1)] = job
            c.placements[tree][NEXT_ROW], c.placements[tree][ROOT] = row + NODE_ROWS, row
        else:
            c.placements[tree][ROOT] = _make_leaf(trees, c, tree, begin, end)


@func
def _open_largest(trees: BinaryTrees, c: Collapser, children: Static, node: int) -> int:
    """Replace the child of largest area by its own two until the node is full. Gives the count."""
    children.at[0] = node
    count = 1
    while count < node_width():
        best, best_area = -1, -1.0
        for k in range(count):
            record = trees.nodes[children.at[k]]
            area = half_area(trees.boxes[children.at[k]])
            if record[END] - record[BEGIN] <= c.leaf_size:
                area *= 1e-12  # small enough for a leaf: opened only if there is room to spare
            if (record[CHILD] != 0) & (area > best_area):
                best, best_area = k, area
        if best < 0:
            break
        first = trees.nodes[children.at[best]][CHILD]
        children.at[best], children.at[count] = first, first + 1
        count += 1
    return count


@simd_kernel
def collapse_level(trees: BinaryTrees, c: Collapser, first_job: int, end_job: int) -> None:
    ti.loop_config(block_dim=device.pick(cpu=32, gpu=64))
    for j in range(first_job, end_job):
        width = ti.static(node_width())
        job = c.jobs[j]
        node, begin, end, row, tree, stacked = job[0], job[1], job[2], job[3], job[4], job[5]
        size, spare = end - begin, as_float(job[6]) - 1
        children, begins, ends = LocalArray(), LocalArray(), LocalArray()
        for array in ti.static((children, begins, ends)):
            declare(array, width, size < 0)

        count = 1
        levels_if_even = top_bit(size) // ti.static(width.bit_length() - 1) + 1
        has_stack = stacked + (width - 1) * (levels_if_even + 1) <= stack_share()
        has_memory = (size <= MAX_LEAF) | (spare >= size * _LEAST_ALLOWANCE) | (c.leaf_size == 1)
        if (node != _NO_NODE) & has_stack & has_memory:
            count = _open_largest(trees, c, children, node)
        even = count == 1
        if even:
            count = ti.min(width, size)
        in_nodes = 0
        for k in range(count):
            if even:
                children.at[k] = _NO_NODE
                begins.at[k], ends.at[k] = begin + size * k // count, begin + size * (k + 1) // count
            else:
                begins.at[k], ends.at[k] = (
                    trees.nodes[children.at[k]][BEGIN],
                    trees.nodes[children.at[k]][END],
                )
            in_nodes += ti.select(ends.at[k] - begins.at[k] > c.leaf_size, ends.at[k] - begins.at[k], 0)
        share = spare / ti.max(in_nodes, 1)
        inner = 0  # a bit for each child that is a node: decided once, since rounding could differ
        for k in range(count):
            items = ends.at[k] - begins.at[k]
            inner |= ti.select(_needs_node(c, items, items * share), 1 << k, 0)
        next_job, next_row = 0, 0
        if inner:
            next_job = ti.atomic_add(c.job_count[0], ti.math.popcnt(inner))
            next_row = ti.atomic_add(c.placements[tree][NEXT_ROW], NODE_ROWS * ti.math.popcnt(inner))

        for k in range(width):
            box, link, slack = empty_box(), NOTHING, 0.0
            if k < count:
                child, low, high = children.at[k], begins.at[k], ends.at[k]
                if even:
                    for i in range(low, high):
                        box = ti.min(box, trees.items[i])
                else:
                    box = trees.boxes[child]
                slack = -SLACK * ti.min(box[0], box[1], box[2], box[4], box[5], box[6])
                if inner & (1 << k):
                    allowance = as_int((high - low) * share)
                    c.jobs[next_job] = ti.Vector(
                        [child, low, high, next_row, tree, stacked + count - 1, allowance, 0]
                    )
                    link, next_job, next_row = next_row, next_job + 1, next_row + NODE_ROWS
                else:
                    link = _make_leaf(trees, c, tree, low, high)
            for axis in ti.static(range(3)):
                c.nodes[row + 2 * axis][k] = box[axis] - slack
                c.nodes[row + 2 * axis + 1][k] = slack - box[axis + 4]
            c.nodes[row + LINK_ROW][k] = as_float(link)
