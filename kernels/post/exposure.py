"""A light meter that stays on the device: a histogram of luminance, and the exposure that follows it.

The histogram holds whole numbers, so that the order of threads does not matter.
"""

import math

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.vectors import luminance
from kernels.launch import func, kernel
from kernels.runtime import ti

# A reading: what radiance is multiplied by; then in stops the exposure, the mean and the white point.
FACTOR, STOPS, MEAN, WHITE, IS_SET, READING = range(6)

_BINS, _PER_STOP, _LOWEST = 512, 4, -64
_FINE = 1024  # steps within a bin
# Each bin has a count and a sum of steps. After them comes how far the used bins reach, up and down.
_TOP, _BOTTOM = 2 * _BINS, 2 * _BINS + 1
_SAMPLES = 16_384
_GREY, _NEARLY_WHITE = math.log2(0.18), math.log2(0.7)


def empty_histogram() -> Array:
    return Array(2 * _BINS + 2, np.int32)


def counts_around(histogram: Array, lowest: float, stops: int) -> np.ndarray:
    slots = int((lowest - _LOWEST) * _PER_STOP) + np.arange(stops * _PER_STOP)
    return histogram.read()[2 * slots.clip(0, _BINS - 1)]


@func
def _sample_count(light: Buffer) -> int:
    return ti.min(light.width * light.height, _SAMPLES)


@func
def count_light(light: Buffer, histogram: Array) -> None:
    """A parallel loop of a kernel. Black does not count."""
    for sample in range(_sample_count(light)):
        pixel = sample
        if light.width * light.height > _SAMPLES:  # a golden lattice, which no pattern of stripes fools
            across = ((sample * 40503) & 65535) * light.width >> 16
            pixel = sample * light.height // _SAMPLES * light.width + across
        colour = light.pixels[pixel]
        level = luminance(colour)
        if level > 0:
            place = ti.min(ti.max((ti.log(level) / math.log(2) - _LOWEST) * _PER_STOP, 0.0), _BINS - 0.01)
            slot = ti.min(ti.max(int(place), 0), _BINS - 1)
            ti.atomic_add(histogram[2 * slot], 1)
            ti.atomic_add(histogram[2 * slot + 1], int((place - slot) * _FINE + 0.5))
            ti.atomic_max(histogram[_TOP], slot + 1)
            ti.atomic_max(histogram[_BOTTOM], _BINS - slot)


@kernel
def meter(light: Buffer, histogram: Array) -> None:
    count_light(light, histogram)


@func
def _stops_of(histogram: Array, slot: int) -> float:
    within = histogram[2 * slot + 1] / (_FINE * ti.max(histogram[2 * slot], 1))
    return (slot + within) / _PER_STOP + _LOWEST


@kernel
def adapt(histogram: Array, highlights: float, share: float, bias: float, reading: Array) -> None:
    """Goes a `share` of the way to the histogram's exposure, and empties it.

    That shows the mean as middle grey, or with `highlights` at 1 the white point as nearly white.
    """
    if histogram[_TOP] > 0:  # which also keeps these loops on one thread
        first, end, total = _BINS - histogram[_BOTTOM], histogram[_TOP], 0
        for slot in range(first, end):
            total += histogram[2 * slot]
        below, most, top = 0, 0.0, 0.0
        for slot in range(first, end):
            most = ti.select(below < 0.7 * total, _stops_of(histogram, slot), most)
            top = ti.select(below < 0.95 * total, _stops_of(histogram, slot), top)
            below += histogram[2 * slot]
        white, mean = ti.min(top, most + 1.5), 0.0  # a window may burn out
        for slot in range(first, end):
            mean += histogram[2 * slot] / total * ti.min(ti.max(_stops_of(histogram, slot), white - 5), white)
            histogram[2 * slot], histogram[2 * slot + 1] = 0, 0
        histogram[_TOP], histogram[_BOTTOM] = 0, 0
        wanted = (1 - highlights) * (_GREY - mean) + highlights * (_NEARLY_WHITE - white)
        reading[STOPS] = reading[STOPS] + ti.select(reading[IS_SET] > 0, share, 1.0) * (
            wanted - reading[STOPS]
        )
        reading[MEAN], reading[WHITE], reading[IS_SET] = mean, white, 1
    reading[FACTOR] = 2.0 ** (reading[STOPS] + bias)
