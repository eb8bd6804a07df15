"""A recipe's final picture, with its history along the path: under a policy, against all resident."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.metrics.flip import Flip
from sandbox.frames.cooking import results_of
from sandbox.frames.display import metered_exposure, show_radiance
from sandbox.frames.shot import Shot


@dataclass
class Played:
    lit: np.ndarray  # the radiance as `combine` gave it
    radiance: np.ndarray
    shown: np.ndarray | None

    @classmethod
    def of(cls, recipe: Callable[[Shot], Any], shot: Shot) -> "Played":
        radiance, shown = results_of(recipe, shot)
        lit: Buffer = shot.parts.get("total", radiance)
        return cls(lit.read(), radiance.read(), shown.read() if shown else None)

    def fingerprint(self) -> str:
        return hashlib.sha256((self.radiance if self.shown is None else self.shown).tobytes()).hexdigest()[
            :32
        ]

    def pictures(self, stops: float) -> list[np.ndarray]:
        """Before the passes that follow `combine`, and after them."""
        if self.shown is None:
            return [show_radiance(self.lit, stops), show_radiance(self.radiance, stops)]
        return [show_radiance(self.lit, stops), (self.shown.clip(0, 1) * 255 + 0.5).astype(np.uint8)]


def flips(played: Played, twin: Played, stops: float | None) -> dict[str, float]:
    """`twin` had all resident, and sets the exposure of pictures that the recipe does not expose itself."""
    stops = metered_exposure(twin.lit) if stops is None else stops
    pairs = zip(twin.pictures(stops), played.pictures(stops), strict=True)
    return dict(zip(("lit_flip", "final_flip"), (_flip(*pair) for pair in pairs), strict=True))


def _flip(reference: np.ndarray, test: np.ndarray) -> float:
    flip = Flip(reference.shape[1], reference.shape[0])
    flip.set_reference(_words(reference))
    return flip(_words(test))


def _words(picture: np.ndarray) -> Array:
    return Array.of(picture.reshape(-1, 3) @ [1, 2**8, 2**16], np.int32)
