"""Lamps' shadows: a cube of maps for a point, one map for a spot, and cascades for a directional light."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kernels.arrays import Array
from kernels.core.view import View
from kernels.shadows.maps import BORDER, CUBE, NO_MAP, LampMaps
from sandbox.device.lamps import KnownLamps
from sandbox.device.view import axes_towards, pinhole_view
from sandbox.frames.passes.base import frame_pass
from sandbox.frames.passes.shadows.atlas import Atlas, Outlook, checked_least, no_maps, picture_of, usual_size
from sandbox.frames.passes.shadows.fitting import CASCADES, fitted
from sandbox.frames.passes.shadows.memory import latest, uploaded
from sandbox.frames.passes.shadows.seen_lamps import known_lamps, lamps_in_view
from sandbox.frames.shot import Shot
from sandbox.scene import checks

_WIDEST = 0.42  # the cosine of the outer angle, 65°, beyond which a cube has finer texels than one map
_SIDES = [tuple(sign * float(k == axis) for k in range(3)) for axis in range(3) for sign in (1, -1)]


@dataclass
class LampShadows(LampMaps):
    """Kernels take it as `LampMaps`, and ask `lamp_visibility`. Good until the next call that makes it."""

    lamps: tuple[int, ...] = ()  # those that have maps, as numbered on the device
    redrawn: int = 0  # how many maps that call drew

    @classmethod
    def none(cls) -> "LampShadows":
        return cls(no_maps(), Array(0, np.int32, 2))

    def pictures(self) -> dict[str, np.ndarray]:
        return {"depth": picture_of(self.maps)}


class _Pinhole(NamedTuple):
    eye: tuple[float, ...]
    forward: tuple[float, ...]
    slope: float  # the tangent of half the angle that it must hold
    near: float
    far: float
    is_side: bool  # of a cube
    middle: float = 0.0
    span: float = 0.0

    def view(self, size: int, error: float) -> View:
        fov = 2 * math.degrees(math.atan(self.slope * size / (size - 2 * BORDER - 2)))
        return pinhole_view(
            self.eye, axes_towards(self.forward), fov, (size, size), self.near, self.far, error
        )


class _Kept:
    def __init__(self) -> None:
        self.atlas: Atlas | None = None
        self.pinholes: dict[bytes, list[Outlook]] = {}


@frame_pass
def lamp_shadows(
    shot: Shot, *, most: int = 32, size: int | None = None, least_texels: float = 1.0, cache: bool = True
) -> LampShadows:
    """Shadow maps for the `most` lamps that are brightest at the eye, of those that reach into the view.

    Other lamps cast no shadows. By default the maps' `size` is what lets all share an atlas as large as four
    cascades, up to 1024. `least_texels` and `cache` are as for `cascades`.
    """
    most, least_texels = (
        checks.whole(most, "the most lamps with shadows", 0, 1024),
        checked_least(least_texels),
    )
    size = None if size is None else checks.whole(size, "a shadow map's size", 32, 8192)
    lamps, chosen = known_lamps(shot), lamps_in_view(shot)[:most].tolist()
    if not chosen:
        return LampShadows.none()
    kept = shot.keep(("lamp shadows", most, size, least_texels, bool(cache)), _Kept)
    room = latest(shot, "lamp maps", (lamps.identity, most), lambda: _most_maps(lamps, most))
    if kept.atlas is None or kept.atlas.room < room:
        kept.atlas = Atlas(size or _shared_size(shot, room), room, least_texels, bool(cache))
    atlas, last, kept.pinholes = kept.atlas, kept.pinholes, {}
    wanted: list[Outlook] = []
    runs = np.tile([NO_MAP, 0], (len(lamps.table), 1))
    firsts: dict[tuple[Outlook, ...], int] = {}
    for lamp in sorted(chosen):
        if lamps.are_directional[lamp]:
            outlooks: list[Outlook] = [*fitted(shot, lamps.places[lamp], atlas.size)]
        else:
            key = lamps.placing(lamp)
            outlooks = kept.pinholes[key] = last.get(key) or _pinholes(shot, lamps, lamp)
        runs[lamp] = firsts.setdefault(tuple(outlooks), len(wanted)), len(outlooks)
        if runs[lamp, 0] == len(wanted):  # lamps in one place share their maps
            wanted += outlooks
    atlas.update(shot, wanted)
    shot.count_bytes("lamp shadows", atlas.nbytes)
    return LampShadows(
        atlas.maps, uploaded(shot, ("lamp runs", most), runs), tuple(sorted(chosen)), atlas.redrawn
    )


def _shared_size(shot: Shot, room: int) -> int:
    cascade = usual_size(shot)
    return min(max(int(2 * cascade / math.sqrt(room)) // 16 * 16, 64), cascade, 1024)


def _most_maps(lamps: KnownLamps, most: int) -> int:
    counts = np.where(lamps.are_directional, CASCADES, np.where(lamps.cones[1] > _WIDEST, 1, CUBE))
    return int(np.sort(counts * (lamps.powers > 0))[-most:].sum())


def _pinholes(shot: Shot, lamps: KnownLamps, lamp: int) -> list[Outlook]:
    eye, reach = tuple(lamps.places[lamp].tolist()), (shot.view.near, float(lamps.ranges[lamp]))
    axis, cosine = (column[lamp] for column in lamps.cones)
    if cosine > _WIDEST:
        return [
            _Pinhole(eye, tuple(axis.tolist()), max(math.tan(math.acos(min(cosine, 1))), 1e-3), *reach, False)
        ]
    return [_Pinhole(eye, side, 1.0, *reach, True) for side in _SIDES]
