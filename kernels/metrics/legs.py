"""The legs of paths of one bounce: each ray as far as it got, what stopped it, and what was at stake."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import NO_RAY
from kernels.core.vectors import luminance
from kernels.launch import func, kernel
from kernels.lighting import lights as kinds
from kernels.lighting.batch import Paths, Step, slot_kind
from kernels.lighting.lights import Lights, missed_radiance
from kernels.metrics.trails import Owners, outcome_of, piece_of
from kernels.runtime import Wide, ti, vec2, vec4

# A path's legs. The visible surface and the one after it each leave two: the brightest of their rays to
# lights, and their BRDF's ray.
SHADOW, BOUNCE, LEGS = 0, 1, 4


@dataclass
class Legs:
    """LEGS for each path."""

    starts: Array  # and the length: 0 for no ray, and below 0 for a shadow ray that was stopped on its way
    headings: Array
    # Luminances at the pixel: what the ray brings if nothing stops it, and a BRDF's ray's throughput.
    stakes: Array
    stoppers: Array  # a piece, or NOTHING

    @classmethod
    def of_size(cls, paths: int) -> "Legs":
        count = LEGS * paths
        return cls(
            Array(count, width=4), Array(count, width=3), Array(count, width=2), Array(count, np.int32)
        )


@func
def _keep(legs: Legs, i: int, leg: int, start: Wide, heading: Wide, stakes: Wide, stopper: int) -> None:
    if leg < LEGS:  # among glass a path may have more
        legs.starts[LEGS * i + leg], legs.headings[LEGS * i + leg] = start, heading.xyz
        legs.stakes[LEGS * i + leg], legs.stoppers[LEGS * i + leg] = stakes, stopper


@kernel
def note_legs(owners: Owners, lights: Lights, paths: Paths, step: Step, shadows: int, legs: Legs) -> None:
    """For the watch of `PathTracer.follow`. Legs that a path does not have are left as they are."""
    for i in range(step.count):
        if shadows:
            brightest = 0.0
            for slot in range(step.slots):
                met, place = outcome_of(paths, step, True, slot, i), slot * step.count + i
                offer = paths.offers[place]
                light, is_escape = luminance(offer), slot_kind(step, slot) == kinds.ESCAPE
                if met != NO_RAY and (is_escape or light > brightest):
                    brightest = ti.select(is_escape, brightest, light)
                    start, heading = paths.shadow_rays.origins[place], paths.shadow_rays.directions[place]
                    start[3] = ti.select(met, -1.0, start[3])
                    leg = 2 * step.depth + ti.select(is_escape, BOUNCE, SHADOW)
                    _keep(legs, i, leg, start, heading, vec2(light, 0.0), piece_of(owners, met))
        else:
            met = outcome_of(paths, step, False, 0, i)
            if met != NO_RAY:
                start, heading, weight = paths.rays.origins[i], paths.rays.directions[i], paths.weights[i]
                sky, _ = missed_radiance(lights, heading.xyz, False)
                brought, way = (
                    weight.xyz * sky,
                    vec4(start.xyz, ti.select(met, paths.hits.places[i][0], start[3])),
                )
                stakes = vec2(luminance(brought), luminance(weight))
                _keep(legs, i, 2 * (step.depth - 1) + BOUNCE, way, heading, stakes, piece_of(owners, met))
