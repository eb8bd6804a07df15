"""Bottom-level trees: one for each run of triangles, built in one batch into slots of a pool."""

import numpy as np

from kernels.arrays import Array
from kernels.bvh.boxes import item_box, item_of
from kernels.bvh.build import Builder
from kernels.bvh.layout import NODE_BYTES, NODE_ROWS, node_width, store_triangle
from kernels.core.geometry import BAKED, Geometry, world_corners
from kernels.core.lanes import last_not_above
from kernels.core.materials import MASKED, ONE_SIDED, Materials, flags_of
from kernels.launch import kernel
from kernels.runtime import Wide, ti


def first_row(slot: Wide) -> Wide:
    """The first whole row of the node memory that belongs to a slot."""
    return -(-slot * NODE_BYTES // (4 * node_width()))


def build_blases(
    builder: Builder,
    geometry: Geometry,
    materials: Materials,
    first_triangles: np.ndarray,
    counts: np.ndarray,
    first_slots: np.ndarray,
    nodes: Array,
    triangles: Array,
) -> np.ndarray:
    """Give each tree's root link. A tree of n triangles touches only the memory of its n slots."""
    first_slots = first_slots.astype(np.int64)
    starts = np.cumsum(counts) - counts
    total = int(counts.sum())
    _box_triangles(
        geometry,
        Array.of(starts, np.int32),
        Array.of(first_triangles, np.int32),
        len(counts),
        total,
        builder.items,
    )
    rows = first_row(first_slots)
    end_rows = (first_slots + counts) * NODE_BYTES // (4 * node_width())
    forest = builder.build(
        counts, nodes, rows, allowances=(end_rows - rows) // NODE_ROWS, first_slots=first_slots
    )
    _fill_leaves(geometry, materials, builder.items, builder.item_leaves, total, triangles)
    return forest.roots


@kernel
def _box_triangles(
    geometry: Geometry, starts: Array, firsts: Array, trees: int, total: int, items: Array
) -> None:
    for i in range(total):
        tree = last_not_above(starts, trees, i)
        triangle = firsts[tree] + i - starts[tree]
        a, b, c = world_corners(geometry, BAKED, geometry.triangles[triangle])
        items[i] = item_box(ti.min(a, b, c), ti.max(a, b, c), triangle)


@kernel
def _fill_leaves(
    geometry: Geometry, materials: Materials, items: Array, item_leaves: Array, total: int, triangles: Array
) -> None:
    for i in range(total):
        triangle = item_of(items[i])
        corners = geometry.triangles[triangle]
        a, b, c = world_corners(geometry, BAKED, corners)
        flags = flags_of(materials, corners[3]) & (MASKED | ONE_SIDED)
        store_triangle(triangles, item_leaves[i][0], item_leaves[i][1], a, b, c, triangle | flags)
