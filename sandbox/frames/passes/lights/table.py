"""The table of the lamps that reach each part of the view."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from kernels.arrays import Array
from kernels.core.view import View
from kernels.lighting.lamp_table import OCTANTS, LampTable, fill_table
from kernels.runtime import FAR
from sandbox.device.view import pinhole_view
from sandbox.errors import InputError
from sandbox.frames.passes.base import checked_result, frame_pass
from sandbox.frames.passes.shadows.fitting import scene_box
from sandbox.frames.passes.shadows.lamps import LampShadows
from sandbox.frames.passes.shadows.memory import latest, uploaded
from sandbox.frames.passes.shadows.seen_lamps import half_slopes, known_lamps, lamps_in_view, view_axes
from sandbox.frames.shot import Shot
from sandbox.scene import checks

_TILES, _SLICES, _OCTAVES = 144, 32, 10
CUTOFF = 0.02
_FEW = 4  # lamps, which need no cells
_NEVER_MERGED = 64  # lamps in view, up to which all stay exact


@dataclass
class LightTable(LampTable):
    """Kernels take it as `LampTable`. Good for this frame."""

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
    given = checked_result(given, LampShadows, "lamp_shadows")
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
    has_cells = lamps.count > _FEW
    shadowed = shadows.lamps if lamps.count > _NEVER_MERGED else ()
    outlook = (shot.lens.camera, half_slopes(shot), shadowed, _furthest(shot)) if has_cells else None
    make = partial(_new_table, shot, shadowed, cutoff, has_cells)
    return latest(shot, ("light table", cutoff, bool(shadowed)), (lamps.identity, outlook), make)


def _furthest(shot: Shot) -> float:
    return 1.05 * math.hypot(*np.abs(scene_box(shot) - shot.lens.eye).max(axis=0))


def _new_table(shot: Shot, shadowed: tuple[int, ...], cutoff: float, has_cells: bool) -> LightTable:
    lamps, tiles, slices = known_lamps(shot), _tiles(shot), has_cells * _SLICES
    cells, shining = slices * tiles.width * tiles.height, np.flatnonzero(lamps.powers > 0)
    seen = lamps_in_view(shot) if has_cells else shining[:0]
    table = LightTable(
        lamps,
        tiles,
        slices,
        nearest=_furthest(shot) / 2**_OCTAVES,
        per_octave=(_SLICES - 1) / _OCTAVES,
        room=len(seen),
        counts=Array(cells, np.int32, 2),
        lists=Array(cells * len(seen), np.int32),
        stand_ins=Array(2 * OCTANTS * cells, width=4),
        shining=uploaded(shot, "shining lamps", shining),
        shining_count=len(shining),
    )
    if len(seen):
        is_kept = (lamps.ranges < 0.5 * FAR) | (len(seen) <= _NEVER_MERGED)
        is_kept[list(shadowed)], seen = True, np.sort(seen)
        kept = seen[is_kept[seen]]
        ordered = uploaded(shot, "ordered lamps", np.concatenate([kept, seen[~is_kept[seen]]]))
        fill_table(table, ordered, len(seen), len(kept), cutoff)
    return table


def _tiles(shot: Shot) -> View:
    """A view around the frame's, with a pixel for each tile."""
    wide, high = half_slopes(shot)
    rows = min(max(round(math.sqrt(_TILES * high / wide)), 1), _TILES)
    step = max(2 * high / rows, 2 * wide / _TILES)
    fov, size = 2 * math.degrees(math.atan(step * rows / 2)), (math.ceil(2 * wide / step - 1e-6), rows)
    return pinhole_view(shot.lens.eye, view_axes(shot) * [[1], [-1], [1]], fov, size, 0)
