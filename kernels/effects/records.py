"""Tables of effects, whose columns are named once for both the host and kernels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kernels.arrays import Array
from kernels.core.lanes import element
from kernels.launch import func
from kernels.runtime import Vec3, Wide, ti, vec3


class Record:
    """Each keyword is a field, and how many numbers it has."""

    def __init__(self, **widths: int) -> None:
        self._widths, self.length = widths, sum(widths.values())
        kinds = {name: float if n == 1 else ti.types.vector(n, float) for name, n in widths.items()}
        self._struct = ti.types.struct(**kinds)

    def table(self, rows: Sequence[Mapping[str, Any]]) -> Array:
        parts = [np.broadcast_to(row[name], n) for row in rows for name, n in self._widths.items()]
        return Array.of(np.concatenate(parts))

    def at(self, table: Array, index: Wide) -> Wide:
        """For kernels: a row, as a struct."""
        first = ti.lang.impl.expr_init(index * self.length)
        numbers = (element(table, first + k) for k in range(self.length))
        fields = {
            name: next(numbers) if n == 1 else ti.Vector([next(numbers) for _ in range(n)])
            for name, n in self._widths.items()
        }
        return self._struct(**fields)


# An effect's box: its centre, its half sides along the scene's axes, and the rows that take it to a cube.
BOX = {"centre": 3, "half": 3, "x": 3, "y": 3, "z": 3}


@func
def in_box(box: Wide, offset: Vec3) -> Vec3:
    """An offset from a box's centre, in coordinates that run from -1 to 1. Its y is the effect's own up."""
    return vec3(box.x.dot(offset), box.y.dot(offset), box.z.dot(offset))
