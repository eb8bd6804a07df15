"""The stage on which a showcase is put together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sandbox.scene.camera import Camera, Point
from sandbox.scene.checks import freeze
from sandbox.scene.effects import Effect
from sandbox.scene.light import Light
from sandbox.scene.lighting import Lighting
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene
from sandbox.scene.showcase import Showcase
from sandbox.worlds.chance import Chance
from sandbox.worlds.palette import Palette
from sandbox.worlds.placing import Instances
from sandbox.worlds.shapes import at
from sandbox.worlds.solids import joined


class Stage:
    def __init__(self, name: str, seed: int) -> None:
        self.name, self.chance = f"showcase:{name}", Chance(seed)
        self.palette, self.random = Palette(self.chance), self.chance.stream(name)
        self.instances = Instances()
        self.lights: list[Light] = []
        self.effects: list[Effect] = []

    def put(self, mesh: Mesh, *places: np.ndarray, tags: str = "prop") -> None:
        self.instances.add(mesh, np.array(places or [at()]), tags)

    def build(self, name: str, parts: Sequence[Mesh], *places: np.ndarray, tags: str = "building") -> None:
        self.put(joined(name, parts), *places, tags=tags)

    def scene(self) -> Scene:
        meshes, instance_mesh, transforms, tags = self.instances.arrays()
        return Scene(meshes, instance_mesh, transforms, tags=tags, lights=self.lights)

    def shown(
        self, camera: Camera, end: Point, lighting: Lighting, scene: Scene | None = None, **settings: Any
    ) -> Showcase:
        """What is on it, or a `scene` made from that. The walk leads from the camera to `end`."""
        scene = (scene or self.scene()).replaced(cameras=camera, name=self.name, effects=self.effects)
        return Showcase(scene, lighting, settings, freeze(np.array([camera.eye, end], float)))
