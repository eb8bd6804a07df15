"""Keys and the mouse, turned into a camera."""

import math

import numpy as np

from sandbox.scene.camera import Camera

# To the right, up, ahead, and turning right.
_STEERING = {
    **dict.fromkeys(("w", "arrowup"), (0, 0, 1, 0)),
    **dict.fromkeys(("s", "arrowdown"), (0, 0, -1, 0)),
    **dict.fromkeys(("e", "pageup"), (0, 1, 0, 0)),
    **dict.fromkeys(("q", "pagedown"), (0, -1, 0, 0)),
    "d": (1, 0, 0, 0),
    "a": (-1, 0, 0, 0),
    "arrowright": (0, 0, 0, 1),
    "arrowleft": (0, 0, 0, -1),
}
_TURNING = math.radians(70)  # in a second
_STEEPEST = math.radians(89)
_HASTE, _WHEEL = 4.0, 1.25  # what Shift, and a notch of the wheel, multiply the speed by


class Pilot:
    """It walks on the level, wherever it looks, and through walls. Keys are named in lower case."""

    def __init__(self, camera: Camera, speed: float) -> None:
        self.camera, self.speed = camera, speed
        self._held: set[str] = set()
        self._pressed: set[str] = set()  # since the last frame, so that a tap between two frames counts
        self._dragged = np.zeros(2)

    @property
    def is_steered(self) -> bool:
        return bool(self._steering().any() or self._dragged.any())

    def holds(self, key: str) -> bool:
        return key in self._held

    def press(self, key: str, is_repeat: bool = False) -> None:
        self._held.add(key)
        if not is_repeat:
            self._pressed.add(key)

    def release(self, key: str) -> None:
        self._held.discard(key)

    def release_all(self) -> None:
        self._held.clear()

    def drag(self, right: float, down: float) -> None:
        """In heights of the picture."""
        self._dragged += (right, down)

    def scroll(self, notches: float) -> None:
        self.speed = float(np.clip(self.speed * _WHEEL ** np.clip(notches, -4, 4), 1e-9, 1e6))

    def advance(self, seconds: float) -> bool:
        """Gives whether the camera has moved."""
        if moves := self.is_steered:
            self.camera = self._moved(seconds)
        self._pressed.clear()
        self._dragged[:] = 0
        return moves

    def _steering(self) -> np.ndarray:
        keys = (self._held | self._pressed) & _STEERING.keys()
        return np.sum([(0, 0, 0, 0), *(_STEERING[key] for key in keys)], axis=0).clip(-1, 1)

    def _moved(self, seconds: float) -> Camera:
        camera, steering = self.camera, self._steering()
        _, up, forward = camera.axes()
        heading = forward if abs(forward[1]) < 1 - 1e-9 else -forward[1] * up  # straight down has none
        turn, nod = self._dragged * 1.5 * math.radians(camera.fov)
        yaw = math.atan2(heading[0], -heading[2]) + turn + steering[3] * _TURNING * seconds
        pitch = np.clip(math.asin(np.clip(forward[1], -1, 1)) - nod, -_STEEPEST, _STEEPEST)
        ahead, right = np.array([math.sin(yaw), 0, -math.cos(yaw)]), (math.cos(yaw), 0, math.sin(yaw))
        way = steering[:3] @ np.array([right, (0, 1, 0), ahead]) / (np.linalg.norm(steering[:3]) or 1)
        haste = _HASTE if "shift" in self._held | self._pressed else 1
        eye = camera.eye + way * self.speed * haste * seconds
        forward = math.cos(pitch) * ahead + (0, math.sin(pitch), 0)
        return Camera(tuple(eye), tuple(eye + forward * math.dist(camera.eye, camera.target)), camera.fov)
