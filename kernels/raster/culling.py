"""Culling: first whole draws, which also get their level of detail, then their clusters."""

from dataclasses import dataclass, field

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import BAKED, Geometry, to_world
from kernels.core.lanes import last_not_above
from kernels.core.levels import COARSER, FIRST_CLUSTER, FIRST_TRIANGLE, NO_SHAPE, TRIANGLES, Levels
from kernels.core.view import View, spread_at
from kernels.launch import func
from kernels.raster.clusters import CLUSTER_SIZE, DrawList
from kernels.raster.impostors import Impostors, takes_impostor
from kernels.raster.occlusion import Round, cluster_round, draw_rounds, is_hidden
from kernels.raster.triangles import NOTHING
from kernels.runtime import Vec3, ti

_WORTH_AN_IMPOSTOR = 32  # triangles


@dataclass
class Choice:
    """Which of a scene's draws are taken: by default, all. `DeviceScene.choose` makes one."""

    without: int = NOTHING
    least_pixels: float = 0.0  # along the diagonal of a draw's box
    listed: int = False  # if so, only the first `count` of `draws`, each of them once
    count: int = 0
    draws: Array = field(default_factory=lambda: Array(0, np.int32))


@dataclass
class Survivors:
    draws: Array  # each with its first and last round
    first_clusters: Array  # of each of those draws, counting through all of theirs
    reserved: Array  # draws above bit 32, their clusters below
    clusters: Array  # a draw, and which of its clusters
    cluster_count: Array  # of this round, and of those before it
    impostors: Array  # the draws that are taken as such
    impostor_count: Array

    @classmethod
    def for_draws(cls, draws: DrawList) -> "Survivors":
        return cls(
            Array(draws.count, np.int32, 3),
            Array(draws.count, np.int32),
            Array(1, np.int64),
            Array(draws.cluster_total, np.int32, 2),
            Array(2, np.int32),
            Array(draws.count, np.int32),
            Array(1, np.int32),
        )


@func
def in_frustum(view: View, centre: Vec3, half: Vec3) -> int:
    p = view.projection
    offset = centre - p.eye
    half += 1e-6 * (ti.abs(centre) + ti.abs(offset) + half)
    # Each side is a plane. An orthographic view's do not lean with the depth.
    level = spread_at(view, 0.0)
    lean = (1 - level) * p.forward
    depth, reach = offset.dot(p.forward), half.dot(ti.abs(p.forward))
    inside = (depth + reach >= view.near) & (depth - reach <= view.far)
    for across, pixels in ti.static(
        ((p.to_x, 1), (-p.to_x, view.width), (p.to_y, 1), (-p.to_y, view.height))
    ):
        side = across + pixels * lean
        inside &= offset.dot(side) + half.dot(ti.abs(side)) + pixels * level >= 0
    return inside


@func
def _coarsest_within(levels: Levels, instance: int, shape: int, error: float) -> int:
    while error > 0:
        coarser = levels.shapes[shape][COARSER]
        if coarser == NO_SHAPE or levels.errors[ti.max(coarser, 0)] * levels.stretches[instance] > error:
            break
        shape = coarser
    return shape


@func
def chosen_draw(choice: Choice, nth: int) -> int:
    if choice.listed:
        nth = choice.draws[nth]
    return nth


@func
def shape_to_draw(draws: DrawList, view: View, choice: Choice, draw: int) -> int:
    """At its level of detail, or NO_SHAPE if the draw is out of sight or too small."""
    source, centre, half = draws.sources[draw], draws.draw_boxes[2 * draw], draws.draw_boxes[2 * draw + 1]
    shape = NO_SHAPE
    if source[2] != NO_SHAPE and in_frustum(view, centre, half):
        spread = spread_at(view, ti.max(ti.abs(centre - view.projection.eye) - half, 0.0).norm())
        if 2 * half.norm() >= choice.least_pixels * view.step_y.norm() * spread:
            shape = _coarsest_within(draws.levels, source[1], source[2], view.error * spread)
    return shape


@func
def is_impostor(draws: DrawList, impostors: Impostors, view: View, draw: int, shape: int) -> int:
    """Whether an impostor is better than the shape that would be drawn."""
    takes = 0
    if ti.static(impostors.used):
        source, centre, half = draws.sources[draw], draws.draw_boxes[2 * draw], draws.draw_boxes[2 * draw + 1]
        if draws.levels.shapes[shape][TRIANGLES] > _WORTH_AN_IMPOSTOR:
            p = view.projection
            depth = (centre - p.eye).dot(p.forward) - half.dot(ti.abs(p.forward))
            takes = takes_impostor(impostors, view, source[2], draws.levels.stretches[source[1]], depth)
    return takes


@func
def note_shape(draws: DrawList, draw: int, shape: int) -> None:
    """That its triangles' numbers are now this shape's."""
    row, instance = draws.levels.shapes[shape], draws.sources[draw][0]
    draws.sources[draw][3] = shape
    draws.draws[draw] = ti.Vector([instance, row[FIRST_TRIANGLE], row[TRIANGLES], row[FIRST_CLUSTER]])


@func
def reserve(reserved: Array, triangles: int) -> tuple[int, int]:
    """A draw's place in a list, and its first cluster. They are taken in one step, so both ascend."""
    before = ti.atomic_add(reserved[0], (ti.i64(1) << 32) + (triangles + CLUSTER_SIZE - 1) // CLUSTER_SIZE)
    return int(before >> 32), int(before)


@func
def cluster_box(geometry: Geometry, draws: DrawList, instance: int, cluster: int) -> tuple[Vec3, Vec3]:
    """In world space: the centre, and half the size."""
    rows, half = geometry.transforms, draws.cluster_boxes[2 * cluster + 1]
    if instance != BAKED:
        half = ti.Vector([ti.abs(rows[3 * instance + axis].xyz).dot(half) for axis in ti.static(range(3))])
    return to_world(rows, instance, draws.cluster_boxes[2 * cluster]), half


@func
def cull_draws(
    draws: DrawList, view: View, choice: Choice, turn: Round, impostors: Impostors, survivors: Survivors
) -> None:
    before = survivors.cluster_count[0] + survivors.cluster_count[1]
    survivors.cluster_count[0], survivors.cluster_count[1] = 0, ti.select(turn.number, before, 0)
    survivors.reserved[0], survivors.impostor_count[0] = 0, 0
    for nth in range(ti.select(choice.listed, choice.count, draws.count)):
        draw, rounds = chosen_draw(choice, nth), ti.Vector([0, 0])
        shape = shape_to_draw(draws, view, choice, draw)
        if shape != NO_SHAPE:
            taken, flat = 1, is_impostor(draws, impostors, view, draw, shape)
            if ti.static(turn.culls):
                centre, half = draws.draw_boxes[2 * draw], draws.draw_boxes[2 * draw + 1]
                rounds = draw_rounds(turn, draws, view, draw)
                taken = rounds[0] <= turn.number <= ti.select(flat, rounds[0], rounds[1])
                if taken and turn.number > 0:
                    taken = not is_hidden(turn, view, centre, half, 8)
            if taken:
                note_shape(draws, draw, ti.select(flat, draws.sources[draw][2], shape))
                if flat:
                    survivors.impostors[ti.atomic_add(survivors.impostor_count[0], 1)] = draw
                else:
                    place, first = reserve(survivors.reserved, draws.levels.shapes[shape][TRIANGLES])
                    survivors.draws[place] = ti.Vector([draw, rounds[0], rounds[1]])
                    survivors.first_clusters[place] = first


@func
def cull_clusters(geometry: Geometry, draws: DrawList, view: View, turn: Round, survivors: Survivors) -> None:
    for i in range(int(survivors.reserved[0])):
        place = last_not_above(survivors.first_clusters, int(survivors.reserved[0] >> 32), i)
        draw, earliest, latest = survivors.draws[place]
        cluster = i - survivors.first_clusters[place]
        centre, half = cluster_box(geometry, draws, draws.draws[draw][0], draws.draws[draw][3] + cluster)
        taken = in_frustum(view, centre, half)
        if ti.static(turn.culls):
            # Held to its draw's rounds, so that no rounding can leave it without one.
            own = cluster_round(turn, draws, view, draw, cluster, centre, half)
            taken &= ti.min(ti.max(own, earliest), latest) == turn.number
            if taken and turn.number > 0:
                taken = not is_hidden(turn, view, centre, half, 4)
        if taken:
            survivors.clusters[ti.atomic_add(survivors.cluster_count[0], 1)] = ti.Vector([draw, cluster])
