"""Rays among levels of detail: what is traced may not be what is drawn, or what emits."""

from kernels.bvh.rays import Rays
from kernels.core.lanes import as_float, as_int
from kernels.core.levels import FIRST_TRIANGLE, HIT_AS, NO_SHAPE, TRIANGLES, traced_shape
from kernels.launch import func
from kernels.lighting.batch import Stage
from kernels.runtime import FAR, Static, Wide, ti, vec3

_LEAST_SLANT = 0.25  # or rays would start far from a surface that is seen edge on


@func
def lift(stage: Stage, source: Wide, slant: float, depth: float) -> float:
    """How far towards the eye rays start, so as to be above the drawn level by its error.

    A coarse level may be drawn below the true surface, and a skip would not clear the neighbouring pieces.
    The line of sight is known to be free, so no wall is crossed.
    """
    error = stage.levels.errors[source[3]] * stage.levels.stretches[source[1]]
    return ti.min(error / ti.max(slant, _LEAST_SLANT), 0.5 * depth)


@func
def other_level(stage: Stage, source: Wide, seed: int) -> Wide:
    """If rays meet another level of this instance than the one drawn: a skip, with the gap between them."""
    skip = ti.Vector([0, 0, 0, 0])
    placed, instance, traced, drawn = source
    if stage.residency.streamed:
        traced, placed = (
            traced_shape(stage.residency, instance, seed),
            stage.residency.traced[instance][HIT_AS],
        )
    if traced != drawn and traced != NO_SHAPE:
        levels = stage.levels
        gap = (levels.errors[drawn] + levels.errors[traced]) * levels.stretches[instance]
        first, count = levels.shapes[traced][FIRST_TRIANGLE], levels.shapes[traced][TRIANGLES]
        skip = ti.Vector([placed, first, first + count, as_int(gap)])
    return skip


@func
def as_resident(stage: Stage, found: Static, seed: int) -> None:
    """An emitter that the BRDF's ray cannot hit as it is gives all its light through this sample."""
    if found.distance > stage.lights.ray_length:
        found.density = 0.0
    if stage.residency.streamed and found.slant > 0:
        traced = traced_shape(stage.residency, found.instance, seed)
        if traced != found.shape:
            found.density = 0.0
            if found.sealed:  # its own front would have been in the way
                found.light = vec3(0.0)
            if traced != NO_SHAPE:  # nor may its own stand-in shade it
                gap = 1.05 * stage.levels.errors[traced] * stage.levels.stretches[found.instance]
                found.distance = ti.max(found.distance - gap / found.slant, 1e-30)


@func
def leave_ray(rays: Rays, place: int, start: Wide, heading: Wide, skip: Wide, rise: float) -> None:
    """Another level lies within its gap of the surface, so the ray ignores it until it is above that."""
    rays.origins[place], rays.directions[place] = start, heading
    if rays.has_skips:
        skip[3] = as_int(ti.min(1.05 * as_float(skip[3]) / ti.max(rise, 1e-6), FAR))
        rays.skips[place] = skip
