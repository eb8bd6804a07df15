"""Opening up trees that overlap, so that the top level can sort their parts out.

After Benthin, Woop, Wald and Áfra, "Improved Two-Level BVHs using Partial Re-Braiding". Meshes grouped by
material, or a room's walls as one mesh, would otherwise each be entered by nearly every ray.
"""

import numpy as np

from kernels.arrays import Array
from kernels.bvh.layout import LINK_ROW, NODE_ROWS, NOTHING, node_width
from kernels.launch import kernel

_SMALLEST = 2.0**-14  # of the whole's area: few rays enter a part smaller than this


def open_largest(
    nodes: Array, boxes: np.ndarray, links: np.ndarray, extra: int
) -> tuple[np.ndarray, np.ndarray]:
    """Replace the nodes of largest area by their children, to give at most `extra` more boxes and links."""
    if extra == 0:
        return boxes, links
    least = _SMALLEST * _areas(np.array([[boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)]]))[0]
    limit = len(links) + extra
    while room := (limit - len(links)) // (node_width() - 1):
        areas = np.where(links >= 0, _areas(boxes), 0)
        chosen = np.flatnonzero(areas > max(least, areas.max() / 4))
        chosen = chosen[np.argsort(-areas[chosen], kind="stable")[:room]]
        if len(chosen) == 0:
            break
        copies = Array(len(chosen) * NODE_ROWS, width=node_width())
        _copy_nodes(nodes, Array.of(links[chosen], np.int32), copies.length, copies)
        lanes = copies.read().reshape(len(chosen), NODE_ROWS, -1).transpose(0, 2, 1).reshape(-1, NODE_ROWS)
        lanes = lanes[lanes.view(np.int32)[:, LINK_ROW] != NOTHING]
        children = lanes[:, :LINK_ROW].reshape(-1, 3, 2).transpose(0, 2, 1)
        boxes = np.concatenate([np.delete(boxes, chosen, axis=0), children])
        links = np.concatenate([np.delete(links, chosen), lanes.view(np.int32)[:, LINK_ROW]])
    return boxes, links


def _areas(boxes: np.ndarray) -> np.ndarray:
    x, y, z = (boxes[:, 1] - boxes[:, 0]).T
    return x * y + (x + y) * z


@kernel
def _copy_nodes(nodes: Array, rows: Array, count: int, copies: Array) -> None:
    for i in range(count):
        copies[i] = nodes[rows[i // NODE_ROWS] + i % NODE_ROWS]
