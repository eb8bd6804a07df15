"""The size of each frame, from what the last ones cost. No key is heard during a frame."""

import math
from collections import deque
from statistics import median

Size = tuple[int, int]

_FEWEST_PIXELS = 128 * 72
_FIRST_PIXELS = 160 * 90
_TOLERATED = (0.6, 1.25)  # of the budget; a new size costs the denoiser its history
_PATIENCE = 0.2  # of the time that the view has been still, the share that one frame may take
_LONGEST = 10  # the most that a still frame may take, in moving frames


class Resolution:
    """`budget` is the seconds that a frame should take while something moves."""

    def __init__(self, budget: float) -> None:
        self.budget, self._pixels, self._pace = budget, float(_FIRST_PIXELS), budget
        # Three of each are kept, so that a compile or a burst of builds is ignored.
        self._times: deque[float] = deque(maxlen=3)  # of frames at the moving size
        self._costs = deque([budget / _FIRST_PIXELS], maxlen=3)  # of a sample, in frames of any size

    def moving(self, full: Size) -> Size:
        return _scaled(full, self._pixels)

    def still(self, full: Size, now: Size, idle: float) -> Size:
        """The longer nothing has moved, the longer a frame may take.

        A new size starts the refinement again, so each step is a large one.
        """
        longest = _LONGEST * self._pace
        pixels = min(max(self.budget, _PATIENCE * idle), longest) / min(self._costs)
        if pixels >= 0.8 * math.prod(full):
            return full
        if _PATIENCE * idle < longest:
            changes = 4 * math.prod(now) <= pixels <= math.prod(full) / 2
        else:
            changes = not 0.4 < pixels / math.prod(now) < 2
        return _scaled(full, max(pixels, self._pixels)) if changes else now

    def took(self, seconds: float, size: Size, full: Size, samples: int = 1) -> None:
        seconds = max(seconds, 1e-6)
        self._costs.append(seconds / (samples * math.prod(size)))
        if samples > 1 or size != self.moving(full):
            return
        self._times.append(seconds)
        if len(self._times) < 3:
            return
        seconds = median(self._times)
        # Where even the smallest frame is slow, pixels are not what costs, and a still one may have many.
        self._pace = max(self.budget, seconds / 3 * (self._pixels == _FEWEST_PIXELS))
        if not _TOLERATED[0] <= seconds / self.budget <= _TOLERATED[1]:
            self._pixels = max(math.prod(size) * min(self.budget / seconds, 4), _FEWEST_PIXELS)
            self._times.clear()


def _scaled(full: Size, pixels: float) -> Size:
    """Of as nearly the same shape as whole pixels allow."""
    height = max(round(full[1] * math.sqrt(pixels / math.prod(full))), 1)
    return full if height >= full[1] else (max(round(height * full[0] / full[1]), 1), height)
