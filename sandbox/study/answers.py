"""The least memory for an error, and the best policy for a budget. Memory is the peak."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from sandbox.streaming.settings import MEGABYTE
from sandbox.study.showing.columns import megabytes, percent


@dataclass(frozen=True)
class Answer:
    """`policy` is None if none will do. `ties` are those that the intervals do not rule out in its place."""

    policy: str | None
    ties: tuple[str, ...]
    sentence: str

    def __repr__(self) -> str:
        return self.sentence


def front(table: pd.DataFrame, memory: str, figure: str) -> pd.DataFrame:
    """The rows that no other beats in both, from the smallest on."""
    rows = table.sort_values([memory, figure], kind="stable")
    return rows[rows[figure] < rows[figure].cummin().shift(fill_value=math.inf)]


def ranking_error(table: pd.DataFrame) -> str:
    """Against a black reference all relative errors are infinite, but absolute ones still rank."""
    return "absolute_error" if (table["error"] == math.inf).any() else "error"


def _figures(row: pd.Series) -> str:
    if math.isinf(row["error"]):
        error = f"a radiance of {row['absolute_error']:.3g} where the reference has no light"
    else:
        interval = f" ({percent(row['error_low'])} to {percent(row['error_high'])})" * bool(row["error_high"])
        error = percent(row["error"]) + interval
    return f"{error} at a peak of {megabytes(row['peak_bytes'])}"


def _listed(names: Sequence[str]) -> str:
    words = [f"“{name}”" for name in names]
    words = words if len(words) <= 4 else [*words[:3], f"{len(words) - 3} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def least_memory(table: pd.DataFrame, error: float) -> Answer:
    """`table` has the finished runs."""
    target, good = f"{100 * error:g}%", table[table["error"] <= error]
    if good.empty:
        row = front(table, "peak_bytes", ranking_error(table)).iloc[-1]
        closest = f"“{row['policy']}” comes closest, with {_figures(row)}"
        return Answer(None, (), f"No policy keeps GI error within {target}; {closest}.")
    row = good.sort_values(["peak_bytes", "error"], kind="stable").iloc[0]
    near = table[(table["peak_bytes"] <= row["peak_bytes"]) & (table["error_low"] <= error)]
    ties = tuple(name for name in near["policy"] if name != row["policy"])
    words = f"“{row['policy']}” needs the least memory for a GI error within {target}: {_figures(row)}"
    words += f", though its interval reaches past {target}" * bool(row["error_high"] > error)
    return Answer(row["policy"], ties, words + (f"; {_listed(ties)} may do as well." if ties else "."))


def best(table: pd.DataFrame, budget_mb: float, tie: Callable[[str, str], bool]) -> Answer:
    fitting = table[table["peak_bytes"] <= budget_mb * MEGABYTE]
    if fitting.empty:
        row = table.sort_values("peak_bytes", kind="stable").iloc[0]
        size = megabytes(row["peak_bytes"])
        return Answer(
            None, (), f"No policy fits {budget_mb:g} MB; the smallest, “{row['policy']}”, takes {size}."
        )
    row = front(fitting, "peak_bytes", ranking_error(table)).iloc[-1]
    ties = tuple(name for name in fitting["policy"] if name != row["policy"] and tie(name, row["policy"]))
    words = f"Within {budget_mb:g} MB, “{row['policy']}” has the least GI error: {_figures(row)}"
    return Answer(row["policy"], ties, words + (f"; it ties with {_listed(ties)}." if ties else "."))
