"""A rat's skeleton, and how it runs. It faces +Z, on the ground at Y = 0."""

import numpy as np

from sandbox.worlds.shapes import points, unit

STRIDE = 0.3  # metres from one footfall to the next
CYCLE = 2  # strides to one sway of the tail, after which all repeats
_STANCE = 0.32  # the share of a stride for which a foot is down


def chains(strides: np.ndarray, vigour: float = 1) -> list[np.ndarray]:
    """The spine, the tail and four legs after so many strides, each (n, points, 3). No vigour is at rest.

    A joint carries the bone from each point to the next. Joints are numbered in this order.
    """

    def wave(lag: float | np.ndarray, period: float = 1) -> np.ndarray:
        return vigour * np.cos(2 * np.pi * (strides[:, None] - lag) / period)

    # It bounds: the back arches as the hind feet come forward, and stretches as they push off.
    lift = wave(np.array([0.85, 0.9, 0.4, 0.55])) * (0.004, 0.008, 0.005, 0.003)
    gather = wave(0.9) * (0.011, 0.002, -0.003, -0.003)
    spine = points(0, (0.06, 0.07, 0.062, 0.046), (-0.125, -0.03, 0.065, 0.155)) + points(0, lift, gather)
    along = np.linspace(0, 1, 5)
    whip = wave(0.85 + 0.8 * along) * 0.009 * along
    tail = spine[:, :1] + points(
        wave(1.3 * along, CYCLE) * 0.04 * along, whip - (0, 0.02, 0.032, 0.036, 0.034), -0.24 * along
    )
    legs = []
    for side in (-1, 1):
        hip = spine[:, 0] + 0.45 * (spine[:, 1] - spine[:, 0]) + (side * 0.026, 0, 0)
        shoulder = spine[:, 2] + (side * 0.019, -0.006, -0.022)
        legs.append(_leg(hip, (side * 0.036, -0.085), 0.04, 0.036, strides + 0.03 * side, vigour))
        legs.append(_leg(shoulder, (side * 0.021, 0.045), -0.032, 0.02, strides - 0.5 + 0.06 * side, vigour))
    return [spine, tail, *legs]


def joint_table(samples: int = 96) -> np.ndarray:
    """(samples + 1, joints, 4, 4): the joints at even steps of a cycle, with the first again at its end."""
    rest = _bones(chains(np.zeros(1), vigour=0))
    return _bones(chains(np.linspace(0, CYCLE, samples + 1))) @ np.linalg.inv(rest)


def _leg(
    top: np.ndarray, stand: tuple[float, float], bone: float, foot: float, strides: np.ndarray, vigour: float
) -> np.ndarray:
    """Top, knee, ankle and toe. `stand` is the ankle's x and z at rest. A negative `bone` bends backwards."""
    phase = strides % 1
    swing = np.maximum(phase - _STANCE, 0) / (1 - _STANCE)
    # A foot that is down moves back as fast as the ground does. In the air it makes up a whole stride.
    ahead = vigour * STRIDE * (_STANCE / 2 - phase + swing * swing * (3 - 2 * swing))
    raised = vigour * np.sin(np.pi * swing)
    ankle = points(stand[0], 0.006 + 0.022 * raised, stand[1] + 0.85 * ahead)
    curl = 0.08 + 0.8 * raised**2 * (1 - swing)
    toe = ankle + foot * points(0, -np.sin(curl), np.cos(curl))
    span = ankle - top
    bend = np.sqrt(np.maximum(bone**2 - (span**2).sum(axis=1, keepdims=True) / 4, 0.006**2))
    knee = top + span / 2 + np.sign(bone) * bend * unit(np.cross(span, (1, 0, 0)))
    return np.stack([top, knee, ankle, toe], axis=1)


def _bones(skeleton: list[np.ndarray]) -> np.ndarray:
    """A frame for each bone, whose Z is as long as the bone, so that the skin stretches with it."""
    start = np.concatenate([chain[:, :-1] for chain in skeleton], axis=1)
    z = np.concatenate([np.diff(chain, axis=1) for chain in skeleton], axis=1)
    y = unit(np.cross(z, (1, 0, 0)))
    frames = np.zeros((*z.shape[:2], 4, 4))
    frames[..., :3, :], frames[..., 3, 3] = np.stack([unit(np.cross(y, z)), y, z, start], axis=-1), 1
    return frames
