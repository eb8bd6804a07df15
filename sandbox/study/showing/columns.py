"""How figures are named and written for people."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from sandbox.streaming.settings import MEGABYTE


def digits(value: float, count: int = 3) -> str:
    """So many significant digits, or more to avoid an exponent."""
    if value == 0 or not math.isfinite(value):
        return "" if math.isnan(value) else f"{value + 0.0:g}"
    rounded = float(f"{abs(value):.{count}g}")
    return f"{value:,.{min(max(count - 1 - math.floor(math.log10(rounded)), 0), 8)}f}"


def percent(share: float) -> str:
    return "infinite" if math.isinf(share) else f"{digits(100 * share)}%"


def megabytes(nbytes: float) -> str:
    return f"{digits(nbytes / MEGABYTE)} MB"


def _count(value: float) -> str:
    return f"{value:,.0f}"


def _places(value: float) -> str:
    return f"{value:.4f}"


@dataclass(frozen=True)
class Column:
    title: str
    unit: str = ""
    meaning: str = ""
    write: Callable[[float], str] = digits

    @property
    def scale(self) -> float:
        return {"%": 100, "MB": 1 / MEGABYTE, "ms": 1000}.get(self.unit, 1)

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    def text(self, value: float) -> str:
        return "" if math.isnan(value) else self.write(value * self.scale)


QUALITY = {
    "error": Column("GI error", "%", "RMS bias of light from the sky and all bounces, over its mean"),
    "leak": Column("Leak", "%", "the part of the error where the picture is too bright"),
    "darkening": Column("Too dark", "%", "the part of the error where the picture is too dark"),
    "shadow_error": Column("Shadow error", "%", "RMS bias of the sun's and lamps' light, over all light"),
    "flip": Column("FLIP", "", "mean perceived difference of the final picture", _places),
    "flicker": Column("Flicker", "%", "RMS change of GI that one frame's streaming makes"),
    "worst_pop": Column("Worst pop", "%", "the flicker of the worst frame"),
    "frames_to_recover": Column(
        "Frames to recover", "", "the longest that a piece waited to be built", _count
    ),
    "mean_bytes": Column("Mean memory", "MB", "of both levels of the BVH"),
    "peak_bytes": Column("Peak memory", "MB", "with old and new levels both held"),
}
COST = {
    "instances": Column("Pieces", "", "resident, on average", _count),
    "triangles": Column("Triangles", "", "resident, on average; shared ones count once", _count),
    "frames_cut": Column("Frames cut", "", "in which the budget did not hold what was asked for", _count),
    "triangles_built": Column("Triangles built", "", "in a frame, on average", _count),
    "bytes_loaded": Column("Loaded", "MB", "in a frame, on average"),
    "nodes_per_ray": Column("Nodes a ray", "", "visited by a ray of the first bounce"),
    "triangles_per_ray": Column("Triangles a ray", "", "tested by a ray of the first bounce"),
    "free_bytes": Column("Pool unused", "MB", "on average; outside the memory figures"),
    "scratch_bytes": Column("Build scratch", "MB", "at most; outside the memory figures"),
    "policy_seconds": Column("Policy", "ms", "in a frame, on average"),
    "plan_seconds": Column("Plan", "ms", "in a frame, on average"),
    "build_seconds": Column("Build", "ms", "in a frame, on average"),
    "light_seconds": Column("Light", "ms", "for one path in each pixel"),
}
_OF_RECIPES = {
    "error": Column("GI error", "%", "RMS bias of light from the sky, emitters and bounces, over its mean"),
    "total_error": Column("Total error", "%", "RMS bias of all reflected light, over its mean"),
    "frame_error": Column("One frame's GI error", "%", "with its noise and its denoiser, and no history"),
    "lit_flip": Column("FLIP when lit", "", "policy against all resident, before display passes", _places),
    "final_flip": Column("Final FLIP", "", "policy against all resident, of the final picture", _places),
    "mean_bytes": Column("Mean memory", "MB", "of the BVH if rays are traced, and of what passes hold"),
    "bvh_bytes": Column("BVH", "MB", "on average; 0 if no rays are traced"),
    "pass_bytes": Column("Passes", "MB", "probes, maps and atlases, on average"),
    "light_seconds": Column("Light", "ms", "all passes up to combine, but for the GBuffer and bakes"),
    "frame_seconds": Column("Frame", "ms", "the whole recipe, but for bakes and streaming"),
    "bake_seconds": Column("Bakes", "ms", "baking or loading what comes near, in a frame on average"),
}
_RECIPE_QUALITY = ["error", "leak", "darkening", "frame_error", "shadow_error", "total_error", "flip"]
_RECIPE_QUALITY += ["lit_flip", "final_flip", "flicker", "mean_bytes", "peak_bytes"]
_OTHERS = {
    "absolute_error": Column("GI error", "radiance"),
    "mean_error": Column("Mean GI error", "%"),
    "shadow_flicker": Column("Shadow flicker", "%"),
    "bytes": Column("Memory", "MB"),
    "budget_mb": Column("Budget (MB)"),
    "radius": Column("Radius", "m"),
    "tile_size": Column("Tile size", "m"),
}


def column(name: str) -> Column:
    return (_OF_RECIPES | QUALITY | COST | _OTHERS).get(name) or Column(name.replace("_", " ").capitalize())


def shown_columns(table: pd.DataFrame) -> list[dict[str, Column]]:
    """Those of the report's two tables."""
    if "total_error" not in table:
        return [QUALITY, COST]
    known, costs = (
        QUALITY | COST | _OF_RECIPES,
        ["bvh_bytes", "pass_bytes", *COST, "frame_seconds", "bake_seconds"],
    )
    return [{name: known[name] for name in names if name in table} for names in (_RECIPE_QUALITY, costs)]


def interval(row: pd.Series, name: str) -> str:
    """Empty if the figure has none, or its ends are written alike."""
    low, high = (column(name).text(row.get(f"{name}_{end}", math.nan)) for end in ("low", "high"))
    return f"{low} to {high}" if low != high else ""


def as_text(table: pd.DataFrame) -> str:
    """The main figures, for a terminal."""
    names = ["error", "shadow_error", "flicker", "worst_pop", "mean_bytes", "peak_bytes"]
    if "total_error" in table:
        names[1:] = ["frame_error", "shadow_error", "lit_flip", "final_flip", "mean_bytes", "light_seconds"]
        names = [name for name in names if name in table]
    lines = [
        [
            "recipe" if "total_error" in table else "policy",
            column("error").label,
            "95% interval",
            *(column(name).label for name in names[1:]),
        ]
    ]
    for _, row in table.iterrows():
        cells = [column(name).text(row[name]) for name in names]
        lines.append([row["policy"], cells[0], interval(row, "error"), *cells[1:]])
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in lines
    )
