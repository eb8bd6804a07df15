"""A pinhole camera, in the file's coordinates."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sandbox.errors import InputError
from sandbox.scene import checks

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Camera:
    eye: Point
    target: Point
    fov: float = 50.0  # vertical, in degrees
    up: Point = (0.0, 1.0, 0.0)

    def __post_init__(self) -> None:
        for name in ("eye", "target", "up"):
            what = f"the camera's {name}"
            point = checks.shaped(getattr(self, name), what, (3,))
            object.__setattr__(self, name, tuple(checks.number(x, what) for x in point))
        object.__setattr__(self, "fov", checks.number(self.fov, "the camera's fov"))
        if not 0 < self.fov < 180:
            raise InputError(f"the camera's fov must be above 0 and below 180 degrees, not {self.fov:g}")
        if self.eye == self.target:
            raise InputError(f"the camera's eye and target are the same point, {self.eye}")
        if math.isinf(math.dist(self.eye, self.target)):
            raise InputError("the distance from the camera's eye to its target must be finite")
        if not any(self.up):
            raise InputError("the camera's up must not be zero")

    def axes(self) -> np.ndarray:
        """Unit right, up and forward vectors, as the rows of a matrix."""
        forward = np.subtract(self.target, self.eye, dtype=np.float64)
        forward /= math.hypot(*forward)
        right = _cross(forward, np.divide(self.up, math.hypot(*self.up)))
        if np.linalg.norm(right) < 1e-9:  # straight down or up: -Z is the top of the picture, as on a map
            right = _cross(forward, (0.0, 0.0, -1.0) if abs(forward[2]) < 0.9 else (0.0, 1.0, 0.0))
        right /= np.linalg.norm(right)
        return np.array([right, _cross(right, forward), forward])


def _cross(a: Any, b: Any) -> np.ndarray:
    """NumPy's own takes ten times as long, and every frame calls it."""
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])
