"""A torch that is carried up and down the middle of a village's square, and the room that animals give it."""

import math

import numpy as np

from sandbox.scene.light import Light
from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh
from sandbox.worlds.chance import ramp
from sandbox.worlds.shapes import lathe
from sandbox.worlds.solids import joined

_WAY, _PERIOD = 9.0, 70.0  # metres to each side, and seconds there and back
_RING = 2.3
_AHEAD = 1.4 * _RING  # animals begin to part this far before it
_ASIDE = 4.3  # and squeeze into this much on each side, which is free of the fountain and the stalls
REACH = _WAY + _AHEAD
_HEIGHT = 1.55  # of the light
_WARM = (9.0, 4.4, 1.4)


def torch() -> Mesh:
    """Its origin is the light. It is slender and ends below that, so it shades only a spot under itself."""
    wood, pitch = Material("torch handle", (0.2, 0.11, 0.05)), Material("torch head", (0.03, 0.025, 0.02))
    handle = [(0, -1.0), (0.012, -1.0), (0.018, -0.46)]
    head = [(0.018, -0.47), (0.033, -0.45), (0.037, -0.37), (0.028, -0.34)]
    flame = [(0.028, -0.35), (0.036, -0.3), (0.026, -0.23), (0.011, -0.15), (0, -0.07)]
    parts = (handle, wood), (head, pitch), (flame, Material("torch flame", (1, 0.62, 0.2)))
    return joined("torch", [lathe(profile, material, 8) for profile, material in parts])


def place(time: float) -> tuple[float, float, float]:
    """In the village's frame."""
    x = _WAY * math.sin(0.35 - 2 * math.pi * time / _PERIOD)
    return x, _HEIGHT + 0.015 * math.sin(9 * x), 0.0


def light(time: float, position: np.ndarray) -> Light:
    flicker = 1 + 0.05 * math.sin(11 * time) + 0.03 * math.sin(17.3 * time)
    red, green, blue = (flicker * channel for channel in _WARM)
    return Light("point", (red, green, blue), tuple(position), name="torch")


def give_way(points: np.ndarray, time: float, shyness: np.ndarray) -> None:
    """Moves points, x + iz, out of the ring. `shyness`, from 1 up, widens it for each.

    They move only sideways, and never cross the torch's way. A push from its centre would fling
    whoever passed through that centre from one side of the ring to the other.
    """
    x, z = points.real - place(time)[0], points.imag
    near = np.flatnonzero((np.abs(x) < _AHEAD) & (np.abs(z) < _ASIDE))
    gap = _RING * shyness[near] * ramp(x[near] ** 2, _AHEAD**2, 0)
    z[near] += np.copysign(gap * (1 - np.abs(z[near]) / _ASIDE) ** 1.2, z[near])
