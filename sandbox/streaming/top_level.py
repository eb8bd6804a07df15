"""The top level: a tree over the instances of each tile, and one over the tiles' roots."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.boxes import item_boxes
from kernels.bvh.build import Builder, most_nodes
from kernels.bvh.layout import NODE_ROWS, NOTHING, Bvh, entry_link, node_width
from sandbox.streaming.pool import BlasPool


@dataclass
class TopLevel:
    bvh: Bvh
    tiles: int
    nbytes: int  # of nodes and entries


def top_rows(instances: int) -> int:
    """Rows enough for any top level over this many instances."""
    return NODE_ROWS * instances


def tile_of(boxes: np.ndarray, tile_size: float) -> np.ndarray:
    """A key for the square that each box's centre stands on. Boxes wider than a square share one key."""
    cells = (
        np.floor(boxes.mean(axis=1)[:, ::2] / tile_size).clip(1 - 2**30, 2**30 - 1).astype(np.int64) + 2**30
    )
    wide = (boxes[:, 1, ::2] - boxes[:, 0, ::2]).max(axis=1) > tile_size
    return np.where(wide, -1, cells[:, 0] << 31 | cells[:, 1])


def build_top_level(pool: BlasPool, instances: np.ndarray, tile_size: float, builder: Builder) -> TopLevel:
    """Over these instances, whose shapes must be resident."""
    shapes = pool.scene.shapes
    if len(instances) == 0:
        return TopLevel(Bvh(pool.nodes, pool.triangles, Array(0, width=4), NOTHING), 0, 0)
    roots = np.full(len(shapes.owners), NOTHING, np.int32)
    roots[list(pool.resident)] = [blas.root for blas in pool.resident.values()]
    links = roots[shapes.of_instance[instances]]

    # A baked shape's root is linked as it is. The others are entered through their inverse transforms.
    placed = ~shapes.baked[instances]
    transforms = shapes.transforms[instances[placed]]
    entries = np.zeros((len(transforms), 4, 4), np.float32)
    entries[:, :3, :3], entries[:, :3, 3] = np.linalg.inv(transforms[:, :, :3]), transforms[:, :, 3]
    entries.view(np.int32)[:, 3, :2] = np.stack([links[placed], instances[placed]], axis=1)
    links[placed] = entry_link(np.arange(len(entries)))

    boxes = pool.scene.instance_boxes[instances]
    keys = tile_of(boxes, tile_size)
    order = np.argsort(keys, kind="stable")
    _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    boxes, links = boxes[order], links[order]
    room = NODE_ROWS * most_nodes(counts)
    first_rows = pool.first_top_row + np.cumsum(room) - room
    builder.items.write(item_boxes(boxes))
    tiles = builder.build(counts, pool.nodes, first_rows, links=Array.of(links, np.int32))

    corners = [np.minimum.reduceat(boxes[:, 0], starts), np.maximum.reduceat(boxes[:, 1], starts)]
    joint_row = pool.first_top_row + room.sum()
    builder.items.write(item_boxes(np.stack(corners, axis=1)))
    joint = builder.build(
        np.array([len(counts)]), pool.nodes, joint_row, links=Array.of(tiles.roots, np.int32)
    )

    rows = (tiles.end_rows - first_rows).sum() + joint.end_rows[0] - joint_row
    bvh = Bvh(pool.nodes, pool.triangles, Array.of(entries.reshape(-1, 4)), int(joint.roots[0]))
    return TopLevel(bvh, len(counts), int(rows) * 4 * node_width() + entries.nbytes)
