"""Where to look from, unless the caller says."""

from dataclasses import replace

import numpy as np

from sandbox.frames.settings import Settings
from sandbox.inspector.evidence import distances
from sandbox.inspector.sight import Sight
from sandbox.paths import Path
from sandbox.scene.camera import Camera
from sandbox.streaming.streamer import Streamer

_FOV, _FURTHEST, _BESIDE = 50.0, 250.0, 2.0


def telling_frame(streamer: Streamer, path: Path, settings: Settings) -> int:
    """Of some around the middle, the frame that shows most pieces: a walk often faces a wall."""

    def interest(frame: int) -> float:
        pieces = Sight(streamer, path[frame], replace(settings, size=(64, 36))).drawn.piece
        return len(np.unique(pieces)) + float((pieces >= 0).mean())

    return max(np.unique((np.linspace(0.25, 0.75, 9) * len(path)).astype(int)).tolist(), key=interest)


def overview(streamer: Streamer, player: Camera) -> Camera:
    """From behind and above the player, around what is resident. Indoors or before an object, their own."""
    eye, bounds = np.array(player.eye), streamer.bounds
    low, high = bounds[:, 0].min(axis=0), bounds[:, 1].max(axis=0)
    upwards = Camera(player.eye, eye + np.array([0, streamer.scene.size, 0]), 100)
    if ((eye < low) | (eye > high))[::2].any() or np.isfinite(_depths(streamer, upwards)).mean() > 0.9:
        return player
    near = bounds[streamer.residents.linked] if len(streamer.residents.linked) else bounds
    reach = np.quantile(np.linalg.norm((near.mean(axis=1) - eye)[:, ::2], axis=1), 0.9)
    reach = np.clip(reach, min(streamer.scene.size / 4, 10), _FURTHEST)
    behind = np.cross(player.axes()[0], (0, 1, 0))
    for slope in np.radians([43, 60, 78]):  # as steep as it takes to see into a street or a yard
        place = eye + 2 * reach * (np.cos(slope) * behind + (0, np.sin(slope), 0))
        if np.median(_depths(streamer, Camera(place, player.eye, 8))) > 1.75 * reach:
            break
    return Camera(place, eye + 0.15 * reach * behind, _FOV)


def _depths(streamer: Streamer, camera: Camera) -> np.ndarray:
    return Sight(streamer, camera, Settings(size=(16, 16))).drawn.depth


def close_up(box: np.ndarray, player: Camera, from_below: bool) -> Camera:
    """From the player's side. A player who is right beside it is in the picture too."""
    if distances(box[None], np.array(player.eye))[0] < _BESIDE:
        box = np.array([np.minimum(box[0], player.eye), np.maximum(box[1], player.eye)])
    centre, size = box.mean(axis=0), float(np.linalg.norm(box[1] - box[0])) or 1.0
    towards = (np.array(player.eye) - centre) * (1, 0, 1)
    if np.linalg.norm(towards) < size / 4:
        towards = np.cross(player.axes()[0], (0, 1, 0))
    towards = towards / (np.linalg.norm(towards) or 1) + (0, -0.3 if from_below else 0.5, 0)
    return Camera(centre + 1.7 * size * towards, centre, _FOV)
