"""Shots for passes that need no scene, and scenes of glowing cards for those that do."""

import numpy as np

import sandbox
from kernels.core.buffers import add_scaled
from sandbox import Camera, Material, Mesh, Scene, passes
from tests.animation.moving_scenes import Played
from tests.oracles import affine
from tests.raster.drawing import HALVES, SQUARE

CAMERA = Camera((0, 0, 4), (0, 0, 0), fov=90)  # it sees from -4 to 4 in the plane z = 0
DARK = sandbox.Lighting(sun_irradiance=0, sky=0)


def glowing(colour, size=1.0, at=(0, 0, 0), turn=0.0):
    c, s = np.cos(turn), np.sin(turn)
    points = (SQUARE * size) @ np.array([[c, s, 0], [-s, c, 0], [0, 0, 1]]) + at
    return Mesh(points, HALVES, Material(diffuse=0, emission=colour))


def sliding(meshes, speed):
    """The first mesh moves this far in each frame."""
    move = Played(lambda time: {"transforms": affine(1, 30 * time * np.array(speed))[None]}, (0,))
    return Scene(meshes, animation=move)


CARD = Scene(glowing(1))


def play(work, frames=1, scene=CARD, size=(64, 48), cameras=None, lighting=DARK, **settings):
    """What `work(shot)` gives in each frame, with buffers read."""
    results = []

    def recipe(shot):
        result = work(shot)
        results.append(result.read() if isinstance(result, passes.Buffer) else result)
        return passes.Buffer.of_size(*size)

    renderer = sandbox.Renderer(scene, lighting, frame=recipe, size=size, **{"spp": 1} | settings)
    for frame, camera in enumerate(cameras or [CAMERA] * frames):
        renderer.render(camera, time=frame / 30)
    return results


def once(work, **settings):
    return play(work, **settings)[-1]


def flat(value, size=(64, 48), channels=3):
    return buffer(np.broadcast_to(value, (size[1], size[0], channels)))


def buffer(values):
    """Laid out as a pass would give it, so that a GPU compiles each kernel once."""
    source = passes.Buffer.of(values)
    result = source.blank()
    add_scaled(source, 1, result)
    return result


def speckle(size=(64, 48), seed=0):
    return np.random.default_rng(seed).random((size[1], size[0], 3), np.float32)


def emitted(shot, **drawing):
    surfaces = passes.gbuffer(shot, **drawing)
    return passes.combine(shot, surfaces), surfaces
