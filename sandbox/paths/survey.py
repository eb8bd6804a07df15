"""What rays find out about a scene for its paths. Importing this imports Taichi."""

from functools import cached_property

import numpy as np

from sandbox.frames.auto_room import open_side_view, room_points
from sandbox.frames.probe import UP, Probe
from sandbox.paths.body import Body
from sandbox.paths.ground import find_ground
from sandbox.paths.path import EYE_HEIGHT
from sandbox.paths.tour import plan_tour
from sandbox.scene.maths import directions
from sandbox.scene.scene import Scene


class Survey:
    def __init__(self, scene: Scene, seed: int, eye_height: float | None = None) -> None:
        self.probe, self._random = Probe(scene), np.random.default_rng(seed)
        air = room_points(self.probe)
        self.indoors = len(air) > 0
        self.eye_height = eye_height or (self._height_in_room(air) if self.indoors else EYE_HEIGHT)

    @cached_property
    def route(self) -> np.ndarray | None:
        """Eye positions, (n, 3), or None if there is nowhere to walk."""
        if (way_in := self._way_in()) is not None:
            return way_in
        ground = find_ground(self.probe, self.eye_height, self.indoors, self._random)
        if ground is None:
            return None
        eyes = plan_tour(ground, self._random)
        return eyes if len(eyes) > 1 else None

    def widest_circle(self, eyes: np.ndarray) -> tuple[np.ndarray, float]:
        """The eye with the most clear air around it at its own level, and how far that reaches."""
        ways = directions(np.arange(360) * np.pi / 180)
        within = ((eyes > self.probe.low) & (eyes < self.probe.high)).all(axis=1)
        eyes = (eyes[within] if within.any() else eyes)[:: 1 + len(eyes) // 200]
        hits = self.probe.caster.intersect(np.repeat(eyes, len(ways), axis=0), np.tile(ways, (len(eyes), 1)))
        radii = np.minimum(hits.t.reshape(len(eyes), -1).min(axis=1), self.probe.size / 2)
        return eyes[radii.argmax()], float(radii.max())

    def _way_in(self) -> np.ndarray | None:
        """Into a small box through its open side, as far as is clear. A tour of it would show only walls."""
        probe = self.probe
        small = self.indoors and probe.extent.max() < 2.5 * self.eye_height
        if not small or (view := open_side_view(probe, 1.0, 50)) is None:
            return None
        eyes = np.linspace(view.eye + 0.15 * probe.size * view.axes()[0], probe.centre, 60)
        eyes[:, 1] = probe.low[1] + self.eye_height
        clear = np.logical_and.accumulate(Body(probe.caster, 1.5 * self.eye_height, 0).fits(eyes))
        return eyes[clear] if clear[1] else None

    def _height_in_room(self, air: np.ndarray) -> float:
        """A person's, if the units can be metres."""
        below, above = (self.probe.caster.intersect(air, way).t for way in (-UP, UP))
        headroom = float(np.quantile(np.minimum(below + above, self.probe.extent[1]), 0.6, method="lower"))
        return EYE_HEIGHT if 2.1 < headroom < 60 else 0.55 * headroom
