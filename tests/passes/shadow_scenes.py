"""Boxes on a floor, a way to run passes, and shadows worked out with NumPy alone."""

import numpy as np

import sandbox
from sandbox import Camera, Lighting, Material, Mesh, Scene, passes

SUN = Lighting(sky=0)
DARK = Lighting(sun_irradiance=0, sky=0)
CAMERA = Camera((1, 5, 9), (0, 0, 0), 50)
MATT = Material(diffuse=0.6)


def cube(material=MATT):
    corners = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    sides = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
    return Mesh(corners, sides[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), material)


def matrices(boxes):
    """Of rows of a centre and half the sides."""
    boxes = np.reshape(boxes, (-1, 6))
    result = np.tile(np.eye(4), (len(boxes), 1, 1))
    result[:, range(3), range(3)], result[:, :3, 3] = boxes[:, 3:], boxes[:, :3]
    return result


def yard(seed=0, half=8.0):
    """A floor whose top is at 0, and boxes that stand on it or float."""
    rng = np.random.default_rng(seed)
    halves = rng.uniform(0.3, 0.9, (8, 3))
    centres = rng.uniform(-4, 4, (8, 3))
    centres[:, 1] = halves[:, 1] + np.arange(8) % 2
    return np.vstack([(0, -0.1, 0, half, 0.1, half), np.hstack([centres, halves])])


def scene_of(boxes, material=MATT, **options):
    return Scene(cube(material), np.zeros(len(boxes), int), matrices(boxes), **options)


class Bench:
    """Runs `look(shot, gbuffer)` as a frame, and gives its result. Buffers come back as arrays."""

    def __init__(self, scene, lighting=SUN, size=(96, 64), **options):
        self.renderer = sandbox.Renderer(scene, lighting, frame=self._recipe, size=size, spp=1, **options)

    def _recipe(self, shot):
        surfaces = passes.gbuffer(shot)
        self.seen = passes.depth(shot, surfaces).read() < 1e29
        self.points = surfaces.anchors.read()[:, :3].reshape(*self.seen.shape, 3) + shot.scene.origin
        self.shot, self.result = shot, self._look(shot, surfaces)
        return passes.Buffer.of_size(*shot.size)

    def __call__(self, look, camera=CAMERA, **options):
        self._look = look
        self.picture = self.renderer.render(camera, **options)
        return self.result.read() if isinstance(self.result, passes.Buffer) else self.result


def is_open(boxes, points, ways, length=np.inf):
    """Whether rays miss all boxes, by their slabs."""
    boxes, ways = np.asarray(boxes), np.where(ways == 0, 1e-12, ways)[..., None, :]
    ends = [(boxes[:, :3] + sign * boxes[:, 3:] - points[..., None, :]) / ways for sign in (-1, 1)]
    first, last = np.minimum(*ends).max(axis=-1), np.maximum(*ends).min(axis=-1)
    return ~(np.maximum(first, 1e-4) < np.minimum(last, length)).any(axis=-1)


def mapped(shot, surfaces, **options):
    return passes.sun_shadow(shot, surfaces, passes.cascades(shot, **options))
