"""One run's figures: for each frame, and over all of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sandbox.study.keeping.rows import BLAME, COLUMNS, Measurement
from sandbox.study.statistics import Estimate, root, squared, unseen

_STAGES = ["pose_seconds", "policy_seconds", "plan_seconds", "build_seconds"]
_WORK = ["builds", "triangles_built", "tiles_built", "evictions", "bytes_loaded", "bytes_moved"]
_WORK += ["triangles_refitted", "rebuilds"]
SUMMARY_COLUMNS = [
    *("error", "error_low", "error_high", "leak", "darkening", "mean_error"),
    *("shadow_error", "shadow_error_low", "shadow_error_high", "flip"),
    *("flicker", "flicker_low", "flicker_high", "shadow_flicker", "worst_pop", "frames_to_recover"),
    *("mean_bytes", "peak_bytes", "free_bytes", "scratch_bytes", "shading_bytes", "instances", "triangles"),
    *("frames_cut", *_WORK, "nodes_per_ray", "triangles_per_ray", "absolute_error", "reference_mean"),
    *(*_STAGES, "light_seconds"),
]


class Figures:
    def __init__(self, measurements: Sequence[Measurement]) -> None:
        self._measurements = measurements
        self._facts = pd.DataFrame([measured.facts for measured in measurements])
        for name in sorted(
            {*_WORK, "pose_seconds"} - set(self._facts)
        ):  # of an earlier version, or a still scene
            self._facts[name] = 0
        self._paths = np.array([measured.path for measured in measurements])
        self._sums = dict(
            zip(COLUMNS, np.stack([m.sums for m in measurements]).transpose(2, 0, 1), strict=True)
        )
        self._sums["darkening"] = self._sums["error"] - self._sums["leak"]
        self._pixels = self._facts["pixels"].to_numpy(float)
        self._later = self._facts["has_before"].to_numpy(bool)

    def _light(self, figure: str) -> np.ndarray:
        """Shadows are measured against all reflected light, since a frame may have no direct light at all."""
        if figure == "absolute_error":
            return np.broadcast_to(self._pixels[:, None], self._sums["ambient"].shape)
        return self._sums["ambient"] + self._sums["direct"] * figure.startswith(("shadow", "total"))

    def _terms(self, figure: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._sums[figure.removeprefix("absolute_")], self._light(figure), self._pixels

    def _rows(self, figure: str) -> np.ndarray:
        return self._later if figure.endswith("flicker") else np.ones_like(self._later)

    def estimate(self, figure: str) -> Estimate:
        rows = self._rows(figure)
        products, light, pixels = (terms[rows] for terms in self._terms(figure))
        return Estimate.of_all(products, light, pixels, self._paths[rows])

    def _interval(self, figure: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        terms = self._sums[f"{figure}_sizes"], self._sums[f"{figure}_squares"], *self._terms(figure)[1:]
        return self.estimate(figure).roots(unseen(*(term[self._rows(figure)].sum(axis=0) for term in terms)))

    def camera(self, path: int, frame: int) -> dict[str, Any] | None:
        return next(
            (m.facts["camera"] for m in self._measurements if (m.path, m.frame) == (path, frame)), None
        )

    def frames(self) -> pd.DataFrame:
        """Each frame's figures are over that frame's own mean."""
        facts, ambient = self._facts, self._sums["ambient"].mean(axis=1)
        table: dict[str, Any] = {"path": self._paths, "frame": [m.frame for m in self._measurements]}
        terms = self._terms("error")
        hidden_square = unseen(self._sums["error_sizes"], self._sums["error_squares"], *terms[1:])
        table["error"], table["error_low"], table["error_high"] = Estimate.of_each(*terms).roots(
            hidden_square
        )
        for figure in ("leak", "darkening", "shadow_error", "flicker", "shadow_flicker", "absolute_error"):
            table[figure] = root(squared(*self._terms(figure)))
        table["mean_error"] = _ratio(self._sums["signed"].mean(axis=1), ambient)
        table["reference_mean"] = _ratio(ambient, self._pixels)
        table["nodes_per_ray"] = _ratio(facts["nodes"], facts["rays"])
        table["triangles_per_ray"] = _ratio(facts["triangles_tested"], facts["rays"])
        times = [*_STAGES, "light_seconds"]
        hidden = ["has_before", "history", "camera", "rays", "nodes", "triangles_tested", *times]
        eyes = pd.DataFrame([camera["eye"] for camera in facts["camera"]], columns=["x", "y", "z"])
        return pd.concat(
            [pd.DataFrame(table), facts.drop(columns=hidden), eyes, facts[times].astype(float)], axis=1
        )

    def summary(self) -> dict[str, Any]:
        """A path's first frame is left out of flicker, work and streaming's times: it starts from nothing."""
        facts, frames, row = self._facts, self.frames(), {}
        for figure in ("error", "shadow_error", "flicker"):
            row[figure], row[f"{figure}_low"], row[f"{figure}_high"] = map(float, self._interval(figure))
        for figure in ("leak", "darkening", "shadow_flicker", "absolute_error"):
            row[figure] = float(root(self.estimate(figure).value))
        ambient, later = self._sums["ambient"].mean(axis=1).sum(), frames[frames["frame"] > 0]
        return row | {
            "mean_error": float(_ratio(self._sums["signed"].mean(axis=1).sum(), ambient)),
            "reference_mean": float(_ratio(ambient, self._pixels.sum())),
            "worst_pop": frames["flicker"].max(),
            "frames_to_recover": frames["longest_wait"].max(),
            "mean_bytes": frames["bytes"].mean(),
            "frames_cut": (frames["cut"] > 0).sum(),
            "nodes_per_ray": float(_ratio(facts["nodes"].sum(), facts["rays"].sum())),
            "triangles_per_ray": float(_ratio(facts["triangles_tested"].sum(), facts["rays"].sum())),
            **frames[["peak_bytes", "scratch_bytes", "shading_bytes"]].max().to_dict(),
            **frames[["flip", "free_bytes", "instances", "triangles", "light_seconds"]].mean().to_dict(),
            **later[_WORK].mean().fillna(0).to_dict(),
            **later[_STAGES].mean().to_dict(),
        }

    def blame(self, count: int) -> pd.DataFrame:
        """The instances with the largest shares of the squared error. The place is of the worst piece."""
        rows = np.concatenate([np.zeros(0, BLAME), *(measured.blame for measured in self._measurements)])
        whole = self._sums["error"].sum()
        rows = rows if whole > 0 else rows[:0]
        table = pd.DataFrame({name: rows[name] / whole for name in ("leak", "darkening")})
        table.insert(0, "share", table["leak"] + table["darkening"])
        table[["x", "y", "z"]], table["instance"] = rows["centre"], rows["instance"]
        groups = table.sort_values("share", ascending=False, kind="stable").groupby("instance")
        table = groups[["share", "leak", "darkening"]].sum().join(groups[["x", "y", "z"]].first())
        return table[table["share"] > 0].nlargest(count, "share").reset_index()


def _ratio(above: Any, below: Any) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(above == 0, 0.0, np.divide(above, below))
