"""Effects that lie on surfaces."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.camera import Point
from sandbox.scene.effects.base import LEAST, MOST, Effect
from sandbox.scene.lighting import MAX_LIGHT
from sandbox.scene.material import Colour, Texture

MARKS = ("splat", "scorch", "cracks", "runes", "ring", "disc", "square")
POOLS = ("puddle", "patches", "square")
_MOST_DRIPS = 64


@dataclass(frozen=True)
class Decal(Effect):
    """A picture on the surfaces that lie in a box and face along its `normal`. Later decals lie on top."""

    normal: Point = (0.0, 1.0, 0.0)
    _: KW_ONLY
    size: float | tuple[float, float] = 1.0  # its width and height
    depth: float = 0.2  # of the box, half on either side of `position`
    turn: float = 0.0  # in degrees, anticlockwise. At 0 the picture's top is up, or on a floor towards -Z.
    texture: Texture | str = "splat"  # multiplies the colour, the emission and the opacity
    colour: Colour | float = (0.16, 0.01, 0.008)
    opacity: float = 1.0
    roughness: float = 0.5
    metallic: float = 0.0
    emission: Colour | float = 0.0
    normal_texture: Texture | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._direction("normal")
        self._vectors(2, LEAST, MOST, "size")
        self._numbers(LEAST, MOST, "depth")
        self._numbers(-MOST, MOST, "turn")
        self._one_of("texture", MARKS)
        self._vectors(3, 0, 1, "colour")
        self._numbers(0, 1, "opacity", "roughness", "metallic")
        self._vectors(3, 0, MAX_LIGHT, "emission")
        if not isinstance(self.normal_texture, Texture | None):
            given = type(self.normal_texture).__name__
            raise InputError(f"{self._what('normal_texture')} must be a Texture, not {given}")


@dataclass(frozen=True)
class GroundEffect(Effect):
    """A picture of light or shade, cast straight down on the ground in an upright cylinder."""

    _: KW_ONLY
    radius: float = 1.0
    depth: float = 0.6  # of the cylinder, half above `position` and half below
    texture: Texture | str = "runes"
    emission: Colour | float = (0.5, 1.4, 4.0)
    shade: float = 0.0  # the share of the ground's own light that it takes away
    spin: float = 20.0  # degrees a second, anticlockwise from above
    pulse: float = 0.0  # beats a second, between half and all of its emission

    def __post_init__(self) -> None:
        super().__post_init__()
        self._numbers(LEAST, MOST, "radius", "depth")
        self._one_of("texture", MARKS)
        self._vectors(3, 0, MAX_LIGHT, "emission")
        self._numbers(0, 1, "shade")
        self._numbers(-1e4, 1e4, "spin")
        self._numbers(0, 100, "pulse")


@dataclass(frozen=True)
class Water(Effect):
    """A film of water on the level surfaces in a box, in which drops make ripples."""

    _: KW_ONLY
    size: float | tuple[float, float] = 2.0  # along X and Z
    depth: float = 0.2  # of the box, half above `position` and half below
    # Its alpha is the wetness: ground is damp up to a half, and under water above that.
    texture: Texture | str = "puddle"
    colour: Colour | float = 0.45  # multiplies that of the ground under water
    rain: float = 3.0  # drops a second on each square metre
    drips: tuple[tuple[float, float], ...] = ()  # X and Z from `position`, of places where drops fall in turn
    interval: float = 0.9  # between a drip's drops, of which the first drip has one at time 0
    speed: float = 0.3  # of ripples
    wavelength: float = 0.08
    fade: float = 0.8  # the time in which ripples fall to 1 / e, beside what they lose by spreading
    strength: float = 1.0  # multiplies their slopes

    def __post_init__(self) -> None:
        super().__post_init__()
        self._vectors(2, LEAST, MOST, "size")
        self._numbers(LEAST, MOST, "depth", "speed", "wavelength")
        self._one_of("texture", POOLS)
        self._vectors(3, 0, 1, "colour")
        self._numbers(0, MOST, "rain")
        self._numbers(0.01, 1e4, "interval", "fade")
        self._numbers(0, 100, "strength")
        drips = checks.floats(self.drips, self._what("drips"), np.float64, (None, 2), (0,)).reshape(-1, 2)
        if len(drips) > _MOST_DRIPS or (2 * np.abs(drips) > self.size).any():
            raise InputError(f"{self._what('drips')} must be at most {_MOST_DRIPS} places within its size")
        vars(self).update(drips=tuple(map(tuple, drips.tolist())))
        if self.speed * self.fade > 50 * self.wavelength:
            raise InputError("Water: ripples must fade within 50 wavelengths; lower its speed or its fade")
