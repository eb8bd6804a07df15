"""What rays meet beside the BVH, as steps between the tracer's own."""

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.filters import Pyramid
from kernels.core.heights import HeightField
from kernels.lighting.batch import Paths, Stage, Step
from kernels.lighting.height_rays import stop_at_field
from kernels.lighting.stops import Stops, Wave, continue_from_stops, count_rays, forget_stops, settle_stops
from kernels.raster.gbuffer import GBuffer
from kernels.screen.first_step import stop_at_screen
from kernels.screen.march import Screen, fill_screen
from sandbox.frames.shot import Shot

_SCREEN_DEPTHS = 2  # rays from so many of a path's surfaces try the screen


class RayCount:
    """Adds up the rays of the passes that it is given to. Counting takes time."""

    def __init__(self) -> None:
        self.counts: Array | None = None

    def _read(self, place: int) -> int:
        return int(self.counts.read()[place]) if self.counts else 0

    @property
    def rays(self) -> int:
        """All that left a surface, with shadow rays."""
        return self._read(0)

    @property
    def queries(self) -> int:
        """Those that went on to the BVH."""
        return self._read(1)

    def add(self, wave: Wave, place: int) -> None:
        self.counts = self.counts or Array(2, np.int64)
        count_rays(wave, self.counts, place)


def screen_of(shot: Shot, gbuffer: GBuffer, thickness: float, steps: int) -> Screen:
    def make() -> tuple[Buffer, Pyramid]:
        bounds = Buffer.of_size(gbuffer.width, gbuffer.height, 2)
        return bounds, Pyramid.for_source(bounds)

    bounds, ranges = shot.keep(("screen bounds", gbuffer.width, gbuffer.height), make)
    shot.count_bytes("screen-space step", bounds.pixels.nbytes + ranges.pixels.nbytes)
    return fill_screen(Screen(gbuffer, shot.view, ranges, thickness, 2 * shot.scene.size, steps), bounds)


class FillIns:
    """The screen goes first, since it knows best. Each of the others can only cut a ray shorter."""

    def __init__(
        self, shot: Shot, screen: Screen | None, heights: HeightField | None, count: RayCount | None
    ) -> None:
        self._shot, self._screen, self._count = shot, screen, count
        self._heights = heights if shot.world.residency.streamed else None
        self.needs_last_hits = False
        self._has_stops = False

    def _stops(self, paths: Paths) -> Stops:
        sizes = paths.widths.length, paths.blocked.length
        return self._shot.keep(("stops", *sizes), lambda: Stops.of_size(*sizes))

    def aim(self, paths: Paths, step: Step, shadows: bool) -> None:
        wave = (
            Wave(paths.shadow_rays, step.slots * step.count, True)
            if shadows
            else Wave(paths.rays, step.count, False)
        )
        residency = self._shot.world.residency
        screen = self._screen if step.depth + shadows <= _SCREEN_DEPTHS else None
        self._has_stops = bool(screen or self._heights)
        if self._count:
            self._count.add(wave, 0)
        if self._has_stops:
            forget_stops(wave, self._stops(paths))
        if screen:
            stop_at_screen(screen, residency, wave, self._stops(paths))
        if self._heights:
            stop_at_field(self._heights, residency, wave, self._stops(paths))
        if self._count:
            self._count.add(wave, 1)

    def settle(self, paths: Paths, step: Step) -> None:
        if self._has_stops:
            settle_stops(paths, step.count, self._stops(paths))

    def resume(self, stage: Stage, paths: Paths, step: Step) -> None:
        if self._has_stops and step.slots + step.goes_on:
            continue_from_stops(stage, paths, step, self._shot.view.footprint, self._stops(paths))
