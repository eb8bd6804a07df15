"""The resident map, following the player, with a mark for a camera that has left it."""

import numpy as np

from sandbox.policies import reach_of
from sandbox.scene.camera import Camera
from sandbox.streaming.streamer import Streamer
from sandbox.study.lettering import blend
from sandbox.study.resident_map import ResidentMap, inset

_CELL = 64.0  # metres; the map moves in such steps, since a new one takes a while
_MARK, _RIM = (255, 140, 40), (13, 16, 22)


class _AreaMap(ResidentMap):
    """Framed by two corners, which are no path to be drawn."""

    def __init__(self, bounds: np.ndarray, corners: np.ndarray, pixels: int, aspect: float) -> None:
        super().__init__(bounds, corners, pixels, aspect=aspect)
        self._path = self._path[0][:0], self._path[1][:0]


class Chart:
    def __init__(self, streamer: Streamer) -> None:
        self._streamer, self._made_for = streamer, ()
        self._extent = streamer.catalog.pieces.scene.bounds
        self._reach = reach_of(streamer.policy, 0)

    def over(self, pixels: np.ndarray, player: Camera, camera: Camera, lines: list[str]) -> np.ndarray:
        """A copy of the picture, with the map in a corner."""
        height, width = pixels.shape[:2]
        corners = self._corners(np.array([player.eye, camera.eye]))
        if (key := (width, height, *corners.ravel())) != self._made_for:
            side = int(np.clip(min(height * 2 // 5, width // 2), 1, 1024))
            self._map, self._made_for = _AreaMap(self._streamer.bounds, corners, side, width / height), key
        image = self._map.of_streamer(self._streamer, player)
        if camera != player:
            self._mark(image, camera)
        return inset(pixels, image, lines)

    def _corners(self, eyes: np.ndarray) -> np.ndarray:
        """Around both eyes and the policy's reach, as far as the scene goes."""
        low, high = self._extent
        cell = min(_CELL, np.linalg.norm(high - low) / 8)
        first, last = np.floor(eyes.min(axis=0) / cell) * cell, np.ceil(eyes.max(axis=0) / cell) * cell
        margin = max(self._reach - _CELL, 0)  # the map adds surroundings of its own
        corners = (
            np.minimum(first, np.maximum(first - margin, low)),
            np.maximum(last, np.minimum(last + margin, high)),
        )
        return np.array(corners) * (1, 0, 1)

    def _mark(self, image: np.ndarray, camera: Camera) -> None:
        """An arrowhead."""
        column, row = (np.array(camera.eye[::2]) - self._map.corner) * self._map.scale
        reach = max(5, len(image) // 20)
        top, left = int(row) - reach, int(column) - reach
        steps = np.arange(2 * reach + 1) + 0.5
        x, y = steps + left - column, steps[:, None] + top - row
        right_x, _, right_z = camera.axes()[0]
        ahead, aside = x * right_z - y * right_x, np.abs(x * right_x + y * right_z)
        depth = np.minimum(0.4 * (0.65 * reach - ahead) - aside, 0.9 * (ahead + 0.25 * reach) + 0.5 * aside)
        blend(image, top, left, (depth + 1.7).clip(0, 1), _RIM)
        blend(image, top, left, (depth + 0.5).clip(0, 1), _MARK)
