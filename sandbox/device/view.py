"""A camera and a picture size as kernels see them."""

import math

import numpy as np

from kernels.core.view import Projection, View
from kernels.runtime import FAR
from sandbox.device.cameras import axes_towards as axes_towards
from sandbox.device.cameras import orthographic_view as orthographic_view
from sandbox.device.cameras import pinhole_view as pinhole_view
from sandbox.device.scene import MAX_SIZE, DeviceScene
from sandbox.errors import InputError
from sandbox.scene.camera import Camera


class Lens:
    """Gives the camera's view for any jitter, which is in pixels from their centres."""

    def __init__(self, camera: Camera, size: tuple[int, int], scene: DeviceScene, error: float = 0) -> None:
        self.error = error  # in pixels, that the rasteriser may make by drawing coarser levels
        self.camera, self.size, self.eye = camera, size, camera.eye - scene.origin
        if np.abs(self.eye).max() > MAX_SIZE:
            raise InputError(f"the camera is over {MAX_SIZE:g} m from the scene")
        self._axes, self._near = camera.axes(), min(1e-5 * scene.size, 0.01)

    def projection(self, jitter: tuple[float, float] = (0, 0)) -> Projection:
        return self.view(jitter).projection

    def view(self, jitter: tuple[float, float] = (0, 0), samples: int = 1) -> View:
        """With more samples, each filters textures over less, since together they cover the pixel."""
        view = pinhole_view(
            self.eye, self._axes, self.camera.fov, self.size, self._near, FAR, self.error, jitter
        )
        view.footprint /= math.sqrt(samples)
        return view


def jitters(count: int, seed: int) -> list[tuple[float, float]]:
    """Offsets that cover a pixel evenly: a Fibonacci lattice, shifted at random so that it has no bias."""
    samples = np.arange(count)
    x, y = np.random.default_rng(seed).random(2)
    return list(
        zip((samples + x) / count - 0.5, (samples * (math.sqrt(5) - 1) / 2 + y) % 1 - 0.5, strict=True)
    )


def wandering_jitter(frame: int) -> tuple[float, float]:
    """Any run of frames covers a pixel evenly: steps by the powers of the plastic number."""
    return (0.5 + frame * 0.7548776662466927) % 1 - 0.5, (0.5 + frame * 0.5698402909980532) % 1 - 0.5
