"""What goes into a traversal, and what comes out."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.layout import Bvh
from kernels.core.geometry import Geometry
from kernels.core.materials import Materials

MISS = -1  # in place of a triangle


@dataclass
class World:
    """What rays meet."""

    bvh: Bvh
    geometry: Geometry
    materials: Materials


@dataclass
class Rays:
    origins: Array  # and in the fourth lane the ray's length, in directions; 0 for no ray
    directions: Array  # and in the fourth lane the bits of a seed, for blended surfaces

    @classmethod
    def of_size(cls, count: int) -> "Rays":
        return cls(Array(count, width=4), Array(count, width=4))


@dataclass
class Hits:
    places: Array  # the distance, two barycentrics, and the bits of the triangle or MISS
    instances: Array  # or BAKED

    @classmethod
    def of_size(cls, count: int) -> "Hits":
        return cls(Array(count, width=4), Array(count, np.int32))
