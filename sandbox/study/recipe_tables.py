"""What a run's figures gain and lose when it has a recipe."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sandbox.study.keeping.rows import MORE_COLUMNS, Measurement
from sandbox.study.statistics import root, squared
from sandbox.study.tables import SUMMARY_COLUMNS, Figures

FINAL_COLUMNS = ["lit_flip", "final_flip"]
_UNMEASURED = ["nodes_per_ray", "triangles_per_ray"]
_ENDS = ("", "_low", "_high")
_AFTER = {
    "shadow_error_high": [f"{name}_error{end}" for name in ("total", "frame") for end in _ENDS],
    "flip": FINAL_COLUMNS,
    "peak_bytes": ["bvh_bytes", "pass_bytes"],
    "light_seconds": ["frame_seconds", "bake_seconds"],
}


def summary_columns(final: bool) -> list[str]:
    names = [name for old in SUMMARY_COLUMNS for name in (old, *_AFTER.get(old, ()))]
    return [name for name in names if name not in _UNMEASURED and (final or name not in FINAL_COLUMNS)]


class RecipeFigures(Figures):
    def __init__(self, measurements: Sequence[Measurement]) -> None:
        super().__init__(measurements)
        more = np.array(self._facts.pop("more_sums").tolist()).transpose(2, 0, 1)
        self._sums |= dict(zip(MORE_COLUMNS, more, strict=True))
        self._held = pd.DataFrame(self._facts.pop("held").tolist(), self._facts.index).fillna(0)
        self._facts = self._facts.drop(columns="fingerprint").assign(rays=0, nodes=0, triangles_tested=0)

    def memory(self) -> dict[str, float]:
        """Mean bytes, by what holds them."""
        return {"BVH": self._facts["bvh_bytes"].mean()} | self._held.mean().to_dict()

    def frames(self) -> pd.DataFrame:
        table = super().frames().drop(columns=_UNMEASURED)
        for figure in ("frame_error", "total_error"):
            table.insert(table.columns.get_loc("flicker"), figure, root(squared(*self._terms(figure))))
        for name in _AFTER["light_seconds"]:
            table[name] = table.pop(name).astype(float)
        return table

    def summary(self) -> dict[str, Any]:
        """Times are of later frames, if there are any."""
        row, frames = super().summary(), self.frames()
        figures = *self._interval("total_error"), *self.estimate("frame_error").roots(np.zeros(()))
        row |= dict(zip(_AFTER["shadow_error_high"], map(float, figures), strict=True))
        timed = frames[frames["frame"] > 0] if frames["frame"].any() else frames
        return row | {
            **frames.filter(["bvh_bytes", "pass_bytes", *FINAL_COLUMNS]).mean().to_dict(),
            **timed[["light_seconds", "frame_seconds", "bake_seconds"]].mean().to_dict(),
        }
