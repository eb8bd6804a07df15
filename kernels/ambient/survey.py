"""Feeling out the space around sites, to move them into the open and to record how far they see."""

import numpy as np

from kernels.ambient.sphere import texel_direction
from kernels.arrays import Array
from kernels.bvh.rays import MISS, Hits, Rays, World
from kernels.bvh.traverse import trace_closest
from kernels.core.geometry import Geometry, world_corners
from kernels.core.lanes import as_float, as_int
from kernels.core.random import mix
from kernels.core.surface import handedness
from kernels.launch import kernel
from kernels.runtime import vec4


def look_around(world: World, places: np.ndarray, reach: float, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances up to `reach` for each place and texel, negative to a triangle's back; and the directions."""
    count = len(places) * side * side
    rays, hits, distances = Rays.of_size(count), Hits.of_size(count), Array(count)
    directions = Array(side * side, width=3)
    _aim(Array.of(places), reach, side, count, rays, directions)
    trace_closest(world, rays, count, False, hits)
    _measure(world.geometry, rays, hits, count, distances)
    return distances.read().reshape(len(places), -1), directions.read()


@kernel
def _aim(places: Array, reach: float, side: int, count: int, rays: Rays, directions: Array) -> None:
    for i in range(count):
        direction, _ = texel_direction(i % (side * side), side)
        rays.origins[i] = vec4(places[i // (side * side)], reach)
        rays.directions[i] = vec4(direction, as_float(mix(i % (side * side), 0)))
        if i < side * side:
            directions[i] = direction


@kernel
def _measure(geometry: Geometry, rays: Rays, hits: Hits, count: int, distances: Array) -> None:
    for i in range(count):
        hit, distance = hits.places[i], rays.origins[i][3]
        if as_int(hit[3]) != MISS:
            a, b, c = world_corners(geometry, hits.instances[i], geometry.triangles[as_int(hit[3])])
            along = (b - a).cross(c - a).dot(rays.directions[i].xyz) * handedness(geometry, hits.instances[i])
            distance = hit[0]
            if along > 0:
                distance = -distance
        distances[i] = distance
