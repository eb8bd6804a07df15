"""Levels of detail: what each shape is, and which of them rays meet."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.random import mix
from kernels.launch import func
from kernels.runtime import ti

NO_SHAPE = -1
# The columns of `Levels.shapes`.
FIRST_TRIANGLE, TRIANGLES, FIRST_CLUSTER, COARSER = range(4)
# The columns of `Residency.traced`. BLEND is the share of paths, out of DRAWS, that meet the second shape.
FIRST, SECOND, BLEND, HIT_AS = range(4)
DRAWS = 1 << 16


@dataclass
class Levels:
    """A shape is one level of one mesh. Those at full detail come first, and so do their triangles."""

    shapes: Array
    errors: Array  # for each shape: how far it is from full detail, in its own space
    stretches: Array  # for each instance: the most that its transform lengthens anything
    full_triangles: int


@dataclass
class Residency:
    streamed: int  # if not, all is resident at full detail and the table is empty
    traced: Array  # for each instance; HIT_AS is its own number or BAKED


@func
def takes_second(residency: Residency, instance: int, seed: int) -> int:
    """The low bits of a ray's seed are the same along its path, so it meets one level of each instance."""
    return ((seed + int(mix(instance, 0))) & (DRAWS - 1)) < residency.traced[instance][BLEND]


@func
def traced_shape(residency: Residency, instance: int, seed: int) -> int:
    row = residency.traced[instance]
    return ti.select(takes_second(residency, instance, seed), row[SECOND], row[FIRST])
