"""The textures that effects name by a word. Each is white, and has its shape in its alpha."""

from functools import cache

import numpy as np

from sandbox.scene.material import Texture
from sandbox.worlds.patterns import noise

_SIZE = 256
_Y, _X = (np.mgrid[:_SIZE, :_SIZE] + 0.5) * (2 / _SIZE) - 1
_RADIUS, _ANGLE = np.hypot(_X, _Y), np.arctan2(_Y, _X)


def _line(distance: np.ndarray, width: float | np.ndarray) -> np.ndarray:
    return np.clip((width - np.abs(distance)) * _SIZE / 2 + 0.5, 0, 1)


def _splat() -> np.ndarray:
    blot = np.clip(25 * (0.42 + 0.1 * noise(_SIZE, 11, 2.0) - _RADIUS), 0, 1)
    for radius, angle, size in np.random.default_rng(3).random((36, 3)):
        x, y = (0.45 + 0.45 * radius) * np.array([np.cos(7 * angle), np.sin(7 * angle)])
        blot = np.maximum(blot, _line(np.hypot(_X - x, _Y - y), 0.008 + 0.06 * size**2 * (1 - radius)))
    return blot


def _cracks() -> np.ndarray:
    seeds = np.random.default_rng(5).normal(0, 0.4, (48, 2))
    x, y = _X + 0.02 * noise(_SIZE, 6, 1.7), _Y + 0.02 * noise(_SIZE, 7, 1.7)
    first, second = np.sort(np.hypot(x[..., None] - seeds[:, 0], y[..., None] - seeds[:, 1]))[..., :2].T
    return _line((second - first).T, 0.035 * (0.8 - _RADIUS)) * np.clip(6 * (0.9 - _RADIUS), 0, 1)


def _runes() -> np.ndarray:
    lines = [
        _line(_RADIUS - radius, width) for radius, width in ((0.94, 0.012), (0.72, 0.008), (0.36, 0.008))
    ]
    for angle in np.arange(6) * np.pi / 3:
        lines.append(_line(_X * np.cos(angle) + _Y * np.sin(angle) - 0.36, 0.007) * (_RADIUS < 0.72))
    sign, across = np.divmod((_ANGLE / (2 * np.pi) + 0.5) * 24, 1)
    across, along = (across - 0.5) * 0.217, _RADIUS - 0.83
    for slant, shift in np.random.default_rng(8).integers(-1, 2, (3, 2, 25))[:, :, sign.astype(int)]:
        stroke = _line(across - 0.7 * slant * along - 0.03 * shift, 0.008)
        lines.append(stroke * (np.abs(along) < 0.065) * (np.abs(across) < 0.06))
    return np.maximum(np.max(lines, axis=0), 0.1 * np.clip(1 - np.abs(_RADIUS - 0.8) / 0.2, 0, 1))


def _puff() -> np.ndarray:
    body = np.clip(1 - _RADIUS**2, 0, 1) ** 2
    return body * np.clip(0.45 + 0.4 * body + 0.3 * noise(_SIZE, 14, 1.7), 0, 1)


def _patches() -> np.ndarray:
    edge = np.clip(8 * (1 - np.maximum(np.abs(_X), np.abs(_Y))), 0, 1)
    return edge * np.clip(0.55 + 0.22 * noise(_SIZE, 16, 1.9), 0.15, 1)


_SHAPES = {
    "splat": _splat,
    "scorch": lambda: np.clip(1.7 * (1 - _RADIUS), 0, 1) ** 1.5 * (1 + 0.25 * noise(_SIZE, 12, 1.3)),
    "cracks": _cracks,
    "runes": _runes,
    "ring": lambda: np.clip(1 - ((_RADIUS - 0.8) / 0.18) ** 2, 0, 1) ** 3,
    "disc": lambda: np.clip(1 - _RADIUS**2, 0, 1) ** 2,
    "square": lambda: np.ones((1, 1)),
    "puff": _puff,
    "puddle": lambda: np.clip(2 * (1 - _RADIUS), 0, 1) * (1 + 0.25 * noise(_SIZE, 15, 2.1)),
    "patches": _patches,
}


@cache
def pattern(name: str) -> Texture:
    alpha = (255 * _SHAPES[name]().clip(0, 1) + 0.5).astype(np.uint8)
    return Texture(np.dstack([np.full_like(alpha, 255), alpha]), name, ("clamp", "clamp"))
