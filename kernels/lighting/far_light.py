"""Probes in place of what is not resident.

Around the eye lies a ball in which nothing is absent. A ray that leaves it, heading for the box around all
that is absent, ends there with the probes' light. They hold the sky and the emitters too, so shadow rays to
those end there with nothing. The sun's and the lamps' go on.
"""

from dataclasses import dataclass

import numpy as np

from kernels.ambient.probes import Probes, light_around, mean_radiance
from kernels.arrays import Array
from kernels.core.levels import FIRST, NO_SHAPE, Residency
from kernels.launch import func, kernel, long_kernel
from kernels.lighting import film as parts
from kernels.lighting import lights as kinds
from kernels.lighting.batch import Paths, Step, slot_kind
from kernels.lighting.stops import PROBES, Stops, Wave, stop_ray
from kernels.lighting.walks import clipped
from kernels.raster.clusters import DrawList
from kernels.runtime import FAR, Vec3, ti, vec2, vec3, vec4

_NEAREST = 6


@dataclass
class Absence:
    eye: Vec3
    least_radius: float
    bounds: Array  # the box's low corner, minus its high one, and the distance of the nearest

    @classmethod
    def around(
        cls, eye: Vec3, least_radius: float, draws: DrawList, residency: Residency, missed: Array
    ) -> "Absence":
        """`missed` says for each instance whether it counts."""
        absence = cls(eye, least_radius, Array(_NEAREST + 1, np.float32))
        _measure(draws, residency, missed, absence)
        return absence


@kernel
def _measure(draws: DrawList, residency: Residency, missed: Array, absence: Absence) -> None:
    for k in range(_NEAREST + 1):
        absence.bounds[k] = FAR
    for draw in range(draws.count):
        source = draws.sources[draw]
        if source[2] != NO_SHAPE and missed[source[1]] and residency.traced[source[1]][FIRST] == NO_SHAPE:
            centre, half = draws.draw_boxes[2 * draw].xyz, draws.draw_boxes[2 * draw + 1].xyz
            low, high = centre - half, centre + half
            nearest = ti.max(ti.abs(centre - absence.eye) - half, 0.0).norm()
            found = [low[0], low[1], low[2], -high[0], -high[1], -high[2], nearest]
            for k in ti.static(range(_NEAREST + 1)):
                if found[k] < absence.bounds[k]:  # seldom, so that threads do not queue
                    ti.atomic_min(absence.bounds[k], found[k])


@func
def _first_doubt(absence: Absence, origin: Vec3, direction: Vec3, clear: float, length: float) -> float:
    """From where on a ray might meet what is absent, or FAR."""
    radius, away = ti.max(absence.bounds[_NEAREST], absence.least_radius), origin - absence.eye
    doubt = FAR
    if radius < FAR:
        along = away.dot(direction)
        square = along * along + radius * radius - away.norm_sqr()
        if square > 0 and clear >= -along - ti.sqrt(square):
            clear = ti.max(clear, ti.sqrt(square) - along)
        span = vec2(clear, length)
        for axis in ti.static(range(3)):
            span = clipped(span, origin[axis] - absence.bounds[axis], direction[axis])
            span = clipped(span, -absence.bounds[3 + axis] - origin[axis], -direction[axis])
        if span[0] < span[1]:
            doubt = span[0]
    return doubt


@kernel
def stop_at_absence(absence: Absence, wave: Wave, step: Step, stops: Stops) -> None:
    for i in range(wave.count):
        origin, direction = wave.rays.origins[i], wave.rays.directions[i].xyz
        kind = ti.select(wave.are_shadows, slot_kind(step, i // step.count), kinds.ESCAPE)
        if origin[3] > 0 and kind != kinds.SUN and kind != kinds.LAMP:
            distance = _first_doubt(absence, origin.xyz, direction, stops.clear[i], origin[3])
            if distance < FAR:
                stop_ray(wave, stops, i, PROBES, distance, vec4(origin.xyz + distance * direction, 0.0))


@long_kernel
def take_probe_light(probes: Probes, paths: Paths, count: int, stops: Stops) -> None:
    for i in range(count):
        if stops.kinds[i] == PROBES:
            to, place = paths.rays.directions[i].xyz, parts.BOUNCED * count + i
            light = mean_radiance(light_around(probes, stops.anchors[i].xyz, to, vec3(0.0)), to, 0.0)
            paths.light[place] = paths.light[place] + paths.weights[i].xyz * light
