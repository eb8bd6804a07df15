"""Policies that choose which instances are present."""

import math
from dataclasses import dataclass

import numpy as np

from sandbox.policies.base import Independent
from sandbox.policies.parameters import between, check, distance, several, whole, word
from sandbox.policies.request import ABSENT, COARSEST, Request
from sandbox.policies.view import View


def present(mask: np.ndarray) -> np.ndarray:
    """Level 0 where the mask is true, else ABSENT. Several times faster than np.where."""
    return np.add(mask, ABSENT, dtype=np.int64)


@dataclass(frozen=True)
class All(Independent, spec="all"):
    """Everything, at full detail."""

    def __call__(self, view: View) -> int:
        return 0


@dataclass(frozen=True)
class Radius(Independent, spec="radius"):
    """Instances whose bounds come within `radius` of the eye."""

    radius: float = 100.0

    def __post_init__(self) -> None:
        check(self, radius=distance)

    def __call__(self, view: View) -> np.ndarray:
        return present(view.distance <= self.radius)

    @property
    def reach(self) -> float:
        return self.radius


@dataclass(frozen=True)
class SolidAngle(Independent, spec="solid_angle"):
    """Instances whose bounding sphere spans at least `degrees` from side to side."""

    degrees: float = 4.0

    def __post_init__(self) -> None:
        check(self, degrees=between(0, 180))

    def __call__(self, view: View) -> np.ndarray:
        return present(view.radius >= math.sin(math.radians(self.degrees) / 2) * view.centre_distance)


@dataclass(frozen=True)
class Frustum(Independent, spec="frustum"):
    """Instances in the frustum, with each side turned out by `degrees` and moved out by `margin` metres."""

    degrees: float = 10.0
    margin: float = 10.0

    def __post_init__(self) -> None:
        check(self, degrees=between(0, 90), margin=distance)

    def __call__(self, view: View) -> np.ndarray:
        return present(view.in_frustum(self.degrees, self.margin))


@dataclass(frozen=True)
class FrustumBox(Independent, spec="frustum_box"):
    """Instances in the camera-aligned box around a frustum that ends at `far`."""

    far: float = 1000.0

    def __post_init__(self) -> None:
        check(self, far=between(0, math.inf))

    def __call__(self, view: View) -> np.ndarray:
        x, y = (self.far * 0.5 * pixels / view.focal_length for pixels in view.size)
        extents = view.furthest_along(np.concatenate([view.axes, -view.axes]))
        return present((extents + np.array([x, y, 0.0, x, y, self.far])[:, None]).min(axis=0) >= 0)


@dataclass(frozen=True)
class Without(Independent, spec="without"):
    """Instances that have none of the tags."""

    tags: tuple[str, ...] = ("foliage", "terrain")

    def __post_init__(self) -> None:
        check(self, tags=several(word))

    def __call__(self, view: View) -> np.ndarray:
        return present(~np.logical_or.reduce([view.tagged(tag) for tag in self.tags]))


@dataclass(frozen=True)
class Linger(Independent, spec="linger"):
    """What is resident stays, at its present level, until it is beyond `radius`. For use with `|`."""

    radius: float = 150.0

    def __post_init__(self) -> None:
        check(self, radius=distance)

    def __call__(self, view: View) -> np.ndarray:
        return np.where(view.distance <= self.radius, view.current, ABSENT)

    @property
    def reach(self) -> float:
        return self.radius


@dataclass(frozen=True)
class FarField(Independent, spec="far_field"):
    """The coarsest level is pinned out to `radius`, and traced from `start` on. For use with `|`."""

    radius: float = math.inf
    start: float = 0.0

    def __post_init__(self) -> None:
        check(self, radius=distance, start=distance)

    def __call__(self, view: View) -> Request:
        pinned = np.where(view.distance <= self.radius, COARSEST, ABSENT)
        return Request(np.where(view.distance >= self.start, pinned, ABSENT), pinned=pinned)

    @property
    def reach(self) -> float:
        return self.radius


@dataclass(frozen=True)
class Random(Independent, spec="random"):
    """A baseline: each instance is present with the chance `share`, the same on every frame."""

    share: float = 0.5
    seed: int = 0

    def __post_init__(self) -> None:
        check(self, share=between(0, 1), seed=whole)

    def __call__(self, view: View) -> np.ndarray:
        # SplitMix64, with the seed and the id as its counter.
        bits = (view.instances.view(np.uint64) + ((self.seed << 32) + 1)) * 0x9E3779B97F4A7C15
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
        return present(bits >> 32 < round(self.share * 2**32))
