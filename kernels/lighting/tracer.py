"""The path tracer's loop, which the hybrid frame and the reference share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import Hits, Rays, World
from kernels.bvh.traverse import trace_any, trace_closest, trace_panes
from kernels.core.brdf import albedo_table
from kernels.core.materials import Materials
from kernels.core.random import reversed_index
from kernels.core.view import View
from kernels.lighting import lights as kinds
from kernels.lighting import paths as steps
from kernels.lighting.batch import KIND_BITS, MAX_PASSES, Paths, Stage, Step
from kernels.lighting.film import PARTS, Film
from kernels.lighting.guides import follow_view
from kernels.lighting.lamps import MAX_RAYS
from kernels.lighting.lights import Lights
from kernels.lighting.panes import cross_panes
from kernels.lighting.resample import Resampler
from kernels.raster.gbuffer import GBuffer
from kernels.runtime import device

# Told of the paths once their shadow rays (True) or their BRDF's rays (False) have been traced.
Watch = Callable[[Paths, Step, bool], None]
_MOST_PATHS, _CANDIDATES = 2**21, 4


class Detour(Protocol):
    """Steps between the tracer's own, by which rays meet what the BVH does not hold."""

    needs_last_hits: bool  # true if a path's last ray must not be a mere shadow ray

    def aim(self, paths: Paths, step: Step, shadows: bool) -> None:
        """Before the shadow rays or the BRDF's rays are traced."""

    def settle(self, paths: Paths, step: Step) -> None:
        """Before the BRDF's rays' hits are shaded."""

    def resume(self, stage: Stage, paths: Paths, step: Step) -> None:
        """After that."""


@dataclass(frozen=True)
class Course:
    """How paths differ from the hybrid frame's. They have the same random numbers."""

    left_out: tuple[int, ...] = ()  # kinds of ray that do not leave the visible surface; ESCAPE is the BRDF's
    first_sample: int = 0  # the one that clears the film
    detour: Detour | None = None

    def kinds_at(self, lights: Lights, depth: int) -> list[int]:
        return [kind for kind in sampled_kinds(lights, depth) if depth or kind not in self.left_out]


_PLAIN = Course()


class PathTracer:
    """Buffers for a band of paths: enough that waking the threads for each step counts for little."""

    def __init__(self, pixels: int, resamples: bool = False) -> None:
        # Pixels share samples within their band, which must then be the same on every machine.
        self.band = min(
            pixels, _MOST_PATHS, _MOST_PATHS if device.gpu or resamples else 2**16 * device.threads
        )
        self._resampler = Resampler(Rays.of_size(2 * self.band)) if resamples else None
        self._paths, self._live = _new_paths(0, 0), Array(1, np.int32)

    def __call__(
        self,
        world: World,
        lights: Lights,
        view: View,
        gbuffer: GBuffer | None,
        film: Film,
        bounces: int,
        seed: int,
        sample: int,
        course: Course = _PLAIN,
    ) -> None:
        """One more path for each pixel, from the GBuffer or else from the camera. Sample 0 clears it."""
        lamps, materials = lights.lamps, world.materials
        goes_on = kinds.ESCAPE not in course.left_out
        is_noisy = kinds.EMITTER in course.kinds_at(lights, 0) or (materials.has_glass and goes_on)
        film.has_clean_lamps = lamps.are_points and 0 < lamps.count <= MAX_RAYS and not is_noisy
        film.lamp_stamp = lamps.stamp
        film.looks_beyond = film.is_guided and _has_journeys(materials) and gbuffer is not None
        for first in range(0, film.pixels, self.band):
            count = min(self.band, film.pixels - first)
            step = Step(
                first, count, seed, reversed_index(sample), sample == course.first_sample, 0, 0, 0, True
            )
            self.follow(world, lights, view, gbuffer, film, bounces, step, course=course)
            if gbuffer and film.looks_beyond:
                self._follow_view(world, lights, view, gbuffer, film, step)
            steps.expose(self._paths, step, film)

    def paths(self, lights: Lights) -> Paths:
        """The buffers, with room for these lights' shadow rays."""
        slots = len(sampled_kinds(lights, 0)) + 1
        if self._paths.blocked.length < self.band * slots:
            self._paths = _new_paths(self.band, slots)
        return self._paths

    def leave_gbuffer(
        self, world: World, lights: Lights, view: View, gbuffer: GBuffer, film: Film, step: Step
    ) -> None:
        """Make a band's first rays."""
        paths = self.paths(lights)
        allow_skips(world, paths.rays, paths.shadow_rays)
        stage = stage_of(world, lights)
        if self._resampler and lights.emitters.clusters.count > 1:
            stage.candidates = _CANDIDATES
        steps.start_at_gbuffer(stage, view, gbuffer, paths, step, film)

    def follow(
        self,
        world: World,
        lights: Lights,
        view: View,
        gbuffer: GBuffer | None,
        film: Film,
        bounces: int,
        step: Step,
        watch: Watch | None = None,
        course: Course = _PLAIN,
    ) -> None:
        """Follow a band to its end, which leaves its light in the paths."""
        paths, stage, count = self.paths(lights), stage_of(world, lights), step.count
        has_glass, paths.shadow_rays.any_blocker = world.materials.has_glass, watch is None
        step.bounces, step.has_journeys = bounces, _has_journeys(world.materials)
        detour = course.detour
        resampler = self._resampler if gbuffer and bounces and not detour else None  # it knows only the BVH
        while step.goes_on:
            _plan(step, lights, has_glass, course)
            if step.depth == 0 and gbuffer:
                self.leave_gbuffer(world, lights, view, gbuffer, film, step)
            else:
                if step.depth == 0:
                    paths.rays.has_skips = False
                    steps.start_at_camera(view, paths, step, film)
                if detour:
                    detour.aim(paths, step, False)
                trace_closest(world, paths.rays, count, step.depth == 0, paths.hits)
                if detour:
                    detour.settle(paths, step)
                if watch:
                    watch(paths, step, False)
                if resampler and gbuffer and step.depth == 1:
                    resampler.note(stage, view, gbuffer, paths, step)
                paths.rays.has_skips = paths.shadow_rays.has_skips = False
                steps.continue_from_hits(stage, view, paths, step, film)
                if detour:
                    detour.resume(stage, paths, step)
            if step.slots:
                if detour:
                    detour.aim(paths, step, True)
                if has_glass:
                    self._trace_through_glass(world, stage, view, step)
                else:
                    trace_any(world, paths.shadow_rays, step.slots * count, paths.blocked)
                if watch:
                    watch(paths, step, True)
                steps.take_offers(paths, step)
            step.depth += 1
            # Asking stalls the GPU, so only now and then; but among glass nothing else ends the batch.
            if step.goes_on and (has_glass or step.depth % 8 == 0):
                steps.find_live(paths, count, self._live)
                step.goes_on = self._any_live()
        if resampler and step.depth > 1:
            allow_skips(world, resampler.rays)
            resampler.share(world, stage, view, paths, step)

    def _any_live(self) -> bool:
        return bool(self._live.read()[0])

    def _trace_through_glass(self, world: World, stage: Stage, view: View, step: Step) -> None:
        paths = self._paths
        if paths.panes.instances.length == 0:
            paths.panes = Hits.of_size(paths.blocked.length)
        for crossed in range(MAX_PASSES):
            trace_panes(
                world, paths.shadow_rays, step.slots * step.count, crossed, paths.blocked, paths.panes
            )
            cross_panes(stage, paths, step, view.footprint, crossed == MAX_PASSES - 1, self._live)
            if not self._any_live():
                break

    def _follow_view(
        self, world: World, lights: Lights, view: View, gbuffer: GBuffer, film: Film, step: Step
    ) -> None:
        paths, stage = self._paths, stage_of(world, lights)
        allow_skips(world, paths.rays, paths.shadow_rays)
        for depth in range(MAX_PASSES + 1):
            follow_view(stage, view, gbuffer, paths, replace(step, depth=depth), film, self._live)
            if not self._any_live():
                break
            trace_closest(world, paths.rays, step.count, False, paths.hits)
            paths.rays.has_skips = False


def _has_journeys(materials: Materials) -> bool:
    return bool(materials.has_glass or materials.has_mirrors)


def allow_skips(world: World, *all_rays: Rays) -> None:
    """Only at the GBuffer can a ray leave one level of a surface and meet another."""
    skips = world.levels.full_triangles < world.geometry.triangles.length
    for rays in all_rays:
        rays.has_skips = skips
        if skips and rays.skips.length == 0:
            rays.skips = Array.in_planes(rays.origins.length, np.int32, width=4)


def stage_of(world: World, lights: Lights) -> Stage:
    scene = world.geometry, world.materials, world.levels, world.residency
    return Stage(*scene, lights, albedo_table(), bool(world.materials.has_glass))


def _new_paths(band: int, slots: int) -> Paths:
    return Paths(
        rays=Rays.of_size(band),
        hits=Hits.of_size(band),
        weights=Array.in_planes(band, width=4),
        widths=Array(band),
        journeys=Array.in_planes(band, width=4),
        shadow_rays=Rays.of_size(band * slots),
        blocked=Array(band * slots, np.int32),
        panes=Hits.of_size(0),
        offers=Array.in_planes(band * slots, width=3),
        light=Array.in_planes(band * PARTS, width=3),
        albedos=Array(band),
        starts=Array.in_planes(band, np.int32, width=2),
    )


def sampled_kinds(lights: Lights, depth: int) -> list[int]:
    """A kind for each shadow ray that a surface leaves."""
    amounts = {
        kinds.SUN: lights.sun_irradiance,
        kinds.EMITTER: lights.emitters.count * lights.emission,
        kinds.SKY_MAP: lights.sky.width * lights.miss_is_sky,
    }
    lamps = [kinds.LAMP] * min(lights.lamps.count, MAX_RAYS if depth == 0 else 1)
    return [kind for kind, amount in amounts.items() if amount > 0] + lamps


def most_rays(materials: Materials, lights: Lights, bounces: int) -> int:
    """Of one path from the GBuffer."""
    surfaces = bounces + 1 + (MAX_PASSES + 1) * materials.has_glass
    return sum(len(sampled_kinds(lights, depth)) + 1 for depth in range(surfaces))


def _plan(step: Step, lights: Lights, has_glass: int, course: Course) -> None:
    """The last ray needs its hit only if that could be an emitter or glass; otherwise it is a shadow ray."""
    bounces, may_go_on = step.bounces, step.depth > 0 or kinds.ESCAPE not in course.left_out
    needs_last_hits = kinds.EMITTER in sampled_kinds(lights, step.depth)
    needs_last_hits |= bool(course.detour and course.detour.needs_last_hits)
    # Among glass, each path counts its own bounces, and the batch goes on until all have ended.
    step.goes_on = may_go_on and (has_glass or step.depth < bounces + needs_last_hits)
    slots = course.kinds_at(lights, step.depth) if has_glass or step.depth <= bounces else []
    sky = lights.sky
    beyond = (sky.width, *sky.zenith, *sky.horizon, *sky.ground) if lights.miss_is_sky else lights.miss
    if may_go_on and step.depth == bounces and not step.goes_on and any(beyond):
        slots = [*slots, kinds.ESCAPE]
    step.slots, step.lamp_slots = len(slots), slots.count(kinds.LAMP)
    step.kinds = sum(kind << (KIND_BITS * slot) for slot, kind in enumerate(slots))
