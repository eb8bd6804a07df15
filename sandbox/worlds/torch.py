"""A torch that is carried up and down the middle of a village's square, and the room that animals give it."""

import copy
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
_GLANCE = 0.05  # seconds before and after now, between which the push is compared
_HEIGHT = 1.55  # of the light
_LIGHT = Light("point", (9.0, 4.4, 1.4), name="torch")


def torch() -> Mesh:
    return joined("torch", parts())


def parts() -> list[Mesh]:
    """Its origin is the light. It is slender and ends below that, so it shades only a spot under itself."""
    wood, pitch = Material("torch handle", (0.2, 0.11, 0.05)), Material("torch head", (0.03, 0.025, 0.02))
    handle = [(0, -1.0), (0.012, -1.0), (0.018, -0.46)]
    head = [(0.018, -0.47), (0.033, -0.45), (0.037, -0.37), (0.028, -0.34)]
    flame = [(0.028, -0.35), (0.036, -0.3), (0.026, -0.23), (0.011, -0.15), (0, -0.07)]
    pairs = (handle, wood), (head, pitch), (flame, Material("torch flame", (1, 0.62, 0.2)))
    return [lathe(profile, material, 8) for profile, material in pairs]


def place(time: float) -> tuple[float, float, float]:
    """In the village's frame."""
    x = _WAY * math.sin(0.35 - 2 * math.pi * time / _PERIOD)
    return x, _HEIGHT + 0.015 * math.sin(9 * x), 0.0


def light(time: float, position: np.ndarray) -> Light:
    flicker = 1 + 0.05 * math.sin(11 * time) + 0.03 * math.sin(17.3 * time)
    moved = copy.copy(_LIGHT)  # checking a new one would take a tenth of the whole pose's time
    vars(moved).update(
        intensity=tuple(flicker * x for x in moved.intensity), position=tuple(position.tolist())
    )
    return moved


def give_way(places: np.ndarray, velocities: np.ndarray, time: float, shyness: np.ndarray) -> None:
    """Moves animals, at x + iz, out of the ring, and turns their velocities. `shyness` widens it for each.

    They move only sideways, and never cross the torch's way. A push from its centre would fling
    whoever passed through that centre from one side of the ring to the other.
    """
    torch_x = np.array([[place(time - _GLANCE)[0]], [place(time + _GLANCE)[0]]], np.float32)
    near = np.flatnonzero(
        (np.abs(places.real - torch_x[0]) < _AHEAD + 0.3) & (np.abs(places.imag) < _ASIDE + 0.3)
    )
    here = places[near]
    offsets = here + np.array([[-_GLANCE], [_GLANCE]], np.complex64) * velocities[near] - torch_x
    squeeze = np.maximum(1 - np.abs(offsets.imag) / _ASIDE, 0) ** 1.2
    before, after = (
        ramp(offsets.real**2, _AHEAD**2, 0) * squeeze * np.copysign(_RING * shyness[near], here.imag)
    )
    places.imag[near] += (before + after) / 2
    velocities.imag[near] += (after - before) / (2 * _GLANCE)
