"""Turns what callers pass into checked numbers and read-only arrays."""

import math
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sandbox.errors import InputError

Item = TypeVar("Item")


def freeze(array: np.ndarray) -> np.ndarray:
    """Makes the array, and any array that it is a view of, read-only. A scene takes those without a copy."""
    link: object = array
    while isinstance(link, np.ndarray):
        link.flags.writeable = False
        link = link.base
    return array


def _is_frozen(array: np.ndarray) -> bool:
    link: object = array
    while isinstance(link, np.ndarray) and not link.flags.writeable:
        link = link.base
    return link is None or isinstance(link, bytes)


def _stored(array: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned and _is_frozen(array):
        return array
    with np.errstate(over="ignore"):  # overflow gives infinity, which is refused afterwards
        return freeze(np.array(array, dtype, order="C"))


def shaped(values: ArrayLike, what: str, *shapes: tuple[int | None, ...]) -> np.ndarray:
    """A numeric array that has one of the shapes. None stands for any length."""
    try:
        array = np.asarray(values)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be numbers in rows of equal length") from None
    if array.dtype.kind not in "iuf":
        raise InputError(f"{what} must be numbers, not {array.dtype.name} values")
    for shape in shapes:
        if len(shape) == array.ndim and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True)):
            return array
    wanted = " or ".join(str(shape).replace("None", "n") for shape in shapes)
    raise InputError(f"{what} must have shape {wanted}, not {array.shape}")


def floats(values: ArrayLike, what: str, dtype: DTypeLike, *shapes: tuple[int | None, ...]) -> np.ndarray:
    """A read-only array of finite numbers."""
    array = _stored(shaped(values, what, *shapes), dtype)
    finite = np.isfinite(array)
    if not finite.all():
        rows = np.atleast_1d(array)
        place = np.unravel_index(finite.argmin(), rows.shape)
        raise InputError(f"{what} must be finite, but row {place[0]} holds {rows[place]}")
    return array


def indices(values: ArrayLike, what: str, shape: tuple[int | None, ...], count: int, of: str) -> np.ndarray:
    """A read-only int32 array of indices into `count` things."""
    array = shaped(values, what, shape)
    if array.dtype.kind == "f" and (array != np.floor(array)).any():
        raise InputError(f"{what} must be whole numbers")
    if array.size and (array.min() < 0 or array.max() >= count):
        place = tuple(np.argwhere((array < 0) | (array >= count))[0])
        raise InputError(f"{what}: index {array[place]} in row {place[0]} is out of range for {count} {of}")
    return _stored(array, np.int32)


def number(value: Any, what: str, low: float = -math.inf, high: float = math.inf) -> float:
    try:
        result = float(value)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be a number, not {value!r}") from None
    if not math.isfinite(result):
        raise InputError(f"{what} must be finite, not {result}")
    if not low <= result <= high:
        limits = f"at least {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise InputError(f"{what} must be {limits}, not {result}")
    return result


def whole(value: Any, what: str, low: int, high: int) -> int:
    if not isinstance(value, int | np.integer) or not low <= value <= high:
        raise InputError(f"{what} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def items(values: Item | Iterable[Item], what: str, kind: type[Item]) -> tuple[Item, ...]:
    """One object of the kind, or several, as a tuple."""
    result: tuple = tuple(values) if isinstance(values, Iterable) else (values,)
    for value in result:
        if not isinstance(value, kind):
            raise InputError(f"{what} must be {kind.__name__} objects, not {type(value).__name__}")
    return result
