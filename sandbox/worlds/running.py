"""The swarm's animation: where each animal is at any time, how its legs move, and its level."""

from dataclasses import dataclass

import numpy as np

from sandbox.scene.animation import Pose
from sandbox.scene.camera import Point
from sandbox.scene.checks import freeze
from sandbox.worlds import torch

_GLANCE = 0.06  # an animal lies along the line between its places this many seconds before and after
_SURGE = 0.3  # the share by which its speed comes and goes


@dataclass(frozen=True, eq=False)
class Swarm:
    """Animals run round closed lanes. It is asked on every frame, so all that can be is in tables."""

    instances: np.ndarray  # the animals, and last the torch
    caps: tuple[int, ...]
    frame: np.ndarray  # the village's
    points: np.ndarray  # those of `Lanes`
    heights: np.ndarray
    # For each animal:
    first: np.ndarray  # where its lane begins among the points
    steps: np.ndarray  # and how many steps that has
    start: np.ndarray  # in laps
    pace: np.ndarray  # laps a second
    size: np.ndarray
    shyness: np.ndarray
    gait: np.ndarray
    # For each gait:
    cadence: np.ndarray  # cycles a second
    surge: np.ndarray  # radians a second
    phase: np.ndarray  # in cycles
    joint_table: np.ndarray

    def pose(self, time: float, eye: Point) -> Pose:
        (behind, low), (ahead, high) = self._places(time - _GLANCE), self._places(time + _GLANCE)
        frame = self.frame
        turn = complex(frame[0, 0], frame[2, 0])
        places = (behind + ahead) * (turn / 2) + complex(frame[0, 3], frame[2, 3])
        forward = (ahead - behind) * turn
        forward *= self.size / np.maximum(np.abs(forward), 1e-12)

        transforms = np.zeros((len(self.instances), 4, 4))
        animals, held = transforms[:-1], transforms[-1]
        animals[:, 0, 0] = animals[:, 2, 2] = forward.imag
        animals[:, 0, 2], animals[:, 2, 0], animals[:, 1, 1] = forward.real, -forward.real, self.size
        animals[:, 0, 3], animals[:, 2, 3], animals[:, 3, 3] = places.real, places.imag, 1
        animals[:, 1, 3] = (low + high) / 2 + frame[1, 3]
        held[:], held[:, 3] = frame, frame @ (*torch.place(time), 1)
        lights = (torch.light(time, held[:3, 3]),)
        # The ground is level, so the eye's height does not change who is nearest.
        levels = self._levels(np.abs(places - complex(eye[0], eye[2])))
        return Pose(freeze(transforms), freeze(self._joints(time)), lights=lights, levels=freeze(levels))

    def _clocks(self, time: float) -> np.ndarray:
        """Each gait's own time, which runs fast and slow by turns, for legs and bodies alike."""
        return time + _SURGE / self.surge * np.sin(self.surge * time + 2 * np.pi * self.phase)

    def _places(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        """x + iz, and y, in the village's frame."""
        index, share = _wrapped(self.start + self.pace * self._clocks(time).take(self.gait), self.steps)
        index += self.first
        places = self.points.take(index)
        places += (self.points[1:].take(index) - places) * share.astype(np.float32)
        torch.give_way(places, time, self.shyness)
        return places, self.heights.take(index)

    def _joints(self, time: float) -> np.ndarray:
        index, share = _wrapped(self.phase + self.cadence * self._clocks(time), len(self.joint_table) - 1)
        before, after = self.joint_table[index], self.joint_table[index + 1]
        return (before + (after - before) * share[:, None, None, None]).reshape(-1, 4, 4)

    def _levels(self, distances: np.ndarray) -> np.ndarray:
        levels = np.full(len(self.instances), len(self.caps), np.int32)
        levels[-1] = 0
        nearest = np.arange(len(distances))
        for level in reversed(range(len(self.caps))):
            room = sum(self.caps[: level + 1])
            if room < len(nearest):
                nearest = nearest[distances[nearest].argpartition(room)[:room]]
            levels[nearest] = level
        return levels


def _wrapped(laps: np.ndarray, steps: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """The step of a closed table, and the share of it that has been covered."""
    place = (
        (laps - np.floor(laps)) * (1 - 1e-12) * steps
    )  # just below a whole lap, the difference rounds to 1
    whole = np.floor(place)
    return whole.astype(np.intp), place - whole
