"""Where cascades lie. Their widths follow from the scene alone and they move by whole texels: edges hold."""

import math
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from kernels.core.view import View
from sandbox.device.view import axes_towards, orthographic_view
from sandbox.frames.shot import Shot

CASCADES = 4
_STEPS = 16  # a cascade moves by its width over this, so most frames find it as it was
_FILLED = 0.41  # of its width: the radius that it holds wherever it has come to rest
_FINEST = 24.0  # metres across: what the first cascade aims at, within these ratios between neighbours
_RATIOS = 2.0, 5.0
_CORNERS = np.array(list(product((0, 1), repeat=3)))


class Cascade(NamedTuple):
    forward: tuple[float, ...]
    right: float  # of its centre, along the light's axes
    up: float
    start: float  # along `forward`
    middle: float
    span: float
    width: float

    def view(self, size: int, error: float) -> View:
        axes = axes_towards(self.forward)
        eye = np.array([self.right, self.up, self.start]) @ axes
        return orthographic_view(eye, axes, (self.width, self.width), (size, size), error=error)


class _Extent:
    """A box around the scene, which grows in large steps as things move out of it."""

    def __init__(self, shot: Shot) -> None:
        self.box, self._seen = shot.source.bounds - shot.scene.origin, (0, shot.scene.size / 2)

    def now(self, shot: Shot) -> np.ndarray:
        scene, shapes = shot.scene, shot.scene.shapes
        if scene.edits != self._seen[0]:
            chosen = shapes.present & (shapes.moving if scene.radius == self._seen[1] else True)
            boxes, self._seen = scene.instance_boxes[chosen], (scene.edits, scene.radius)
            low, high = boxes[:, 0].min(axis=0, initial=np.inf), boxes[:, 1].max(axis=0, initial=-np.inf)
            size = math.dist(*self.box)
            beyond = np.array([self.box[0] - low, high - self.box[1]]) > 0.005 * size
            self.box = np.where(beyond, [low - 0.1 * size, high + 0.1 * size], self.box)
        return self.box


def scene_box(shot: Shot) -> np.ndarray:
    """Its low and high corners on the device."""
    return shot.keep(("scene box", *shot.scene.origin), lambda: _Extent(shot)).now(shot)


@lru_cache(16)
def _around(box: tuple[float, ...], forward: tuple[float, ...], size: int) -> tuple[np.ndarray, Cascade]:
    """The light's axes, and the cascade that holds all of a box."""
    axes = axes_towards(forward)
    corners = np.reshape(box, (2, 3))[_CORNERS, range(3)] @ axes.T
    low, high, margin = corners.min(axis=0), corners.max(axis=0), 0.02 * math.dist(box[:3], box[3:])
    (right, up, middle), start = ((low + high) / 2).tolist(), float(low[2]) - margin
    width = (1 + 32 / size) * float((high - low)[:2].max()) + margin
    return axes, Cascade(forward, right, up, start, middle - start, max(width, middle - start), width)


def fitted(shot: Shot, towards: np.ndarray, size: int, count: int = CASCADES) -> list[Cascade]:
    """The finest first. The last holds the whole scene, and those that would hold none of it are left out."""
    forward, box = tuple((-np.asarray(towards)).tolist()), scene_box(shot)
    axes, whole = _around(tuple(box.ravel().tolist()), forward, size)
    eye, ahead = axes @ shot.lens.eye, axes @ shot.view.projection.forward
    slope = math.tan(math.radians(shot.lens.camera.fov) / 2) * math.hypot(1, shot.size[0] / shot.size[1])
    near = math.hypot(*np.maximum(np.maximum(box[0] - shot.lens.eye, shot.lens.eye - box[1]), 0))
    ratio = min(max((whole.width / _FINEST) ** (1 / max(count - 1, 1)), _RATIOS[0]), _RATIOS[1])
    cascades = []
    for level in range(count - 1, 0, -1):
        width = whole.width / ratio**level
        radius, step = _FILLED * width, width / size * (size // _STEPS)
        if near * slope < radius:
            # The ball of this radius that holds the longest slice of the view from `near` on.
            depth = min(near + math.sqrt(radius**2 - (near * slope) ** 2), radius / slope)
            rest = max(radius**2 * (1 + slope**2) - (depth * slope) ** 2, 0)
            near = (depth + math.sqrt(rest)) / (1 + slope**2)
            right, up, middle = (np.round((eye + depth * ahead) / step) * step).tolist()
            cascades.append(Cascade(forward, right, up, whole.start, middle - whole.start, width, width))
    return [*cascades, whole]
