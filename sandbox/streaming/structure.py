"""The two-level BVH in a pool: a tree for each resident shape and each tile, and one that joins the tiles."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array
from kernels.bvh.build import Builder
from kernels.bvh.forest import Blocks, blas_bytes, build_forest, tile_bytes
from kernels.bvh.layout import (
    ALWAYS,
    ENTRY_BYTES,
    LINK_ROW,
    MAX_POOL_BYTES,
    NODE_ROWS,
    NOTHING,
    Bvh,
    entry_link,
    node_width,
    row_bytes,
)
from kernels.bvh.relocate import Moves, mend_links, moved_links
from kernels.core.geometry import BAKED
from sandbox.device.boxes import hulls_of
from sandbox.device.scene import DeviceScene
from sandbox.errors import InputError
from sandbox.scene.maths import inverses
from sandbox.streaming.pool import Pool, PoolFull

NONE = np.empty(0, np.int64)
MOVING_TILE = -3  # the key of the one tile for all that is animated, wherever it goes
_BATCH = 4_000_000  # triangles built at once: scratch takes about 300 bytes for each


@dataclass
class Members:
    """What tiles hold, a row each."""

    tiles: np.ndarray  # keys
    boxes: np.ndarray
    shapes: np.ndarray  # whose tree it is
    entered: np.ndarray  # true if rays need an entry; otherwise the tile links straight to the tree
    entries: np.ndarray  # (n, 4, 4) float32 for those, complete but for the root
    parts: np.ndarray | None = None  # links to use in place of the shapes' roots


@dataclass
class _Tile:
    start: int
    count: int
    entries: int
    root: int
    box: np.ndarray
    nodes: int = 0  # known only for the moving tile


def tile_keys(boxes: np.ndarray, tile_size: float, origin: np.ndarray) -> np.ndarray:
    """A key for the square that each box's centre stands on. Boxes far wider than a square share one key."""
    cells = np.floor((boxes.mean(axis=1) + origin)[:, ::2] / tile_size).clip(1 - 2**30, 2**30 - 1)
    cells = cells.astype(np.int64) + 2**30
    wide = (boxes[:, 1, ::2] - boxes[:, 0, ::2]).max(axis=1) > 2 * tile_size
    return np.where(wide, -1, cells[:, 0] << 31 | cells[:, 1])


class Structure:
    def __init__(self, scene: DeviceScene, nbytes: int | None) -> None:
        """The pool has this size; with None, it grows as it must."""
        self.pool, self._grows = Pool(min(nbytes or 0, MAX_POOL_BYTES)), nbytes is None
        self.bvh = Bvh.over(self.pool.words)
        # Of each shape's block. Its start is -1 if it has none.
        self.starts = self.roots = self.shape_bytes = NONE
        self.node_counts = NONE  # known only for shapes that deform
        self.tiles: dict[int, _Tile] = {}
        self.blas_bytes = self.triangles = self.bytes_moved = 0
        self.builder: Builder | None = None
        self._joint: _Tile | None = None
        self.follow(scene)

    def follow(self, scene: DeviceScene) -> None:
        """Take in a scene's new shapes."""
        self.scene = scene
        if added := len(scene.shapes.meshes) - len(self.starts):
            self.starts, self.roots = (
                np.append(self.starts, [-1] * added),
                np.append(self.roots, [NOTHING] * added),
            )
            self.node_counts = np.pad(self.node_counts, (0, added))
            self.shape_bytes = blas_bytes(scene.shapes.triangle_counts)

    @property
    def nbytes(self) -> int:
        return self.pool.capacity - self.pool.free_bytes

    def evict(self, shapes: np.ndarray) -> None:
        """The tiles that held them must be cleared before the next trace."""
        if (self.starts[shapes] < 0).any():
            raise ValueError("a shape is not resident")
        sizes = self.shape_bytes[shapes]
        for start, size in zip(self.starts[shapes].tolist(), sizes.tolist(), strict=True):
            self.pool.release(start, size)
        self.starts[shapes], self.roots[shapes] = -1, NOTHING
        self.blas_bytes -= int(sizes.sum())
        self.triangles -= int(self.scene.shapes.triangle_counts[shapes].sum())

    def clear_tiles(self, keys: np.ndarray) -> None:
        """Rays meet nothing from now until the next `build`, which joins the tiles again."""
        for tile in [self._joint, *(self.tiles.pop(key, None) for key in keys.tolist())]:
            if tile:
                self.pool.release(tile.start, tile_bytes(tile.count, tile.entries))
        self._joint, self.bvh.root = None, NOTHING

    def build(self, shapes: np.ndarray = NONE, members: Members | None = None) -> None:
        """Build these shapes' trees, the tiles of these members, and the joint, in one batch."""
        if (self.starts[shapes] >= 0).any():
            raise ValueError("a shape is already resident")
        counts = self.scene.shapes.triangle_counts[shapes]
        while len(shapes) > 1 and counts.sum() > _BATCH:
            first = max(1, int(np.searchsorted(np.cumsum(counts), _BATCH)))
            self.build(shapes[:first])
            shapes, counts = shapes[first:], counts[first:]
        members = members or Members(
            NONE, np.empty((0, 2, 3)), NONE, NONE > 0, np.empty((0, 4, 4), np.float32)
        )
        order = np.argsort(members.tiles, kind="stable")
        keys, firsts, sizes = np.unique(members.tiles[order], return_index=True, return_counts=True)
        entered = members.entered[order]
        entries = np.add.reduceat(entered, firsts, dtype=np.int64)
        self.clear_tiles(keys)
        if joined := len(self.tiles) + len(keys):
            sizes, entries = np.append(sizes, joined), np.append(entries, 0)

        starts = self._take(np.concatenate([self.shape_bytes[shapes], tile_bytes(sizes, entries)]))
        meshes = Blocks.of_meshes(starts[: len(shapes)], counts)
        tiles = Blocks.of_tiles(starts[len(shapes) :], sizes, entries)
        self.starts[shapes], self.roots[shapes] = meshes.starts, meshes.roots()
        self.blas_bytes += int(self.shape_bytes[shapes].sum())
        self.triangles += int(counts.sum())

        links = self.roots[members.shapes] if members.parts is None else members.parts
        records = members.entries.copy()
        records.view(np.int32)[:, 3, 0] = links[members.entered]
        records = records[(np.cumsum(members.entered) - 1)[order[entered]]]
        links, boxes = links[order], members.boxes[order]
        links[entered] = self._store_entries(records, tiles.starts, entries)
        if joined:
            roots = tiles.roots(np.append(links[firsts], NOTHING))
            rows = zip(tiles.starts.tolist(), sizes.tolist(), entries.tolist(), roots.tolist(), strict=True)
            made = [_Tile(*row, box) for row, box in zip(rows, hulls_of(boxes, firsts), strict=False)]
            self.tiles.update(zip(keys.tolist(), made, strict=True))
            links = np.append(links, [tile.root for tile in self.tiles.values()])
            boxes = np.concatenate([boxes, [tile.box for tile in self.tiles.values()]])
            self.bvh.root = int(roots[-1] if joined > 1 else links[-1])
            self._joint = _Tile(int(tiles.starts[-1]), joined, 0, self.bvh.root, boxes[-1])
        if items := int(counts.sum()) + len(links):
            if self.builder is None or self.builder.capacity < items:
                self.builder = None  # freed first
                self.builder = Builder(max(items, min(2 * items, 2**17)))
            scene, first_triangles = self.scene, self.scene.shapes.first_triangles[shapes]
            build_forest(
                self.builder,
                self.bvh,
                scene.geometry,
                scene.materials,
                meshes,
                first_triangles,
                tiles,
                boxes,
                links,
            )
            if scene.shapes.rigged[shapes].any() or MOVING_TILE in keys[:1]:
                nodes = (
                    self.builder.end_rows() - np.append(meshes.first_rows, tiles.first_rows)
                ) // NODE_ROWS
                self.node_counts[shapes] = nodes[: len(shapes)]
                if MOVING_TILE in keys[:1]:
                    self.tiles[MOVING_TILE].nodes = int(nodes[len(shapes)])

    def _store_entries(self, records: np.ndarray, starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Write each tile's run of entries at the start of its block, and give their links."""
        firsts = np.cumsum(counts) - counts
        for start, first, count in zip(starts.tolist(), firsts.tolist(), counts.tolist(), strict=True):
            if count:
                self.bvh.entries.write(records[first : first + count].reshape(-1, 4), start // 16)
        return entry_link(
            np.repeat(starts - ENTRY_BYTES * firsts, counts) + ENTRY_BYTES * np.arange(len(records))
        )

    def _take(self, sizes: np.ndarray) -> np.ndarray:
        try:
            return self.pool.take(sizes)
        except PoolFull:
            needed = self.nbytes + int(sizes.sum())
            if needed > self.pool.capacity and not self._grows and self.pool.capacity < MAX_POOL_BYTES:
                raise
        if needed > MAX_POOL_BYTES:
            raise InputError(
                f"a BVH of {needed / 2**20:,.0f} MB is over the limit of {MAX_POOL_BYTES / 2**20:,.0f} MB"
            )
        if self._grows and 1.25 * needed > self.pool.capacity:
            self.pool.grow(min(int((1.5 if self.nbytes else 1.05) * needed), MAX_POOL_BYTES))
            self.bvh = replace(Bvh.over(self.pool.words), root=self.bvh.root)
            with suppress(PoolFull):
                return self.pool.take(sizes)
        self._compact()
        return self.pool.take(sizes)

    def _compact(self) -> None:
        """Close the gaps between blocks. Trees are moved and their links mended; none is built again."""
        sources, drops, moved = self.pool.compact()
        moves = Moves(len(sources), Array.of(sources, np.int32), Array.of(drops, np.int32))
        if moved == 0:
            return
        self.bytes_moved += moved
        shapes, held = np.flatnonzero(self.starts >= 0), list(self.tiles.values())
        starts, counts, entries, roots = (
            np.array([(t.start, t.count, t.entries, t.root) for t in held], int).reshape(-1, 4).T
        )

        def dropped(places: np.ndarray) -> np.ndarray:
            return places - drops[np.searchsorted(sources, places, side="right") - 1]

        meshes = Blocks.of_meshes(dropped(self.starts[shapes]), self.scene.shapes.triangle_counts[shapes])
        tiles = Blocks.of_tiles(dropped(starts), counts, entries)
        self.starts[shapes], self.roots[shapes] = meshes.starts, meshes.roots()
        for tile, start, root in zip(
            held, tiles.starts.tolist(), moved_links(moves, roots).tolist(), strict=True
        ):
            tile.start, tile.root = start, root
        words = row_bytes() // 4
        runs = [
            ((b.first_rows + LINK_ROW) * words, NODE_ROWS * words, node_width(), b.allowances)
            for b in (meshes, tiles)
        ]
        runs.append((tiles.starts // 4 + 12, ENTRY_BYTES // 4, 1, entries))
        mend_links(
            moves,
            self.pool.words,
            np.concatenate([np.stack(np.broadcast_arrays(*run), axis=1) for run in runs]),
        )


def entry_records(
    transforms: np.ndarray, instances: np.ndarray, baked: ArrayLike = False, roles: ArrayLike = ALWAYS
) -> np.ndarray:
    """`Members.entries` for instances with these (n, 3, 4) transforms."""
    records = np.zeros((len(transforms), 4, 4), np.float32)
    records[:, :3, :3], records[:, :3, 3] = inverses(transforms[:, :, :3]), transforms[:, :, 3]
    words = records.view(np.int32)[:, 3]
    words[:, 1], words[:, 2], words[:, 3] = np.where(baked, BAKED, instances), instances, roles
    return records
