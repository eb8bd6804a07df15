"""What measuring one policy on one frame gives."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

# The columns of a measurement's sums over the pixels; see `statistics`. With D the difference of a figure:
FIGURES = ("error", "shadow_error", "flicker", "shadow_flicker")
COLUMNS = (
    *FIGURES,  # Di (T - Di)
    *(f"{figure}_sizes" for figure in FIGURES),  # |Di|
    *(f"{figure}_squares" for figure in FIGURES),  # Di Di
    *("leak", "signed"),  # the error's Di (T - Di) where the pixel is too bright; its Di
    *("ambient", "direct"),  # the reference's luminance
)
# Those that a recipe adds, in its facts: of all reflected light, and of one denoised frame's ambient light.
MORE_COLUMNS = ("total_error", "total_error_sizes", "total_error_squares", "frame_error")
# A piece's parts of the frame's summed squared error, and the middle of its box.
BLAME = np.dtype([("instance", "<i4"), ("leak", "<f8"), ("darkening", "<f8"), ("centre", "<f8", 3)])
PICTURES = ("left", "right", "signed", "map")


@dataclass
class Snapshot:
    """A run's worst frame by `error` or by `flicker`. Pictures are the bytes of JPEG files.

    Left is the reference, or the last frame's residency; right is the policy. `signed` is grey: 128 for no
    difference, and 127 more or less for one of `full_scale` times the reference's mean. Between
    them it follows the root.
    """

    kind: str
    path: int
    frame: int
    score: float
    map_square: list[float]  # the least x and z on the map, and its width in metres
    pictures: dict[str, bytes]

    @property
    def full_scale(self) -> int:
        """Mostly 1, so that maps can be compared."""
        return 4 ** math.ceil(math.log(1.5 * self.score, 4)) if 1 < 1.5 * self.score < math.inf else 1


def rank(score: float, path: int, frame: int) -> tuple[float, int, int]:
    """Of equally bad frames, the first counts as the worst."""
    return score, -path, -frame


@dataclass
class Measurement:
    run: str
    path: int
    frame: int
    facts: dict[str, Any]  # bytes, work, times, the camera, and a hash of all streaming so far
    sums: np.ndarray  # (seeds, COLUMNS)
    blame: np.ndarray
    snapshots: list[Snapshot] = field(default_factory=list)


@dataclass
class Failure:
    run: str
    path: int
    frame: int
    message: str
