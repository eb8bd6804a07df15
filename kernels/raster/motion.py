"""Where things were in the last frame, for motion vectors."""

from dataclasses import dataclass, field

from kernels.arrays import Array
from kernels.core.geometry import Geometry, to_world
from kernels.launch import func
from kernels.runtime import Vec2, Vec3, Vec4, ti, vec3


@dataclass
class Past:
    """As `Geometry` had them. If nothing `has_moved`, they are empty."""

    has_moved: int = False
    positions: Array = field(default_factory=lambda: Array(0, width=3))
    transforms: Array = field(default_factory=lambda: Array(0, width=4))


@func
def shift_to_past(geometry: Geometry, past: Past, instance: int, corners: Vec4, weights: Vec2) -> Vec3:
    """From a point of a triangle to where it was."""
    shift = vec3(0.0)
    if past.has_moved:
        now, before = vec3(0.0), vec3(0.0)
        shares = vec3(1 - weights.sum(), weights)
        for k in ti.static(range(3)):
            now += shares[k] * geometry.positions[corners[k]]
            before += shares[k] * past.positions[corners[k]]
        shift = to_world(past.transforms, instance, before) - to_world(geometry.transforms, instance, now)
    return shift
