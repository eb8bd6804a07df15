"""What the playing channels move, gathered into one `Keyframes`."""

from collections import defaultdict

import numpy as np

from sandbox.formats.gltf.clips import Channel, Target
from sandbox.formats.gltf.nodes import Hierarchy, climbed
from sandbox.scene.checks import freeze
from sandbox.scene.keyframes import PARTS, UNMOVED, Carried, Interpolation, Keyframes, Tracks, chained
from sandbox.scene.light import Light


class Motion:
    """The `add` methods hand it whatever may move, and `keyframes` then gives the animation."""

    def __init__(self, hierarchy: Hierarchy, channels: dict[Target, Channel]) -> None:
        self._channels = {key: channel for key, channel in channels.items() if _moves(channel, key[1])}
        moved = np.array(sorted({node for node, path in self._channels if path != "weights"}), int)
        # With the tree cut above each moved node, every other node is fixed to the root of its own part.
        # The row after the last node is the world, which a parent of -1 finds.
        parents, local = np.append(hierarchy.parents, -1), np.concatenate([hierarchy.local, np.eye(4)[None]])
        parents[moved], local[moved] = -1, np.eye(4)
        numbers = np.full(len(parents), -1)
        numbers[moved] = np.arange(len(moved))
        self._carriers, self._offsets = numbers[climbed(parents)[0]], chained(local, parents)
        self._parents = self._carried([(hierarchy.parents[moved], np.eye(4))])
        self._rest = hierarchy.parts[moved].ravel()
        self._instances: list[np.ndarray] = []
        self._placements: list[tuple[np.ndarray, np.ndarray]] = []
        self._joints: list[tuple[np.ndarray, np.ndarray]] = []
        self._first_joints: dict[object, int] = {}
        self._joint_count = 0
        self._weights: list[float] = []
        self._first_weights: dict[int, int] = {}

    def moves(self, nodes: int | np.ndarray) -> bool:
        return bool((self._carriers[nodes] >= 0).any())

    def morphs(self, node: int) -> bool:
        return (node, "weights") in self._channels

    def add_instances(self, node: int, first: int, offsets: np.ndarray) -> None:
        if self.moves(node):
            self._instances.append(first + np.arange(len(offsets)))
            self._placements.append((np.full(len(offsets), node), offsets))

    def add_joints(self, skin: object, nodes: np.ndarray, offsets: np.ndarray) -> int:
        """The place of the skin's first joint in a pose."""
        if skin not in self._first_joints:
            self._first_joints[skin] = self._joint_count
            self._joint_count += len(nodes)
            self._joints.append((nodes, offsets))
        return self._first_joints[skin]

    def add_weights(self, node: int) -> int:
        """The place of the node's first morph weight in a pose."""
        if node not in self._first_weights:
            self._first_weights[node] = len(self._weights)
            self._weights += self._channels[node, "weights"].rest.tolist()
        return self._first_weights[node]

    def keyframes(self, lights: dict[int, Light]) -> Keyframes | None:
        """None if nothing that is shown moves. Each light is in the frame of its node."""
        if not any(map(self.moves, lights)):
            lights = {}
        if not (self._instances or self._joints or self._weights or lights):
            return None
        return Keyframes(
            self._tracks(),
            freeze(np.concatenate([self._rest, self._weights])),
            self._parents,
            freeze(np.concatenate([np.empty(0, int), *self._instances])),
            self._carried(self._placements),
            self._carried(self._joints),
            tuple((int(self._carriers[n]), light.placed(self._offsets[n])) for n, light in lights.items()),
        )

    def _carried(self, frames: list[tuple[np.ndarray, np.ndarray]]) -> Carried:
        carriers = [np.empty(0, int), *(self._carriers[nodes] for nodes, _ in frames)]
        offsets = [np.empty((0, 4, 4)), *(self._offsets[nodes] @ offsets for nodes, offsets in frames)]
        return Carried(freeze(np.concatenate(carriers)), freeze(np.concatenate(offsets)))

    def _tracks(self) -> tuple[Tracks, ...]:
        kinds: dict[tuple[Interpolation, bool, int], dict[int, Channel]] = defaultdict(dict)
        for (node, path), channel in self._channels.items():
            if path != "weights":
                place = len(UNMOVED) * self._carriers[node] + PARTS[path].start
            elif node in self._first_weights:
                place = len(self._rest) + self._first_weights[node]
            else:
                continue
            kinds[channel.interpolation, path == "rotation", len(channel.rest)][place] = channel
        return tuple(_batched(channels, *kind) for kind, channels in kinds.items())


def _moves(channel: Channel, path: str) -> bool:
    """Exporters that bake a clip write a channel for every node, and most only repeat the rest pose."""
    values, rest = channel.values.reshape(-1, len(channel.rest)), channel.rest
    if channel.interpolation == "cubic":
        if values[0::3].any() or values[2::3].any():
            return True
        values = values[1::3]
    if path == "rotation":
        values = values * np.where(values @ rest < 0, -1, 1)[:, None]
    return bool((np.abs(values - rest) > 2e-7 * np.abs(rest).max()).any())  # the rounding of float32


def _batched(
    channels: dict[int, Channel], interpolation: Interpolation, rotations: bool, width: int
) -> Tracks:
    """`channels` are by the place of the first number that each replaces."""
    times, timelines, key_starts = _pooled([channel.times for channel in channels.values()], 1)
    values, owners, row_starts = _pooled([channel.values for channel in channels.values()], width)
    if rotations and interpolation == "linear":
        values /= np.linalg.norm(values, axis=1, keepdims=True)
    arrays = (
        np.repeat(np.arange(len(key_starts) - 1), np.diff(key_starts)) + 1j * times[:, 0],
        values,
        timelines,
        np.array([key_starts[timelines], key_starts[timelines + 1] - 1]),
        row_starts[owners],
        np.array([channel.duration for channel in channels.values()]),
        np.array(list(channels))[:, None] + np.arange(width),
    )
    return Tracks(interpolation, rotations, *map(freeze, arrays))


def _pooled(arrays: list[np.ndarray], width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of the distinct arrays; which of those each given one is; and where each starts."""
    distinct = {id(array): array.reshape(-1, width) for array in arrays}
    numbers = {key: number for number, key in enumerate(distinct)}
    starts = np.cumsum([0, *map(len, distinct.values())])
    rows = np.concatenate(list(distinct.values()), dtype=np.float64)
    return rows, np.array([numbers[id(array)] for array in arrays]), starts
