"""What to show of whatever a pass gives."""

from typing import Any

import numpy as np

from kernels.core.buffers import Buffer
from kernels.lighting.film import BOUNCED, FROM_LAMPS, FROM_SKY, FROM_SUN, Film, mean_light
from kernels.raster.gbuffer import CHANNELS, GBuffer
from sandbox.frames.display import as_bytes, gbuffer_rows, show_channel, show_radiance

_OF_GBUFFER = ("albedo", "normal", "roughness", "depth", "motion", "mask")
_OF_FILM = {"sun": FROM_SUN, "lamps and emitters": FROM_LAMPS, "sky": FROM_SKY, "bounces": BOUNCED}
_SKY = 1e29  # a depth beyond this


class Painter:
    """For one frame. Buffers hold radiance until a `tone_map` has run, and then what a screen shows."""

    def __init__(self, stops: float, samples: int) -> None:
        self._stops, self._samples, self._is_shown = stops, samples, False

    def __call__(self, name: str, result: Any) -> dict[str, np.ndarray]:
        """By caption, as (height, width, 3) bytes."""
        self._is_shown |= name == "tone_map"
        if isinstance(result, tuple | list):
            parts = enumerate(result, 1)
            return {
                f"{n} {caption}".strip(): p for n, part in parts for caption, p in self(name, part).items()
            }
        if isinstance(result, GBuffer):
            rows: Any = gbuffer_rows(result)
            return {name: show_channel(name, 0, rows[..., CHANNELS[name]]) for name in _OF_GBUFFER}
        if isinstance(result, Film):
            means = {part: mean_light(result, self._samples, [n]) for part, n in _OF_FILM.items()}
            shape = result.height, result.width, 3
            return {
                part: show_radiance(mean.read().reshape(shape), self._stops) for part, mean in means.items()
            }
        if hasattr(result, "pictures"):
            return {
                caption: as_bytes(values) for caption, values in result.pictures().items() if values.any()
            }
        return self._buffer(result.read()) if isinstance(result, Buffer) and result.width else {}

    def _buffer(self, values: np.ndarray) -> dict[str, np.ndarray]:
        if values.ndim == 2 and values.max() > 1.001:
            return {"near is bright": show_channel("depth", 0, np.where(values > _SKY, 0, values))}
        if values.ndim == 2:
            return {"": as_bytes(values)}
        if values.shape[2] == 2:
            return {"grey is 0": show_channel("motion", 0, values)}
        colour = np.ascontiguousarray(values[..., :3])
        pictures = {"": as_bytes(colour) if self._is_shown else show_radiance(colour, self._stops)}
        return pictures | ({"alpha": as_bytes(values[..., 3])} if values.shape[2] > 3 else {})
