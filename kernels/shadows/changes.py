"""Which shadow maps a moving object has touched: where it was, or where it is."""

from dataclasses import dataclass, replace

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import Geometry
from kernels.core.levels import NO_SHAPE
from kernels.core.view import Views, view_at
from kernels.launch import kernel
from kernels.raster.clusters import DrawList
from kernels.raster.culling import Choice, shape_to_draw
from kernels.runtime import ti


@dataclass
class Snapshot:
    """The draws as they were. It shares what never changes."""

    draws: DrawList
    transforms: Array
    deforms: Array  # for each shape: whether its vertices may have moved

    @classmethod
    def of(cls, geometry: Geometry, draws: DrawList, deforms: np.ndarray) -> "Snapshot":
        then = replace(draws, sources=draws.sources.copy(), draw_boxes=draws.draw_boxes.copy())
        return cls(then, geometry.transforms.copy(), Array.of(deforms, np.int32))


@kernel
def find_touched(
    geometry: Geometry, draws: DrawList, then: Snapshot, views: Views, choice: Choice, touched: Array
) -> None:
    """Raise a flag for each such view, and bring the snapshot up to date."""
    for draw in range(draws.count):
        _, instance, shape, _ = draws.sources[draw]
        changed = shape != then.draws.sources[draw][2]
        if shape != NO_SHAPE:
            changed |= then.deforms[shape] != 0
        for row in range(3 * instance, 3 * instance + 3):
            if (geometry.transforms[row] != then.transforms[row]).any():
                changed, then.transforms[row] = True, geometry.transforms[row]
        if changed:
            for index in range(views.count):
                view = view_at(views, index)
                for state in ti.static((draws, then.draws)):
                    if shape_to_draw(state, view, choice, draw) != NO_SHAPE:
                        touched[index] = 1
            then.draws.sources[draw] = draws.sources[draw]
            for row in ti.static(range(2)):
                then.draws.draw_boxes[2 * draw + row] = draws.draw_boxes[2 * draw + row]
