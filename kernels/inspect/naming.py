"""Which piece and which shape a hit belongs to."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.geometry import BAKED
from kernels.core.lanes import last_not_above
from kernels.launch import func
from kernels.runtime import Wide, ti


@dataclass
class Names:
    """A row for each shape."""

    count: int
    first_triangles: Array
    owners: Array  # the piece that is baked into it


@func
def piece_and_shape(names: Names, instance: int, triangle: int) -> Wide:
    shape = last_not_above(names.first_triangles, names.count, triangle)
    return ti.Vector([ti.select(instance == BAKED, names.owners[shape], instance), shape])
