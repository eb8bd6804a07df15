"""Light that passes have made, measured as a `Meter` measures that of paths."""

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import World
from kernels.core.buffers import Buffer, no_buffer
from kernels.core.sums import Sums, lane_count, lane_terms
from kernels.core.vectors import luminance
from kernels.core.view import View
from kernels.launch import func, kernel
from kernels.lighting.lights import Lights
from kernels.lighting.tracer import PathTracer
from kernels.metrics.meter import Meter
from kernels.metrics.samples import AMBIENT, LAMPS, SUN, Samples, luminances
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import unpack_mask
from kernels.runtime import Vec2, ti


class PartsMeter(Meter):
    """`take` each seed's light of the `reference`, `now` and perhaps `before`; then ask for sums."""

    def __init__(self, size: tuple[int, int], seeds: int) -> None:
        super().__init__(size, seeds)
        self._tracer = PathTracer(self._pixels)  # it follows one path for each pixel
        self._none, self._totals, self._more = (
            no_buffer(3),
            Array(self._pixels, width=2),
            Sums(seeds, 4),
        )

    def take(self, which: str, seed: int, gbuffer: GBuffer, parts: dict[str, Buffer]) -> None:
        """`seed` counts from 0. A part that is left out is black."""
        sun, lamps, ambient = (parts.get(name, self._none) for name in ("sun", "lamps", "ambient"))
        samples = {"reference": self._reference, "before": self._before, "now": self._now}[which]
        _take(gbuffer, sun, lamps, ambient, seed, samples)

    def finish_reference(self, world: World, lights: Lights, view: View, gbuffer: GBuffer) -> np.ndarray:
        """Gives the sums of `BiasMeter.light`."""
        self._tracer(world, lights, view, gbuffer, self._first, 0, 0, 0)
        return self._bias.light(self._reference)

    def more_sums(self, ambient: Buffer | None) -> np.ndarray:
        """For each seed: products, sizes and squares of all reflected light; products of this one frame's."""
        _sum_more(self._reference, self._now, ambient or self._none, self._totals, self._more.lanes)
        return self._more.read()


@kernel
def _take(gbuffer: GBuffer, sun: Buffer, lamps: Buffer, ambient: Buffer, seed: int, samples: Samples) -> None:
    for pixel in range(samples.pixels):
        light, shows = ti.Vector([0.0] * 9), unpack_mask(gbuffer.words[pixel]) != 0
        for first, part in ti.static(((SUN, sun), (LAMPS, lamps), (AMBIENT, ambient))):
            if shows and part.width:
                light[first : first + 3] = part.pixels[pixel]
        samples.traced[seed * samples.pixels + pixel] = shows
        samples.light[seed * samples.pixels + pixel] = light


@func
def _differences(reference: Samples, now: Samples, single: Buffer, number: int) -> Vec2:
    differences = ti.Vector([0.0, 0.0])
    if reference.traced[number]:
        differences[0] = luminances(now.light[number] - reference.light[number]).sum()
        differences[1] = -luminances(reference.light[number])[0]
        if single.width:
            differences[1] += luminance(single.pixels[number % now.pixels])
    return differences


@kernel
def _sum_more(reference: Samples, now: Samples, single: Buffer, totals: Array, lanes: Array) -> None:
    for pixel in range(now.pixels):
        total = ti.Vector([0.0, 0.0])
        for seed in range(now.seeds):
            total += _differences(reference, now, single, seed * now.pixels + pixel)
        totals[pixel] = total

    ti.loop_config(block_dim=ti.static(lane_count() // 64))
    for thread in range(now.seeds * lane_count()):
        first, stride, count = lane_terms(thread % lane_count(), now.pixels)
        sums = ti.Vector([ti.f64(0.0)] * 4)
        for term in range(count):
            pixel = first + term * stride
            own = _differences(reference, now, single, thread // lane_count() * now.pixels + pixel)
            wide = ti.cast(own, ti.f64)
            products = wide * ti.cast(totals[pixel] - own, ti.f64)
            sums += ti.Vector([products[0], ti.abs(wide[0]), wide[0] * wide[0], products[1]])
        lanes[thread] = sums
