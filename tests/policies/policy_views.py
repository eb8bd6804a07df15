"""Small catalogs and views for the tests of policies."""

import numpy as np

from sandbox import Camera
from sandbox.policies import ABSENT, View, ask
from sandbox.policies.view import LodTable

SIZE = (200, 100)
STREAMED = {"feedback", "oracle"}  # need a streamer's view


class Boxes:
    """A catalog of boxes with three shapes, which have 1, 3 and 4 levels."""

    def __init__(self, bounds, tags=None, shape=None, scale=None):
        self.bounds = np.array(bounds, float).reshape(-1, 2, 3)
        count = len(self.bounds)
        self.shape = np.full(count, 2) if shape is None else shape
        self.scale = np.ones(count) if scale is None else np.array(scale)
        self.tags = {name: np.array(mask) for name, mask in (tags or {}).items()}
        triangles = np.array([[12, 12, 12, 12], [400, 100, 25, 25], [6400, 1600, 400, 100]])
        errors = np.array([[0, 0, 0, 0], [0, 0.1, 0.5, 0.5], [0, 0.02, 0.2, 2.0]])
        self.table = LodTable(np.array([1, 3, 4]), triangles, triangles * 60, errors)
        self.full_triangles, self.full_bytes = triangles[:, 0], triangles[:, 0] * 60
        self.made_chains = False

    def lod_table(self):
        self.made_chains = True
        return self.table


def view_of(catalog, eye=(0, 0, 0), forward=(0, 0, -1), current=ABSENT):
    count = len(catalog.bounds)
    camera = Camera(eye, np.add(eye, forward), fov=60)
    return View(catalog, np.arange(count), np.broadcast_to(current, count), camera, SIZE)


def cubes(centres, half=0.0, **more):
    centres, half = np.array(centres, float), np.reshape(half, (-1, 1))
    return Boxes(np.stack([centres - half, centres + half], axis=1), **more)


def ahead(distances, half=0.0, **more):
    """Cubes with their centres at these distances in front of the default camera."""
    return cubes([(0, 0, -distance) for distance in distances], half, **more)


def random_view(seed, count=150, spread=300.0):
    """A catalog, from specks to boxes many tiles wide, and a view of part of it; at times far from 0."""
    rng = np.random.default_rng(seed)
    eye = rng.uniform(-500, 500, 3) * (200 if seed % 3 == 0 else 1)
    centres = eye + rng.uniform(-1, 1, (count, 3)) * (spread, 30, spread)
    half = 10 ** rng.uniform(-1.5, 2, (count, 1)) * rng.uniform(0.1, 1, (count, 3))
    centres[0] = eye
    tags = {"foliage": rng.random(count) < 0.3, "rock": rng.random(count) < 0.3}
    bounds = np.stack([centres - half, centres + half], axis=1)
    catalog = Boxes(bounds, tags, rng.integers(0, 3, count), 10 ** rng.uniform(-1, 1, count))
    whole = view_of(catalog, eye, rng.normal(size=3) * (1, 0.3, 1), rng.integers(-1, 3, count))
    return catalog, whole.subset((rng.random(count) < 0.9) | (np.arange(count) == 0))


def levels(policy, view):
    return ask(policy, view).level.tolist()
