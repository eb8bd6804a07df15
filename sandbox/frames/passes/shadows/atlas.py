"""An atlas of shadow maps, in which a map is drawn again only when its view or one of its casters changes."""

import math
from collections.abc import Hashable, Sequence
from typing import Protocol

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.view import View, Views
from kernels.raster.clusters import DrawList
from kernels.raster.depths import EMPTY, DepthRasteriser
from kernels.shadows.changes import Snapshot, find_touched
from kernels.shadows.maps import Maps
from sandbox.device.editing import EditableScene
from sandbox.frames.shot import Shot
from sandbox.scene import checks

_COARSENESS = 0.5  # texels of error in a map, for each pixel of it that the GBuffer is allowed


class Outlook(Hashable, Protocol):
    """What a map looks at. Equal ones have the same map."""

    @property
    def middle(self) -> float:
        """The depth around which receivers lie."""

    @property
    def span(self) -> float:
        """How far from that depth variance maps tell depths apart."""

    def view(self, size: int, error: float) -> View: ...


def usual_size(shot: Shot) -> int:
    """Of a cascade: about a texel for each pixel across the picture."""
    return min(max(1 << (max(shot.size) - 1).bit_length(), 512), 2048)


def checked_least(least_texels: float) -> float:
    return checks.number(least_texels, "least_texels", 0)


def no_maps() -> Maps:
    return Maps(0, 0, Array(0, width=4), Array(0, np.int32), Array(0), 0.0)


class Atlas:
    def __init__(self, size: int, room: int, least_texels: float, caches: bool) -> None:
        """For `room` maps."""
        self.size, self.room, self.maps, self.redrawn = size, room, no_maps(), 0
        self._least_texels, self._caches = least_texels, caches
        self._depths = Buffer.of_size(size, size * room, 1)
        self._held: dict[Outlook, tuple[int, View]] = {}  # with their slots
        self._draws: DrawList | None = None
        self._then: Snapshot | None = None
        self._views: Views | None = None
        self._edits, self.version = 0, object()  # another object once a map has changed

    @property
    def nbytes(self) -> int:
        return self._depths.pixels.nbytes

    def update(self, shot: Shot, wanted: Sequence[Outlook]) -> None:
        """`maps` becomes these, which all differ, and `redrawn` how many of them had to be drawn."""
        scene = shot.scene
        if scene.draw_list is not self._draws or not (self._caches or shot.repeat):
            self._start(shot)
        stale = self._touched(shot) if scene.edits != self._edits else set()
        if list(self._held) != list(wanted):
            stale |= {outlook for outlook in wanted if outlook not in self._held}
            self._hold(wanted, _COARSENESS * shot.lens.error)
        drawn = [outlook for outlook in wanted if outlook in stale]
        self.redrawn, self._edits = len(drawn), scene.edits
        if drawn:
            self.version = object()
            rasteriser = shot.keep("shadow rasteriser", DepthRasteriser)
            drawable = scene.geometry, scene.materials, scene.draw_list
            rasteriser.draw(*drawable, self._views_of(drawn), self._depths, self._choice)

    def _start(self, shot: Shot) -> None:
        scene = shot.scene
        self._held, self._draws, self._edits, self.maps = {}, scene.draw_list, scene.edits, no_maps()
        self._views, self._choice = None, scene.choose(least_pixels=self._least_texels, glass=False)
        if isinstance(scene, EditableScene):
            self._then = Snapshot.of(scene.geometry, scene.draw_list, scene.shapes.rigged)

    def _views_of(self, outlooks: Sequence[Outlook]) -> Views:
        held = [self._held[outlook] for outlook in outlooks]
        return Views.of([view for _, view in held], [(0, slot * self.size) for slot, _ in held])

    def _touched(self, shot: Shot) -> set[Outlook]:
        assert self._then is not None
        self._views, flags = self._views or self._views_of(list(self._held)), Array(len(self._held), np.int32)
        find_touched(shot.scene.geometry, shot.scene.draw_list, self._then, self._views, self._choice, flags)
        return {outlook for outlook, flag in zip(self._held, flags.read(), strict=True) if flag}

    def _hold(self, wanted: Sequence[Outlook], error: float) -> None:
        free = set(range(self.room)) - {self._held[each][0] for each in wanted if each in self._held}
        self._held = {
            each: self._held.get(each) or (free.pop(), each.view(self.size, error)) for each in wanted
        }
        self.version = object()
        rows = [row for each, (_, view) in self._held.items() for row in _rows(view, each)]
        slots = Array.of([slot for slot, _ in self._held.values()], np.int32)
        table = Array.of(np.reshape(rows, (-1, 4)))
        self.maps, self._views = Maps(len(wanted), self.size, table, slots, self._depths.pixels, error), None


def _rows(view: View, outlook: Outlook) -> list[tuple[float, ...]]:
    p = view.projection
    return [
        (*p.eye, view.footprint),
        (*p.to_x, outlook.middle),
        (*p.to_y, outlook.span),
        (*p.forward, not view.orthographic),
    ]


def picture_of(maps: Maps) -> np.ndarray:
    """The maps in a grid, each from white at its nearest depth to dark at its furthest. Black is empty."""
    columns, size = math.isqrt(max(maps.count, 1) - 1) + 1, max(maps.size, 1)
    sheet = np.zeros((-(-max(maps.count, 1) // columns), size, columns, size), np.float32)
    for nth, slot in enumerate(maps.slots.read().tolist()):
        depths = maps.atlas.read(slot * size * size, size * size).reshape(size, size)
        if (drawn := depths < 0.5 * EMPTY).any():
            seen = depths[drawn]
            sheet[nth // columns, :, nth % columns][drawn] = 1 - 0.85 * (seen - seen.min()) / (
                np.ptp(seen) or 1
            )
    return sheet.reshape(-1, columns * size)
