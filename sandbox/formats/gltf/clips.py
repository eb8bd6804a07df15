"""Animation clips: their channels, and which of them play."""

from typing import NamedTuple

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.choices import chosen
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry
from sandbox.formats.gltf.nodes import Hierarchy
from sandbox.formats.gltf.rigs import RestWeights
from sandbox.limits import LimitError
from sandbox.scene.keyframes import PARTS, Interpolation

_INTERPOLATIONS: dict[str, Interpolation] = {"STEP": "step", "LINEAR": "linear", "CUBICSPLINE": "cubic"}
_TYPES = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3", "weights": "SCALAR"}

Target = tuple[int, str]  # a node, and one of `_TYPES`


class Channel(NamedTuple):
    """Channels that name the same accessor hold the same array."""

    interpolation: Interpolation
    times: np.ndarray  # (keys, 1)
    values: np.ndarray  # as stored: a key has one or three values, each as long as `rest`
    rest: np.ndarray  # the target's value while nothing plays
    duration: float  # of its clip


class Clips:
    def __init__(self, document: Document, accessors: Accessors, hierarchy: Hierarchy) -> None:
        self._document = document
        self._accessors = accessors
        self._hierarchy = hierarchy
        self._weights = RestWeights(document)
        self.entries = document.root.children("animations")

    def playing(self, choice: str | int | None) -> dict[int, dict[Target, Channel]]:
        """By default the first, and each later one that shares no target with those before it."""
        if choice == "none":
            return {}
        if choice is not None:
            index = chosen(self.entries, choice, "animation")
            return {index: self._channels(self.entries[index])}
        clips: dict[int, dict[Target, Channel]] = {}
        taken: set[Target] = set()
        for index, clip in enumerate(self.entries):
            try:
                if taken.isdisjoint(self._targets(clip)):
                    clips[index] = self._channels(clip)
                    taken.update(clips[index])
            except LimitError:
                raise
            except InputError as error:  # the rest of the file is still of use
                self._document.notes[str(error)] = f"{clip.place} does not play"
        return clips

    def duration(self, clip: Entry) -> float:
        return max((float(self._times(sampler)[-1, 0]) for sampler in clip.children("samplers")), default=0.0)

    def _targets(self, clip: Entry) -> dict[Target, Entry]:
        targets = {}
        for channel in clip.children("channels"):
            target = channel.child("target")
            if "node" in target and target.text("path") in _TYPES:  # others belong to extensions
                targets[target.index("node", self._document.nodes), target.text("path")] = channel
        return targets

    def _channels(self, clip: Entry) -> dict[Target, Channel]:
        samplers, duration = clip.children("samplers"), self.duration(clip)
        channels = {}
        for (node, path), channel in self._targets(clip).items():
            rest = self._rest(node, path)
            if not len(rest):  # weights, for a node without morph targets
                continue
            sampler = channel.follow("sampler", samplers)
            interpolation = sampler.choice("interpolation", _INTERPOLATIONS, "LINEAR")
            times = self._times(sampler)
            rows = (
                len(times) * (3 if interpolation == "cubic" else 1) * (len(rest) if path == "weights" else 1)
            )
            values = self._accessors.read(sampler, "output", _TYPES[path], rows=rows)
            self._document.unpacking(values.nbytes, channel)
            if path == "rotation" and interpolation != "cubic" and not values.any(axis=1).all():
                raise InputError(f"{sampler.place}.output holds a quaternion of zero length")
            channels[node, path] = Channel(interpolation, times, values, rest, duration)
        return channels

    def _rest(self, node: int, path: str) -> np.ndarray:
        entry = self._document.nodes[node]
        if path == "weights":
            return np.array(self._weights.of(entry))
        if self._hierarchy.has_matrix[node]:
            raise InputError(f"{entry.place} has a matrix, so its {path} cannot be animated")
        return self._hierarchy.parts[node, PARTS[path]]

    def _times(self, sampler: Entry) -> np.ndarray:
        times = self._accessors.read(sampler, "input", "SCALAR")
        self._document.unpacking(len(times), sampler)
        if not len(times) or (times[1:] < times[:-1]).any():
            raise InputError(f"{sampler.place}.input must hold times that ascend")
        return times
