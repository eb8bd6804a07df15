"""Depth alone, for many views at once, into rectangles of an atlas: shadow maps."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.geometry import Geometry
from kernels.core.lanes import as_int, last_not_above
from kernels.core.levels import FIRST_CLUSTER, FIRST_TRIANGLE, NO_SHAPE, TRIANGLES
from kernels.core.materials import Materials
from kernels.core.view import Views, view_at
from kernels.launch import func, long_kernel
from kernels.raster.clusters import CLUSTER_SIZE, DrawList
from kernels.raster.culling import (
    Choice,
    chosen_draw,
    cluster_box,
    in_frustum,
    is_impostor,
    reserve,
    shape_to_draw,
)
from kernels.raster.impostors import Impostors, draw_impostor, impostor_lanes, impostors_within
from kernels.raster.triangles import (
    TILES,
    Job,
    Queue,
    Target,
    draw_tile,
    draw_triangle,
    empty_queue,
    queued_tile,
)
from kernels.runtime import Wide, device, ti

EMPTY = 1e30  # the depth where nothing is drawn
_MOST_JOBS = 1 << 23  # for one launch
_MOST_AT_ONCE = 1 << 24  # clusters, so that their triangles can be counted in 32 bits


@dataclass
class _Jobs:
    first_view: int
    views: int
    draws: int  # for each view
    clears: int
    rows: Array  # the view, the instance or BAKED, and the shape
    first_clusters: Array
    reserved: Array  # as in `reserve`; then the count of impostors, whose views and draws end `rows`


class DepthRasteriser:
    """Keep one: it holds its lists between draws, and serves any scene."""

    def __init__(self) -> None:
        self._queue, self._all, self._reserved = Queue.empty(), Choice(), Array(2, np.int64)
        self._rows, self._first_clusters = Array(0, np.int32, 3), Array(0, np.int32)

    def draw(
        self,
        geometry: Geometry,
        materials: Materials,
        draws: DrawList,
        views: Views,
        atlas: Buffer,
        choice: Choice | None = None,
        clear: bool = True,
        seed: int = 0,
    ) -> None:
        """Fill each view's rectangle of a one-channel atlas with the depth along its axis, or EMPTY.

        Both faces of a surface are drawn, with alpha tests, at the level or as the impostor that
        the view's `error` allows.
        Without `clear`, nearer depths that are there stay. It takes one launch for about 8 million pairs of
        a view and a draw.
        """
        if atlas.channels != 1 or views.right > atlas.width or views.bottom > atlas.height:
            raise ValueError("the atlas must have one channel, and hold every view's rectangle")
        choice = choice or self._all
        count = choice.count if choice.listed else draws.count
        step = max(min(_MOST_JOBS // max(count, 1), 2**30 // draws.cluster_total, views.count), 1)
        if self._rows.length < step * count:
            self._rows, self._first_clusters = Array(step * count, np.int32, 3), Array(step * count, np.int32)
        impostors = impostors_within(draws, views.most_error)
        bits = atlas.pixels.view(np.int32)
        target = Target(bits, atlas.width, True, self._queue, seed, choice.without, False, bits)
        for first in range(0, views.count, step):
            lists = self._rows, self._first_clusters, self._reserved
            jobs = _Jobs(first, min(step, views.count - first), count, clear, *lists)
            _draw_depths(geometry, materials, draws, views, choice, impostors, jobs, target)


@func
def _job(views: Views, jobs: _Jobs, target: Target, place: int) -> Wide:
    row = jobs.rows[place]
    rectangle = views.rectangles[row[0]]
    return Job(name=place, instance=row[1], first=rectangle[1] * target.width + rectangle[0])


@long_kernel
def _draw_depths(
    geometry: Geometry,
    materials: Materials,
    draws: DrawList,
    views: Views,
    choice: Choice,
    impostors: Impostors,
    jobs: _Jobs,
    target: Target,
) -> None:
    jobs.reserved[0], jobs.reserved[1] = 0, 0
    empty_queue(target.queue)
    lanes = ti.static(device.pick(cpu=1, gpu=32))  # threads for each row
    for i in range(jobs.clears * jobs.views * views.tallest * lanes):
        left, top, width, height = views.rectangles[jobs.first_view + i // lanes // views.tallest]
        y, lane = i // lanes % views.tallest, i % lanes
        for x in range(ti.select(y < height, (width - lane + lanes - 1) // lanes, 0)):
            target.pixels[(top + y) * target.width + left + lane + x * lanes] = as_int(EMPTY)

    for i in range(jobs.views * jobs.draws):
        index, draw = jobs.first_view + i // jobs.draws, chosen_draw(choice, i % jobs.draws)
        view = view_at(views, index)
        shape = shape_to_draw(draws, view, choice, draw)
        if shape != NO_SHAPE and is_impostor(draws, impostors, view, draw, shape):
            place = jobs.views * jobs.draws - 1 - int(ti.atomic_add(jobs.reserved[1], 1))
            jobs.rows[place] = ti.Vector([index, draws.sources[draw][1], draw])
        elif shape != NO_SHAPE:
            place, first = reserve(jobs.reserved, draws.levels.shapes[shape][TRIANGLES])
            jobs.rows[place] = ti.Vector([index, draws.sources[draw][0], shape])
            jobs.first_clusters[place] = first

    if ti.static(impostors.used):
        for i in range(int(jobs.reserved[1]) * impostor_lanes()):
            place, lane = jobs.views * jobs.draws - 1 - i // impostor_lanes(), i % impostor_lanes()
            view, job = view_at(views, jobs.rows[place][0]), _job(views, jobs, target, place)
            draw = jobs.rows[place][2]
            centre, half = draws.draw_boxes[2 * draw], draws.draw_boxes[2 * draw + 1]
            draw_impostor(geometry, impostors, view, target, job, draws.sources[draw][2], centre, half, lane)

    # Many views' clusters might fit no list, so each is culled by the threads that would draw it.
    threads = ti.static(device.pick(cpu=1, gpu=CLUSTER_SIZE))
    ti.loop_config(block_dim=device.pick(cpu=8, gpu=128))
    for i in range(ti.min(int(jobs.reserved[0]), _MOST_AT_ONCE) * threads):
        nth = i // threads
        while nth < int(jobs.reserved[0]):
            place = last_not_above(jobs.first_clusters, int(jobs.reserved[0] >> 32), nth)
            view, job = view_at(views, jobs.rows[place][0]), _job(views, jobs, target, place)
            row, cluster = draws.levels.shapes[jobs.rows[place][2]], nth - jobs.first_clusters[place]
            centre, half = cluster_box(geometry, draws, job.instance, row[FIRST_CLUSTER] + cluster)
            if in_frustum(view, centre, half):
                first = cluster * CLUSTER_SIZE + i % threads
                for triangle in range(first, ti.min(first + CLUSTER_SIZE // threads, row[TRIANGLES])):
                    draw_triangle(geometry, materials, view, target, job, row[FIRST_TRIANGLE] + triangle)
            nth += _MOST_AT_ONCE

    ti.loop_config(block_dim=device.pick(cpu=4, gpu=128))
    for tile in range(target.queue.accepted[TILES]):
        place, triangle, window = queued_tile(target.queue, tile)
        view, job = view_at(views, jobs.rows[place][0]), _job(views, jobs, target, place)
        draw_tile(geometry, materials, view, target, job, triangle, window)
