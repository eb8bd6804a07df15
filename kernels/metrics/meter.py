"""One frame's paths under the reference, and then under any number of residencies."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import World
from kernels.bvh.traverse import count_work
from kernels.core.random import reversed_index
from kernels.core.view import View
from kernels.lighting.batch import Paths, Step
from kernels.lighting.film import Film
from kernels.lighting.lights import Lights
from kernels.lighting.tracer import PathTracer, most_rays
from kernels.metrics import trails as trail
from kernels.metrics.bias import BiasMeter
from kernels.metrics.samples import Samples, develop, keep_light, list_starts
from kernels.metrics.trails import Causes, Owners, Trails
from kernels.raster.gbuffer import GBuffer

MAX_PATHS = 2**26  # pixels times seeds
_WORK_RAYS = 2**13


@dataclass
class Scenery:
    """What a frame has in common under every residency."""

    lights: Lights
    view: View
    gbuffer: GBuffer
    seeds: Array
    bounces: int
    spp: int


@dataclass
class Resident:
    """What rays meet, and how that stands to the reference's."""

    world: World
    owners: Owners
    is_subset: bool  # each piece is at full detail or absent
    lacks_emitters: bool


class Meter:
    """Call `trace_reference`; then, for each policy, perhaps `trace_before`, then `trace_now` and `sums`."""

    def __init__(self, size: tuple[int, int], seeds: int) -> None:
        self._width, self._pixels = size[0], size[0] * size[1]
        self._total = total = self._pixels * seeds
        self._tracer, self._bias = PathTracer(total), BiasMeter(self._pixels, seeds)
        self._reference, self._before, self._now = (Samples.of_size(self._pixels, seeds) for _ in range(3))
        self._first, self._film = Film.of_size(*size), Film.of_size(*size)
        self._trails, self._causes = Trails.of_size(0, 0), Causes.of_size(self._tracer.band, total)
        self._numbers, self._count = Array(total, np.int32), Array(1, np.int32)
        spread = np.random.default_rng(0).permutation(self._pixels)[:_WORK_RAYS]
        self._work_pixels, self._work = Array.of(np.sort(spread), np.int32), Array(len(spread), np.int32, 2)
        self.listed = 0  # paths that the last trace followed

    def trace_reference(self, scenery: Scenery, resident: Resident) -> np.ndarray:
        """Gives the sums of `BiasMeter.light`."""
        self._scenery = s = scenery
        length = min(most_rays(resident.world.materials, s.lights, s.bounces), trail.MAX_MARKS)
        if self._trails.length != length:
            self._trails = Trails.of_size(0, 0)  # freed first
            self._trails = Trails.of_size(self._total, length)
        self._tracer(resident.world, s.lights, s.view, s.gbuffer, self._first, 0, 0, 0)
        self._trace(resident, self._reference)
        return self._bias.light(self._reference)

    def trace_before(self, resident: Resident) -> None:
        self._trace(resident, self._before)

    def trace_now(self, resident: Resident) -> None:
        self._trace(resident, self._now)

    def sums(self, changed: bool) -> np.ndarray:
        """Those of `BiasMeter`. If nothing has `changed`, there need have been no `trace_before`."""
        before = self._before if changed else self._now
        return self._bias(self._width, self._reference, self._now, before, self._causes)

    def blame(self, pieces: int) -> tuple[np.ndarray, np.ndarray]:
        return self._bias.blame(self._now, self._numbers, self.listed, self._causes, pieces)

    def signed(self, lane: int) -> np.ndarray:
        return self._bias.signed(lane).reshape(-1, self._width)

    def film(self, which: str) -> Film:
        """Of the `reference`, `before` or `now`, with a sample for each seed. Good until the next call."""
        samples = {"reference": self._reference, "before": self._before, "now": self._now}[which]
        develop(self._reference, samples, self._first, self._film)
        for fact in ("lamp_stamp", "has_clean_lamps", "looks_beyond"):
            setattr(self._film, fact, getattr(self._first, fact))
        return self._film

    def plain_pass(self, world: World) -> None:
        """One path for each pixel, as a frame of its own would trace it: for timing."""
        s = self._scenery
        self._tracer(world, s.lights, s.view, s.gbuffer, self._film, s.bounces, 0, 0)

    def work(self, world: World) -> tuple[int, int, int]:
        """Of a sample of the first bounce's rays: how many, the nodes visited, and the triangles tested."""
        s, paths = self._scenery, self._tracer.paths(self._scenery.lights)
        step = Step(0, self._work.length, 0, 0, False, 0, 0, 0, True, listed=True)
        list_starts(self._work_pixels, s.seeds, self._pixels, paths, step)
        self._tracer.leave_gbuffer(world, s.lights, s.view, s.gbuffer, self._film, step)
        count_work(world, paths.rays, step.count, self._work)
        work = self._work.read()
        work = work[work[:, 0] >= 0]
        return len(work), int(work[:, 0].sum()), int(work[:, 1].sum())

    def _trace(self, resident: Resident, samples: Samples) -> None:
        s, world, numbers = self._scenery, resident.world, self._numbers
        # Trails are of first samples, and say nothing of what a coarser level may put in a ray's way.
        everything = samples is self._reference or s.spp > 1 or not resident.is_subset
        choice = int(everything), int(resident.lacks_emitters)
        trail.choose_paths(s.gbuffer, self._trails, world.residency, *choice, samples, numbers, self._count)
        self.listed, band = int(self._count.read()[0]), self._tracer.band
        for first in range(0, self.listed, band):
            for sample in range(s.spp):
                count = min(band, self.listed - first)
                step = Step(first, count, 0, reversed_index(sample), False, 0, 0, 0, True, listed=True)
                paths = self._follow(resident, step, samples if sample == 0 else None)
                keep_light(numbers, paths, step, 1 / s.spp, sample > 0, samples)

    def _follow(self, resident: Resident, step: Step, first_of: Samples | None) -> Paths:
        """The reference's first samples leave trails, and those of the present residency check them."""
        s, world, numbers, trails = self._scenery, resident.world, self._numbers, self._trails
        marks, checks, first_ray = first_of is self._reference, first_of is self._now, 0

        def watch(paths: Paths, step: Step, shadows: bool) -> None:
            nonlocal first_ray
            rays = numbers, paths, step, shadows, first_ray, trails
            if marks:
                trail.mark_trails(resident.owners, world.materials.has_glass, *rays)
            elif checks:
                trail.check_trails(resident.owners, world.residency, *rays, self._causes)
            first_ray += step.slots if shadows else 1

        paths = self._tracer.paths(s.lights)
        list_starts(numbers, s.seeds, self._pixels, paths, step)
        self._tracer.follow(world, s.lights, s.view, s.gbuffer, self._film, s.bounces, step, watch)
        if marks:
            trail.end_trails(numbers, paths, step, trails)
        elif checks:
            trail.name_causes(numbers, paths, step, trails, self._causes)
        return paths
