"""Fitting trees to vertices or instances that have moved. A tree keeps its shape, which may decay."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array
from kernels.bvh.layout import (
    AS_SECOND,
    FIRST_ENTRY,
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
from kernels.core.lanes import as_float, as_int, last_not_above
from kernels.core.levels import FIRST, SECOND
from kernels.core.materials import MAX_TRIANGLES
from kernels.core.placing import adjugate, moved_box
from kernels.launch import func, kernel
from kernels.runtime import FAR, Vec3, ti, vec3, vec4

_NO_PARENT = -1


@dataclass
class Links:
    """What a tile's entries are made anew from. Meshes' trees need none of it."""

    traced: Array = field(default_factory=lambda: Array(0, np.int32, 4))  # as in `Residency`
    transforms: Array = field(default_factory=lambda: Array(0, width=4))
    rows: Array = field(default_factory=lambda: Array(0, np.int32))  # for each shape, into the two below
    roots: Array = field(default_factory=lambda: Array(0, np.int32))
    boxes: Array = field(default_factory=lambda: Array(0, width=3))  # the low corner, then the high


@cache
def _no_links() -> Links:
    return Links()


@dataclass
class _Batch:
    """A thread takes each lane of each node. A tree that is one leaf counts as one node."""

    trees: int
    roots: Array
    firsts: Array  # how many nodes the trees before each have, and then all
    words: Array  # the pool, as numbers
    parents: Array  # for each node: the word of its own box's first number
    # For each tree: the area of its boxes, a leaf's once for each item; that of its items' own boxes; its low
    # corner, and its negated high one.
    sums: Array


def refit(
    bvh: Bvh, geometry: Geometry, roots: ArrayLike, node_counts: ArrayLike, links: Links | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Gives each tree's SAH cost over that of its items alone, which grows as it decays; and its box."""
    firsts = np.concatenate([[0], np.cumsum(np.maximum(node_counts, 1))])
    tables = Array.of(roots, np.int32), Array.of(firsts, np.int32)
    scratch = Array(firsts[-1], np.int32), Array(8 * tables[0].length, np.float64)
    batch = _Batch(tables[0].length, *tables, bvh.nodes.view(np.float32), *scratch)
    _refit(geometry, bvh, links or _no_links(), batch, firsts[-1] * node_width())
    sums = batch.sums.read().reshape(-1, 8)
    return sums[:, 0] / np.maximum(sums[:, 1], 1e-300), sums[:, 2:].reshape(-1, 2, 3) * [[1], [-1]]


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


@func
def _is_leaf(link: int) -> int:
    return link < 0 and (leaf_count(link) > 0 or leaf_slot(link) >= FIRST_ENTRY)


@func
def _fit_triangles(geometry: Geometry, triangles: Array, link: int) -> tuple[Vec3, Vec3, float]:
    low, high, area = vec3(FAR), vec3(-FAR), ti.f64(0.0)
    for nth in range(leaf_count(link)):
        first = nth - nth % leaf_lanes()
        packed = ti.min(leaf_count(link) - first, leaf_lanes())
        number = load_number(triangles, leaf_slot(link) + first, packed, nth - first)
        a, b, c = world_corners(geometry, BAKED, geometry.triangles[number & (MAX_TRIANGLES - 1)])
        store_triangle(triangles, link, nth, a, b, c, number)
        low, high = ti.min(low, a, b, c), ti.max(high, a, b, c)
        area += _area(ti.min(a, b, c), ti.max(a, b, c))
    return low, high, area


@func
def _fit_entry(links: Links, entries: Array, link: int) -> tuple[Vec3, Vec3, float]:
    first = 2 * (leaf_slot(link) - FIRST_ENTRY)
    instance, role = as_int(entries[first + 3][2]), as_int(entries[first + 3][3])
    row = links.rows[
        ti.select(role == AS_SECOND, links.traced[instance][SECOND], links.traced[instance][FIRST])
    ]
    matrix = ti.Matrix.rows([links.transforms[3 * instance + k] for k in ti.static(range(3))])
    minors, determinant = adjugate(ti.cast(matrix[:, :3], ti.f64))
    for k in ti.static(range(3)):
        entries[first + k] = vec4(vec3(minors[k, :] / determinant), matrix[k, 3])
    entries[first + 3][0] = as_float(links.roots[row])
    centre, half = moved_box(matrix, links.boxes[2 * row], links.boxes[2 * row + 1])
    return centre - half, centre + half, _area(-half, half)


@kernel
def _refit(geometry: Geometry, bvh: Bvh, links: Links, batch: _Batch, threads: int) -> None:
    width = ti.static(node_width())
    for thread in range(threads):
        tree, word, link = _lane(batch, thread)
        if thread == batch.firsts[tree] * width:
            batch.parents[batch.firsts[tree]] = _NO_PARENT
            for corner in range(2, 8):
                batch.sums[8 * tree + corner] = FAR
        if link >= 0:
            batch.parents[_node_at(batch, tree, link)] = word
        if word != _NO_PARENT:
            for axis in ti.static(range(3)):
                batch.words[word + 2 * axis * width], batch.words[word + (2 * axis + 1) * width] = FAR, -FAR

    # Each leaf widens the boxes above it. It stops at one that it does not change: another is on its way up.
    for thread in range(threads):
        tree, word, link = _lane(batch, thread)
        if _is_leaf(link):
            low, high, area = _fit_triangles(geometry, bvh.triangles, link)
            if leaf_count(link) == 0:
                low, high, area = _fit_entry(links, bvh.entries, link)
            batch.sums[8 * tree + 1] += area
            slack, grown = SLACK * ti.max(-low.min(), high.max()), True
            low, high = low - slack, high + slack
            while grown and word != _NO_PARENT:
                grown = False
                for axis in ti.static(range(3)):
                    grown |= ti.atomic_min(batch.words[word + 2 * axis * width], low[axis]) > low[axis]
                    grown |= (
                        ti.atomic_max(batch.words[word + (2 * axis + 1) * width], high[axis]) < high[axis]
                    )
                word = batch.parents[_node_at(batch, tree, word // width)]
            if grown:
                for axis in ti.static(range(3)):
                    ti.atomic_min(batch.sums[8 * tree + 2 + axis], ti.f64(low[axis]))
                    ti.atomic_min(batch.sums[8 * tree + 5 + axis], ti.f64(-high[axis]))

    for thread in range(threads):
        tree, word, link = _lane(batch, thread)
        if word != _NO_PARENT and (link >= 0 or _is_leaf(link)):
            low = ti.Vector([batch.words[word + 2 * axis * width] for axis in ti.static(range(3))])
            high = ti.Vector([batch.words[word + (2 * axis + 1) * width] for axis in ti.static(range(3))])
            batch.sums[8 * tree] += _area(low, high) * ti.select(link >= 0, 1, ti.max(leaf_count(link), 1))
