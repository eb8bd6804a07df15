"""Timing two programs side by side."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kernels.runtime import ti


@dataclass
class Row:
    work: str
    ours: float  # seconds
    peer: float
    rays: int = 0
    remark: str = ""

    @property
    def ratio(self) -> float:
        return self.peer / self.ours

    def cell(self, absolute: bool) -> str:
        if np.isnan(self.peer):
            return "no peer"
        own = f"{self.rays / self.ours / 1e6:,.0f} Mrays/s" if self.rays else f"{self.ours * 1e3:.1f} ms"
        details = "; ".join(filter(None, [own if absolute else "", self.remark]))
        return f"{self.ratio:.2f}" + (f" ({details})" if details else "")


def wait_for_device() -> None:
    ti.sync()


def best_times(*runs: Callable[[], object], repeats: int = 5) -> list[float]:
    """Each one's least time over turns taken alternately, after a turn to compile.

    A run that returns a float has timed itself.
    """
    best = [float("inf")] * len(runs)
    for turn in range(repeats + 1):
        for index, run in enumerate(runs):
            start = time.perf_counter()
            result = run()
            seconds = result if isinstance(result, float) else time.perf_counter() - start
            if turn:
                best[index] = min(best[index], seconds)
    return best


def print_table(
    heading: str, rows: dict[str, list[Row]], absolute: bool, means_of: Sequence[str] = ()
) -> None:
    """A line for each key, and the geometric mean of those that are named."""
    works = [row.work for row in next(iter(rows.values()))]
    lines = [[heading, *works], ["---"] * (len(works) + 1)]
    lines += [[name, *(row.cell(absolute) for row in cells)] for name, cells in rows.items()]
    if len(means_of) > 1:
        means = np.exp(np.nanmean(np.log([[row.ratio for row in rows[name]] for name in means_of]), axis=0))
        place = 3 + max(list(rows).index(name) for name in means_of)
        lines.insert(place, ["**geometric mean**", *(f"**{mean:.2f}**" for mean in means)])
    print(*("| " + " | ".join(line) + " |" for line in lines), sep="\n", end="\n\n", flush=True)
