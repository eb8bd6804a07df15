"""The mean of the frames of a still view.

A mean of denoised frames keeps their blur, and a mean of raw ones is noisy for long. So each pixel goes from
the first to the second as far as their difference stands out from its noise: James and Stein's shrinkage.
"""

import numpy as np
from scipy.ndimage import uniform_filter

_FADE = 8  # samples, after which nothing is left of the picture before a restart
_WINDOW = 5  # pixels
_CAUTION = 1.5  # the noise is itself an estimate
_FEWEST_FRAMES = 4  # to estimate it from


class Refinement:
    """It fades in from the picture `before`, if that is given."""

    def __init__(self, before: np.ndarray | None = None) -> None:
        self.samples, self._frames, self._before = 0, 0, before
        self.mean: np.ndarray | None = None
        # Sums, weighted by samples: of the frames, of what the denoiser took from them, and of its square.
        self._shown: np.ndarray | float = 0.0
        self._removed: np.ndarray | float = 0.0
        self._squares: np.ndarray | float = 0.0

    def add(self, shown: np.ndarray, samples: int, raw: np.ndarray | None = None) -> np.ndarray:
        """Gives the picture so far. `raw` is the frame before denoising."""
        self.samples, self._frames = self.samples + samples, self._frames + 1
        self._shown += samples * shown
        mean = self._shown / self.samples
        if raw is not None:
            mean += self._detail(raw - shown, samples)
        if self.is_fading:
            mean += (self._before - mean) * (1 - self.samples / _FADE)
        self.mean = np.maximum(mean, 0)
        return self.mean

    @property
    def is_fading(self) -> bool:
        return self._before is not None and self.samples < _FADE

    def _detail(self, removed: np.ndarray, samples: int) -> np.ndarray | float:
        self._removed += samples * removed
        self._squares += samples * _squared(removed)
        if self._frames < _FEWEST_FRAMES:
            return 0.0
        mean = self._removed / self.samples
        square = _squared(mean)
        noise = (self._squares / self.samples - square) / (self._frames - 1)  # the variance of that mean
        noise, square = uniform_filter(noise, _WINDOW), uniform_filter(square, _WINDOW)
        return mean * (1 - _CAUTION * noise / np.maximum(square, 1e-30)).clip(0, 1)[..., None]


def _squared(colours: np.ndarray) -> np.ndarray:
    return np.einsum("ijk,ijk->ij", colours, colours, dtype=np.float64)
