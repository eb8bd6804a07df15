"""Memory for kernels on the CPU.

Linux grants more than it has, and kills the process once that is used. So large blocks are counted here.
"""

import os
import weakref
from functools import cache
from pathlib import Path

import numpy as np

_COUNTED_FROM = 2**20
_held: dict[int, int] = {}  # the sizes of the large blocks that are alive


@cache
def capacity() -> float:
    """The machine's memory, or its container's. Windows refuses by itself what it does not have."""
    if not hasattr(os, "sysconf"):
        return np.inf
    container = Path("/sys/fs/cgroup/memory.max")
    limit = container.read_text().strip() if os.access(container, os.R_OK) else "max"
    return min(
        os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), np.inf if limit == "max" else int(limit)
    )


def zeros(size: int) -> np.ndarray:
    if size < _COUNTED_FROM:
        return np.zeros(size, np.uint8)
    if (held := sum(list(_held.values()))) + size > capacity():
        sizes = [f"{value / 2**20:,.0f}" for value in (size, held, capacity())]
        raise MemoryError(
            "there is no room for {} MB more: kernels hold {} of this machine's {} MB".format(*sizes)
        )
    block = np.zeros(size, np.uint8)
    _held[id(block)] = size
    weakref.finalize(block, _held.pop, id(block)).atexit = False
    return block
