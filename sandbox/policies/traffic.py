"""What only a streamer can tell a policy: what light paths met, and the terms on which instances are held."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from sandbox.policies.parameters import between, check


@dataclass(frozen=True)
class Lookout:
    """Where feedback is gathered from."""

    ahead: float = 0.0  # the camera goes on moving and turning for so many periods between gatherings
    margin: float = 0.0  # degrees added to the left and the right of the view
    knows_all: bool = False  # rays meet the whole scene, in every frame. No game could do that

    def __post_init__(self) -> None:
        check(self, ahead=between(0, 8), margin=between(0, 90))


@dataclass(frozen=True, eq=False)
class Traffic:
    """Read-only arrays with a row for each of the scene's instances: index them with `view.instances`."""

    # Recent shares, each adding up to 1 unless nothing was met.
    hits: np.ndarray  # of the first bounce's hits
    light: np.ndarray  # of the bounced light, by the instance that sent it to the visible surface
    # Of the latest gathering, over the picture's GI, and weighted by how much squared error they stand for.
    shade: np.ndarray  # the light that would change if the instance were gone; 0 if it is absent
    exposure: np.ndarray  # the light at stake on rays that got as far as its box, whether it is there or not
    nearness: np.ndarray  # the same, each ray's over the metres that it had come
    number: int  # of gatherings before the latest
    periods: float  # how much the one before has aged: 1 as a rule, and more after a jump
    repeats: int  # how many before it, in a row, had the very same camera, light and scene
    progress: float  # the share of the way to the next that is gone with this frame

    def __post_init__(self) -> None:
        for array in (self.hits, self.light, self.shade, self.exposure, self.nearness):
            array.flags.writeable = False


@dataclass(frozen=True, eq=False)
class Terms:
    """For a view's n instances: what they may hold, and what they cost in the top level."""

    finest: np.ndarray  # (n,) the finest level that rays may meet, or ABSENT
    tile: np.ndarray  # (n,) equal for those that share one
    link_bytes: np.ndarray  # (n,) with one level
    blended_bytes: int  # for each level, with a `second`
    tile_bytes: int  # at most, for each tile and for the tree over them


class Gauge(Protocol):
    """A streamer's side of the view."""

    memory: dict[Any, Any]

    def terms(self, pieces: np.ndarray) -> Terms: ...

    def traffic(self, lookout: Lookout) -> Traffic:
        """Gathers, if that is due."""
