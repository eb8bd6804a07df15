"""Policies that choose a level of detail."""

import math
from dataclasses import dataclass

import numpy as np

from sandbox.policies.base import Independent, Policy
from sandbox.policies.parameters import between, check, positive, rising_distances, several, whole
from sandbox.policies.request import ABSENT, COARSEST, Request
from sandbox.policies.view import View


@dataclass(frozen=True)
class Level(Independent, spec="level"):
    """Everything, at one level."""

    level: int = 1

    def __post_init__(self) -> None:
        check(self, level=whole)

    def __call__(self, view: View) -> int:
        return self.level


@dataclass(frozen=True)
class Coarsest(Independent, spec="coarsest"):
    """A baseline: everything, at its coarsest."""

    def __call__(self, view: View) -> int:
        return COARSEST


@dataclass(frozen=True)
class DistanceLod(Independent, spec="distance_lod"):
    """One level coarser from each of the distances on."""

    distances: tuple[float, ...] = (25.0, 50.0, 100.0, 200.0)

    def __post_init__(self) -> None:
        check(self, distances=rising_distances)

    def __call__(self, view: View) -> np.ndarray:
        return _passed(view, self.distances)


@dataclass(frozen=True)
class UpdateRate(Independent, spec="update_rate"):
    """Everything, with moves and poses reaching the BVH half as often from each of the distances on."""

    distances: tuple[float, ...] = (10.0, 20.0, 40.0)

    def __post_init__(self) -> None:
        check(self, distances=rising_distances)

    def __call__(self, view: View) -> Request:
        return Request(0, update_rate=0.5 ** _passed(view, self.distances))


@dataclass(frozen=True)
class StochasticLod(Independent, spec="stochastic_lod"):
    """Like DistanceLod, but each level dissolves into the next over the last share `band` of its range."""

    distances: tuple[float, ...] = (25.0, 50.0, 100.0, 200.0)
    band: float = 0.5

    def __post_init__(self) -> None:
        check(self, distances=rising_distances, band=between(0, 1))
        check(self, band=positive)

    def __call__(self, view: View) -> Request:
        level = _passed(view, self.distances)
        ends = np.array([*self.distances, math.inf])  # the last level never ends, so it never blends
        widths = np.append(np.diff(self.distances, prepend=0.0) * self.band, 1.0)
        blend = np.maximum(1 - (ends.take(level) - view.distance) / widths.take(level), 0.0)
        return Request(level, second=np.where(blend > 0, level + 1, ABSENT), blend=blend)


@dataclass(frozen=True)
class ScreenErrorLod(Independent, spec="screen_error_lod"):
    """The coarsest level whose error is within `pixels`, or `unseen` times that outside the frustum."""

    pixels: float = 1.0
    unseen: float = 1.0

    def __post_init__(self) -> None:
        check(self, pixels=between(0, math.inf), unseen=between(0, math.inf))

    def __call__(self, view: View) -> np.ndarray:
        allowed = view.distance * (self.pixels / view.focal_length)  # metres
        if self.unseen != 1:
            allowed = np.where(view.visible, allowed, allowed * self.unseen)
        level = np.zeros(len(view), np.int16)
        within = np.ones(len(view), bool)
        for error in view.error.T[1:]:
            within &= error <= allowed
            level += within
        return np.minimum(level, view.levels - 1)


@dataclass(frozen=True)
class Capped(Policy, spec="capped"):
    """The nearest counts[0] instances at level 0, the next counts[1] at level 1, and so on; no others."""

    counts: tuple[int, ...] = (200, 200, 1258, 3500)

    def __post_init__(self) -> None:
        check(self, counts=several(whole))

    def __call__(self, view: View) -> np.ndarray:
        level = np.full(len(view), ABSENT)
        ends = np.minimum(np.cumsum(self.counts), len(view))
        ranked = np.sort(view.distance)  # far faster than sorting the rows by distance
        for index in reversed(range(len(ends))):
            if ends[index]:
                last = ranked[ends[index] - 1]
                nearer = np.flatnonzero(view.distance < last)
                level[nearer] = index
                level[np.flatnonzero(view.distance == last)[: ends[index] - len(nearer)]] = (
                    index  # ties by id
                )
        return level


def _passed(view: View, distances: tuple[float, ...]) -> np.ndarray:
    """For a handful of distances, comparing with each beats a binary search."""
    level = np.zeros(len(view), np.int64)
    for start in distances:
        level += view.distance >= start
    return level
