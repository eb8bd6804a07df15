"""A slow builder that tries every split of the sorted centres: what the project's trees are held to."""

import numpy as np

from kernels.bvh.build import Builder
from kernels.bvh.layout import leaf_lanes


class FullSahBuilder(Builder):
    """For triangles. Its binary trees are collapsed and traced as any others are."""

    def _split(self, counts: np.ndarray) -> None:
        total = int(counts.sum())
        items, places = self.items.read(0, total), np.arange(total)
        sides = items[:, [0, 1, 2, 4, 5, 6]].astype(np.float64)
        ends = np.cumsum(counts)
        begins = ends - counts
        names, tree = 2 * begins, np.repeat(np.arange(len(counts)), counts)
        orders = [np.lexsort((sides[:, k] - sides[:, k + 3], tree)) for k in range(3)]
        nodes, boxes = np.zeros((2 * total, 4), np.int32), np.zeros((2 * total, 8), np.float32)
        while len(names):
            sizes = ends - begins
            firsts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
            lefts = np.arange(len(owner)) - firsts[owner]
            places = begins[owner] + lefts
            nodes[names, 0], nodes[names, 1] = begins, ends
            boxes[names] = np.minimum.reduceat(items[orders[0][places]], firsts)
            costs = np.array([_costs(sides[order[places]], owner, lefts, sizes) for order in orders])
            best = np.lexsort((np.abs(2 * lefts - sizes[owner]), costs.min(axis=0), owner))[firsts]
            axes, middles = costs.argmin(axis=0)[best], places[best]
            goes_right = np.zeros(total, bool)
            goes_right[np.array(orders)[axes[owner], places]] = places >= middles[owner]
            for order in orders:
                run = order[places]
                order[places] = run[np.argsort(2 * owner + goes_right[run], kind="stable")]
            split = sizes > leaf_lanes()
            nodes[names[split], 2] = 2 * middles[split]
            names = np.stack([2 * middles, 2 * middles + 1], axis=1)[split].ravel()
            begins, ends = (
                np.stack(pair, axis=1)[split].ravel() for pair in ((begins, middles), (middles, ends))
            )
        self.items.write(items[orders[0]])
        self._trees.nodes.write(nodes)
        self._trees.boxes.write(boxes)


def _costs(sides: np.ndarray, owner: np.ndarray, lefts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Of starting a node's right child at each item. Offsets keep running minima within their own nodes."""
    offsets = 4 * np.abs(sides).max() * owner[:, None]
    before = np.minimum.accumulate(sides - offsets) + offsets
    after = np.minimum.accumulate((sides + offsets)[::-1])[::-1] - offsets
    costs = np.roll(_areas(before), 1) * _packs(lefts) + _areas(after) * _packs(sizes[owner] - lefts)
    return np.where(lefts > 0, costs, np.inf)


def _areas(sides: np.ndarray) -> np.ndarray:
    x, y, z = (sides[:, :3] + sides[:, 3:]).T
    return x * y + (x + y) * z


def _packs(triangles: np.ndarray) -> np.ndarray:
    return -(-triangles // leaf_lanes())
