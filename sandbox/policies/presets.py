"""The rules that engines have published. A preset follows a rule; it does not claim to be the engine."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sandbox.policies.base import Independent, Policy
from sandbox.policies.detail import Level, ScreenErrorLod
from sandbox.policies.parameters import between, check, distance, one_of, positive
from sandbox.policies.presence import Frustum, FrustumBox, Linger, Radius, SolidAngle, Without
from sandbox.policies.request import ABSENT, COARSEST, Request, reach_of
from sandbox.policies.tiles import FourTiles
from sandbox.policies.view import View


class _Composed(Independent):
    @abstractmethod
    def _compose(self) -> Policy:
        """The preset in terms of simpler policies."""

    @cached_property
    def rule(self) -> Policy:
        return self._compose()

    def __call__(self, view: View) -> Any:
        return self.rule(view)

    def reach_at(self, height: float) -> float:
        return reach_of(self.rule, height)


@dataclass(frozen=True)
class Metro(_Composed, spec="metro"):
    """Metro Exodus: as two captures show it (`tiles`, `distance`), or as its makers describe it (`frustum`).

    The sources give no figure but "several hundred metres", so all numbers here are ours.
    """

    mode: str = "tiles"
    radius: float = 300.0  # also the side of a tile

    def __post_init__(self) -> None:
        check(self, mode=one_of("tiles", "distance", "frustum"), radius=positive)

    def _compose(self) -> Policy:
        if self.mode == "tiles":
            return FourTiles(self.radius) & Without()
        seen = Frustum() & Radius(self.radius)
        if self.mode == "frustum":
            return seen & Level(1)  # stands for the simplified shadow meshes
        large = SolidAngle(10)
        return (Radius(self.radius / 3) | seen | large | Linger(self.radius * 1.25)) & Without()


@dataclass(frozen=True)
class Unreal(Independent, spec="unreal"):
    """Unreal Engine 5: drops what is far or small, keeps the coarsest level resident, and has a far field.

    `mode` is what it takes to be dropped: `either` far or small, `both`, or either while also `behind`.
    """

    mode: str = "either"
    radius: float = 300.0
    degrees: float = 1.0  # small means sphere radius over distance below the tangent of this
    far_start: float = 200.0
    far_end: float = 1000.0
    pin_radius: float = math.inf

    def __post_init__(self) -> None:
        check(self, mode=one_of("either", "both", "behind"), radius=distance, degrees=between(0, 90))
        check(self, far_start=distance, far_end=distance, pin_radius=distance)

    def __call__(self, view: View) -> Request:
        far = view.distance > self.radius
        small = view.radius < math.tan(math.radians(self.degrees)) * view.centre_distance
        dropped = far & small if self.mode == "both" else far | small
        if self.mode == "behind":
            dropped &= view.furthest_along(view.forward[None])[0] < 0
        far_field = (view.distance >= self.far_start) & (view.distance < self.far_end)
        level = np.where(dropped, np.where(far_field, COARSEST, ABSENT), 0)
        return Request(level, pinned=np.where(view.distance <= self.pin_radius, COARSEST, ABSENT))

    @property
    def reach(self) -> float:
        far_field = self.far_end if self.far_end > self.far_start else 0.0
        return max(self.radius, far_field, self.pin_radius) if self.mode == "either" else math.inf

    @property
    def defaults(self) -> dict[str, Any]:
        return {"budget_mb": 400.0}


@dataclass(frozen=True)
class Unity(_Composed, spec="unity"):
    """Unity HDRP: a `box` around the frustum, a `sphere` or a least `angle`; ray LOD follows raster LOD."""

    mode: str = "box"
    radius: float = 1000.0  # of the sphere; also where the frustum ends
    degrees: float = 4.0
    pixels: float = 1.0

    def __post_init__(self) -> None:
        check(self, mode=one_of("box", "sphere", "angle"), radius=positive, degrees=between(0, 180))
        check(self, pixels=between(0, math.inf))

    def _compose(self) -> Policy:
        kept = {
            "box": FrustumBox(self.radius),
            "sphere": Radius(self.radius),
            "angle": SolidAngle(self.degrees),
        }
        return kept[self.mode] & ScreenErrorLod(self.pixels)


@dataclass(frozen=True)
class Battlefield(SolidAngle, spec="battlefield"):
    """Battlefield V: drops bounding spheres under 4 degrees."""

    degrees: float = 4.0
