"""A camera and a picture size as kernels see them."""

import math

import numpy as np

from kernels.core.view import Projection, View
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
        self._right, self._up, self._forward = camera.axes()
        self._step = 2 * math.tan(math.radians(camera.fov) / 2) / size[1]
        self._near = min(1e-5 * scene.size, 0.01)

    def _centre(self, jitter: tuple[float, float]) -> tuple[float, float]:
        return (self.size[0] - 1) / 2 - jitter[0], (self.size[1] - 1) / 2 - jitter[1]

    def projection(self, jitter: tuple[float, float] = (0, 0)) -> Projection:
        x, y = self._centre(jitter)
        to_x, to_y = x * self._forward + self._right / self._step, y * self._forward - self._up / self._step
        return Projection(self.eye.tolist(), to_x.tolist(), to_y.tolist(), self._forward.tolist())

    def view(self, jitter: tuple[float, float] = (0, 0), samples: int = 1) -> View:
        """With more samples, each filters textures over less, since together they cover the pixel."""
        x, y = self._centre(jitter)
        step_x, step_y = self._step * self._right, -self._step * self._up
        corner = self._forward - x * step_x - y * step_y
        footprint = self._step / math.sqrt(samples)
        return View(
            self.projection(jitter),
            corner.tolist(),
            step_x.tolist(),
            step_y.tolist(),
            *self.size,
            self._near,
            footprint,
            self.error * self._step,
        )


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
