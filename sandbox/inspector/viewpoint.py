"""Where to look from, unless the caller says."""

from dataclasses import replace

import numpy as np

from sandbox.frames.settings import Settings
from sandbox.inspector.sight import Sight
from sandbox.paths import Path
from sandbox.scene.camera import Camera
from sandbox.streaming.streamer import Streamer

_FOV, _FURTHEST = 50.0, 250.0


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
    if ((eye < low) | (eye > high))[::2].any() or (
        Sight(streamer, upwards, Settings(size=(16, 16))).drawn.piece >= 0
    ).mean() > 0.9:
        return player
    near = bounds[streamer.residents.linked] if len(streamer.residents.linked) else bounds
    reach = np.quantile(np.linalg.norm((near.mean(axis=1) - eye)[:, ::2], axis=1), 0.9)
    reach = np.clip(reach, min(streamer.scene.size / 4, 10), _FURTHEST)
    behind = np.cross(player.axes()[0], (0, 1, 0))
    return Camera(eye + reach * (1.45 * behind + (0, 1.35, 0)), eye + 0.15 * reach * behind, _FOV)


def close_up(box: np.ndarray, player: Camera) -> Camera:
    """From the player's side, and from above unless the player is near and above it."""
    centre, size = box.mean(axis=0), float(np.linalg.norm(box[1] - box[0])) or 1.0
    towards = (np.array(player.eye) - centre) * (1, 0, 1)
    if np.linalg.norm(towards) < size / 4:
        towards = np.cross(player.axes()[0], (0, 1, 0))
    towards = towards / (np.linalg.norm(towards) or 1) + (0, 0.5, 0)
    return Camera(centre + 1.7 * size * towards, centre, _FOV)
