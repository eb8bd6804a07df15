"""What goes into a traversal, and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from kernels.arrays import Array
from kernels.bvh.layout import Bvh
from kernels.core.geometry import BAKED, Geometry
from kernels.core.levels import Levels, Residency
from kernels.core.materials import Materials
from kernels.runtime import Wide, ti

MISS = -1  # in place of a triangle
NO_RAY = 1  # in place of a blocker


def blocker(instance: Wide, triangle: Wide) -> Wide:
    """A hit in one word that is neither 0 nor NO_RAY: its instance, or its triangle if that is baked."""
    return ti.select(instance == BAKED, ~triangle, instance + 2)


@dataclass
class World:
    """What rays meet."""

    bvh: Bvh
    geometry: Geometry
    materials: Materials
    levels: Levels
    residency: Residency


@dataclass
class Rays:
    origins: Array  # and in the fourth lane the ray's length, in directions; 0 for no ray
    directions: Array  # and in the fourth lane the bits of a seed, for blended surfaces and levels
    # A ray may pass through one shape up to a distance: the instance or BAKED, its first triangle, the end
    # of its triangles, and the distance's bits.
    has_skips: int = False
    skips: Array = field(default_factory=lambda: Array.in_planes(0, np.int32, width=4))
    taken: Array = field(default_factory=lambda: Array(1, np.int32))  # how many a GPU's threads have begun
    # If true, which of a ray's blockers is found may depend on the rays before it. That is quicker.
    any_blocker: int = True

    @classmethod
    def of_size(cls, count: int) -> "Rays":
        return cls(Array.in_planes(count, width=4), Array.in_planes(count, width=4))


@dataclass
class Hits:
    places: Array  # the distance, two barycentrics, and the bits of the triangle or MISS
    instances: Array  # or BAKED

    @classmethod
    def of_size(cls, count: int) -> "Hits":
        return cls(Array(count, width=4), Array(count, np.int32))


@dataclass
class Query:
    """What a traversal is for. A kernel makes it of its own arguments, at compile time."""

    results: Wide
    report: Callable[..., None]  # is given the query, a ray's place and its final state
    report_none: Callable[..., None]  # is given the query and a place that holds no ray
    any_hit: bool = False
    counts: bool = False  # true if nodes and triangles are counted
    from_camera: Wide = 0  # true if rays pass through the backs of one-sided surfaces
    crosses_glass: bool = False  # true if glass blocks nothing, and its next face is put in `panes`
    panes: Wide = None
    crossed: Wide = 0  # true if `panes` holds the last face crossed
    _data_oriented = True  # so that assignment in a kernel does not copy it
