"""Writing a few elements of a long array."""

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array
from kernels.launch import kernel


def as_run(places: np.ndarray) -> np.ndarray | slice:
    """A slice if they follow one another, since that indexes many times as fast."""
    is_run = len(places) and places[-1] - places[0] == len(places) - 1 and (places[1:] > places[:-1]).all()
    return slice(int(places[0]), int(places[-1]) + 1) if is_run else places


def copy_at(source: Array, target: Array, places: np.ndarray) -> None:
    """`target[places] = source[places]`."""
    if isinstance(run := as_run(places), slice):
        target.copy_from(source, run.start, run.start, len(places))
    elif not target.on_gpu:
        target.storage[places] = source.storage[places]
    elif len(places):
        _copy(source, Array.of(places, np.int32), len(places), target)


def write_at(array: Array, places: np.ndarray, values: ArrayLike) -> None:
    """`array[places] = values`. The places must differ."""
    if len(places) and not 0 <= places.min() <= places.max() < array.length:
        raise IndexError(f"a place is outside an array of {array.length}")
    if not array.on_gpu:
        array.storage[places] = values
    elif len(places) and isinstance(as_run(places), slice):
        array.write(values, int(places[0]))
    elif len(places):
        _scatter(Array.of(values, array.dtype), Array.of(places, np.int32), len(places), array)


@kernel
def _scatter(values: Array, places: Array, count: int, array: Array) -> None:
    for i in range(count):
        array[places[i]] = values[i]


@kernel
def _copy(source: Array, places: Array, count: int, target: Array) -> None:
    for i in range(count):
        target[places[i]] = source[places[i]]
