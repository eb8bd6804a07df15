"""Keeping the trees of deforming shapes up with their poses, within the frame's work."""

from dataclasses import dataclass, field

import numpy as np

from kernels.bvh.refit import refit
from sandbox.streaming.structure import NONE, Structure

REFITS_PER_BUILD = 8  # so many triangles are refitted for the work of building one
DECAY = 1.5  # a tree is built anew once its cost is this many times what it was when built


@dataclass
class Refreshed:
    refitted: np.ndarray = field(default_factory=lambda: NONE)  # shapes
    rebuilt: np.ndarray = field(default_factory=lambda: NONE)


class Refitter:
    def __init__(self, structure: Structure) -> None:
        self._structure = structure
        # For each shape: whether its tree is of an older pose, whether that is due to be mended, when it
        # last was, and its costs when built and now.
        self._shapes = np.zeros(
            0, [("stale", bool), ("due", bool), ("turn", int), ("fresh", float), ("cost", float)]
        )

    @property
    def _state(self) -> np.ndarray:
        if added := len(self._structure.starts) - len(self._shapes):
            self._shapes = np.append(self._shapes, np.zeros(added, self._shapes.dtype))
        return self._shapes

    @property
    def stale(self) -> np.ndarray:
        return self._state["stale"] & (self._structure.starts >= 0)

    def posed(self) -> None:
        self._state["stale"] = self._structure.scene.shapes.rigged

    def built(self, shapes: np.ndarray) -> None:
        shapes = shapes[self._structure.scene.shapes.rigged[shapes]]
        if len(shapes):
            self._refit(shapes)  # which changes nothing, but gives the cost
            self._state["fresh"][shapes] = self._state["cost"][shapes]

    def _refit(self, shapes: np.ndarray) -> None:
        structure, state = self._structure, self._state
        trees = structure.roots[shapes], structure.node_counts[shapes]
        state["cost"][shapes] = refit(structure.bvh, structure.scene.geometry, *trees)[0]
        state["stale"][shapes] = state["due"][shapes] = False
        state["turn"][shapes] = state["turn"].max() + 1 + np.arange(len(shapes))

    def __call__(self, due: np.ndarray, work: float) -> Refreshed:
        """Of these shapes and those that were due before, the oldest first, as many as `work` allows.

        The moving tile must then be refitted.
        """
        structure, state = self._structure, self._state
        state["due"][due] = True
        state["due"] &= self.stale
        queue = np.flatnonzero(state["due"])
        queue = queue[np.argsort(state["turn"][queue])]
        decayed, refitted, rebuilt = state["cost"][queue] > DECAY * state["fresh"][queue], [], []
        counts = structure.scene.shapes.triangle_counts[queue]
        for shape, count, has_decayed in zip(queue.tolist(), counts.tolist(), decayed.tolist(), strict=True):
            if has_decayed and count <= work:
                rebuilt.append(shape)
                work -= count
            elif count / REFITS_PER_BUILD <= work:
                refitted.append(shape)
                work -= count / REFITS_PER_BUILD
        done = Refreshed(np.array(refitted, int), np.array(rebuilt, int))
        if refitted:
            self._refit(done.refitted)
        if rebuilt:
            structure.evict(done.rebuilt)
            structure.build(done.rebuilt)
            self.built(done.rebuilt)
        return done
