"""Wide nodes from binary trees, a level at a time, within limits on memory and on the traversal stack.

Each node keeps back for its children the fewest nodes that could hold them, and shares out the rest of its
allowance by size; a small child that gets none becomes a leaf. Where following the binary tree
would break either limit, a node's items are cut into the runs that need the fewest nodes.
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
from kernels.core.lanes import LocalArray, as_float, top_bit
from kernels.core.teams import anyone, team_size
from kernels.launch import func, simd_kernel
from kernels.runtime import Static, device, ti

# The columns of a tree's placement. NEXT_ROW advances as nodes are made.
NEXT_ROW, ALLOWANCE, SLOT_SHIFT, ITEMS_END = range(4)
_NO_NODE = -1
# Added to sizes when sharing, or a few large walls beside much detail would be left as one leaf.
_HEAD_START = 16


@dataclass
class Collapser:
    nodes: Array  # the wide nodes' rows
    placements: Array  # for each tree; one with no allowance is a single leaf
    jobs: Array  # wide nodes to make, in order of level
    job_count: Array
    item_leaves: Array  # for each place in the triangles' final order: its leaf's link, and its lane there
    links: Array  # by item number


def leaf_size() -> int:
    """So few triangles get no node of their own."""
    return device.pick(cpu=8, gpu=3)


@func
def _make_leaf(trees: BinaryTrees, c: Collapser, tree: int, begin: int, end: int) -> int:
    link = 0
    if begin >= trees.first_link:
        link = c.links[item_of(trees.items[begin])]
    else:
        link = leaf_link(begin + c.placements[tree][SLOT_SHIFT], end - begin)
        for i in range(begin, end):
            c.item_leaves[i] = ti.Vector([link, i - begin])
    return link


@func
def _fewest_nodes(size: int, are_links: int) -> int:
    leaves = ti.select(are_links, size, (size + MAX_LEAF - 1) // MAX_LEAF)
    return (leaves + node_width() - 3) // (node_width() - 1)


@func
def add_root_job(trees: BinaryTrees, c: Collapser, tree: int, begin: int, end: int) -> None:
    """Queue a tree's root, which need not have been split yet."""
    row, allowance = c.placements[tree][NEXT_ROW], c.placements[tree][ALLOWANCE]
    if allowance > 0:
        surplus = allowance - _fewest_nodes(end - begin, begin >= trees.first_link)
        c.jobs[ti.atomic_add(c.job_count[0], 1)] = ti.Vector(
            [2 * begin, begin, end, row, tree, 0, surplus, 0]
        )
        c.placements[tree][NEXT_ROW] = row + NODE_ROWS
    elif begin < trees.first_link:
        _make_leaf(trees, c, tree, begin, end)


@func
def _open_largest(trees: BinaryTrees, node: int, small: int, children: Static, sizes: Static) -> int:
    """Replace the child of largest area by its own two until the node is full. Gives the count."""
    areas, firsts = LocalArray(node_width(), ti.f32), LocalArray(node_width())
    count, best, first = 1, 0, trees.nodes[node][CHILD]
    while first != 0:
        for side in ti.static(range(2)):
            k, record = ti.select(side, count, best), trees.nodes[first + side]
            children.at[k], sizes.at[k], firsts.at[k] = (
                first + side,
                record[END] - record[BEGIN],
                record[CHILD],
            )
            # One that is small enough for a leaf is opened only if there is room to spare.
            area = half_area(trees.boxes[first + side]) * ti.select(sizes.at[k] <= small, 1e-12, 1.0)
            areas.at[k] = ti.select(record[CHILD] != 0, area, -1.0)
        count, best = count + 1, 0
        for k in range(1, count):
            best = ti.select(areas.at[k] > areas.at[best], k, best)
        first = ti.select(count < node_width(), firsts.at[best], 0)
    return count


@func
def _cut_evenly(size: int, nodes: int, children: Static, sizes: Static) -> int:
    """Share items among children as the nodes below this one can hold them. Gives the count."""
    count, room, filled = ti.min(node_width(), size), 0, 0
    whole = count + (nodes - 1) * (node_width() - 1)
    for k in range(count):
        room += 1 + (nodes - 1 + k) // node_width() * (node_width() - 1)
        children.at[k], sizes.at[k] = _NO_NODE, int(ti.i64(size) * room // whole) - filled
        filled += sizes.at[k]
    return count


@simd_kernel
def collapse_jobs(trees: BinaryTrees, c: Collapser, first_job: int, end_job: int, threads: int) -> None:
    """Make these nodes with this many threads. With 0, one team makes them and all that are below them."""
    ti.loop_config(block_dim=device.pick(cpu=32, gpu=team_size()))
    for thread in range(ti.select(threads > 0, threads, team_size())):
        first, end, stride = first_job, end_job, ti.select(threads > 0, threads, team_size())
        while first < end:
            for turn in range((end - first - thread + stride - 1) // stride):
                _make_node(trees, c, first + thread + turn * stride)
            first = end
            if threads == 0:
                anyone(0)
                end = ti.atomic_add(c.job_count[0], 0)
                anyone(0)


@func
def _make_node(trees: BinaryTrees, c: Collapser, j: int) -> None:
    width, job = node_width(), c.jobs[j]
    node, begin, size, row, tree, stacked = job[0], job[1], job[2] - job[1], job[3], job[4], job[5]
    are_links = begin >= trees.first_link
    small, fewest = ti.select(are_links, 1, leaf_size()), _fewest_nodes(size, are_links)
    children, sizes = LocalArray(node_width()), LocalArray(node_width())

    count, surplus, in_nodes = 1, 0, 0
    levels_if_even = top_bit(size) // top_bit(width) + 1
    if (node != _NO_NODE) & (stacked + (width - 1) * (levels_if_even + 1) <= stack_share()):
        count = _open_largest(trees, node, small, children, sizes)
    for attempt in range(2):
        if (attempt == 1) | (count == 1):
            count = _cut_evenly(size, ti.max(fewest, 1), children, sizes)
        saved, in_nodes = fewest - 1, 0
        for k in range(count):
            saved -= _fewest_nodes(sizes.at[k], are_links)
            in_nodes += ti.select(sizes.at[k] > small, sizes.at[k] + _HEAD_START, 0)
        surplus = job[6] + saved
        if surplus >= 0:
            break
    inner, shares = 0, LocalArray(node_width())  # a bit for each child that is a node
    for k in range(count):
        if sizes.at[k] > small:
            weight = sizes.at[k] + _HEAD_START
            shares.at[k] = ti.min(int(float(surplus) * weight / in_nodes + 0.5), surplus)
            surplus, in_nodes = surplus - shares.at[k], in_nodes - weight
            inner |= ti.select(_fewest_nodes(sizes.at[k], are_links) + shares.at[k] > 0, 1 << k, 0)
    next_job, next_row = 0, 0
    if inner:
        next_job = ti.atomic_add(c.job_count[0], ti.math.popcnt(inner))
        next_row = ti.atomic_add(c.placements[tree][NEXT_ROW], NODE_ROWS * ti.math.popcnt(inner))

    for k in range(width):
        box, link, slack = empty_box(), NOTHING, 0.0
        if k < count and sizes.at[k] > 0:
            child, low = children.at[k], begin
            if child == _NO_NODE:
                begin += sizes.at[k]
                for i in range(low, begin):
                    box = ti.min(box, trees.items[i])
            else:
                box, low = trees.boxes[child], trees.nodes[child][BEGIN]
            slack, high = (
                -SLACK * ti.min(box[0], box[1], box[2], box[4], box[5], box[6]),
                low + sizes.at[k],
            )
            if inner & (1 << k):
                below = stacked + count - 1
                c.jobs[next_job] = ti.Vector([child, low, high, next_row, tree, below, shares.at[k], 0])
                link, next_job, next_row = next_row, next_job + 1, next_row + NODE_ROWS
            else:
                link = _make_leaf(trees, c, tree, low, high)
        for axis in ti.static(range(3)):
            c.nodes[row + 2 * axis][k] = box[axis] - slack
            c.nodes[row + 2 * axis + 1][k] = slack - box[axis + 4]
        c.nodes[row + LINK_ROW][k] = as_float(link)
