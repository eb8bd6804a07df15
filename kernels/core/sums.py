"""Long sums that come out the same to the last bit, however threads are scheduled.

A kernel's threads each add up one lane of the terms, in order. The lanes are then added, in order too.
"""

import numpy as np

from kernels.arrays import Array
from kernels.launch import func, kernel
from kernels.runtime import device, ti

_FOLD = 64  # lanes that one thread adds before the host takes over


def lane_count() -> int:
    return device.pick(cpu=_FOLD, gpu=_FOLD * 128)


@func
def lane_terms(lane: int, count: int) -> tuple[int, int, int]:
    """A lane's first term, its stride, and how many it has: a run on the CPU, a comb on the GPU."""
    lanes = ti.static(lane_count())
    if ti.static(device.gpu):
        return lane, lanes, (count - lane + lanes - 1) // lanes
    else:
        run = (count + lanes - 1) // lanes
        return lane * run, 1, ti.min(run, count - lane * run)


class Sums:
    """`rows` sums of `width` numbers. A kernel writes `lanes[row * lane_count() + lane]`."""

    def __init__(self, rows: int, width: int) -> None:
        self.lanes = Array(rows * lane_count(), np.float64, width)
        self._folded, self._shape = Array(self.lanes.length // _FOLD, np.float64, width), (rows, -1, width)

    def read(self) -> np.ndarray:
        _fold(self.lanes.view(np.float64), self._shape[2], self._folded.view(np.float64), self._folded.length)
        return self._folded.read().reshape(self._shape).sum(axis=1)


@kernel
def _fold(lanes: Array, width: int, folded: Array, count: int) -> None:
    for place in range(count * width):
        total = ti.f64(0.0)
        for lane in range(_FOLD):
            total += lanes[(place // width * _FOLD + lane) * width + place % width]
        folded[place] = total
