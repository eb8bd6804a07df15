"""Views from an eye, axes and extents: for cameras, lights and bakes."""

import math

import numpy as np
from numpy.typing import ArrayLike

from kernels.core.view import Projection, View
from kernels.runtime import FAR


def axes_towards(forward: ArrayLike) -> np.ndarray:
    """Right, up and forward, in rows, as `Camera.axes` gives them."""
    ahead = np.divide(forward, np.linalg.norm(np.asarray(forward)))
    right = np.cross(ahead, (0, 1, 0) if abs(ahead[1]) < 0.999 else (0, 0, -1))
    right = right / np.linalg.norm(right)
    return np.array([right, np.cross(right, ahead), ahead])


def pinhole_view(
    eye: ArrayLike,
    axes: np.ndarray,
    fov: float,
    size: tuple[int, int],
    near: float,
    far: float = FAR,
    error: float = 0,
    jitter: tuple[float, float] = (0, 0),
) -> View:
    """`eye` is on the device, `fov` in degrees from top to bottom, and the LOD's `error` in pixels."""
    step = 2 * math.tan(math.radians(fov) / 2) / size[1]
    x, y = (size[0] - 1) / 2 - jitter[0], (size[1] - 1) / 2 - jitter[1]
    weights = [
        *((1 / step, 0, x), (0, -1 / step, y), (0, 0, 1)),
        *((-x * step, y * step, 1), (step, 0, 0), (0, -step, 0)),
    ]
    to_x, to_y, forward, corner, step_x, step_y = (np.array(weights) @ axes).tolist()
    projection = Projection(np.asarray(eye).tolist(), to_x, to_y, forward)
    return View(projection, corner, step_x, step_y, *size, near, step, error * step, far)


def orthographic_view(
    eye: ArrayLike,
    axes: np.ndarray,
    extents: tuple[float, float],
    size: tuple[int, int],
    far: float = FAR,
    error: float = 0,
) -> View:
    """It sees what is ahead of a rectangle around `eye`, whose whole width and height are `extents`."""
    (right, up, forward), wide, high = axes, extents[0] / size[0], extents[1] / size[1]
    step_x, step_y, step = wide * right, -high * up, max(wide, high)
    first = np.asarray(eye) - (size[0] - 1) / 2 * step_x - (size[1] - 1) / 2 * step_y
    projection = Projection(first.tolist(), (right / wide).tolist(), (-up / high).tolist(), forward.tolist())
    steps = forward.tolist(), step_x.tolist(), step_y.tolist()
    return View(projection, *steps, *size, 1e-6 * step, step, error * step, far, orthographic=True)
