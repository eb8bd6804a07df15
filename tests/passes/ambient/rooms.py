"""Small scenes, and the path tracer's picture of them."""

from pathlib import Path

import numpy as np
from oracles import closed_cube

import sandbox
from kernels.lighting.film import BOUNCED, FROM_LAMPS, FROM_SKY, mean_light
from sandbox import Camera, Lighting, Material, Mesh, Scene, passes
from sandbox.scene.animation import Pose

SIZE = (48, 36)
DARK, FURNACE = Lighting(sun_irradiance=0, sky=0), Lighting(sun_irradiance=0, sky=1)
FRONT = Camera((0, 1, 3.7), (0, 1, 0), fov=40)
GREY = Material(diffuse=0.5)


def cornell():
    return sandbox.load(Path(__file__).parents[3] / "data/cornell.obj")


def box(low, high, material=GREY, cells=1):
    points, triangles = closed_cube(cells)
    return Mesh(np.add(low, (points + 1) / 2 * np.subtract(high, low)), triangles, material)


def floor(half, material=GREY, height=0):
    corners = [(x * half, height, z * half) for x, z in ((-1, -1), (-1, 1), (1, 1), (1, -1))]
    return Mesh(corners, [(0, 1, 2), (0, 2, 3)], material)


def render(scene, camera, lighting, frame, **settings):
    return sandbox.trace(scene, camera, lighting=lighting, frame=frame, **{"size": SIZE, "spp": 1} | settings)


def traced(scene, camera, lighting, spp=128, **settings):
    """The ambient light at the very points that a recipe shades."""

    def recipe(shot):
        film, surfaces = shot.kept.film, passes.gbuffer(shot)
        for sample in range(spp):
            shot.kept.tracer(
                shot.world, shot.lights, shot.view, surfaces, film, shot.settings.bounces, 1, sample
            )
        return passes.Buffer(*shot.size, mean_light(film, spp, (FROM_LAMPS, FROM_SKY, BOUNCED)))

    return render(scene, camera, lighting, recipe, **settings).linear


def with_probes(maps=False, **settings):
    def recipe(shot):
        cubes = passes.cube_maps(shot, size=32, samples=2) if maps else None
        probes = passes.probes(shot, **{"paths": 64, "spacing": shot.scene.size / 12} | settings)
        return passes.probe_light(shot, passes.gbuffer(shot), probes, None, cubes)

    return recipe


def with_lightmaps(cells=8, **settings):
    def recipe(shot):
        maps = passes.lightmaps(shot, **{"texels": 4000, "paths": 64, "spacing": 1e3} | settings)
        probes = passes.probes(shot, paths=64, spacing=shot.scene.size / cells)
        return passes.lightmap_light(shot, passes.gbuffer(shot), maps, probes)

    return recipe


def error(picture, truth):
    return np.abs(picture - truth).mean() / truth.mean()


def shed():
    """A closed room of thin walls at a slant to every grid, on a floor that runs on under them."""
    turn = np.eye(4)
    turn[::2, ::2] = [[0.8, 0.6], [-0.6, 0.8]]
    scene = Scene([floor(4), box((-2, -0.1, -2), (2, 2.3, 2))], transforms=[np.eye(4), turn])
    return scene, Camera((0.5, 1.2, 1), (0, 0.7, -2), fov=90)


class Slide:
    """Moves the last of so many instances along X, a metre each second."""

    def __init__(self, count):
        self.instances = np.array([count - 1])

    def pose(self, time, eye):
        moved = np.eye(4)
        moved[0, 3] = time
        return Pose(moved[None])
