"""Effects that fill space."""

from dataclasses import KW_ONLY, dataclass

from sandbox.scene.camera import Point
from sandbox.scene.effects.base import LEAST, MOST, Effect
from sandbox.scene.lighting import MAX_LIGHT
from sandbox.scene.material import Colour


@dataclass(frozen=True, kw_only=True)
class Fog(Effect):
    """It fills the scene, which has at most one. Over a distance d it lets through exp(-density d)."""

    density: float = 0.01  # for each metre, at the height of `position` and below
    height: float | None = None  # above `position`, it thins by a factor of e in each such rise
    colour: Colour | float = 0.9  # the share of the light that it stops which is scattered
    radiance: Colour | float | None = None  # of endless fog. By default, the light around it gives this.
    anisotropy: float = 0.5  # Henyey and Greenstein's: above 0, shafts are brightest towards their light

    def __post_init__(self) -> None:
        super().__post_init__()
        self._numbers(0, 1e6, "density")
        self._vectors(3, 0, 1, "colour")
        self._numbers(-0.95, 0.95, "anisotropy")
        if self.height is not None:
            self._numbers(LEAST, MOST, "height")
        if self.radiance is not None:
            self._vectors(3, 0, MAX_LIGHT, "radiance")


@dataclass(frozen=True)
class Glow(Effect):
    """A convex volume of glowing air, which thins to nothing at its skin. It lights no surface.

    A ball or a box is centred on `position`. A cone has its tip there, and fades along `direction`.
    """

    _: KW_ONLY
    shape: str = "ball"
    size: float | Point = 1.0  # its width, its length along `direction`, and its other width
    direction: Point = (0.0, 1.0, 0.0)
    emission: Colour | float = (1.0, 0.55, 0.2)  # the radiance through its middle, by the shortest way

    def __post_init__(self) -> None:
        super().__post_init__()
        self._one_of("shape", ("ball", "box", "cone"), or_texture=False)
        self._vectors(3, LEAST, MOST, "size")
        self._direction("direction")
        self._vectors(3, 0, MAX_LIGHT, "emission")
