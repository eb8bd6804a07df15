"""Following straight legs from point to point."""

import numpy as np
from numpy.typing import ArrayLike

from sandbox.paths.path import FOV, FPS, WALKING_PACE, Path, check_points, check_timing, frames_for, looking
from sandbox.scene import checks
from sandbox.scene.maths import directions

_TURN_SECONDS = 0.7  # on each side of a corner
_TURN_SHARE = 1 / 25  # of the whole length at most, so that a path of few frames still faces along its legs
_STEEPEST = np.radians(80)  # straight up, a heading would mean nothing


def waypoints(
    points: ArrayLike,
    *,
    frames: int | None = None,
    speed: float | None = None,
    fps: float = FPS,
    fov: float = FOV,
    tilt: float = 0.0,
) -> Path:
    """Along straight legs through (n, 3) eye positions, facing forward and turning smoothly at corners.

    `frames` spreads that many evenly from the first point to the last. Otherwise the eye moves at `speed`
    metres a second, walking pace by default. With both, it keeps that speed for that many frames, going
    round a closed path again and back along an open one. `tilt` raises the gaze by so many degrees.
    """
    frames, speed, fps = check_timing(frames, speed, fps)
    tilt = np.radians(checks.number(tilt, "tilt", -80, 80))
    line = Polyline(check_points(points, "waypoints", (None, 3)))
    if line.length == 0:
        return looking(np.repeat(line.points, frames or 1, axis=0), directions(np.pi, tilt), fps, fov)
    distances: np.ndarray
    if frames is not None and speed is None:
        step = line.length / max(frames - 1, 1)
        distances = np.linspace(0, line.length, frames)
    else:
        step = (speed or WALKING_PACE) / fps
        distances = step * np.arange(frames or 1 + frames_for(line.length, speed or WALKING_PACE, fps))
    reach = float(np.clip(_TURN_SECONDS * fps * step, 1e-6 * line.length, _TURN_SHARE * line.length))
    if frames is not None and distances[-1] > line.length * (1 + 1e-9):
        line, distances = _laps(line, distances)
    distances = np.minimum(distances, line.length)
    return looking(line.at(distances), line.forwards(distances, reach, tilt), fps, fov)


class Polyline:
    """Points without repeats, and `marks`, the distance of each from the first."""

    def __init__(self, points: np.ndarray) -> None:
        marks = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
        moved = np.append(True, np.diff(marks) > 0)
        self.points, self.marks, self.length = points[moved], marks[moved], float(marks[-1])

    def at(self, distances: np.ndarray | float) -> np.ndarray:
        return np.stack([np.interp(distances, self.marks, axis) for axis in self.points.T], axis=-1)

    def forwards(self, distances: np.ndarray, reach: float, tilt: float) -> np.ndarray:
        """The legs' directions, blended within `reach`. Angles are blended: opposite vectors would cancel."""
        x, y, z = np.diff(self.points, axis=0).T
        level = np.hypot(x, z)
        headed = np.flatnonzero(level > 1e-6 * np.abs(y))
        azimuths = np.full(len(x), np.pi)
        if len(headed):  # a vertical leg keeps the heading of the leg before it
            latest = np.maximum(np.searchsorted(headed, np.arange(len(x)), side="right") - 1, 0)
            azimuths = np.unwrap(np.arctan2(x, z)[headed])[latest]
        elevations = (np.arctan2(y, level) + tilt).clip(-_STEEPEST, _STEEPEST)
        return directions(*(self._blend(angles, distances, reach) for angles in (azimuths, elevations)))

    def _blend(self, values: np.ndarray, distances: np.ndarray, reach: float) -> np.ndarray:
        """The mean of staggered box filters, which eases in and out. The end legs run on beyond the ends."""
        marks = self.marks.copy()
        marks[[0, -1]] += (-reach, reach)
        integral = np.append(0, (values * np.diff(marks)).cumsum())
        total = np.zeros(len(distances))
        shifts = np.linspace(0, reach, 8)
        for shift in shifts:
            total += np.interp(distances + shift, marks, integral)
            total -= np.interp(distances + shift - reach, marks, integral)
        return total / (len(shifts) * reach)


def _laps(line: Polyline, distances: np.ndarray) -> tuple[Polyline, np.ndarray]:
    """Three laps stand for any number, since the middle one has a turn at each end."""
    closed = np.array_equal(line.points[0], line.points[-1])
    lap = line.points if closed else np.concatenate([line.points, line.points[::-1]])
    length = line.length * (1 if closed else 2)
    return Polyline(np.tile(lap, (3, 1))), np.where(
        distances < length, distances, length + distances % length
    )
