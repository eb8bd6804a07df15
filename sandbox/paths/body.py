"""Where a walker fits, asked of the scene with rays."""

from dataclasses import dataclass

import numpy as np

from sandbox.frames.probe import UP
from sandbox.scene.maths import directions
from sandbox.streaming.raycaster import RayCaster

COMPASS = directions(np.arange(8) * np.pi / 4)
_SPOKES = np.concatenate(
    [
        directions(np.arange(16) * np.pi / 8),
        *(directions(np.arange(8) * np.pi / 4, e) for e in (-0.8, 0.8)),
        [UP],
    ]
)
# Across and up, in radii: a dense row, which finds posts and rails, and a ring.
_HEAD = np.concatenate([np.linspace(-1, 1, 13)[:, None] * (1, 0), COMPASS[:, ::2], COMPASS[:, ::2] / 2])


@dataclass(frozen=True)
class Body:
    """Methods take eye positions, (n, 3), and answer for each row."""

    caster: RayCaster
    height: float  # of the eye
    step: float  # the highest ledge that it climbs

    @property
    def radius(self) -> float:
        return 0.15 * self.height

    def drop(self, eyes: np.ndarray) -> np.ndarray:
        """The distance to the ground; inf over nothing."""
        return self.caster.intersect(eyes, -UP).t

    def fits(self, eyes: np.ndarray) -> np.ndarray:
        """Whether nothing comes within the radius of the eye."""
        return ~self._any(eyes, self.radius * _SPOKES[:, None])

    def grounded(self, starts: np.ndarray, ends: np.ndarray, samples: int) -> np.ndarray:
        """Whether the ground stays within a step of the feet between the two ends."""
        shares = np.arange(1, samples + 1)[:, None, None] / (samples + 1)
        drops = self.drop((starts + shares * (ends - starts)).reshape(-1, 3)).reshape(samples, -1)
        return (np.abs(drops - self.height) <= self.step).all(axis=0)

    def unblocked(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """A quick test, with one ray at the eye and one just above what can be stepped over."""
        free = ~self.caster.occluded(starts, ends - starts, 1.0)
        return free & ~self.caster.occluded(starts - (self.height - 1.2 * self.step) * UP, ends - starts, 1.0)

    def passes(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The full test of a straight leg that is not vertical."""
        across = np.cross(ends - starts, UP)
        across /= np.linalg.norm(across, axis=1, keepdims=True)
        over = np.cross(across, ends - starts)
        over /= np.linalg.norm(over, axis=1, keepdims=True)
        head = self.radius * (_HEAD[:, 0, None, None] * across + _HEAD[:, 1, None, None] * over)
        depths = np.linspace(0, self.height - 1.2 * self.step, 4)[1:]
        trunk = [side * self.radius * across - depth * UP for side in (-0.5, 0, 0.5) for depth in depths]
        blocked = self._any(starts + np.concatenate([head, trunk]), ends - starts)
        return ~blocked & self.fits(starts) & self.fits(ends) & self.grounded(starts, ends, 7)

    def _any(self, origins: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """For (rays, n, 3) segments, whether any of each column's meets something."""
        origins, spans = np.broadcast_arrays(origins, spans)
        met = self.caster.occluded(origins.reshape(-1, 3), spans.reshape(-1, 3), 1.0)
        return np.logical_or.reduce(met.reshape(origins.shape[:2]))
