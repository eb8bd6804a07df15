"""One gathering of feedback: a tiny GBuffer, a light path from each of its pixels, and their tally."""

import math
from dataclasses import replace
from operator import is_not

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import World
from kernels.core.levels import Residency
from kernels.lighting.batch import Paths, Step
from kernels.lighting.film import Film
from kernels.lighting.lights import Lights
from kernels.lighting.tracer import PathTracer
from kernels.metrics.feedback import Tally
from kernels.metrics.legs import Legs, note_legs
from kernels.metrics.trails import Owners
from kernels.raster.culling import Choice
from kernels.raster.gbuffer import GBufferPass
from sandbox.device.scene import DeviceScene
from sandbox.device.view import Lens
from sandbox.scene.camera import Camera

PATHS = 8192
_DETAIL = math.radians(0.25)  # the error with which the GBuffer is drawn
_WIDEST = math.radians(70)  # that a margin takes a side of the view to


class Scout:
    def __init__(self) -> None:
        self._tracer, self._legs = PathTracer(PATHS), Legs.of_size(PATHS)
        self._film = replace(Film.of_size(1, 1), is_guided=False)  # nothing is exposed
        self._gbuffer: GBufferPass | None = None
        self._choice = Choice(least_pixels=1.0)

    def __call__(
        self,
        scene: DeviceScene,
        world: World,
        lights: Lights,
        camera: Camera,
        aspect: float,
        margin: float,
        number: int,
    ) -> np.ndarray:
        """What a `Tally` gives. The view is `margin` degrees wider on each side; `number` is the seed."""
        drawn = (scene.geometry, scene.materials, scene.draw_list)
        if self._gbuffer is None or any(map(is_not, drawn, self._gbuffer.scene)):
            self._gbuffer = GBufferPass(*drawn, PATHS)
            self._tally = Tally(scene.draw_list, scene.draws_of(np.arange(scene.draw_list.count)), PATHS)
        tangent = math.tan(math.radians(camera.fov) / 2)
        side = math.atan(aspect * tangent)
        wider = math.tan(max(min(side + math.radians(margin), _WIDEST), side)) / tangent
        height = min(max(int(math.sqrt(PATHS / wider)), 1), PATHS // 2)
        width = 2 * min(max(round(height * wider / 2), 1), PATHS // height // 2)
        lens = Lens(camera, (width, height), scene, _DETAIL * height / (2 * tangent))
        random = np.random.default_rng(number)
        view, seed = lens.view((random.random() - 0.5, random.random() - 0.5)), int(random.integers(2**31))
        gbuffer = self._gbuffer(view, view.projection, seed, choice=self._choice)
        owners = owners_of(scene, world.residency)

        def watch(paths: Paths, step: Step, shadows: bool) -> None:
            note_legs(owners, lights, paths, step, shadows, self._legs)

        step = Step(0, width * height, seed, 0, False, 0, 0, 0, True)
        self._tracer.follow(world, lights, view, gbuffer, self._film, 1, step, watch)
        return self._tally(view, aspect / wider, self._tracer.paths(lights), self._legs, seed)


def owners_of(scene: DeviceScene, reference: Residency) -> Owners:
    shapes, arrays = scene.shapes, scene.derived.get("owners")
    if arrays is None or arrays[0].length != len(shapes.meshes):
        arrays = Array.of(shapes.first_triangles, np.int32), Array.of(shapes.owners, np.int32)
        scene.derived["owners"] = arrays
    return Owners(len(shapes.meshes), len(shapes.chains), arrays[0], arrays[1], reference)
