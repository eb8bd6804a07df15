"""Paths that are fitted to a scene, and their names on the command line."""

import os
import re
from typing import TYPE_CHECKING

import numpy as np

from sandbox.errors import InputError
from sandbox.paths.files import read
from sandbox.paths.path import (
    EYE_HEIGHT,
    FOV,
    FPS,
    WALKING_PACE,
    Path,
    check_fov,
    check_points,
    check_size,
    check_timing,
)
from sandbox.paths.patterns import orbit, spin, teleport, to_and_fro
from sandbox.paths.polyline import Polyline, waypoints
from sandbox.scene import checks
from sandbox.scene.scene import Scene, checked_scene

if TYPE_CHECKING:
    from sandbox.paths.survey import Survey

NAMES = ("walk", "orbit", "spin", "pace", "teleport")
_INDOOR_TILT = -8.0  # degrees; furniture is below the eye
_LONGEST_WALK = 30  # seconds, unless frames or a speed are given


def walk(
    scene: Scene,
    *,
    seed: int = 0,
    frames: int | None = None,
    speed: float | None = None,
    fps: float = FPS,
    fov: float = FOV,
    eye_height: float | None = None,
) -> Path:
    """A tour at eye height that follows the ground and stays out of walls; or an orbit, for a lone object.

    A scene with an attribute `walk`, (n, 3) eye positions, is toured along those. `frames` and `speed` are
    those of `waypoints`. With neither, it goes at walking pace, or as much faster as takes 30 seconds.
    """
    frames, speed, fps = check_timing(frames, speed, fps)
    fov = check_fov(fov)
    return _Site(scene, seed, eye_height).walk(frames, speed, fps, fov)


def from_spec(
    text: str | os.PathLike[str] | None,
    scene: Scene,
    *,
    frames: int | None = None,
    speed: float | None = None,
    fps: float = FPS,
    fov: float | None = None,
    seed: int = 0,
) -> Path:
    """`walk` (also for None), `orbit`, `spin`, `pace` or `teleport`, fitted to the scene; or a path file.

    `walk:N` is the walk of seed N.
    """
    frames, speed, fps = check_timing(frames, speed, fps)
    name = "walk" if text is None else text
    if isinstance(name, str) and (numbered := re.fullmatch(r"walk:(\d{1,18})", name)):
        name, seed = "walk", int(numbered[1])
    if name not in NAMES:
        if isinstance(name, str) and not {".", "/", os.sep} & set(name) and not os.path.exists(name):  # noqa: PTH110
            raise InputError(f"unknown path {name!r}: give one of {', '.join(NAMES)}, or a JSON file")
        return read(name, frames=frames, speed=speed, fps=fps, fov=fov)
    if speed is not None and name in ("spin", "teleport"):
        raise InputError(f"the path {name!r} has no speed; give a number of frames")
    fov = check_fov(FOV if fov is None else fov)
    site = _Site(scene, seed)
    if name == "walk":
        return site.walk(frames, speed, fps, fov)
    if name == "orbit":
        return site.orbit(frames, speed, fps, fov)
    if name == "pace":
        return site.pace(frames, speed, fps, fov)
    tour = site.walk(201, None, FPS, fov)
    if name == "spin":
        middle = tour[100]
        facing = middle.axes()[2] * (1, site.route is None, 1)  # level, unless it looks down on an object
        return spin(middle.eye, facing=facing, frames=frames, fps=fps, fov=fov)
    furthest = int(np.linalg.norm(tour.eyes[:190] - tour.eyes[0], axis=1).argmax())  # the end may face a wall
    return teleport([tour[0], tour[furthest], tour[0]], frames=frames, fps=fps)


class _Site:
    """A scene with a walk of its own is not surveyed, which would build its whole BVH."""

    def __init__(self, scene: Scene, seed: int, eye_height: float | None = None) -> None:
        checked_scene(scene)
        seed = checks.whole(seed, "seed", 0, 2**64 - 1)
        eye_height = None if eye_height is None else check_size(eye_height, "eye_height")
        self.scene, self.scale, self.tilt = scene, 1.0, 0.0
        self.survey: Survey | None = None
        self.route: np.ndarray | None
        if (own := getattr(scene, "walk", None)) is not None:
            self.route = check_points(own, "the scene's walk", (None, 3))
        else:
            from sandbox.paths import survey

            self.survey = survey.Survey(scene, seed, eye_height)
            self.route, self.scale = self.survey.route, self.survey.eye_height / EYE_HEIGHT
            self.tilt = _INDOOR_TILT if self.survey.indoors else 0.0

    def walk(self, frames: int | None, speed: float | None, fps: float, fov: float) -> Path:
        if self.route is None:
            return self.orbit(frames, speed, fps, fov)
        if frames is None and speed is None:
            speed = max(self.scale * WALKING_PACE, Polyline(self.route).length / _LONGEST_WALK)
        return waypoints(self.route, frames=frames, speed=speed, fps=fps, fov=fov, tilt=self.tilt)

    def orbit(self, frames: int | None, speed: float | None, fps: float, fov: float) -> Path:
        """Within a room, over land, or around an object."""
        low, high = (self.survey.probe.low, self.survey.probe.high) if self.survey else self.scene.bounds
        centre, extent = (low + high) / 2, high - low
        if self.survey and self.survey.indoors and self.route is not None:
            centre, clear = self.survey.widest_circle(self.route)
            radius, height = 0.7 * clear, 0.0
        elif self.route is not None and extent[::2].min() > 100:
            centre[1] = np.median(self.route[:, 1])
            radius = 0.3 * extent[::2].min()
            height = max(0.45 * radius, 1.1 * (high[1] - centre[1]))
        else:
            distance = (np.linalg.norm(extent) or 1) / 2 / np.sin(np.radians(fov) / 2)
            radius, height = distance * np.cos(np.radians(20)), distance * np.sin(np.radians(20))
        return orbit(centre, radius, height=height, start=-30, frames=frames, speed=speed, fps=fps, fov=fov)

    def pace(self, frames: int | None, speed: float | None, fps: float, fov: float) -> Path:
        """Along a short stretch of the walk, which is known to be clear."""
        line = Polyline(self.walk(201, None, FPS, fov).eyes if self.route is None else self.route)
        reach = line.length / 40 if self.route is None else min(self.scale, line.length / 2)
        middle = float(np.clip(_tile_edge(line), reach, line.length - reach))
        ends = line.at(np.array([middle - reach, middle + reach]))
        stretch = Polyline(np.vstack([ends[0], line.points[np.abs(line.marks - middle) < reach], ends[1]]))
        if self.route is None:
            facing = (
                line.points.mean(axis=0) * (1, 0, 1) + self.scene.bounds.mean(axis=0) * (0, 1, 0) - ends[0]
            )
        else:
            facing = waypoints(stretch.points, frames=3, tilt=self.tilt)[1].axes()[2]
        if frames is None and speed is None and reach > 0:
            speed = reach * WALKING_PACE
        return to_and_fro(stretch, facing, frames, speed, fps, fov)


def _tile_edge(line: Polyline) -> float:
    """How far along it crosses the roundest x or z, which is an edge for tiles of any power of two below."""
    plan = line.points[:, ::2]
    for size in 2.0 ** np.arange(40, -5, -1):  # the first is crossed only at 0
        tiles = np.floor(plan / size)
        legs, axes = np.nonzero(np.diff(tiles, axis=0))
        if len(legs):
            best = np.abs(line.marks[legs] - line.length / 2).argmin()
            leg, axis = legs[best], axes[best]
            (a, b), edge = plan[leg : leg + 2, axis], size * tiles[leg : leg + 2, axis].max()
            return float(line.marks[leg] + (edge - a) / (b - a) * (line.marks[leg + 1] - line.marks[leg]))
    return line.length / 2
