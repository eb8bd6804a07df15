"""A camera for each frame."""

from collections.abc import Iterable, Sequence
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.camera import Camera

MAX_FRAMES = 1_000_000  # over nine hours at 30 fps
FPS, FOV = 30.0, 60.0
WALKING_PACE = 1.4  # metres a second
EYE_HEIGHT = 1.6
_FAR = 1e12  # metres; float64 still resolves a millimetre here


class Path(Sequence[Camera]):
    """An immutable sequence of cameras, shown at `fps` frames a second. Slices and sums are paths too."""

    def __init__(self, cameras: Camera | Iterable[Camera], fps: float = FPS) -> None:
        self._fps = check_timing(None, None, fps)[2]
        rows = [(*c.eye, *c.target, *c.up, c.fov) for c in checks.items(cameras, "a path's cameras", Camera)]
        self._rows = checks.freeze(np.array(rows, np.float64).reshape(-1, 10))

    @classmethod
    def _of_rows(cls, rows: np.ndarray, fps: float) -> "Path":
        """Cameras are made when asked for, so that a long path costs 80 bytes a frame."""
        path = cls((), fps)
        path._rows = checks.freeze(rows)
        return path

    @property
    def fps(self) -> float:
        return self._fps

    @property
    def rows(self) -> np.ndarray:
        """(frames, 10), read-only: each camera's eye, target, up and fov."""
        return self._rows

    @property
    def eyes(self) -> np.ndarray:
        """(frames, 3), read-only."""
        return self._rows[:, :3]

    @property
    def length(self) -> float:
        """Metres from eye to eye, jumps included."""
        return float(np.linalg.norm(np.diff(self.eyes, axis=0), axis=1).sum())

    @property
    def duration(self) -> float:
        """In seconds."""
        return len(self) / self.fps

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Camera: ...
    @overload
    def __getitem__(self, index: slice) -> "Path": ...
    def __getitem__(self, index: int | slice) -> "Camera | Path":
        if isinstance(index, slice):
            return self._of_rows(self._rows[index], self.fps)
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no frame {index} in a path of {len(self):,}")
        row = self._rows[index]
        return Camera(row[:3], row[3:6], row[9], row[6:9])

    def __add__(self, other: "Path") -> "Path":
        if not isinstance(other, Path):
            return NotImplemented
        if other.fps != self.fps:
            raise InputError(f"cannot join a path at {self.fps:g} fps to one at {other.fps:g} fps")
        return self._of_rows(np.concatenate([self._rows, other._rows]), self.fps)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Path) and self.fps == other.fps and np.array_equal(self._rows, other._rows)

    def __hash__(self) -> int:
        return hash((self.fps, (self._rows + 0.0).tobytes()))  # the sum makes -0 into 0, which it equals

    def __repr__(self) -> str:
        frames = f"{len(self):,} frame{'' if len(self) == 1 else 's'}"
        return f"<Path: {frames} at {self.fps:g} fps, {self.duration:,.1f} s, {self.length:,.1f} m>"


def looking(eyes: np.ndarray, forwards: np.ndarray, fps: float, fov: float) -> Path:
    """Upright cameras at (n, 3) eyes, looking along (n, 3) or (3,) vectors that are not zero."""
    rows = np.empty((len(eyes), 10))
    reach = max(1.0, 1e-6 * np.abs(eyes).max())  # far out, a target too near would round to another direction
    rows[:, :3] = eyes
    rows[:, 3:6] = eyes + reach * forwards / np.linalg.norm(forwards, axis=-1, keepdims=True)
    rows[:, 6:] = (0, 1, 0, check_fov(fov))
    return Path._of_rows(rows, fps)


def held(cameras: Sequence[Camera], counts: np.ndarray, fps: float) -> Path:
    """Each camera for its count of frames."""
    return Path._of_rows(np.repeat(Path(cameras)._rows, counts, axis=0), fps)


def check_timing(
    frames: int | None, speed: float | None, fps: float
) -> tuple[int | None, float | None, float]:
    return (
        None if frames is None else checks.whole(frames, "frames", 1, MAX_FRAMES),
        None if speed is None else check_size(speed, "speed"),
        checks.number(fps, "fps", 0.01, 1000),
    )


def check_size(value: float, what: str) -> float:
    value = checks.number(value, what)
    if not 1 / _FAR <= value <= _FAR:
        limit = "above 0" if value <= 0 else f"between {1 / _FAR:g} and {_FAR:g}"
        raise InputError(f"{what} must be {limit}, not {value:g}")
    return value


def check_fov(fov: float) -> float:
    return Camera((0, 0, 0), (0, 0, -1), fov).fov


def check_points(values: ArrayLike, what: str, *shapes: tuple[int | None, ...]) -> np.ndarray:
    points = checks.floats(values, what, np.float64, *shapes)
    if points.size == 0:
        raise InputError(f"{what} must hold at least one point")
    if np.abs(points).max() > _FAR:
        raise InputError(f"{what} must lie within {_FAR:g} m of the origin, not {np.abs(points).max():g}")
    return points


def frames_for(length: float, speed: float, fps: float) -> int:
    """How many steps of one frame cover the length."""
    steps = np.ceil(length * fps / speed - 1e-9)
    if steps >= MAX_FRAMES:
        raise InputError(
            f"{length:,.6g} m at {speed:g} m/s and {fps:g} fps is {steps:,.0f} frames, and the limit is "
            f"{MAX_FRAMES:,}; give a number of frames or a higher speed"
        )
    return int(steps)
