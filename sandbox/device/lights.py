"""Sun, sky and lamps, with the table that a sky map is sampled by."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from kernels.arrays import Array
from kernels.lighting.lights import Emitters, Lights, Sky
from sandbox.device.lamps import upload_lamps
from sandbox.scene.light import Light
from sandbox.scene.lighting import Gradient, Lighting

_skies: WeakKeyDictionary[Lighting, Sky] = WeakKeyDictionary()  # a light that moves must not cost a map


def upload_lights(lighting: Lighting, emitters: Emitters, own: Sequence[Light], origin: np.ndarray) -> Lights:
    if lighting not in _skies:
        _skies[lighting] = _upload_sky(lighting.sky)
    sun, lamps = np.divide(lighting.sun, math.hypot(*lighting.sun)), upload_lamps(lighting, own, origin)
    return Lights(sun, lighting.sun_irradiance, _skies[lighting], emitters, lighting.emission, lamps)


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
