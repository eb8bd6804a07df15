"""The one rasteriser: for each pixel, the depth and number of the nearest triangle."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kernels.arrays import Array
from kernels.core.features import EVERYTHING, Features
from kernels.core.geometry import Geometry
from kernels.core.lanes import last_not_above
from kernels.core.materials import Materials
from kernels.core.view import View
from kernels.launch import func, kernel, long_kernel
from kernels.raster.clusters import CLUSTER_SIZE, DrawList
from kernels.raster.culling import Choice, Survivors, cull_clusters, cull_draws
from kernels.raster.impostors import Impostors, draw_impostor, impostor_lanes, impostors_within
from kernels.raster.occlusion import Round, Rounds, culling_pays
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

Prepass = Callable[[View, Target], None]  # clears the visibility buffer, and draws into it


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
        impostors: Impostors | None = None,
        prepass: Prepass | None = None,
        features: Features = EVERYTHING,
    ) -> Array:
        """The visibility buffer, good until the next draw. The seed decides what blended surfaces show.

        With `peel`, it holds the next layer behind that of the last draw, which was of the same view.
        `occlusion` culling changes no pixel. By default it is used where it is likely to pay.
        Unless `impostors` are given, the scene's own are used within the view's error.
        The kernels are compiled for `features`, which must hold all that the scene uses.
        """
        if view.width * view.height > self._words.length:
            raise ValueError("the view has more pixels than the rasteriser was made for")
        if peel:
            spare = self._front if self._front.length else Array(self._words.length, np.int64)
            self._words, self._front = spare, self._words
        choice = choice or self._all
        target = Target(self._words, view.width, False, self._queue, seed, choice.without, peel, self._front)
        draws, survivors = self._draws, self._survivors
        if occlusion is None:
            occlusion = culling_pays(draws) and (not choice.listed or 2 * choice.count > draws.count)
        impostors = impostors or impostors_within(draws, view.error)
        tested = target if Features.ALPHA_TESTS in features else replace(target, tests_alpha=False)
        if prepass:
            prepass(view, target)
        for turn in self.rounds.of(view, self._words, occlusion):
            clears = turn.number == 0 and not prepass
            _begin_round(geometry, draws, view, choice, turn, impostors, survivors, clears, target)
            _draw_clusters(geometry, materials, draws, view, survivors, tested)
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


@kernel
def _begin_round(
    geometry: Geometry,
    draws: DrawList,
    view: View,
    choice: Choice,
    turn: Round,
    impostors: Impostors,
    survivors: Survivors,
    clears: int,
    target: Target,
) -> None:
    """Cull, and draw the impostors."""
    empty_queue(target.queue)
    cull_draws(draws, view, choice, turn, impostors, survivors)
    cull_clusters(geometry, draws, view, turn, survivors)
    for pixel in range(clears * view.width * view.height):
        target.pixels[pixel] = 0
    if ti.static(impostors.used):
        ti.loop_config(block_dim=device.pick(cpu=16, gpu=128))
        for i in range(survivors.impostor_count[0] * impostor_lanes()):
            draw, lane = survivors.impostors[i // impostor_lanes()], i % impostor_lanes()
            job = Job(instance=draws.sources[draw][1], base=draws.first_numbers[draw])
            centre, half = draws.draw_boxes[2 * draw], draws.draw_boxes[2 * draw + 1]
            draw_impostor(geometry, impostors, view, target, job, draws.sources[draw][2], centre, half, lane)


@long_kernel
def _draw_clusters(
    geometry: Geometry,
    materials: Materials,
    draws: DrawList,
    view: View,
    survivors: Survivors,
    target: Target,
) -> None:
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
