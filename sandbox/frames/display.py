"""Turning radiance and GBuffer channels into bytes for a screen."""

import numpy as np

from kernels.arrays import Array
from kernels.post.tonemap import tone_map
from kernels.raster.gbuffer import CHANNEL_COUNT, GBuffer, unpack_channels

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
_MASK_COLOURS = np.array(  # by bit
    [[0.2, 0.2, 0.2], [0, 0.5, 0], [0, 0.1, 0.6], [0.8, 0.2, 0], [0, 0.6, 0.3], [0.7, 0, 0.6]]
)


def metered_exposure(radiance: np.ndarray) -> float:
    """In stops: midway between making the average middle grey and making the bright parts nearly white.

    Black does not count, and deep shade and small lamps count for little.
    """
    step = max(1, int(np.sqrt(radiance.size / 3 / 40_000)))
    levels = (radiance[::step, ::step] @ _LUMINANCE).ravel()
    levels = levels[np.isfinite(levels) & (levels > 0)]
    if len(levels) == 0:
        return 0.0
    most, top = np.log2(np.quantile(levels, [0.7, 0.95]))
    bright = min(top, most + 1.5)  # a window may burn out
    average = np.clip(np.log2(levels), bright - 5, bright).mean()
    return float(np.log2(0.18) - average + np.log2(0.7) - bright) / 2


def show_radiance(radiance: np.ndarray, stops: float | None) -> np.ndarray:
    image = Array.of(radiance.reshape(-1, 3))
    words = Array(image.length, np.int32)
    tone_map(image, image.length, 2.0 ** (metered_exposure(radiance) if stops is None else stops), words)
    return np.ascontiguousarray(words.read().view(np.uint8).reshape(*radiance.shape[:2], 4)[..., :3])


def gbuffer_rows(gbuffer: GBuffer) -> np.ndarray:
    """(height, width, n), with columns as in `CHANNELS`."""
    rows = Array(gbuffer.width * gbuffer.height, width=CHANNEL_COUNT)
    unpack_channels(gbuffer, rows.length, rows)
    return rows.read().reshape(gbuffer.height, gbuffer.width, -1)


def show_channel(name: str, stops: float, values: np.ndarray) -> np.ndarray:
    if name in ("direct", "indirect", "emission"):
        return show_radiance(values, stops)
    if name in ("albedo", "specular"):
        values = np.where(values > 0.0031308, 1.055 * values ** (1 / 2.4) - 0.055, 12.92 * values)
    elif name == "normal":
        values = (0.5 + 0.5 * values) * values.any(axis=2, keepdims=True)
    elif name == "motion":  # grey is still
        reach = max(float(np.quantile(np.abs(values), 0.99)), 1.0)
        values = np.pad(0.5 + 0.5 * values / reach, ((0, 0), (0, 0), (0, 1)), constant_values=0.5)
    elif name == "mask":
        values = (values.astype(int)[..., None] >> np.arange(len(_MASK_COLOURS)) & 1) @ _MASK_COLOURS
    elif name == "depth" and values.any():  # near is bright, on a logarithmic scale
        near, far = values[values > 0].min(), values.max() * 1.001
        values = (values > 0) * (1 - 0.9 * np.log(np.maximum(values, near) / near) / np.log(far / near))
    return as_bytes(values)


def as_bytes(values: np.ndarray) -> np.ndarray:
    """Of grey or colours from 0 to 1."""
    values = np.broadcast_to(np.atleast_3d(values), (*values.shape[:2], 3))
    return (values.clip(0, 1) * 255 + 0.5).astype(np.uint8)
