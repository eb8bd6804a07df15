"""The one rasteriser: for each pixel, the depth and number of the nearest triangle."""

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import Geometry
from kernels.core.lanes import last_not_above
from kernels.core.materials import Materials
from kernels.core.view import View
from kernels.launch import func, long_kernel
from kernels.raster.clusters import CLUSTER_SIZE, DrawList
from kernels.raster.culling import Choice, Survivors, cull
from kernels.raster.occlusion import Rounds, culling_pays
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


class Rasteriser:
    def __init__(self, draws: DrawList, pixels: int) -> None:
        self.rounds = Rounds(draws)
        self._draws, self._all = draws, Choice()
        self._survivors, self._queue = Survivors.for_draws(draws), Queue.empty()
        self._words, self._front = Array(pixels, np.int64), Array(0, np.int64)

    def draw(
        self,
        geometry: Geometry,
        materials: Materials,
        view: View,
        seed: int,
        choice: Choice | None = None,
        peel: bool = False,
        occlusion: bool | None = None,
    ) -> Array:
        """The visibility buffer, good until the next draw. The seed decides what blended surfaces show.

        With `peel`, it holds the next layer behind that of the last draw, which was of the same view.
        `occlusion` culling changes no pixel. By default it is used where it is likely to pay.
        """
        if view.width * view.height > self._words.length:
            raise ValueError("the view has more pixels than the rasteriser was made for")
        if peel:
            spare = self._front if self._front.length else Array(self._words.length, np.int64)
            self._words, self._front = spare, self._words
        choice = choice or self._all
        target = Target(self._words, view.width, False, self._queue, seed, choice.without, peel, self._front)
        if occlusion is None:
            occlusion = culling_pays(self._draws) and not choice.listed
        for turn in self.rounds.of(view, self._words, occlusion):
            cull(geometry, self._draws, view, choice, turn, self._survivors)
            _draw_clusters(geometry, materials, self._draws, view, self._survivors, turn.number == 0, target)
        return self._words

    def drawn_clusters(self) -> int:
        """In the last draw. Each has up to CLUSTER_SIZE triangles."""
        return int(self._survivors.cluster_count.read().sum())


@func
def visible_triangle(draws: DrawList, word: Wide) -> tuple[int, int]:
    """The draw and the triangle that a word of the visibility buffer names."""
    number = ~ti.u32(word)
    draw = last_not_above(draws.first_numbers, draws.count, number)
    return draw, draws.draws[draw][1] + int(number - draws.first_numbers[draw])


@func
def _job(draws: DrawList, draw: int) -> Wide:
    row = draws.draws[draw]
    return Job(name=draw, instance=row[0], base=draws.first_numbers[draw] - ti.u32(row[1]))


@long_kernel
def _draw_clusters(
    geometry: Geometry,
    materials: Materials,
    draws: DrawList,
    view: View,
    survivors: Survivors,
    clears: int,
    target: Target,
) -> None:
    for pixel in range(ti.select(clears, view.width * view.height, 1)):
        if clears:
            target.pixels[pixel] = 0
        if pixel == 0:
            empty_queue(target.queue)

    share = ti.static(device.pick(cpu=CLUSTER_SIZE, gpu=1))  # triangles for each thread
    ti.loop_config(block_dim=device.pick(cpu=8, gpu=128))
    for i in range(survivors.cluster_count[0] * (CLUSTER_SIZE // share)):
        cluster = survivors.clusters[i // (CLUSTER_SIZE // share)]
        draw, job = draws.draws[cluster[0]], _job(draws, cluster[0])
        first = cluster[1] * CLUSTER_SIZE + i % (CLUSTER_SIZE // share) * share
        for triangle in range(draw[1] + first, draw[1] + ti.min(first + share, draw[2])):
            draw_triangle(geometry, materials, view, target, job, triangle)

    ti.loop_config(block_dim=device.pick(cpu=4, gpu=128))
    for tile in range(target.queue.accepted[TILES]):
        name, triangle, window = queued_tile(target.queue, tile)
        draw_tile(geometry, materials, view, target, _job(draws, name), triangle, window)
