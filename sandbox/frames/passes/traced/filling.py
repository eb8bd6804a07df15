"""What rays meet beside the BVH, as steps between the tracer's own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernels.ambient.probes import Probes
from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.filters import Pyramid
from kernels.core.heights import HeightField
from kernels.lighting.batch import Paths, Stage, Step
from kernels.lighting.far_light import Absence, stop_at_absence, take_probe_light
from kernels.lighting.height_rays import stop_at_field
from kernels.lighting.stops import Stops, Wave, continue_from_stops, count_rays, forget_stops, settle_stops
from kernels.raster.gbuffer import GBuffer
from kernels.screen.first_step import stop_at_screen
from kernels.screen.march import Screen, fill_screen
from sandbox.frames.shot import Shot

_SCREEN_STEPS = 96  # blocks and pixels that a ray may visit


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


def screen_of(shot: Shot, gbuffer: GBuffer, thickness: float) -> Screen:
    def make() -> tuple[Buffer, Pyramid]:
        bounds = Buffer.of_size(gbuffer.width, gbuffer.height, 2)
        return bounds, Pyramid.for_source(bounds)

    bounds, ranges = shot.keep(("screen bounds", gbuffer.width, gbuffer.height), make)
    shot.count_bytes("screen-space step", bounds.pixels.nbytes + ranges.pixels.nbytes)
    return fill_screen(
        Screen(gbuffer, shot.view, ranges, thickness, 4 * shot.scene.radius, _SCREEN_STEPS), bounds
    )


@dataclass
class FillIns:
    """The screen goes first, since it knows best. Each of the others can only cut a ray shorter."""

    shot: Shot
    screen: Screen | None = None
    heights: HeightField | None = None
    probes: Probes | None = None
    radius: float = 0.0
    count: RayCount | None = None

    def __post_init__(self) -> None:
        if not self.shot.world.residency.streamed:  # nothing is absent
            self.heights = self.probes = None
        self.needs_last_hits, self._has_stops = (
            self.probes is not None,
            bool(self.screen or self.heights or self.probes),
        )

    @cached_property
    def _absence(self) -> Absence:
        """Probes do not stand for what moves or is hidden from rays, nor for what the height field has."""
        scene, heights = self.shot.scene, self.heights

        def missed() -> tuple[object, Array]:
            mask = np.append(scene.shapes.traced & ~scene.shapes.moving, False)
            if heights:
                mask[heights.owners.read()] = False  # a HOLE is the spare last place
            return heights, Array.of(mask, np.uint8)  # the field is kept so that its id is not used again

        key = f"missed of {len(scene.shapes.traced)} beside {id(heights)}"
        if key not in scene.derived:
            scene.derived[key] = missed()
        eye, residency = self.shot.view.projection.eye, self.shot.world.residency
        return Absence.around(eye, self.radius, scene.draw_list, residency, scene.derived[key][1])

    def _stops(self, paths: Paths) -> Stops:
        sizes = paths.widths.length, paths.blocked.length
        return self.shot.keep(("stops", *sizes), lambda: Stops.of_size(*sizes))

    def aim(self, paths: Paths, step: Step, shadows: bool) -> None:
        rays, planes = (paths.shadow_rays, step.slots) if shadows else (paths.rays, 1)
        wave, residency = Wave(rays, planes * step.count, shadows), self.shot.world.residency
        if self.count:
            self.count.add(wave, 0)
        if self._has_stops:
            forget_stops(wave, self._stops(paths))
        if self.screen:
            stop_at_screen(self.screen, residency, wave, self._stops(paths))
        if self.probes:
            stop_at_absence(self._absence, wave, step, self._stops(paths))
        if self.heights:
            stop_at_field(self.heights, residency, wave, self._stops(paths))
        if self.count:
            self.count.add(wave, 1)

    def settle(self, paths: Paths, step: Step) -> None:
        if self._has_stops:
            settle_stops(paths, step.count, self._stops(paths))
        if self.probes:
            take_probe_light(self.probes, paths, step.count, self._stops(paths))

    def resume(self, stage: Stage, paths: Paths, step: Step) -> None:
        if (self.screen or self.heights) and step.slots + step.goes_on:
            continue_from_stops(stage, paths, step, self.shot.view.footprint, self._stops(paths))
