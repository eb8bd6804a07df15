"""Sources of particles."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

from sandbox.scene import checks
from sandbox.scene.camera import Point
from sandbox.scene.effects.base import LEAST, MOST, Effect
from sandbox.scene.lighting import MAX_LIGHT
from sandbox.scene.material import Colour, Texture

MOST_PARTICLES = 16_384  # alive in a scene, since each is compared with every other to sort them


@dataclass(frozen=True)
class Emitter(Effect):
    """It has been running for ever, so it is in full flow at any time. The defaults give a plume of smoke."""

    direction: Point = (0.0, 1.0, 0.0)
    _: KW_ONLY
    rate: float = 20.0  # particles a second
    life: float = 5.0
    radius: float = 0.1  # of the ball in which they are born
    speed: float = 0.5
    spread: float = 20.0  # degrees from `direction`
    variety: float = 0.4  # each one's speed, life and size are less by up to this share
    gravity: Point = (0.0, 0.15, 0.0)  # an acceleration, with any buoyancy and wind
    drag: float = 0.4  # deceleration over velocity
    turbulence: float = 0.12  # the speed of eddies, which are about 3 times as wide as the largest particle
    floor: float | None = None  # how far below `position` they bounce, at half their speed
    size: float | tuple[float, float] = (0.35, 1.4)  # a particle's width at birth and at death
    streak: float = 0.0  # it is drawn out over its motion in so many seconds
    texture: Texture | str = "puff"
    colour: Colour | float = 0.7  # the share of the light that it stops which is scattered
    opacity: float = 0.35
    emission: Colour | float = 0.0  # radiance that it adds at birth
    last_emission: Colour | float | None = None  # and at death, if that differs
    heat: float = 0.0  # from 0 to 1: how much each one ripples what is behind it
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._direction("direction")
        self._numbers(1e-3, 1e6, "rate", "life")
        self._numbers(0, MOST, "radius", "speed", "drag", "turbulence", "streak")
        self._numbers(0, 180, "spread")
        self._numbers(0, 0.9, "variety")
        self._vectors(3, -MOST, MOST, "gravity")
        self._vectors(2, LEAST, MOST, "size")
        self._one_of("texture", ("puff", "disc", "square"))
        self._vectors(3, 0, 1, "colour")
        self._numbers(0, 1, "opacity", "heat")
        self._vectors(3, 0, MAX_LIGHT, "emission")
        if self.last_emission is not None:
            self._vectors(3, 0, MAX_LIGHT, "last_emission")
        if self.floor is not None:
            self._numbers(0, MOST, "floor")
        vars(self).update(seed=checks.whole(self.seed, self._what("seed"), 0, 2**24 - 1))

    @property
    def count(self) -> int:
        """The most that are alive at once."""
        return math.ceil(self.rate * self.life) + 1


def smoke(position: Point = (0, 0, 0), **changes: Any) -> Emitter:
    """A plume about 2 m high. The keywords are `Emitter`'s, as they are for `fire` and `sparks`."""
    return Emitter(position, **changes)


def fire(position: Point = (0, 0, 0), **changes: Any) -> Emitter:
    """Flames about 0.7 m high, with heat haze. For them to light the scene, add a `Light`."""
    motion = {"rate": 90, "life": 0.9, "speed": 0.35, "gravity": (0, 1.7, 0), "drag": 0.8, "turbulence": 0.15}
    look = {"size": (0.3, 0.1), "streak": 0.12, "opacity": 0.12, "colour": 0.0, "heat": 0.3}
    glow = {"emission": (2.2, 0.75, 0.1), "last_emission": (1.2, 0.1, 0.005)}
    settings: dict[str, Any] = motion | look | glow | changes
    return Emitter(position, **settings)


def sparks(position: Point = (0, 0, 0), **changes: Any) -> Emitter:
    """A fountain of them, about 0.7 m high."""
    motion = {"rate": 120, "life": 1.1, "radius": 0.02, "speed": 4, "spread": 35, "gravity": (0, -9.8, 0)}
    look = {"size": (0.02, 0.01), "streak": 0.03, "texture": "disc", "opacity": 0, "turbulence": 0}
    glow = {"emission": (30, 12, 2.5), "last_emission": (8, 1, 0.05)}
    settings: dict[str, Any] = motion | look | glow | changes
    return Emitter(position, **settings)
