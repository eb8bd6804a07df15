"""Sun, sky and lamp, with the table that a sky map is sampled by."""

import math
from collections.abc import Sequence

import numpy as np

from kernels.arrays import Array
from kernels.lighting.lights import Emitters, Lights, Sky
from sandbox.scene.light import Light
from sandbox.scene.lighting import Gradient, Lamp, Lighting


def upload_lights(lighting: Lighting, emitters: Emitters, own: Sequence[Light], origin: np.ndarray) -> Lights:
    lamp = lighting.lamp or Lamp(tuple(origin), 0.0)
    sun = np.divide(lighting.sun, math.hypot(*lighting.sun))
    sky = _upload_sky(lighting.sky)
    return Lights(
        sun,
        lighting.sun_irradiance,
        sky,
        emitters,
        lighting.emission,
        lamp.position - origin,
        lamp.radius,
        lamp.intensity,
    )


def _upload_sky(sky: object) -> Sky:
    if isinstance(sky, Gradient):
        return Sky(sky.zenith, sky.horizon, sky.ground, 0, 0, Array(0, width=3), cumulative(np.ones(1)))
    image = np.asarray(sky)
    height, width = image.shape[:2]
    # Each texel counts with what interpolation brings it from its neighbours, or a sun's rim would sparkle.
    power = image.sum(axis=2, dtype=np.float64)
    power = 6 * power + np.roll(power, 1, axis=1) + np.roll(power, -1, axis=1)
    rows = np.pad(power, ((1, 1), (0, 0)), mode="edge")
    power = (6 * power + rows[2:] + rows[:-2]) * np.sin((np.arange(height) + 0.5) * np.pi / height)[:, None]
    black = (0.0, 0.0, 0.0)
    return Sky(
        black,
        black,
        black,
        width,
        height,
        Array.of(image.reshape(-1, 3)),
        cumulative(power.ravel() + 1e-300),
    )


def cumulative(weights: np.ndarray) -> Array:
    sums = np.concatenate([[0], np.cumsum(weights, dtype=np.float64)])
    return Array.of(sums / (sums[-1] or 1), np.float64)
