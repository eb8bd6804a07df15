"""A fixed amount of device memory for bottom-level trees, which can be built into it and freed."""

import bisect
from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.blas import build_blases, first_row
from kernels.bvh.build import Builder
from kernels.bvh.layout import MAX_SLOTS, SLOT_BYTES, node_width, triangle_array
from sandbox.device.scene import DeviceScene
from sandbox.errors import InputError


class PoolFull(MemoryError):
    """No free run of slots is long enough."""


@dataclass(frozen=True)
class Blas:
    first_slot: int
    slots: int
    root: int


class BlasPool:
    """Each triangle takes one slot of SLOT_BYTES, its share of nodes included.

    The top level's `top_rows` lie in the same array of nodes, from `first_top_row` on.
    """

    def __init__(self, scene: DeviceScene, slots: int, top_rows: int) -> None:
        if slots >= MAX_SLOTS:
            raise InputError(
                f"{slots:,} triangles cannot be resident at once; the limit is {MAX_SLOTS - 1:,}"
            )
        self.scene = scene
        self.first_top_row = first_row(slots)
        self.nodes = Array(self.first_top_row + top_rows, width=node_width())
        self.triangles = triangle_array(slots)
        self.resident: dict[int, Blas] = {}  # by shape
        self._free = [(0, slots)]  # runs as (begin, end), in order, none touching another

    @property
    def resident_bytes(self) -> int:
        return SLOT_BYTES * sum(blas.slots for blas in self.resident.values())

    def build(self, shapes: np.ndarray, builder: Builder) -> None:
        """Build these shapes' trees in one batch: all of them, or none if they do not fit."""
        if any(shape in self.resident for shape in shapes.tolist()):
            raise ValueError("a shape is already resident")
        scene, free = self.scene, list(self._free)
        counts = scene.shapes.triangle_counts[shapes]
        first_slots = np.array([_take(free, count) for count in counts.tolist()])
        firsts = scene.shapes.first_triangles[shapes]
        roots = build_blases(
            builder, scene.geometry, scene.materials, firsts, counts, first_slots, self.nodes, self.triangles
        )
        self._free = free
        self.resident.update(
            zip(
                shapes.tolist(), map(Blas, first_slots.tolist(), counts.tolist(), roots.tolist()), strict=True
            )
        )

    def free(self, shape: int) -> None:
        blas = self.resident.pop(shape)
        begin, end = blas.first_slot, blas.first_slot + blas.slots
        place = bisect.bisect(self._free, (begin, end))
        if place < len(self._free) and self._free[place][0] == end:
            end = self._free.pop(place)[1]
        if place > 0 and self._free[place - 1][1] == begin:
            place -= 1
            begin = self._free.pop(place)[0]
        self._free.insert(place, (begin, end))


def _take(free: list[tuple[int, int]], count: int) -> int:
    for place, (begin, end) in enumerate(free):
        if end - begin >= count:
            free[place : place + 1] = [(begin + count, end)] * (end - begin > count)
            return begin
    raise PoolFull(f"the pool has no free run of {count:,} slots")
