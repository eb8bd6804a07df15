"""The table of the lamps that reach each part of the view."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernels.arrays import Array
from kernels.core.view import Projection, View
from kernels.lighting.lamp_table import OCTANTS, LampTable, fill_table
from sandbox.errors import InputError
from sandbox.frames.passes.base import frame_pass
from sandbox.frames.passes.shadows.fitting import scene_box
from sandbox.frames.passes.shadows.lamps import LampShadows
from sandbox.frames.seen_lamps import half_slopes, known_lamps, lamps_in_view
from sandbox.frames.shot import Shot
from sandbox.scene import checks

_TILES, _SLICES, _OCTAVES = 144, 32, 10
CUTOFF = 0.02
_FEW = 4  # lamps, which need no cells
_NEVER_MERGED = 64  # lamps in view, up to which all stay exact


@dataclass
class LightTable(LampTable):
    """Kernels take it as `LampTable`. Good until the next call that makes it."""

    def pictures(self) -> dict[str, np.ndarray]:
        """Each slice's count of lamps over the greatest, the nearest slice at the top left."""
        if not self.slices:
            return {}
        counts = self.counts.read().sum(axis=1).reshape(-1, 8, self.view.height, self.view.width)
        sheet = counts.swapaxes(1, 2).reshape(-1, 8 * self.view.width)
        return {"lamps": sheet / max(sheet.max(), 1)}


def checked_shadows(shot: Shot, given: object) -> LampShadows:
    if given is None:
        return shot.keep("no lamp shadows", LampShadows.none)
    if not isinstance(given, LampShadows):
        raise InputError(f"expected what the lamp_shadows pass gives, not {type(given).__name__}")
    if given.maps.count and given.runs.length != len(known_lamps(shot).table):
        raise InputError("these shadows are of other lamps; call lamp_shadows in each frame")
    return given


@frame_pass
def light_table(shot: Shot, shadows: LampShadows | None = None, *, cutoff: float = CUTOFF) -> LightTable:
    """The lamps that reach each of about 16 x 9 x 32 cells of the view.

    With over 64 lamps in view, a cell merges far lamps that have no range into at most 8 matt, unshadowed
    stand-ins: those that give under `cutoff` of the far lamps' light, and have no map in `shadows`.
    """
    return table_for(shot, checked_shadows(shot, shadows), checks.number(cutoff, "the cutoff", 0, 1))


def table_for(shot: Shot, shadows: LampShadows, cutoff: float) -> LightTable:
    lamps = known_lamps(shot)
    kept: dict[str, Any] = shot.keep(("light table", cutoff), dict)
    has_cells = lamps.count > _FEW
    made_from = (shot.lens.camera, half_slopes(shot), shadows.lamps, _furthest(shot)) if has_cells else None
    if "table" not in kept or kept["table"].lamps is not lamps or kept["from"] != made_from:
        kept["table"], kept["from"] = _new_table(shot, shadows.lamps, cutoff, has_cells), made_from
    return kept["table"]


def _furthest(shot: Shot) -> float:
    return 1.05 * math.hypot(*np.abs(scene_box(shot) - shot.lens.eye).max(axis=0))


def _new_table(shot: Shot, shadowed: tuple[int, ...], cutoff: float, has_cells: bool) -> LightTable:
    lamps, tiles = known_lamps(shot), _tiles(shot)
    seen = lamps_in_view(shot) if has_cells else np.empty(0, int)
    is_kept = np.isin(seen, shadowed) | (len(seen) <= _NEVER_MERGED)
    cells, shining = has_cells * _SLICES * tiles.width * tiles.height, np.flatnonzero(lamps.powers > 0)
    table = LightTable(
        lamps,
        tiles,
        slices=has_cells * _SLICES,
        nearest=_furthest(shot) / 2**_OCTAVES,
        per_octave=(_SLICES - 1) / _OCTAVES,
        room=len(seen),
        counts=Array(cells, np.int32, 2),
        lists=Array(cells * len(seen), np.int32),
        stand_ins=Array(2 * OCTANTS * cells, width=4),
        shining=Array.of(shining, np.int32),
        shining_count=len(shining),
    )
    if len(seen):
        ordered = Array.of(np.concatenate([np.sort(seen[is_kept]), np.sort(seen[~is_kept])]), np.int32)
        fill_table(table, ordered, len(seen), int(is_kept.sum()), cutoff)
    return table


def _tiles(shot: Shot) -> View:
    """The view, with a pixel for each tile."""
    wide, high = half_slopes(shot)
    columns = min(max(round(math.sqrt(_TILES * wide / high)), 1), _TILES)
    rows, (right, up, forward) = _TILES // columns, shot.lens.camera.axes()
    across, down, x, y = 2 * wide / columns, 2 * high / rows, (columns - 1) / 2, (rows - 1) / 2
    projection = Projection(shot.lens.eye, x * forward + right / across, y * forward - up / down, forward)
    corner = forward - x * across * right + y * down * up
    return View(projection, corner, across * right, -down * up, columns, rows, 0.0, 0.0, 0.0)
