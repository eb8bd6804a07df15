"""A scene's own point, spot and directional lights."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.camera import Point
from sandbox.scene.lighting import MAX_INTENSITY, triple
from sandbox.scene.material import Colour


@dataclass(frozen=True)
class Light:
    """As in glTF. A facing surface gets `intensity / distance²`; from a directional light, `intensity`."""

    kind: Literal["point", "spot", "directional"] = "point"
    intensity: Colour = (1.0, 1.0, 1.0)
    position: Point = (0.0, 0.0, 0.0)
    direction: Point = (0.0, 0.0, -1.0)  # in which a spot or a directional light shines
    range: float | None = None  # where it has faded to nothing
    inner_angle: float = 0.0  # degrees from a spot's axis: full within this, and dark beyond the outer
    outer_angle: float = 45.0
    name: str = ""

    def __post_init__(self) -> None:
        what = f"light {self.name!r}" if self.name else "a light"
        if self.kind not in ("point", "spot", "directional"):
            raise InputError(f"{what} must be point, spot or directional, not {self.kind!r}")
        colour = np.broadcast_to(checks.shaped(self.intensity, f"{what}: intensity", (3,), ()), 3)
        direction = triple(self.direction, f"{what}: direction")
        if not any(direction):
            raise InputError(f"{what}: direction must not be zero")
        outer = checks.number(self.outer_angle, f"{what}: outer_angle", 0, 90)
        vars(self).update(
            intensity=triple(colour.tolist(), f"{what}: intensity", 0, MAX_INTENSITY),
            position=triple(self.position, f"{what}: position"),
            direction=tuple(x / math.hypot(*direction) for x in direction),
            range=None if self.range is None else checks.number(self.range, f"{what}: range", 1e-30),
            inner_angle=checks.number(self.inner_angle, f"{what}: inner_angle", 0, outer),
            outer_angle=outer,
        )

    def placed(self, matrix: np.ndarray) -> "Light":
        """Moved and turned by a 4x4 matrix, which changes neither its range nor its intensity."""
        direction = matrix[:3, :3] @ self.direction
        position = matrix[:3, :3] @ self.position + matrix[:3, 3]
        return replace(self, position=position, direction=direction if direction.any() else self.direction)
