"""Timing two programs side by side."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from kernels.runtime import ti


@dataclass
class Row:
    work: str
    ours: float  # seconds
    peer: float
    rays: int = 0
    remark: str = ""

    def cell(self, absolute: bool) -> str:
        own = f"{self.rays / self.ours / 1e6:,.0f} Mrays/s" if self.rays else f"{self.ours * 1e3:.1f} ms"
        details = "; ".join(filter(None, [own if absolute else "", self.remark]))
        return f"{self.peer / self.ours:.2f}" + (f" ({details})" if details else "")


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
