"""Flat things to put effects on, and a way to run one pass over a known picture."""

import numpy as np

import sandbox
from kernels.arrays import Array
from kernels.core.buffers import add_scaled
from kernels.raster.gbuffer import CHANNEL_COUNT, CHANNELS, unpack_channels
from sandbox import Camera, Lighting, Material, Mesh, Scene, passes

DARK = Lighting(sun_irradiance=0, sky=0)
AHEAD = Camera((0, 0, 5), (0, 0, 0), 40)
ABOVE = Camera((0, 4, 3), (0, 0, 0), 45)
GREY = Material(diffuse=0.5)


def quad(centre, right, up, material=GREY):
    corners = np.add(centre, np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) @ np.array([right, up], float))
    return Mesh(corners, [[0, 1, 2], [0, 2, 3]], material)


def wall(z=0.0, half=9.0, material=GREY, x=0.0):
    return quad((x, 0, z), (half, 0, 0), (0, half, 0), material)


def floor(y=0.0, half=9.0):
    return quad((0, y, 0), (half, 0, 0), (0, 0, -half))


class Stage:
    """Runs `look(shot, light, gbuffer)` over a given light, and gives its result: a buffer as an array."""

    def __init__(self, meshes, effects=(), lighting=DARK, size=(65, 49), lights=()):
        scene = meshes if isinstance(meshes, Scene) else Scene(meshes, effects=effects, lights=lights)
        self.renderer = sandbox.Renderer(scene, lighting, frame=self._recipe, size=size, spp=1)

    def _recipe(self, shot):
        surfaces, shape = passes.gbuffer(shot, glass=False), shot.size[::-1]
        view, (y, x) = shot.view, np.indices(shape)[..., None]
        sight = view.corner + x * view.step_x + y * view.step_y
        self.depth = passes.depth(shot, surfaces).read().astype(float)
        self.points = shot.lens.camera.eye + sight * self.depth[..., None]
        self.ways = sight / np.linalg.norm(sight, axis=2, keepdims=True)
        self.distance = self.depth * np.linalg.norm(sight, axis=2)
        given = self._light(self) if callable(self._light) else self._light
        light = passes.Buffer.of_size(*shot.size)
        add_scaled(passes.Buffer.of(np.broadcast_to(given, (*shape, 3))), 1, light)
        self.result = self._look(shot, light, surfaces)
        return light

    def __call__(self, look, camera=AHEAD, light=0.0, time=0.0):
        self._look, self._light = look, light
        self.renderer.render(camera, time=time)
        return self.result.read() if isinstance(self.result, passes.Buffer) else self.result


def channels(gbuffer):
    rows = Array(gbuffer.words.length, width=CHANNEL_COUNT)
    unpack_channels(gbuffer, rows.length, rows)
    table = rows.read().reshape(gbuffer.height, gbuffer.width, -1)
    return {name: table[..., columns] for name, columns in CHANNELS.items()}
