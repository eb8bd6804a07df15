"""The size of each frame, from what the last ones cost."""

import math
from collections import deque
from statistics import median

Size = tuple[int, int]

_FEWEST_PIXELS = 128 * 72
_FIRST_PIXELS = 160 * 90
_TOLERATED = (0.6, 1.25)  # of the budget; a new size costs the denoiser its history
_PATIENCE = 0.2  # of the time that the view has been still, the share that one frame may take
_LONGEST_WAIT = 4.0  # seconds, for the full size


class Resolution:
    """`budget` is the seconds that a frame should take while something moves."""

    def __init__(self, budget: float) -> None:
        self.budget, self._pixels = budget, float(_FIRST_PIXELS)
        self._times: deque[float] = deque(
            maxlen=3
        )  # a median of three ignores a compile or a burst of builds
        self._cost = budget / _FIRST_PIXELS  # of a pixel

    def moving(self, full: Size) -> Size:
        return _scaled(full, self._pixels)

    def still(self, full: Size, now: Size, idle: float) -> Size:
        """The longer nothing has moved, the longer a frame may keep the next key waiting."""
        pixels = max(self.budget, _PATIENCE * idle) / self._cost
        if pixels >= math.prod(full) or idle >= _LONGEST_WAIT:
            return full
        # Each new size starts the refinement again, so it has to be a large step, and not just short of full.
        return _scaled(full, pixels) if 4 * math.prod(now) <= pixels <= math.prod(full) / 2 else now

    def took(self, seconds: float, size: Size, full: Size, samples: int = 1) -> None:
        self._cost = max(seconds, 1e-6) / (samples * math.prod(size))
        if samples > 1 or size != self.moving(full):
            return
        self._times.append(max(seconds, 1e-6))
        if len(self._times) < 3:
            return
        seconds = median(self._times)
        if not _TOLERATED[0] <= seconds / self.budget <= _TOLERATED[1]:
            self._pixels = max(math.prod(size) * min(self.budget / seconds, 4), _FEWEST_PIXELS)
            self._times.clear()


def _scaled(full: Size, pixels: float) -> Size:
    """Of as nearly the same shape as whole pixels allow."""
    height = max(round(full[1] * math.sqrt(pixels / math.prod(full))), 1)
    return full if height >= full[1] else (max(round(height * full[0] / full[1]), 1), height)
