"""What moves a scene: anything that gives a pose for a time."""

from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from sandbox.scene.camera import Point
from sandbox.scene.light import Light


@dataclass(frozen=True, eq=False)
class Pose:
    transforms: Any = field(default_factory=lambda: np.empty((0, 4, 4)))  # of the animation's `instances`
    joints: Any = field(default_factory=lambda: np.empty((0, 4, 4)))  # from rigs' positions to their meshes'
    weights: Any = field(default_factory=lambda: np.empty(0))  # of morph targets
    lights: tuple[Light, ...] | None = None  # in place of all the scene's
    levels: Any = None  # for those instances: the finest level that is drawn or traced, as a crowd caps them


class Animation(Protocol):
    """The same time and eye must give the same pose. Dataclasses suit, since a study hashes their fields."""

    @property
    def instances(self) -> np.ndarray:
        """Those that it moves, ascending. Meshes with a rig deform, whether their instances move or not."""

    def pose(self, time: float, eye: Point) -> Pose:
        """At so many seconds. Only `levels` may depend on the eye."""


@dataclass(frozen=True, eq=False)
class Placed:
    """An animation of a scene that has been transformed."""

    animation: Animation
    matrix: np.ndarray

    @property
    def instances(self) -> np.ndarray:
        return self.animation.instances

    def pose(self, time: float, eye: Point) -> Pose:
        pose = self.animation.pose(time, tuple(np.linalg.pinv(self.matrix)[:3] @ (*eye, 1)))
        lights = pose.lights and placed_lights(pose.lights, self.matrix)
        return replace(pose, transforms=self.matrix @ pose.transforms, lights=lights)


@dataclass(frozen=True, eq=False)
class Renumbered:
    """An animation of a scene whose instances each come from one, their `source`, of another."""

    animation: Animation
    instances: np.ndarray
    rows: np.ndarray  # of the original's poses

    @classmethod
    def of(cls, animation: Animation, source: np.ndarray) -> "Renumbered":
        moved = np.flatnonzero(np.isin(source, animation.instances))
        return cls(animation, moved, np.searchsorted(animation.instances, source[moved]))

    def pose(self, time: float, eye: Point) -> Pose:
        pose = self.animation.pose(time, eye)
        if len(self.rows) == len(self.animation.instances):
            return pose
        levels = None if pose.levels is None else np.take(pose.levels, self.rows)
        return replace(pose, transforms=np.take(pose.transforms, self.rows, axis=0), levels=levels)


def placed_lights(lights: tuple[Light, ...], matrix: np.ndarray) -> tuple[Light, ...]:
    """With a whole scene, whose scale is a change of unit: ranges follow it."""
    scale = abs(np.linalg.det(matrix[:3, :3])) ** (1 / 3) or 1
    return tuple(replace(light.placed(matrix), range=light.range and light.range * scale) for light in lights)
