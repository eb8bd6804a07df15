"""A pinhole camera, in the file's coordinates."""

from dataclasses import dataclass

import numpy as np

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Camera:
    eye: Point
    target: Point
    fov: float = 50.0  # vertical, in degrees
    up: Point = (0.0, 1.0, 0.0)

    def axes(self) -> np.ndarray:
        """Unit right, up and forward vectors, as the rows of a matrix."""
        forward = np.subtract(self.target, self.eye, dtype=np.float64)
        forward /= np.linalg.norm(forward)
        right = np.cross(forward, self.up)
        if np.linalg.norm(right) < 1e-9:  # straight down or up: -Z is the top of the picture, as on a map
            right = np.cross(forward, (0.0, 0.0, -1.0) if abs(forward[2]) < 0.9 else (0.0, 1.0, 0.0))
        right /= np.linalg.norm(right)
        return np.array([right, np.cross(right, forward), forward])
