"""The swarm's animation: where each animal is at any time, how its legs move, and its level."""

from dataclasses import dataclass

import numpy as np

from sandbox.scene.animation import Pose
from sandbox.scene.camera import Point
from sandbox.scene.checks import freeze
from sandbox.worlds import torch

_SURGE = 0.3  # the share by which an animal's speed comes and goes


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
    rate: np.ndarray  # steps a second
    size: np.ndarray
    shyness: np.ndarray
    gait: np.ndarray
    # For each gait:
    cadence: np.ndarray  # cycles a second
    surge: np.ndarray  # radians a second
    phase: np.ndarray  # in cycles
    joint_table: np.ndarray

    def pose(self, time: float, eye: Point) -> Pose:
        # Each gait has a clock that runs fast and slow by turns, for legs and bodies alike.
        angles = self.surge * time + 2 * np.pi * self.phase
        clocks, haste = time + _SURGE / self.surge * np.sin(angles), 1 + _SURGE * np.cos(angles)
        places, velocities, y = self._on_lanes(clocks, haste)
        torch.give_way(places, velocities, time, self.shyness)

        frame = self.frame
        turn = complex(frame[0, 0], frame[2, 0])
        places = places * turn + complex(frame[0, 3], frame[2, 3])
        forward = velocities * turn * (self.size / np.maximum(np.abs(velocities), 1e-12))
        rows = np.zeros((4, 4, len(self.instances)), np.float32)
        animals, held = rows[..., :-1], rows[..., -1]
        animals[0, 0] = animals[2, 2] = forward.imag
        animals[0, 2], animals[2, 0], animals[1, 1] = forward.real, -forward.real, self.size
        animals[0, 3], animals[2, 3], animals[3, 3] = places.real, places.imag, 1
        animals[1, 3] = y + float(frame[1, 3])
        held[:], held[:, 3] = frame, frame @ (*torch.place(time), 1)
        return Pose(
            freeze(rows.transpose(2, 0, 1).astype(float, order="C")),
            freeze(self._joints(clocks)),
            lights=(torch.light(time, held[:3, 3]),),
            # The ground is level, so the eye's height does not change who is nearest.
            levels=freeze(self._levels(np.abs(places - complex(eye[0], eye[2])))),
        )

    def _on_lanes(self, clocks: np.ndarray, haste: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Places and velocities as x + iz, and y, in the village's frame. Lanes are quadratic B-splines."""
        index, share = _wrapped(self.start + self.pace * clocks.take(self.gait), self.steps)
        index += self.first
        a, b, c = (self.points[k:].take(index) for k in range(3))
        step, weight = b - a, share.astype(np.complex64)
        tangent = step + (c - b - step) * weight
        places = b + ((step + tangent) * weight - step) * 0.5
        velocities = tangent * (self.rate * haste.astype(np.float32).take(self.gait))
        y = self.heights.take(index)
        return places, velocities, y + (self.heights[1:].take(index) - y) * share

    def _joints(self, clocks: np.ndarray) -> np.ndarray:
        index, share = _wrapped(self.phase + self.cadence * clocks, len(self.joint_table) - 1)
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
    place = (laps - np.floor(laps)) * (1 - 1e-12) * steps  # just below 0, the difference rounds to 1
    whole = np.floor(place)
    return whole.astype(np.intp), (place - whole).astype(np.float32)
