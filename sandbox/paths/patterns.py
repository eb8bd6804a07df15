"""Set movements, each of which tries one weakness of a streaming policy."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from sandbox.errors import InputError
from sandbox.paths.path import (
    FOV,
    FPS,
    MAX_FRAMES,
    WALKING_PACE,
    Path,
    check_points,
    check_size,
    check_timing,
    frames_for,
    held,
    looking,
)
from sandbox.paths.polyline import Polyline
from sandbox.scene import checks
from sandbox.scene.camera import Camera
from sandbox.scene.maths import directions

_NORTH = np.array([0.0, 0.0, -1.0])
_TURN_SECONDS = 8
_STAY_SECONDS = 2
_ROUND_TRIPS = 3


def orbit(
    centre: ArrayLike,
    radius: float,
    *,
    height: float = 0.0,
    start: float = 0.0,
    frames: int | None = None,
    speed: float | None = None,
    fps: float = FPS,
    fov: float = FOV,
) -> Path:
    """Once round a level circle `height` above `centre`, looking at it, from `start` degrees (0 is +Z).

    The last frame leads on to the first, so a video loops. With `frames` and `speed`, it goes as far as
    they take it.
    """
    frames, speed, fps = check_timing(frames, speed, fps)
    centre, radius = (
        check_points(centre, "the orbit's centre", (3,)),
        check_size(radius, "the orbit's radius"),
    )
    rise = check_points((0, checks.number(height, "the orbit's height"), 0), "the orbit's height", (3,))
    angles = 2 * np.pi * _laps(2 * np.pi * radius, frames, speed, fps)
    offsets = radius * directions(np.radians(checks.number(start, "the orbit's start")) + angles) + rise
    return looking(centre + offsets, -offsets, fps, fov)


def spin(
    eye: ArrayLike,
    *,
    facing: ArrayLike = _NORTH,
    turns: float = 1.0,
    frames: int | None = None,
    fps: float = FPS,
    fov: float = FOV,
) -> Path:
    """Turning left on the spot from the direction `facing`; right, if `turns` is negative."""
    frames, _, fps = check_timing(frames, None, fps)
    eye, (x, y, z) = check_points(eye, "the eye", (3,)), _unit(facing, "facing")
    turns = checks.number(turns, "turns", -MAX_FRAMES, MAX_FRAMES)
    frames = checks.whole(frames or max(round(_TURN_SECONDS * fps * abs(turns)), 1), "frames", 1, MAX_FRAMES)
    azimuths = np.arctan2(x, z) + 2 * np.pi * turns * np.arange(frames) / frames
    return looking(np.tile(eye, (frames, 1)), directions(azimuths, np.arctan2(y, np.hypot(x, z))), fps, fov)


def teleport(
    places: Iterable[Camera | ArrayLike],
    *,
    frames: int | None = None,
    fps: float = FPS,
    fov: float | None = None,
) -> Path:
    """Standing at each place in turn, for an equal share of `frames`, or for two seconds.

    A place is a camera, or an eye that faces -Z. `fov` replaces a camera's own.
    """
    frames, _, fps = check_timing(frames, None, fps)
    if not isinstance(places, Iterable):
        raise InputError(f"places must be a list of cameras or points, not {type(places).__name__}")
    cameras = [
        place
        if isinstance(place, Camera)
        else looking(check_points(place, "a place", (3,))[None], _NORTH, fps, FOV)[0]
        for place in places
    ]
    if not cameras:
        raise InputError("a teleport needs at least one place")
    if fov is not None:
        cameras = [replace(camera, fov=fov) for camera in cameras]
    frames = checks.whole(
        frames or len(cameras) * max(round(_STAY_SECONDS * fps), 1), "frames", 1, MAX_FRAMES
    )
    each, spare = divmod(frames, len(cameras))
    return held(cameras, each + (np.arange(len(cameras)) < spare), fps)


def pacing(
    point: ArrayLike,
    direction: ArrayLike = (1.0, 0.0, 0.0),
    *,
    reach: float = 1.0,
    facing: ArrayLike | None = None,
    frames: int | None = None,
    speed: float | None = None,
    fps: float = FPS,
    fov: float = FOV,
) -> Path:
    """Three times to and fro along `direction`, from `reach` metres before `point` to as far beyond it.

    The camera keeps `facing` one way, `direction` by default, so that only its position changes.
    With `frames` and `speed`, it makes as many trips as they allow.
    """
    point, direction = check_points(point, "the point", (3,)), _unit(direction, "direction")
    line = Polyline(point + check_size(reach, "reach") * np.outer((-1, 1), direction))
    return to_and_fro(line, direction if facing is None else _unit(facing, "facing"), frames, speed, fps, fov)


def to_and_fro(
    line: Polyline, facing: np.ndarray, frames: int | None, speed: float | None, fps: float, fov: float
) -> Path:
    frames, speed, fps = check_timing(frames, speed, fps)
    if frames is None:
        speed = speed or WALKING_PACE
        frames = max(frames_for(2 * _ROUND_TRIPS * line.length, speed, fps), 1)
    if speed is None or line.length == 0:
        # With too few frames for every trip, they would all fall on one side.
        crossings = np.arange(frames) * min(2 * _ROUND_TRIPS / frames, 1)
    else:
        crossings = np.arange(frames) * speed / fps / line.length
    return looking(line.at(line.length * (1 - np.abs(crossings % 2 - 1))), facing, fps, fov)


def _laps(length: float, frames: int | None, speed: float | None, fps: float) -> np.ndarray:
    """How many laps of a closed course lie behind each frame."""
    if frames is not None and speed is not None:
        return np.arange(frames) * speed / fps / length
    frames = frames or max(round(_TURN_SECONDS * fps) if speed is None else frames_for(length, speed, fps), 1)
    return np.arange(frames) / frames


def _unit(vector: ArrayLike, what: str) -> np.ndarray:
    vector = check_points(vector, what, (3,))
    if not (length := np.linalg.norm(vector)):
        raise InputError(f"{what} must not be zero")
    return vector / length
