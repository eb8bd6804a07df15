"""What happens to each piece along a path: when it is resident, and how often rays and pixels meet it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import Hits, Rays
from kernels.bvh.traverse import trace_closest
from kernels.core.levels import NO_SHAPE
from kernels.core.random import reversed_index
from kernels.inspect import tally as counting
from kernels.lighting.batch import Paths, Step
from sandbox.device.view import jitters
from sandbox.frames.shot import Passes
from sandbox.inspector.accounts import Holding
from sandbox.inspector.sight import lens_for, names_of
from sandbox.inspector.walk import Walk
from sandbox.streaming.record import Record
from sandbox.streaming.streamer import Streamer

# Metres: an item is under the player's feet if it is this small, this near from above, and so far down.
_ITEM_SIZE, _ITEM_REACH, _ITEM_DROP = 2.0, 0.5, (0.75, 4.0)


def distances(bounds: np.ndarray, eye: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.clip(eye, bounds[:, 0], bounds[:, 1]) - eye, axis=1)


class Evidence:
    """Arrays have a row for each piece. `nearest` and `underfoot` are of the frames in which it is held."""

    def __init__(self, walk: Walk, on_frame: Callable[[int], None]) -> None:
        count = len(walk.go_to(0).source)
        self.records: list[Record] = []
        self.frames_held, self.underfoot, self.nearest_frame = np.zeros((3, count), int)
        self.nearest = np.full(count, np.inf)
        self._changes: list[tuple[np.ndarray, np.ndarray]] = []
        held, tally = np.full((count, 3), NO_SHAPE), _Tally(walk, count)
        for frame, eye in enumerate(walk.path.eyes):
            on_frame(frame)
            streamer = walk.go_to(frame)
            self.records.append(walk.record)
            changed = np.flatnonzero((streamer.residents.held != held).any(axis=1))
            held[changed] = streamer.residents.held[changed]
            self._changes.append((changed, held[changed]))
            pieces = Holding.of(held).pieces
            self._note(frame, eye, pieces, streamer.catalog.bounds[pieces])
            tally.add(streamer, frame)
        counts = tally.counts.read().reshape(-1, counting.COLUMNS)
        self.pixels, self.gi_hits, self.shadow_hits = counts[:-1].T
        self.gi_rays, self.shadow_rays = (
            int(counts[:, kind].sum()) for kind in (counting.GI, counting.SHADOW)
        )

    def _note(self, frame: int, eye: np.ndarray, pieces: np.ndarray, bounds: np.ndarray) -> None:
        self.frames_held[pieces] += 1
        gaps = distances(bounds, eye)
        nearer = gaps < self.nearest[pieces]
        self.nearest[pieces[nearer]], self.nearest_frame[pieces[nearer]] = gaps[nearer], frame
        drops = eye[1] - bounds[:, 1, 1]
        self.underfoot[pieces] += (
            (np.linalg.norm(bounds[:, 1] - bounds[:, 0], axis=1) <= _ITEM_SIZE)
            & (distances(bounds[:, :, ::2], eye[::2]) <= _ITEM_REACH)
            & (drops >= _ITEM_DROP[0])
            & (drops <= _ITEM_DROP[1])
        )

    def held(self) -> Iterator[np.ndarray]:
        """`Residents.held` after each frame, in one array that is written over."""
        held = np.full((len(self.nearest), 3), NO_SHAPE)
        for pieces, rows in self._changes:
            held[pieces] = rows
            yield held

    def holdings(self) -> Iterator[Holding]:
        """For each frame; the very same object while nothing changes."""
        holding = None
        for held, (changed, _) in zip(self.held(), self._changes, strict=True):
            if holding is None or len(changed):
                holding = Holding.of(held)
            yield holding


class _Tally:
    """Traces each frame's light as the hybrid frame does, and counts on the device."""

    def __init__(self, walk: Walk, pieces: int) -> None:
        self._walk, self._sky, self._passes = walk, pieces, Passes(walk.settings.size, 1)
        self.counts = Array(counting.COLUMNS * (pieces + 1), np.int64)
        self._rays, self._nearest = Rays.of_size(0), Hits.of_size(0)

    def add(self, streamer: Streamer, frame: int) -> None:
        walk, passes, settings = self._walk, self._passes, self._walk.settings
        lens, scene = lens_for(streamer, walk.path[frame], settings), streamer.scene
        self._world, self._names = streamer.residents.world, names_of(scene)
        lights, film, tracer = streamer.illumination.on(scene), passes.film, passes.tracer
        seed = int(np.random.SeedSequence([settings.seed, frame]).generate_state(1)[0] >> 1)
        film.is_guided = False
        for sample, jitter in enumerate(jitters(settings.spp, seed)):
            view = lens.view(jitter, settings.spp)
            gbuffer = passes.gbuffer(scene)(view, lens.projection(jitter), seed ^ sample)
            counting.count_pixels(gbuffer, film.pixels, self._sky, self.counts)
            for first in range(0, film.pixels, tracer.band):
                count = min(tracer.band, film.pixels - first)
                step = Step(first, count, seed, reversed_index(sample), True, 0, 0, 0, True)
                tracer.follow(self._world, lights, view, gbuffer, film, settings.bounces, step, self._watch)

    def _watch(self, paths: Paths, step: Step, are_shadows: bool) -> None:
        if not are_shadows:
            counting.count_bounces(self._names, paths, step, self._sky, self.counts)
            return
        has_glass, count = self._world.materials.has_glass, step.slots * step.count
        if not has_glass:  # a shadow ray stops at any blocker, which may be hidden behind the nearest
            if self._rays.origins.length < count:
                self._rays, self._nearest = Rays.of_size(count), Hits.of_size(count)
            rays = replace(self._rays, has_skips=paths.shadow_rays.has_skips)
            rays.skips = paths.shadow_rays.skips
            counting.keep_blocked(paths, count, rays)
            trace_closest(self._world, rays, count, False, self._nearest)
        counting.count_shadows(self._names, paths, step, has_glass, self._nearest, self._sky, self.counts)
