"""An animation by keyframes: tracks move a hierarchy of nodes, which carries instances, joints and lights."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from sandbox.scene.animation import Pose
from sandbox.scene.camera import Point
from sandbox.scene.light import Light

Interpolation = Literal["step", "linear", "cubic"]

# A node's ten numbers. A rotation is a quaternion, as x, y, z, w.
PARTS: dict[str, slice] = {"translation": slice(0, 3), "rotation": slice(3, 7), "scale": slice(7, 10)}
UNMOVED: tuple[float, ...] = (0, 0, 0, 0, 0, 0, 1, 1, 1, 1)


@dataclass(frozen=True, eq=False)
class Tracks:
    """Tracks of one kind and width, evaluated together. They may share timelines and values."""

    interpolation: Interpolation
    rotations: bool
    # Timeline + i x seconds. NumPy orders complex numbers by their real part first, so one search serves all.
    keys: np.ndarray = field(repr=False)
    values: np.ndarray = field(
        repr=False
    )  # (rows, width); if cubic, a key has in-tangent, value, out-tangent
    timelines: np.ndarray = field(repr=False)  # (n,) of each track
    spans: np.ndarray = field(repr=False)  # (2, n): its first and last key
    first_rows: np.ndarray = field(repr=False)  # (n,) into values
    durations: np.ndarray = field(repr=False)  # (n,) after which it repeats
    places: np.ndarray = field(repr=False)  # (n, width): the numbers of `Keyframes.rest` that it replaces

    def at(self, time: float) -> np.ndarray:
        """(n, width). Before its first key and after its last, a track holds still."""
        repeats = (time > self.durations) & (self.durations > 0)
        now = np.mod(time, self.durations, out=np.full(len(repeats), float(time)), where=repeats)
        first, last = self.spans
        found = np.searchsorted(self.keys, self.timelines + 1j * now, side="right")
        before, after = np.maximum(found - 1, first), np.minimum(found, last)
        start = self.keys.imag[before]
        length = self.keys.imag[after] - start
        t = np.divide(now - start, length, out=np.zeros(len(now)), where=length > 0)[:, None]
        before, after = before - first, after - first
        if self.interpolation == "cubic":
            a, b = self.first_rows + 3 * before, self.first_rows + 3 * after
            tangents = (1 - t) * self.values[a + 2] - t * self.values[b]
            start_value, end_value = self.values[a + 1], self.values[b + 1]
            eased = t * t * (3 - 2 * t)
            return start_value + eased * (end_value - start_value) + t * (1 - t) * length[:, None] * tangents
        a, b = self.values[self.first_rows + before], self.values[self.first_rows + after]
        if self.interpolation == "step":
            return a
        return _slerp(a, b, t) if self.rotations else a + t * (b - a)


@dataclass(frozen=True, eq=False)
class Carried:
    """Frames that are fixed to moving nodes."""

    nodes: np.ndarray = field(repr=False)  # (n,); -1 is the world
    offsets: np.ndarray = field(repr=False)  # (n, 4, 4), from each frame to its node's

    def at(self, world: np.ndarray) -> np.ndarray:
        return world[self.nodes] @ self.offsets


@dataclass(frozen=True, eq=False)
class Keyframes:
    """Its nodes are only those that tracks move. What lies still between two is folded into an offset."""

    tracks: tuple[Tracks, ...] = field(repr=False)
    rest: np.ndarray = field(repr=False)  # ten numbers for each node, and then the morph weights
    parents: Carried = field(repr=False)  # the frame in which each node moves
    instances: np.ndarray = field(repr=False)
    placements: Carried = field(repr=False)  # of those instances
    joints: Carried = field(repr=False)
    lights: tuple[tuple[int, Light], ...] = field(repr=False)  # each in its node's frame; none, if none moves

    def pose(self, time: float, eye: Point) -> Pose:
        numbers = self.rest.copy()
        for tracks in self.tracks:
            numbers[tracks.places] = tracks.at(time)
        parts, weights = np.split(numbers, [len(UNMOVED) * len(self.parents.nodes)])
        with np.errstate(over="ignore", invalid="ignore"):  # the scene refuses a pose that is not finite
            local = self.parents.offsets @ composed(parts.reshape(-1, len(UNMOVED)))
            world = np.concatenate([chained(local, self.parents.nodes), np.eye(4)[None]])
            lights = tuple(light if node < 0 else light.placed(world[node]) for node, light in self.lights)
            return Pose(self.placements.at(world), self.joints.at(world), weights, lights or None)


def composed(parts: np.ndarray) -> np.ndarray:
    """(n, 4, 4) from (n, 10): scale, then rotate, then translate. A quaternion of no length does not turn."""
    translation, rotation, scale = (parts[:, part] for part in PARTS.values())
    lengths = np.sqrt(np.einsum("ij,ij->i", rotation, rotation) / 2)
    x, y, z, w = rotation.T / np.where(lengths > 0, lengths, 1)
    rows = [
        [1 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 1 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 1 - x * x - y * y],
    ]
    matrices = np.zeros((len(parts), 4, 4))
    matrices[:, :3, :3] = np.transpose(rows, (2, 0, 1)) * scale[:, None, :]
    matrices[:, :3, 3] = translation
    matrices[:, 3, 3] = 1
    return matrices


def chained(local: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Each node's transform times those of its ancestors. A root's parent is -1, and there is no cycle."""
    world, above = local.copy(), parents.copy()
    # Each round doubles the number of ancestors folded into a node, so no depth needs recursion.
    while len(pending := np.flatnonzero(above >= 0)):
        world[pending] = world[above[pending]] @ world[pending]
        above[pending] = above[above[pending]]
    return world


def _slerp(a: np.ndarray, b: np.ndarray, t: np.ndarray) -> np.ndarray:
    """The shorter way between unit quaternions. The result's length is left to `composed`."""
    cosine = np.einsum("ij,ij->i", a, b)[:, None]
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-9)
    return np.sin((1 - t) * angle) * a + np.copysign(np.sin(t * angle), cosine) * b
