"""The pieces that each of the reference's paths met, ray by ray.

Taking pieces away changes only the paths that met one of them, so the others need not be traced again. And
where a path traced again first parts from its trail, the piece there is the cause of the difference.
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import MISS, NO_RAY, blocker
from kernels.core.lanes import as_int, last_not_above
from kernels.core.levels import FIRST, NO_SHAPE, SECOND, Residency
from kernels.core.vectors import luminance
from kernels.launch import func, kernel
from kernels.lighting import lights as kinds
from kernels.lighting.batch import Paths, Step, offer_part, slot_kind
from kernels.lighting.film import FROM_SKY
from kernels.metrics.samples import Samples, ambient_light
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import unpack_mask
from kernels.runtime import ti, vec2

# In place of a piece: the ray met nothing; it reached an emitter; the path outgrew its trail, or a
# shadow ray crossed glass, of any number of pieces.
NOTHING, EMITTER_SEEN, UNTOLD = -1, -2, -3
MAX_MARKS = 31


@dataclass
class Trails:
    """Of each path's first sample."""

    paths: int
    length: int
    marks: Array  # in planes of `paths`, one for each ray
    light: Array  # the luminance from the sky and all bounces

    @classmethod
    def of_size(cls, paths: int, length: int) -> "Trails":
        return cls(paths, length, Array(paths * length, np.int32), Array(paths))


@dataclass
class Owners:
    """For finding the piece that a baked triangle belongs to, and what the reference has of it."""

    shapes: int
    full_shapes: int  # those at full detail come first
    first_triangles: Array
    pieces: Array
    reference: Residency


@dataclass
class Causes:
    """Why paths differ from their trails."""

    # For each path of the band: the piece at which it forked, and the one that changed a shadow ray most.
    suspects: Array
    stakes: Array  # the light that all changed shadow rays brought, and the size of the largest part
    # For each path of the frame: the piece or NOTHING, and the difference that its first sample made.
    pieces: Array
    changes: Array

    @classmethod
    def of_size(cls, band: int, paths: int) -> "Causes":
        in_band = Array.in_planes(band, np.int32, width=2), Array.in_planes(band, width=2)
        return cls(*in_band, Array(paths, np.int32), Array(paths))


@kernel
def choose_paths(
    gbuffer: GBuffer,
    trails: Trails,
    residency: Residency,
    everything: int,
    lacks_emitters: int,
    samples: Samples,
    numbers: Array,
    count: Array,
) -> None:
    """List the paths to trace, with a pixel's side by side: all, or those that met an absent piece."""
    count[0] = 0
    for pixel in range(samples.pixels):
        shown, chosen = unpack_mask(gbuffer.words[pixel]) != 0, 0
        for seed in range(samples.seeds):
            number, again = seed * samples.pixels + pixel, ti.select(shown, everything, 0)
            for ray in range(ti.select(shown and not everything, trails.length, 0)):
                mark = trails.marks[ray * trails.paths + number]
                if mark >= 0:
                    again |= ti.select(residency.traced[mark][FIRST] == NO_SHAPE, 1, 0)
                elif mark == UNTOLD or (mark == EMITTER_SEEN and lacks_emitters):
                    again = 1
            samples.traced[number] = again
            chosen += again
        if chosen:
            place = ti.atomic_add(count[0], chosen)
            for seed in range(samples.seeds):
                if samples.traced[seed * samples.pixels + pixel]:
                    numbers[place] = seed * samples.pixels + pixel
                    place += 1


@func
def outcome_of(paths: Paths, step: Step, shadows: int, slot: int, i: int) -> int:
    """What `trace_any` gives, for either kind of ray."""
    met = NO_RAY
    if shadows:
        met = paths.blocked[slot * step.count + i]
    elif paths.rays.origins[i][3] > 0:
        triangle = as_int(paths.hits.places[i][3])
        met = ti.select(triangle == MISS, 0, blocker(paths.hits.instances[i], triangle))
    return met


@func
def piece_of(owners: Owners, met: int) -> int:
    piece = ti.max(met - 2, NOTHING)
    if met < 0:
        piece = owners.pieces[last_not_above(owners.first_triangles, owners.shapes, ~met)]
    return piece


@kernel
def mark_trails(
    owners: Owners,
    has_glass: int,
    numbers: Array,
    paths: Paths,
    step: Step,
    shadows: int,
    first_ray: int,
    trails: Trails,
) -> None:
    """The reference's rays of one step. `first_ray` counts those before them."""
    for i in range(step.count):
        number = numbers[step.first_pixel + i]
        for ray in range(ti.select(first_ray == 0, trails.length, 0)):
            trails.marks[ray * trails.paths + number] = NOTHING
        for slot in range(ti.select(shadows, step.slots, 1)):
            met = outcome_of(paths, step, shadows, slot, i)
            if met != NO_RAY:
                mark = piece_of(owners, met)
                if shadows and met == 0 and slot_kind(step, slot) == kinds.EMITTER:
                    mark = EMITTER_SEEN
                if shadows and met == 0 and has_glass:
                    pane = as_int(paths.panes.places[slot * step.count + i][3])
                    mark = ti.select(pane == MISS, mark, UNTOLD)
                ray = ti.min(first_ray + slot, MAX_MARKS - 1)
                trails.marks[ray * trails.paths + number] = ti.select(ray == MAX_MARKS - 1, UNTOLD, mark)


@kernel
def end_trails(numbers: Array, paths: Paths, step: Step, trails: Trails) -> None:
    for i in range(step.count):
        light = ambient_light(paths, step, i)
        trails.light[numbers[step.first_pixel + i]] = luminance(light)


@func
def _is_changed(owners: Owners, residency: Residency, piece: int) -> int:
    """Whether this is a piece, and rays meet anything but what they meet of it in the reference."""
    changed = False
    if piece >= 0:
        row = residency.traced[piece]
        changed = row[FIRST] == NO_SHAPE or row[FIRST] >= owners.full_shapes
        if owners.reference.streamed:
            changed = row[FIRST] != owners.reference.traced[piece][FIRST]
        changed = changed or row[SECOND] != NO_SHAPE
    return changed


@func
def _culprit(owners: Owners, residency: Residency, marked: int, piece: int) -> int:
    """Of the piece that the reference's ray met and the one that the policy's did."""
    other = ti.select(_is_changed(owners, residency, piece), piece, NOTHING)
    return ti.select(_is_changed(owners, residency, marked), marked, other)


@kernel
def check_trails(
    owners: Owners,
    residency: Residency,
    numbers: Array,
    paths: Paths,
    step: Step,
    shadows: int,
    first_ray: int,
    trails: Trails,
    causes: Causes,
) -> None:
    """A policy's rays of one step, against the reference's."""
    for i in range(step.count):
        number = numbers[step.first_pixel + i]
        suspects, stakes = ti.Vector([NOTHING, NOTHING]), vec2(0.0)
        if first_ray > 0:
            suspects, stakes = causes.suspects[i], causes.stakes[i]
        for slot in range(ti.min(ti.select(shadows, step.slots, 1), MAX_MARKS - 1 - first_ray)):
            met = outcome_of(paths, step, shadows, slot, i)
            if met != NO_RAY and suspects[0] == NOTHING:  # past a fork, the two have no ray in common
                marked = trails.marks[(first_ray + slot) * trails.paths + number]
                is_ambient = offer_part(paths, step, i, slot) >= FROM_SKY
                if not shadows or (is_ambient and (met == 0) == (marked >= 0)):
                    culprit = _culprit(owners, residency, marked, piece_of(owners, met))
                    if shadows:
                        offer = paths.offers[slot * step.count + i]
                        light = luminance(offer)
                        stakes[0] += ti.select(met == 0, light, -light)
                        if light > stakes[1]:
                            suspects[1], stakes[1] = culprit, light
                    else:
                        suspects[0] = culprit
        causes.suspects[i], causes.stakes[i] = suspects, stakes


@kernel
def name_causes(numbers: Array, paths: Paths, step: Step, trails: Trails, causes: Causes) -> None:
    """Each path's whole difference goes to the piece that made the largest part of it."""
    for i in range(step.count):
        number, light = numbers[step.first_pixel + i], ambient_light(paths, step, i)
        suspects, stakes = causes.suspects[i], causes.stakes[i]
        change = luminance(light) - trails.light[number]
        forked = suspects[0] != NOTHING and ti.abs(change - stakes[0]) >= stakes[1]
        causes.pieces[number], causes.changes[number] = ti.select(forked, suspects[0], suspects[1]), change
