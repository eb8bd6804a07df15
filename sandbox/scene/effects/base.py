"""What all effects have: a place, and checked fields."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, TypeVar

import numpy as np

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.camera import Point
from sandbox.scene.lighting import triple
from sandbox.scene.material import Texture

Kind = TypeVar("Kind", bound="Effect")
LEAST, MOST = 1e-6, 1e9  # of a length


@dataclass(frozen=True)
class Effect:
    """Lengths are in metres and times in seconds. Colours are linear RGB, or one number for a grey."""

    position: Point = (0.0, 0.0, 0.0)
    _: KW_ONLY
    # A 3x3 matrix that turns and scales the whole effect about its position.
    axes: tuple[Point, ...] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))

    def __post_init__(self) -> None:
        axes = checks.floats(self.axes, self._what("axes"), np.float64, (3, 3))
        vars(self).update(
            position=triple(self.position, self._what("position")), axes=tuple(map(tuple, axes.tolist()))
        )

    def placed(self: Kind, matrix: np.ndarray) -> Kind:
        """Moved, turned and scaled by a 4x4 matrix."""
        linear = matrix[:3, :3]
        return replace(self, position=linear @ self.position + matrix[:3, 3], axes=linear @ self.axes)

    @property
    def scale(self) -> float:
        """By which `axes` multiplies lengths, on the whole."""
        return float(abs(np.linalg.det(self.axes)) ** (1 / 3))

    def _what(self, name: str) -> str:
        return f"{type(self).__name__}: {name}"

    def _numbers(self, low: float, high: float, *names: str) -> None:
        for name in names:
            vars(self)[name] = checks.number(getattr(self, name), self._what(name), low, high)

    def _vectors(self, length: int, low: float, high: float, *names: str) -> None:
        for name in names:
            values = np.broadcast_to(
                checks.shaped(getattr(self, name), self._what(name), (length,), ()), length
            )
            vars(self)[name] = tuple(checks.number(value, self._what(name), low, high) for value in values)

    def _direction(self, name: str) -> None:
        direction = triple(getattr(self, name), self._what(name))
        if not any(direction):
            raise InputError(f"{self._what(name)} must not be zero")
        vars(self)[name] = tuple(x / math.hypot(*direction) for x in direction)

    def _one_of(self, name: str, words: tuple[str, ...], or_texture: bool = True) -> None:
        value: Any = getattr(self, name)
        if not ((isinstance(value, str) and value in words) or (or_texture and isinstance(value, Texture))):
            given = repr(value) if isinstance(value, str) else type(value).__name__
            choices = "a Texture or " * or_texture + f"one of {', '.join(words)}"
            raise InputError(f"{self._what(name)} must be {choices}, not {given}")
