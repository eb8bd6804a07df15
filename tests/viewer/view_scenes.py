"""A small street, and a view of it whose clock the test winds."""

import math
import os
from pathlib import Path

import numpy as np

from sandbox import Camera, Lighting, Material, Mesh, Scene
from sandbox.viewer.live import prepare
from tests.oracles import affine, closed_sphere

ROOT = Path(__file__).parents[2]
START = Camera((0, 1.5, 0), (0, 1.5, -10))


def street(**options):
    """Ground, and a ball every 10 m along -Z on either side."""
    corners = [(-20, 0, 10), (20, 0, 10), (20, 0, -50), (-20, 0, -50)]
    ground = Mesh(corners, [(0, 1, 2), (0, 2, 3)], Material(diffuse=(0.6, 0.6, 0.6)))
    balls = [Mesh(*closed_sphere(3), Material(diffuse=(0.8, 0.3, 0.2))) for _ in range(10)]
    places = [affine(1.5, (3 * (-1) ** i, 1.5, -5 - 10 * (i // 2))) for i in range(10)]
    return Scene([ground, *balls], None, [np.eye(4), *places], cameras=[START], name="street", **options)


class Clock:
    """A frame takes `per_sample` seconds for each sample of each pixel, and nothing else takes any."""

    def __init__(self, per_sample):
        self.now, self.per_sample = 0.0, per_sample

    def __call__(self):
        return self.now


def wound(monkeypatch, per_sample=0.0):
    from sandbox import Renderer

    clock, render = Clock(per_sample), Renderer.render

    def timed(self, *arguments, **keywords):
        clock.now += 1e-3 + clock.per_sample * math.prod(self.settings.size) * self.settings.spp
        return render(self, *arguments, **keywords)

    monkeypatch.setattr(Renderer, "render", timed)
    return clock


def opened(clock, scene=None, **options):
    defaults = {"size": (64, 36), "spp": 4, "bounces": 1, "lighting": Lighting(), "speed": 6}
    if options.get("frame") != "reference":
        defaults["linger"] = 2  # a view does not rest before so many frames have passed
    return prepare(scene or street(), clock=clock, **defaults | options)


def finish(view, most=400):
    for _ in range(most):
        if not view.is_busy:
            return view
        view.frame()
    raise AssertionError(f"still busy: {view.figures}")


def environment(**more):
    """For a process that imports this checkout and these tests."""
    folders = [str(ROOT), str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, folders))} | more
