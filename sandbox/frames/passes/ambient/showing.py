"""Baked light as pictures for a frame capture."""

import math

import numpy as np


def shown(light: np.ndarray) -> np.ndarray:
    """From 0 to 1, with the median of what is lit as middle grey."""
    lit = light[light > 0]
    light = light.clip(0) / (4 * np.median(lit) if len(lit) else 1)
    return (light / (1 + light)) ** (1 / 2.2)


def contact_sheet(tiles: np.ndarray) -> np.ndarray:
    """Of (count, height, width, 3) radiances."""
    count, height, width, _ = tiles.shape
    across = math.isqrt(count - 1) + 1
    padded = np.pad(shown(tiles), ((0, -count % across), (0, 1), (0, 1), (0, 0)))
    rows = padded.reshape(-1, across, height + 1, width + 1, 3).transpose(0, 2, 1, 3, 4)
    return rows.reshape(-1, across * (width + 1), 3)
