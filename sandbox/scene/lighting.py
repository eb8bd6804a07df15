"""The light that a scene stands in, beside its own emitters."""

from dataclasses import dataclass, field

import numpy as np

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.camera import Point
from sandbox.scene.material import Colour

MAX_LIGHT = 1e12  # above this, the squares that noise is measured by leave float32
MAX_INTENSITY = 1e20  # of a lamp: enough to light the largest scene


@dataclass(frozen=True)
class Gradient:
    """A sky's radiance straight up, at the horizon, and below it."""

    zenith: Colour = (0.17, 0.32, 0.68)
    horizon: Colour = (0.72, 0.8, 0.9)
    ground: Colour = (0.36, 0.4, 0.46)

    def __post_init__(self) -> None:
        for name in ("zenith", "horizon", "ground"):
            object.__setattr__(self, name, triple(getattr(self, name), "the sky's radiance", 0, MAX_LIGHT))


@dataclass(frozen=True)
class Lamp:
    """An unseen ball of white light. It gives `intensity / distance²` of irradiance."""

    position: Point
    intensity: float
    radius: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "position", triple(self.position, "the lamp's position"))
        intensity = checks.number(self.intensity, "the lamp's intensity", 0, MAX_INTENSITY)
        object.__setattr__(self, "intensity", intensity)
        object.__setattr__(self, "radius", checks.number(self.radius, "the lamp's radius", 0))


@dataclass(frozen=True, eq=False)
class Lighting:
    sun: Point = (0.5, 0.75, 0.43)  # the direction towards it
    sun_irradiance: float = 5.0  # white, on a surface that faces it
    # Or a uniform radiance, or an equirectangular (height, width, 3) map whose centre looks along -Z.
    sky: Gradient | Colour | np.ndarray = field(default_factory=Gradient)
    lamp: Lamp | None = None
    emission: float = 1.0  # a dimmer on the scene's own emitters, from 0 to 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "sun", triple(self.sun, "the sun's direction"))
        if not any(self.sun):
            raise InputError("the sun's direction must not be zero; for no sun, give an irradiance of 0")
        irradiance = checks.number(self.sun_irradiance, "the sun's irradiance", 0, MAX_LIGHT)
        object.__setattr__(self, "sun_irradiance", irradiance)
        object.__setattr__(self, "emission", checks.number(self.emission, "emission", 0, 1))
        if isinstance(self.sky, Gradient):
            return
        sky = checks.floats(self.sky, "the sky", np.float32, (), (3,), (None, None, 3))
        if sky.size == 0 or sky.min() < 0 or sky.max() > MAX_LIGHT:
            raise InputError(f"the sky's radiance must be between 0 and {MAX_LIGHT:g}")
        object.__setattr__(
            self, "sky", sky if sky.ndim == 3 else Gradient(*[tuple(np.broadcast_to(sky, 3))] * 3)
        )


def triple(values: Point, what: str, *limits: float) -> tuple[float, ...]:
    return tuple(checks.number(value, what, *limits) for value in checks.shaped(values, what, (3,)))
