"""The lamps that reach into a frame's view."""

import math

import numpy as np

from sandbox.device.lamps import KnownLamps
from sandbox.frames.passes.shadows.memory import latest
from sandbox.frames.shot import Shot

MARGIN = 1.02  # on the view's sides, for jitter and for a GBuffer of another size


def known_lamps(shot: Shot) -> KnownLamps:
    assert isinstance(shot.lights.lamps, KnownLamps)
    return shot.lights.lamps


def half_slopes(shot: Shot) -> tuple[float, float]:
    """Half the view's width and height at a depth of 1, with the margin."""
    up = MARGIN * math.tan(math.radians(shot.lens.camera.fov) / 2)
    return up * max(shot.size[0] / shot.size[1], shot.view.width / shot.view.height), up


def lamps_in_view(shot: Shot) -> np.ndarray:
    """Their numbers on the device: directional lamps first, and then by their light at the eye."""
    lamps = known_lamps(shot)
    if not lamps.count:
        return np.empty(0, int)
    made_from = lamps.identity, shot.lens.camera, half_slopes(shot)
    return latest(shot, "lamps in view", made_from, lambda: _cull(shot, lamps))


def view_axes(shot: Shot) -> np.ndarray:
    """Right, down and forward, in rows."""
    axes = np.array([shot.view.step_x, shot.view.step_y, shot.view.projection.forward])
    return axes / np.sqrt((axes**2).sum(axis=1, keepdims=True))


def _cull(shot: Shot, lamps: KnownLamps) -> np.ndarray:
    x, y, depth = view_axes(shot) @ (lamps.places - shot.lens.eye).T
    outside = -depth
    for across, slope in zip((x, y), half_slopes(shot), strict=True):
        outside = np.maximum(outside, (np.abs(across) - slope * depth) / math.hypot(slope, 1))
    light = lamps.powers / (x * x + y * y + depth * depth + shot.view.near**2)
    light[lamps.are_directional] = np.inf
    chosen = np.flatnonzero(((outside < lamps.ranges) | lamps.are_directional) & (lamps.powers > 0))
    return chosen[np.argsort(-light[chosen], kind="stable")]
