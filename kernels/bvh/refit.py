"""Fitting meshes' trees to vertices that have moved. The trees keep their shape, which may suit them less."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.layout import (
    LINK_ROW,
    NODE_ROWS,
    SLACK,
    Bvh,
    leaf_count,
    leaf_lanes,
    leaf_slot,
    load_number,
    node_width,
    store_triangle,
)
from kernels.core.geometry import BAKED, Geometry, world_corners
from kernels.core.lanes import as_int, last_not_above
from kernels.core.materials import MAX_TRIANGLES
from kernels.launch import func, kernel
from kernels.runtime import FAR, Vec3, ti, vec3

_NO_PARENT = -1


@dataclass
class _Batch:
    """A thread takes each lane of each node. A tree that is one leaf counts as one node."""

    trees: int
    roots: Array
    firsts: Array  # how many nodes the trees before each have, and then all
    words: Array  # the pool, as numbers
    parents: Array  # for each node: the word of its own box's first number
    costs: (
        Array  # for each tree: the area of its boxes, a leaf's once for each triangle; and of its triangles'
    )


def refit(bvh: Bvh, geometry: Geometry, roots: np.ndarray, node_counts: np.ndarray) -> np.ndarray:
    """Gives each tree's SAH cost over that of its triangles alone, which grows as the tree decays."""
    firsts = np.concatenate([[0], np.cumsum(np.maximum(node_counts, 1))])
    tables = Array.of(roots, np.int32), Array.of(firsts, np.int32)
    scratch = Array(firsts[-1], np.int32), Array(2 * len(roots), np.float64)
    batch = _Batch(len(roots), *tables, bvh.nodes.view(np.float32), *scratch)
    _refit(geometry, bvh.triangles, batch, firsts[-1] * node_width())
    boxes, triangles = batch.costs.read().reshape(-1, 2).T
    return boxes / np.maximum(triangles, 1e-300)


@func
def _lane(batch: _Batch, thread: int) -> tuple[int, int, int]:
    """Its tree, the word of its box's first number or else _NO_PARENT, and its link."""
    node, lane = thread // node_width(), thread % node_width()
    tree = last_not_above(batch.firsts, batch.trees, node)
    word, link = _NO_PARENT, ti.select(lane == 0, batch.roots[tree], -1)
    if batch.roots[tree] >= 0:
        word = (batch.roots[tree] + (node - batch.firsts[tree]) * NODE_ROWS) * node_width() + lane
        link = as_int(batch.words[word + LINK_ROW * node_width()])
    return tree, word, link


@func
def _node_at(batch: _Batch, tree: int, row: int) -> int:
    return batch.firsts[tree] + (row - batch.roots[tree]) // NODE_ROWS


@func
def _area(low: Vec3, high: Vec3) -> float:
    x, y, z = ti.cast(high - low, ti.f64)
    return x * y + (x + y) * z


@kernel
def _refit(geometry: Geometry, triangles: Array, batch: _Batch, threads: int) -> None:
    width = ti.static(node_width())
    for thread in range(threads):
        tree, word, link = _lane(batch, thread)
        if thread == batch.firsts[tree] * width:
            batch.parents[batch.firsts[tree]] = _NO_PARENT
        if link >= 0:
            batch.parents[_node_at(batch, tree, link)] = word
        if word != _NO_PARENT:
            for axis in ti.static(range(3)):
                batch.words[word + 2 * axis * width], batch.words[word + (2 * axis + 1) * width] = FAR, -FAR

    # Each leaf widens the boxes above it. It stops at one that it does not change: another is on its way up.
    for thread in range(threads):
        tree, word, link = _lane(batch, thread)
        if link < 0 and leaf_count(link) > 0:
            low, high, area = vec3(FAR), vec3(-FAR), ti.f64(0.0)
            for nth in range(leaf_count(link)):
                first = nth - nth % leaf_lanes()
                packed = ti.min(leaf_count(link) - first, leaf_lanes())
                number = load_number(triangles, leaf_slot(link) + first, packed, nth - first)
                a, b, c = world_corners(geometry, BAKED, geometry.triangles[number & (MAX_TRIANGLES - 1)])
                store_triangle(triangles, link, nth, a, b, c, number)
                low, high = ti.min(low, a, b, c), ti.max(high, a, b, c)
                area += _area(ti.min(a, b, c), ti.max(a, b, c))
            batch.costs[2 * tree + 1] += area
            slack = SLACK * ti.max(-low.min(), high.max())
            low, high = low - slack, high + slack
            while word != _NO_PARENT:
                grown = False
                for axis in ti.static(range(3)):
                    grown |= ti.atomic_min(batch.words[word + 2 * axis * width], low[axis]) > low[axis]
                    grown |= (
                        ti.atomic_max(batch.words[word + (2 * axis + 1) * width], high[axis]) < high[axis]
                    )
                word = ti.select(grown, batch.parents[_node_at(batch, tree, word // width)], _NO_PARENT)

    for thread in range(threads):
        tree, word, link = _lane(batch, thread)
        if word != _NO_PARENT and (link >= 0 or leaf_count(link) > 0):
            low = ti.Vector([batch.words[word + 2 * axis * width] for axis in ti.static(range(3))])
            high = ti.Vector([batch.words[word + (2 * axis + 1) * width] for axis in ti.static(range(3))])
            batch.costs[2 * tree] += _area(low, high) * ti.select(link >= 0, 1, leaf_count(link))
