"""Trees in blocks of a pool: their sizes, and building any number of them, of either level, in one batch.

A block's size follows from its count of items alone, so a budget can be planned before anything is built.
A mesh's block holds its triangles and then its nodes; a tile's holds its entries and then its nodes.
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.boxes import item_box, item_boxes, item_of
from kernels.bvh.build import Builder
from kernels.bvh.collapse import leaf_size
from kernels.bvh.layout import (
    ENTRY_BYTES,
    GRAIN,
    NODE_ROWS,
    SLOT_BYTES,
    Bvh,
    leaf_link,
    row_bytes,
    store_triangle,
)
from kernels.core.geometry import BAKED, Geometry, world_corners
from kernels.core.lanes import last_not_above
from kernels.core.materials import MASKED, ONE_SIDED, Materials, flags_of
from kernels.launch import kernel
from kernels.runtime import Wide, ti

TRIANGLE_BYTES = 60  # with its share of nodes
LINK_BYTES = 80  # of nodes, for each item of a top-level tree
TILE_BYTES = 2 * GRAIN  # the most that a top-level tree takes beyond its items' shares


def blas_bytes(triangles: Wide) -> Wide:
    """At most TRIANGLE_BYTES for each, but that meshes of 1 or 2 triangles take a grain, and of 5, two."""
    return np.maximum(triangles * TRIANGLE_BYTES // GRAIN, -(-triangles * SLOT_BYTES // GRAIN)) * GRAIN


def tile_bytes(links: Wide, entries: Wide) -> Wide:
    return (links * LINK_BYTES + entries * ENTRY_BYTES + TILE_BYTES) // GRAIN * GRAIN


@dataclass
class Blocks:
    """A row for each tree."""

    starts: np.ndarray  # in bytes
    counts: np.ndarray  # of items
    first_rows: np.ndarray
    allowances: np.ndarray  # of nodes

    @classmethod
    def of_meshes(cls, starts: np.ndarray, counts: np.ndarray) -> "Blocks":
        return cls._after(starts, counts, counts * SLOT_BYTES, blas_bytes(counts) * (counts > leaf_size()))

    @classmethod
    def of_tiles(cls, starts: np.ndarray, counts: np.ndarray, entries: np.ndarray) -> "Blocks":
        return cls._after(starts, counts, entries * ENTRY_BYTES, tile_bytes(counts, entries) * (counts > 1))

    @classmethod
    def _after(cls, starts: np.ndarray, counts: np.ndarray, taken: np.ndarray, sizes: np.ndarray) -> "Blocks":
        rows = -(-taken // row_bytes())
        allowances = np.maximum(sizes // row_bytes() - rows, 0) // NODE_ROWS
        return cls(starts, counts, starts // row_bytes() + rows, allowances)

    def roots(self, only_links: np.ndarray | None = None) -> np.ndarray:
        """Each tree's link. For tiles, give the link of each one's first item."""
        leaves = leaf_link(self.starts // SLOT_BYTES, self.counts) if only_links is None else only_links
        return np.where(self.allowances > 0, self.first_rows, leaves)


def build_forest(
    builder: Builder,
    bvh: Bvh,
    geometry: Geometry,
    materials: Materials,
    meshes: Blocks,
    first_triangles: np.ndarray,
    tiles: Blocks,
    boxes: np.ndarray,
    links: np.ndarray,
) -> None:
    """Build trees over runs of triangles, and over runs of links with their boxes."""
    triangles = int(meshes.counts.sum())
    if triangles:
        runs = (
            Array.of(np.cumsum(meshes.counts) - meshes.counts, np.int32),
            Array.of(first_triangles, np.int32),
        )
        _box_triangles(geometry, *runs, len(meshes.counts), triangles, builder.items)
    builder.items.write(item_boxes(boxes), triangles)
    builder.links.write(links)
    starts, counts, rows, allowances = map(
        np.concatenate, zip(vars(meshes).values(), vars(tiles).values(), strict=True)
    )
    builder.build(counts, triangles, bvh.nodes, rows, allowances, starts // SLOT_BYTES)
    if triangles:
        _fill_leaves(geometry, materials, builder.items, builder.item_leaves, triangles, bvh.triangles)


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
