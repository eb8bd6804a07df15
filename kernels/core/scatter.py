"""Writing a few elements of a long array."""

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array
from kernels.launch import kernel


def write_at(array: Array, places: np.ndarray, values: ArrayLike) -> None:
    """`array[places] = values`. The places must differ."""
    if len(places) and not 0 <= places.min() <= places.max() < array.length:
        raise IndexError(f"a place is outside an array of {array.length}")
    if not array.on_gpu:
        array.storage[places] = values
    elif len(places) and (np.diff(places) == 1).all():
        array.write(values, int(places[0]))
    elif len(places):
        _scatter(Array.of(values, array.dtype), Array.of(places, np.int32), len(places), array)


@kernel
def _scatter(values: Array, places: Array, count: int, array: Array) -> None:
    for i in range(count):
        array[places[i]] = values[i]
