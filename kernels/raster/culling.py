"""Frustum culling: first whole draws, which also get their level of detail, then their clusters."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import BAKED, Geometry, to_world
from kernels.core.lanes import last_not_above
from kernels.core.levels import COARSER, FIRST_CLUSTER, FIRST_TRIANGLE, NO_SHAPE, TRIANGLES, Levels
from kernels.core.view import View
from kernels.launch import func, kernel
from kernels.raster.clusters import CLUSTER_SIZE, DrawList
from kernels.runtime import Vec3, ti


@dataclass
class Survivors:
    draws: Array
    first_clusters: Array  # of each of those draws, counting through all of theirs
    reserved: Array  # draws above bit 32, their clusters below
    clusters: Array  # a draw, and which of its clusters
    cluster_count: Array

    @classmethod
    def for_draws(cls, draws: DrawList) -> "Survivors":
        return cls(
            Array(draws.count, np.int32),
            Array(draws.count, np.int32),
            Array(1, np.int64),
            Array(draws.cluster_total, np.int32, 2),
            Array(1, np.int32),
        )


@func
def _in_frustum(view: View, centre: Vec3, half: Vec3) -> int:
    p = view.projection
    offset = centre - p.eye
    half += 1e-6 * (ti.abs(centre) + ti.abs(offset) + half)
    sides = (
        p.to_x + p.forward,
        view.width * p.forward - p.to_x,
        p.to_y + p.forward,
        view.height * p.forward - p.to_y,
    )
    inside = offset.dot(p.forward) + half.dot(ti.abs(p.forward)) >= view.near
    for side in ti.static(sides):
        inside &= offset.dot(side) + half.dot(ti.abs(side)) >= 0
    return inside


@func
def _coarsest_within(levels: Levels, instance: int, shape: int, error: float) -> int:
    while error > 0:
        coarser = levels.shapes[shape][COARSER]
        if coarser == NO_SHAPE or levels.errors[ti.max(coarser, 0)] * levels.stretches[instance] > error:
            break
        shape = coarser
    return shape


@kernel
def cull(geometry: Geometry, draws: DrawList, view: View, survivors: Survivors) -> None:
    survivors.reserved[0], survivors.cluster_count[0] = 0, 0
    for draw in range(draws.count):
        source, centre, half = draws.sources[draw], draws.draw_boxes[2 * draw], draws.draw_boxes[2 * draw + 1]
        if source[2] != NO_SHAPE and _in_frustum(view, centre, half):
            distance = ti.max(ti.abs(centre - view.projection.eye) - half, 0.0).norm()
            shape = _coarsest_within(draws.levels, source[1], source[2], view.error * distance)
            row = draws.levels.shapes[shape]
            draws.sources[draw][3], draws.draws[draw] = (
                shape,
                ti.Vector([source[0], row[FIRST_TRIANGLE], row[TRIANGLES], row[FIRST_CLUSTER]]),
            )
            clusters = (row[TRIANGLES] + CLUSTER_SIZE - 1) // CLUSTER_SIZE
            before = ti.atomic_add(
                survivors.reserved[0], (ti.i64(1) << 32) + clusters
            )  # in one step, so both ascend
            survivors.draws[int(before >> 32)], survivors.first_clusters[int(before >> 32)] = (
                draw,
                int(before),
            )

    for i in range(int(survivors.reserved[0])):
        place = last_not_above(survivors.first_clusters, int(survivors.reserved[0] >> 32), i)
        draw, cluster = survivors.draws[place], i - survivors.first_clusters[place]
        instance, box = draws.draws[draw][0], 2 * (draws.draws[draw][3] + cluster)
        centre, half = (
            to_world(geometry.transforms, instance, draws.cluster_boxes[box]),
            draws.cluster_boxes[box + 1],
        )
        if instance != BAKED:
            rows = geometry.transforms
            half = ti.Vector(
                [ti.abs(rows[3 * instance + axis].xyz).dot(half) for axis in ti.static(range(3))]
            )
        if _in_frustum(view, centre, half):
            survivors.clusters[ti.atomic_add(survivors.cluster_count[0], 1)] = ti.Vector([draw, cluster])
