"""Rays that stop at something which is not in the BVH.

Such a ray is cut short before it is traced. If it then meets nothing, its stop takes the place of the sky.
So a ray brings the light of one thing only, and nothing is counted twice.
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import MISS, Rays
from kernels.core.lanes import as_int
from kernels.core.levels import NO_SHAPE, Residency, traced_shape
from kernels.launch import func, kernel, long_kernel
from kernels.lighting.batch import Paths, Stage, Step, journey_of
from kernels.lighting.scatter import scatter
from kernels.raster.packing import unpack_direction, unpack_surface
from kernels.runtime import Wide, ti, vec4

# A path goes on from a SURFACE, and ends with the light of the PROBES.
NO_STOP, SURFACE, PROBES = range(3)


@dataclass
class Stops:
    """An element for each path."""

    kinds: Array
    distances: Array
    words: Array  # of a surface, as in a GBuffer
    anchors: Array  # the same; for PROBES, the point
    clear: Array  # for each ray at hand, of either sort: how far it is known to meet nothing

    @classmethod
    def of_size(cls, band: int, rays: int) -> "Stops":
        words, anchors = Array.in_planes(band, np.int32, width=8), Array.in_planes(band, width=4)
        return cls(Array(band, np.int32), Array(band), words, anchors, Array(rays))


@dataclass
class Wave:
    """The rays that are about to be traced."""

    rays: Rays
    count: int
    are_shadows: int


@kernel
def forget_stops(wave: Wave, stops: Stops) -> None:
    for i in range(wave.count):
        stops.clear[i] = 0.0
        if not wave.are_shadows:
            stops.kinds[i] = NO_STOP


@func
def is_absent(residency: Residency, instance: int, seed: int) -> int:
    absent = False
    if residency.streamed:
        absent = traced_shape(residency, instance, seed) == NO_SHAPE
    return absent


@func
def stop_ray(wave: Wave, stops: Stops, i: int, kind: int, distance: float, anchor: Wide) -> None:
    """A shadow ray is blocked. Nor is a ray traced that is clear all the way to its stop."""
    is_settled = wave.are_shadows or distance <= stops.clear[i]
    wave.rays.origins[i] = vec4(wave.rays.origins[i].xyz, ti.select(is_settled, 0.0, distance))
    if not wave.are_shadows:
        stops.kinds[i], stops.distances[i], stops.anchors[i] = kind, distance, anchor


@kernel
def settle_stops(paths: Paths, count: int, stops: Stops) -> None:
    """A hit comes before the stop. The other stopped paths are hidden from the tracer's own shading."""
    for i in range(count):
        if stops.kinds[i] != NO_STOP:
            if paths.rays.origins[i][3] > 0 and as_int(paths.hits.places[i][3]) != MISS:
                stops.kinds[i] = NO_STOP
            else:
                paths.rays.origins[i] = vec4(0.0)


@long_kernel
def continue_from_stops(stage: Stage, paths: Paths, step: Step, footprint: float, stops: Stops) -> None:
    """Stops are opaque and do not glow: what is absent gives its light through shadow rays alone."""
    for i in range(step.count):
        if stops.kinds[i] == SURFACE:
            s, anchor = unpack_surface(stops.words[i]), stops.anchors[i]
            s.origin, s.face = anchor.xyz, unpack_direction(as_int(anchor[3]))
            arriving, journey = paths.rays.directions[i].xyz, journey_of(paths, step, i, step.depth - 1)
            arriving -= 2 * ti.max(arriving.dot(s.face), 0.0) * s.face  # a back is taken to be like its front
            journey.straight += stops.distances[i]
            paths.widths[i] += stops.distances[i] * footprint
            skip = ti.Vector([0, 0, 0, 0])
            scatter(stage, paths, step, i, s, s.origin, arriving, paths.weights[i], journey, skip)


@kernel
def count_rays(wave: Wave, counts: Array, place: int) -> None:
    for i in range(wave.count):
        if wave.rays.origins[i][3] > 0:
            counts[place] += 1
