"""One frame on the device: its GBuffer and reference, and each policy's light and picture beside them."""

import pickle
from dataclasses import replace

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import World
from kernels.core.levels import NO_SHAPE
from kernels.lighting.film import mean_light
from kernels.metrics.flip import Flip
from kernels.metrics.meter import Meter, Resident, Scenery
from kernels.post.tonemap import tone_map
from sandbox.device.scene import DeviceScene
from sandbox.device.view import Lens
from sandbox.frames.display import metered_exposure
from sandbox.frames.renderer import lights_for
from sandbox.frames.settings import Settings
from sandbox.frames.shot import Passes
from sandbox.policies import All
from sandbox.streaming.budget import FIRST, SECOND
from sandbox.streaming.resident import all_resident, release_resident
from sandbox.streaming.scout import owners_of
from sandbox.streaming.settings import Streaming
from sandbox.streaming.streamer import Streamer
from sandbox.study.keeping.rows import BLAME
from sandbox.study.measuring.player import Player
from sandbox.study.measuring.timing import now
from sandbox.study.plan import Plan, Run

_BLAMED = 128  # pieces that are kept for each frame


def seeds_of(plan: Plan, run: Run, path: int, frame: int) -> np.ndarray:
    """The GBuffer's, and then one for each of the study's."""
    return np.random.SeedSequence([run.settings.seed, path, frame]).generate_state(plan.seeds + 1) >> 1


class Bench:
    _Meter = Meter

    def __init__(self, plan: Plan, size: tuple[int, int]) -> None:
        self._plan, self._size = plan, size
        self.meter, self.flip, self._passes = self._Meter(size, plan.seeds), Flip(*size), Passes(size, 1)
        self._shown: tuple[object, ...] | None = None
        self._scenes: set[DeviceScene] = set()
        self._references: dict[tuple[object, ...], Player] = {}

    def close(self) -> None:
        for scene in self._scenes:
            release_resident(scene)

    def _animated(self, run: Run, path: int, frame: int) -> Streamer:
        """All of an animated scene at this frame, in the same pieces as this run's."""
        own, key = run.streaming, (run.streaming.tile_size, run.streaming.piece_triangles)
        player = self._references.get(key)
        if player is None or player.path != path or player.frame > frame + 1:
            streaming = Streaming(build_triangles=own.build_triangles, tile_size=own.tile_size, fps=own.fps)
            everything = replace(run, pickled=pickle.dumps(All()), streaming=streaming)
            player = self._references[key] = Player(self._plan, everything, path, settles=True)
        player.go_to(frame + 1)
        return player.streamer

    def everything(self, run: Run, streamer: Streamer, path: int, frame: int) -> tuple[DeviceScene, World]:
        """The scene at this frame, and the world in which all of it is resident."""
        animated = self._animated(run, path, frame) if self._plan.scene.animation else None
        scene = (animated or streamer).scene
        if run.settings.raster_error_for(self._plan.scene.triangle_count):
            scene.add_levels()
            streamer.scene.add_levels()
        self._scenes.add(scene)
        return scene, animated.residents.world if animated else all_resident(scene).world

    def show(self, run: Run, streamer: Streamer, path: int, frame: int) -> None:
        """Draw the GBuffer and trace the reference, unless the last policy had the same."""
        plan, settings = self._plan, run.settings
        scene, world = self.everything(run, streamer, path, frame)
        if self._shown == (scene, settings, path, frame):
            return
        self._shown = None
        # Every seed looks through the pixels' centres, so that more samples change only the noise.
        error = settings.raster_error_for(plan.scene.triangle_count)
        lens = Lens(plan.paths[path][frame], self._size, scene, error)
        seeds = seeds_of(plan, run, path, frame)
        self._gbuffer = self._passes.gbuffer(scene)(lens.view(), lens.projection(), int(seeds[0]))
        lights = lights_for(scene, plan.lighting, settings)
        scenery = Scenery(
            lights, lens.view(), self._gbuffer, Array.of(seeds[1:], np.int32), settings.bounces, settings.spp
        )
        self._residency = world.residency
        everything = Resident(world, owners_of(scene, world.residency), True, False)
        self.light = self.meter.trace_reference(scenery, everything)
        self._expose(settings)
        self._shown = scene, settings, path, frame

    def _expose(self, settings: Settings) -> None:
        """Make the reference's picture, whose exposure the others then have."""
        self._denoise, stops = settings.denoise, settings.exposure
        image = self._radiance("reference")
        if stops is None:
            stops = metered_exposure(image.read().reshape(self._size[1], self._size[0], 3))
        self._gain = 2.0**stops
        self.reference_words = self._words(image)
        self.flip.set_reference(self.reference_words)

    def _radiance(self, which: str) -> Array:
        film = self.meter.film(which)
        if self._denoise:
            return self._passes.denoiser(film, self._plan.seeds, self._gbuffer, (0, 0, 0))
        return mean_light(film, self._plan.seeds)

    def _words(self, image: Array) -> Array:
        words = Array(image.length, np.int32)
        tone_map(image, image.length, self._gain, words)
        return words

    def picture(self, which: str) -> Array:
        """Of the light `before` or `now`, as it is shown: from all seeds, at the reference's exposure."""
        return self._words(self._radiance(which))

    def blame(self, streamer: Streamer) -> np.ndarray:
        pieces, parts = self.meter.blame(len(streamer.source))
        worst = np.argsort(-parts.sum(axis=1), kind="stable")[:_BLAMED]
        pieces, rows = pieces[worst], np.zeros(len(worst), BLAME)
        rows["instance"], rows["centre"] = (
            streamer.source[pieces],
            streamer.catalog.bounds[pieces].mean(axis=1),
        )
        rows["leak"], rows["darkening"] = parts[worst].T
        return rows

    def plain_seconds(self, resident: Resident) -> float:
        began = now()
        self.meter.plain_pass(resident.world)
        return now() - began

    def resident_of(self, streamer: Streamer) -> Resident:
        scene, residents = streamer.scene, streamer.residents
        shapes, linked = scene.shapes, residents.linked
        held = residents.held.take(linked, axis=0)
        full = shapes.for_rays(linked) if shapes.restricts_rays else shapes.of_instance[linked]
        is_subset = (held[:, FIRST] == full).all() and (held[:, SECOND] == NO_SHAPE).all()
        lacks_emitters = not residents.is_linked(scene.glowing_instances).all()
        owners = owners_of(scene, self._residency)
        return Resident(residents.world, owners, is_subset and not streamer.is_behind, lacks_emitters)
