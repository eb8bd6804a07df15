"""The lamps that reach into a frame's view."""

import numpy as np

from sandbox.device.lamps import KnownLamps
from sandbox.frames.shot import Shot

MARGIN = 1.02  # on the view's sides, for jitter and for a GBuffer of another size


def known_lamps(shot: Shot) -> KnownLamps:
    assert isinstance(shot.lights.lamps, KnownLamps)
    return shot.lights.lamps


def half_slopes(shot: Shot) -> tuple[float, float]:
    """Half the view's width and height at a depth of 1, with the margin."""
    up = MARGIN * np.tan(np.radians(shot.lens.camera.fov) / 2)
    return up * max(shot.size[0] / shot.size[1], shot.view.width / shot.view.height), up


def lamps_in_view(shot: Shot) -> np.ndarray:
    """Their numbers on the device: directional lamps first, and then by their light at the eye."""
    lamps = known_lamps(shot)
    if not lamps.count:
        return np.empty(0, int)
    view, offsets, slopes = shot.view, lamps.places - shot.lens.eye, np.array(half_slopes(shot))
    axes = np.array([view.step_x, view.step_y, view.projection.forward])
    seen = offsets @ (axes.T / np.linalg.norm(axes, axis=1))
    outside = ((np.abs(seen[:, :2]) - slopes * seen[:, 2:]) / np.hypot(slopes, 1)).max(axis=1)
    reaching = (np.maximum(outside, -seen[:, 2]) < lamps.ranges) | lamps.are_directional
    light = np.where(lamps.are_directional, np.inf, lamps.powers / ((offsets**2).sum(axis=1) + view.near**2))
    chosen = np.flatnonzero(reaching & (lamps.powers > 0))
    return chosen[np.argsort(-light[chosen], kind="stable")]
