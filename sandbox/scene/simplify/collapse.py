"""Simplifies surfaces by moving points onto their neighbours, many at a time.

No point is ever made, so a level stays in the original's box. Moving points that are not on a border keeps
the border as it is, and opens no other, whatever the topology.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sandbox.scene.simplify.distance import Shape
from sandbox.scene.simplify.quadrics import evaluate, quadrics
from sandbox.scene.simplify.surface import Faces, Surface, cross, dot, is_proper

_NEXT, _PREVIOUS = [1, 2, 0], [2, 0, 1]
_NEAR_ENOUGH = 1.2  # times the target; the last few collapses would take as many passes as the rest
_PASSES = 40
_TURN = 0.3  # the least cosine between a triangle's normals before and after a collapse
_COLOUR = 0.1  # weight of a change of vertex colour, times the squared distance moved
_CHUNK = 1 << 14  # edges whose quadrics fit the processor's cache
_NONE = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Job:
    surface: Surface
    rows: np.ndarray  # the triangles to simplify
    locked: np.ndarray  # for each point, whether it must stay
    parts: np.ndarray  # for each point, the number of its connected part


class Collapser:
    """Works on many surfaces at once, since NumPy is slow on small arrays. They do not affect each other."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._surfaces = surfaces = [job.surface for job in jobs]
        sizes = [len(surface.points) for surface in surfaces]
        self._first_point = np.cumsum([0, *sizes])
        self._first_wedge = np.cumsum([0, *(len(surface.point_of) for surface in surfaces)])
        points = [np.ascontiguousarray((s.points - s.low).T / (s.diagonal or 1)) for s in surfaces]

        # For each point.
        self._points = np.hstack(points)
        self._owner = np.repeat(np.arange(len(jobs)), sizes)
        self._locked = np.concatenate([job.locked for job in jobs])
        self._quadrics = np.hstack(
            [quadrics(j.surface, j.rows, p) for j, p in zip(jobs, points, strict=True)]
        )
        self._parts = np.concatenate([job.parts + self._first_point[i] for i, job in enumerate(jobs)])
        self._charged = np.zeros(len(self._parts), bool)  # for each part: whether its loss has been priced
        self._colours = np.hstack([_point_colours(surface) for surface in surfaces])
        self._coloured = bool(self._colours.any())
        self._settled = evaluate(self._quadrics, self._points)  # the cost of staying put
        self._lots = _shuffled(np.concatenate([np.arange(size) for size in sizes]))

        # For each triangle, in the order of the surfaces.
        self._origins = np.concatenate([job.surface.origins[job.rows] for job in jobs])
        self._corners = np.hstack(
            [job.surface.corners[:, job.rows] + self._first_point[i] for i, job in enumerate(jobs)]
        )
        self._wedges = np.hstack(
            [job.surface.wedges[:, job.rows] + self._first_wedge[i] for i, job in enumerate(jobs)]
        )
        self._refused = np.zeros(self._corners.shape, bool)  # edges whose collapse would fold a triangle

    def counts(self) -> np.ndarray:
        return np.bincount(self._owner[self._corners[0]], minlength=len(self._surfaces))

    def faces(self) -> list[Faces]:
        ends = np.cumsum([0, *self.counts()])
        return [
            Faces(
                self._origins[ends[i] : ends[i + 1]],
                self._wedges[:, ends[i] : ends[i + 1]] - self._first_wedge[i],
                self._corners[:, ends[i] : ends[i + 1]] - self._first_point[i],
                surface.points,
            )
            for i, surface in enumerate(self._surfaces)
        ]

    def reduce(self, targets: np.ndarray) -> None:
        """Brings each surface down to about its target, or as far as it goes."""
        self._refused[:] = False
        for _ in range(_PASSES):
            counts = self.counts()
            wanted = np.where(counts > _NEAR_ENOUGH * targets, (counts - targets + 1) // 2, 0)
            movers, costs, goals = self._cheapest(wanted)
            if not len(movers):
                return
            moving = np.zeros(len(goals), bool)
            moving[movers] = True
            self._refuse_folds(moving, goals)
            moving = self._apart(moving, costs)
            self._charge_for_losses(moving, goals)
            self._apply(moving, goals)

    def _cheapest(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The `wanted` cheapest points of each surface; and for all points, a cost's bits and where to go."""
        free = ~self._locked & (wanted > 0)[self._owner]
        edges = np.flatnonzero(free[self._corners] & ~self._refused)
        starts, ends = self._corners.ravel()[edges], self._corners[_NEXT].ravel()[edges]
        best = np.full(len(free), _NONE)
        for first in range(0, len(edges), _CHUNK):
            start, end = starts[first : first + _CHUNK], ends[first : first + _CHUNK]
            bits = self._costs(start, end).astype(np.float32).view(np.int32)  # these sort as the costs do
            np.minimum.at(best, start, (bits.astype(np.int64) << 32) | end)
        costs, goals = best >> 32, best & 0xFFFFFFFF
        movers = np.flatnonzero(best != _NONE)
        # The lots break ties, which would otherwise eat a regular mesh from one end.
        keys = (self._owner[movers] << 44) | (costs[movers] >> 11 << 24) | (self._lots[movers] >> 8)
        movers = movers[np.argsort(keys, kind="stable")]
        owners = self._owner[movers]
        ranks = np.arange(len(movers)) - np.searchsorted(owners, np.arange(len(wanted)))[owners]
        return movers[ranks < wanted[owners]], costs, goals

    def _costs(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        there = self._points.take(end, axis=1)
        costs = evaluate(self._quadrics.take(start, axis=1), there) + self._settled[end]
        if self._coloured:
            change = self._colours.take(end, axis=1) - self._colours.take(start, axis=1)
            step = there - self._points.take(start, axis=1)
            costs += _COLOUR * dot(change, change) * dot(step, step)
        return np.abs(costs)

    def _refuse_folds(self, moving: np.ndarray, goals: np.ndarray) -> None:
        """Stops the points whose move would turn a triangle over or leave it without area."""
        places = np.flatnonzero(moving[self._corners])
        a, b, c = (self._corners[order].ravel()[places] for order in ([0, 1, 2], _NEXT, _PREVIOUS))
        goal = goals[a]
        stays = np.flatnonzero((goal != b) & (goal != c))
        folds = np.zeros(len(moving), bool)
        for first in range(0, len(stays), _CHUNK):
            rows = stays[first : first + _CHUNK]
            old, new, left, right = (self._points.take(ids[rows], axis=1) for ids in (a, goal, b, c))
            base = right - left
            before, after = cross(base, old - left), cross(base, new - left)
            was, now, flat = dot(before, before), dot(after, after), 1e-10 * dot(base, base) ** 2
            turned = (now <= flat) | (dot(before, after) < _TURN * np.sqrt(was * now))
            folds[a[rows[turned & (was > flat)]]] = True
        moving &= ~folds
        self._refused.flat[places[folds[a] & (goal == b)]] = True

    def _apart(self, moving: np.ndarray, costs: np.ndarray) -> np.ndarray:
        """Some of the moving points, cheap ones first, no two of them in one triangle (Luby's method)."""
        starts, ends = self._corners.ravel(), self._corners[_NEXT].ravel()
        ranks = (costs >> 24 << 32) | self._lots  # costs within a factor of 4 tie, or few would be chosen
        chosen = np.zeros_like(moving)
        for _ in range(4):
            both = np.flatnonzero(moving[starts] & moving[ends])
            starts, ends = starts[both], ends[both]
            winners = moving.copy()
            winners[np.where(ranks[starts] > ranks[ends], starts, ends)] = False
            chosen |= winners
            moving = moving & ~winners
            moving[ends[winners[starts]]] = False
            moving[starts[winners[ends]]] = False
        return chosen

    def _charge_for_losses(self, moving: np.ndarray, goals: np.ndarray) -> None:
        """Spares, once, a part that would vanish, and adds to its cost how far it is from all the rest."""
        proper = is_proper(np.where(moving, goals, np.arange(len(goals)))[self._corners])
        parts = self._parts[self._corners[0]]
        lost = np.zeros_like(self._charged)
        lost[parts] = True
        lost[parts[proper]] = False
        rows = np.flatnonzero((lost & ~self._charged)[parts])
        if not len(rows):
            return
        points = np.unique(self._corners[:, rows])
        moving[points], self._charged[parts[rows]] = False, True
        rest = self._corners[:, ~lost[parts]]
        owners, rest_owners = self._owner[points], self._owner[rest[0]]
        for owner in np.unique(owners):
            first, end = np.searchsorted(rest_owners, [owner, owner + 1])
            if first < end:
                own = points[owners == owner]
                gaps = Shape(self._points.T, rest[:, first:end].T).nearest(self._points.T[own])[0]
                self._quadrics[9, own] += gaps**2
                self._settled[own] += gaps**2

    def _apply(self, moving: np.ndarray, goals: np.ndarray) -> None:
        movers = np.flatnonzero(moving)
        reached = goals[movers]
        for row in self._quadrics:
            np.add.at(row, reached, row[movers])
        self._settled[reached] = evaluate(self._quadrics[:, reached], self._points[:, reached])

        moved = moving[self._corners]
        corners = np.where(moved, goals[self._corners], self._corners)
        proper = is_proper(corners)
        # A vanishing triangle tells which wedge at the goal continues which wedge at the start. A wedge that
        # none continues goes along unchanged, so no UV ever crosses a seam.
        gone = np.flatnonzero(~proper)
        points, wedges, went = corners[:, gone], self._wedges[:, gone], moved[:, gone]
        heirs = np.arange(self._first_wedge[-1])
        for order in (_NEXT, _PREVIOUS):
            merged = went & (points == points[order])
            heirs[wedges[merged]] = wedges[order][merged]

        kept = np.flatnonzero(proper)
        self._origins = self._origins[kept]
        self._corners = corners.take(kept, axis=1)
        self._wedges = heirs[self._wedges.take(kept, axis=1)]
        self._refused = (self._refused & ~moved.any(axis=0)).take(kept, axis=1)


def _point_colours(surface: Surface) -> np.ndarray:
    colours = np.zeros((3, len(surface.points)), np.float32)
    if surface.mesh.colours is not None:
        colours[:, surface.corners.ravel()] = surface.mesh.colours[surface.wedges.ravel(), :3].T
    return colours


def _shuffled(numbers: np.ndarray) -> np.ndarray:
    """A hash of 32 bits that gives no two numbers the same value."""
    bits = numbers.astype(np.uint32)
    for factor in (0x9E3779B1, 0x85EBCA6B):
        bits *= np.uint32(factor)
        bits ^= bits >> 15
    return bits.astype(np.int64)
