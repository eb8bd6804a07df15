"""Exposure and the white point, which follow the light from frame to frame."""

import math

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.post import exposure as kernels
from sandbox.errors import InputError
from sandbox.frames.passes.base import checked_buffer, frame_pass
from sandbox.frames.shot import Shot
from sandbox.scene import checks

_STILL = 1 / 30  # seconds that a frame counts for when the scene's clock is stopped


class Exposure:
    """A light meter on the device, for `tone_map`. Reading its figures waits for the device."""

    def __init__(self) -> None:
        self.histogram, self.reading = kernels.empty_histogram(), Array(kernels.READING)
        self.highlights = self.bias = 0.0
        self.awaits_light = True  # if no frame came before to be metered
        self._fixed: float | None = None

    @property
    def stops(self) -> float:
        """As in `Settings.exposure`."""
        return math.log2(self.reading.read()[kernels.FACTOR] or 1)

    @property
    def mean(self) -> float:
        """The geometric mean of the luminance last metered, held within five stops under the white point."""
        return float(2 ** self.reading.read()[kernels.MEAN])

    @property
    def white(self) -> float:
        """The luminance that 95% of pixels are under, but at most 1.5 stops over what 70% are under."""
        return float(2 ** self.reading.read()[kernels.WHITE])

    def pictures(self) -> dict[str, np.ndarray]:
        """The histogram, over the 16 stops that end 4 above the white point."""
        counts = kernels.counts_around(self.histogram, math.log2(self.white) - 12, 16)
        bars = np.linspace(1, 0, 64, endpoint=False)[:, None] <= counts / max(counts.max(), 1)
        return {"histogram": np.repeat(bars, 3, axis=1).astype(np.float32)}

    def fix(self, stops: float) -> None:
        if stops != self._fixed:
            self.reading.write([2.0**stops], kernels.FACTOR)
        self._fixed, self.awaits_light = stops, False

    def follow(self, share: float, light: Buffer | None = None) -> None:
        if light is not None:
            self.histogram = kernels.empty_histogram()
            kernels.meter(light, self.histogram)
        kernels.adapt(self.histogram, self.highlights, share, self.bias, self.reading)
        self.awaits_light = False


def _metered(
    shot: Shot, name: str, light: Buffer | None, highlights: float, seconds: float, bias: float
) -> Exposure:
    meter, is_new = shot.keep(name, Exposure), shot.is_first
    meter.highlights, meter.bias = highlights, checks.number(bias, "the exposure's bias", -30, 30)
    seconds = checks.number(seconds, "the seconds of adaptation", 0)
    light = None if light is None else checked_buffer(light, "the light to meter", 3)
    if shot.settings.exposure is not None:
        meter.fix(shot.settings.exposure + meter.bias)
    elif light is None and (is_new or meter.awaits_light):
        meter.awaits_light = True
    else:
        elapsed = abs(shot.interval) or _STILL
        meter.follow(1 if is_new or seconds == 0 else -math.expm1(-elapsed / seconds), light)
    return meter


@frame_pass
def exposure(
    shot: Shot,
    light: Buffer | None = None,
    *,
    highlights: float = 0.5,
    seconds: float = 0.6,
    bias: float = 0.0,
) -> Exposure:
    """From the mean luminance of what `tone_map` was given in the last frame, or else of `light`.

    With `highlights` at 0 the mean becomes middle grey; at 0.5 a picture is as bright as the hybrid frame's.
    It adapts with a time constant of `seconds`, and a first frame meters itself. `bias` brightens, in stops.
    An exposure in the settings takes the meter's place.
    """
    return _metered(shot, "exposure", light, checks.number(highlights, "highlights", 0, 1), seconds, bias)


@frame_pass
def white_point(
    shot: Shot, light: Buffer | None = None, *, seconds: float = 0.6, bias: float = 0.0
) -> Exposure:
    """As `exposure`, but from the histogram's bright end alone, which it exposes to 0.7."""
    return _metered(shot, "white point", light, 1.0, seconds, bias)


def ready_exposure(given: object, light: Buffer) -> Exposure:
    if not isinstance(given, Exposure):
        raise InputError(f"expected what exposure or white_point gives, not {type(given).__name__}")
    if given.awaits_light:
        given.follow(1, light)
    return given
