"""Feedback for policies: when it is gathered, from where, and what is remembered of it."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kernels.bvh.forest import LINK_BYTES, TILE_BYTES
from kernels.bvh.layout import ENTRY_BYTES
from kernels.metrics.feedback import EXPOSURE, HITS, LIGHT, NEARNESS, SHADE
from sandbox.device.editing import EditableScene
from sandbox.errors import InputError
from sandbox.policies.request import ABSENT
from sandbox.policies.traffic import Lookout, Terms, Traffic
from sandbox.scene.camera import Camera
from sandbox.streaming.illumination import Illumination
from sandbox.streaming.resident import all_resident
from sandbox.streaming.residents import Residents
from sandbox.streaming.scout import Scout

# A period ends after so many frames, metres or degrees, whichever comes first. Each has one gathering.
FRAMES, METRES, DEGREES = 8, 8.0, 30.0
_JUMP = 2.0  # periods in one frame, which say nothing of what comes next
_BRIEFEST = 1 / 3  # periods that a gathering counts as, when there is one in every frame
_KEPT = 0.5  # of the shares, from one period to the next
_MOST_LOOKOUTS = 16  # each has buffers of its own


@dataclass
class _Turn:
    """Of the policy: a frame, or a round of one that settles."""

    camera: Camera
    last: Camera
    aspect: float
    settle: bool
    illumination: Illumination
    answers: dict[Lookout, Traffic] = field(default_factory=dict)


class Gauge:
    """Does nothing until a policy asks."""

    def __init__(self, residents: Residents) -> None:
        self._residents = residents
        self._scouts: dict[Lookout, Scout] = {}
        self._latest: dict[Lookout, Traffic] = {}
        self._sights: dict[Lookout, tuple[object, ...]] = {}  # all that the latest was gathered of
        self._turn: _Turn | None = None
        self.memory: dict[Any, Any] = {}

    def begin(self, camera: Camera, size: tuple[int, int], settle: bool, illumination: Illumination) -> None:
        last = self._turn.camera if self._turn and not settle else camera
        self._turn = _Turn(camera, last, size[0] / size[1], settle, illumination)

    @property
    def was_read(self) -> bool:
        """Since `begin`."""
        return bool(self._turn and self._turn.answers)

    def terms(self, pieces: np.ndarray) -> Terms:
        residents, shapes = self._residents, self._residents.structure.scene.shapes
        finest = np.where(shapes.traced[pieces], shapes.finest_traced(pieces), ABSENT)
        links, faded = LINK_BYTES + ENTRY_BYTES * ~residents.baked[pieces], LINK_BYTES + ENTRY_BYTES
        return Terms(finest, residents.tiles[pieces], links, faded, TILE_BYTES + LINK_BYTES)

    def traffic(self, lookout: Lookout) -> Traffic:
        turn = self._turn
        assert turn is not None
        if lookout not in turn.answers:
            turn.answers[lookout] = self._latest[lookout] = self._advance(turn, lookout)
        return turn.answers[lookout]

    def _advance(self, turn: _Turn, lookout: Lookout) -> Traffic:
        moved, turned = np.subtract(turn.camera.eye, turn.last.eye), _turn_between(turn.last, turn.camera)
        pace = max(1 / FRAMES, math.hypot(*moved) / METRES, math.degrees(math.hypot(*turned)) / DEGREES)
        pace, traffic = max(pace, turn.settle), self._latest.get(lookout)  # periods in this frame
        if (
            traffic is None
            or max(traffic.progress, pace, lookout.knows_all) >= 1
            or len(traffic.hits) != len(self._residents.held)
        ):
            frames = lookout.ahead / pace if pace <= _JUMP else 0.0
            camera = _moved(turn.camera, frames * moved, frames * turned)
            traffic = self._gather(turn, lookout, camera, max(pace, _BRIEFEST if lookout.knows_all else 1.0))
        return replace(traffic, progress=1.0 if lookout.knows_all else min(traffic.progress + pace, 1.0))

    def _gather(self, turn: _Turn, lookout: Lookout, camera: Camera, periods: float) -> Traffic:
        scene, last = self._residents.structure.scene, self._latest.get(lookout)
        if lookout.knows_all and isinstance(scene, EditableScene):
            raise InputError("the oracle needs a scene that stands still: no animation, and nothing moved")
        if lookout not in self._scouts:
            if len(self._scouts) == _MOST_LOOKOUTS:
                raise InputError(
                    f"a policy may have {_MOST_LOOKOUTS} lookouts; ask with the same in each frame"
                )
            self._scouts[lookout] = Scout()
        scene.add_levels()  # always, so that it does not matter whether another streamer has made them
        self._residents.follow(scene)
        world = all_resident(scene).world if lookout.knows_all else self._residents.world
        number, lights = last.number + 1 if last else 0, turn.illumination.on(scene)
        lanes = self._scouts[lookout](scene, world, lights, camera, turn.aspect, lookout.margin, number)
        hits, light = _normalised(lanes[HITS]), _normalised(lanes[LIGHT])
        for shares, earlier in ((hits, last.hits), (light, last.light)) if last else ():
            if earlier.any():
                shares *= 1 - _KEPT**periods
                shares[: len(earlier)] += _KEPT**periods * earlier
                _normalised(shares)
        sight = camera, turn.aspect, turn.illumination.lighting, scene.edits
        repeats = last.repeats + 1 if last and not turn.settle and sight == self._sights[lookout] else 0
        self._sights[lookout], latest = sight, (lanes[SHADE], lanes[EXPOSURE], lanes[NEARNESS])
        return Traffic(hits, light, *latest, number, periods, repeats, 0.0)


def _normalised(amounts: np.ndarray) -> np.ndarray:
    """In place."""
    amounts /= amounts.sum() or 1
    return amounts


def _turn_between(first: Camera, second: Camera) -> np.ndarray:
    """The axis about which the line of sight turned, as long as the angle."""
    a, b = (np.subtract(camera.target, camera.eye) for camera in (first, second))
    axis = a[[1, 2, 0]] * b[[2, 0, 1]] - a[[2, 0, 1]] * b[[1, 2, 0]]
    sine = math.hypot(*axis)
    return math.atan2(sine, a @ b) * (axis / sine if sine else np.array([0.0, 1.0, 0.0]))


def _moved(camera: Camera, shift: np.ndarray, turn: np.ndarray) -> Camera:
    from scipy.spatial.transform import Rotation  # slow to import, and most policies gather nothing

    eye, sight = camera.eye + shift, np.subtract(camera.target, camera.eye)
    target = eye + (Rotation.from_rotvec(turn).apply(sight) if turn.any() else sight)
    return replace(camera, eye=tuple(eye), target=tuple(target))
