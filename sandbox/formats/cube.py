"""Colour lookup tables in the .cube format of Adobe and DaVinci Resolve."""

from pathlib import Path

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.images import read_file

MAX_SIDE = 129
_MAX_BYTES = 128 * 2**20
_RESAMPLED = 65  # the side of a table made from curves, or from another domain than 0 to 1


def read_cube(path: Path) -> np.ndarray:
    """(side, side, side, 3), indexed by red, green and blue from 0 to 1."""
    data = read_file(path, str(path), _MAX_BYTES + 1)
    try:
        if len(data) > _MAX_BYTES:
            raise ValueError(f"it is over {_MAX_BYTES >> 20} MB")
        return _table(data.decode("utf-8-sig", "replace").splitlines())
    except ValueError as error:
        raise InputError(f"{path} is no usable .cube file: {error}") from None


def identity_table(side: int) -> np.ndarray:
    return np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * 3, indexing="ij"), axis=-1)


def _numbers(words: list[str], count: int, line: int) -> list[float]:
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(abs(number) < 1e30 for number in numbers):
        raise ValueError(f"line {line} must hold {count} finite number{'s' * (count > 1)}")
    return numbers


def _table(lines: list[str]) -> np.ndarray:
    sizes, rows, low, high = {}, [], [0.0] * 3, [1.0] * 3
    for line, text in enumerate(lines, start=1):
        key, *rest = text.partition("#")[0].split() or ["TITLE"]
        if key in ("LUT_1D_SIZE", "LUT_3D_SIZE"):
            sizes[int(key[4])] = _numbers(rest, 1, line)[0]
        elif key == "DOMAIN_MIN":
            low = _numbers(rest, 3, line)
        elif key == "DOMAIN_MAX":
            high = _numbers(rest, 3, line)
        elif key in ("LUT_1D_INPUT_RANGE", "LUT_3D_INPUT_RANGE"):
            low, high = ([end] * 3 for end in _numbers(rest, 2, line))
        elif key != "TITLE" and not key.startswith("LUT_"):
            rows.append(_numbers([key, *rest], 3, line))
    if len(sizes) != 1:
        raise ValueError("it must have either a LUT_3D_SIZE or a LUT_1D_SIZE")
    [(axes, size)] = sizes.items()
    side, most = int(size), MAX_SIDE if axes == 3 else 65536
    if side != size or not 2 <= side <= most:
        raise ValueError(f"its size must be a whole number from 2 to {most}, not {size:g}")
    if len(rows) != side**axes:
        raise ValueError(f"a size of {side} needs {side**axes:,} rows, and it has {len(rows):,}")
    if any(a >= b for a, b in zip(low, high, strict=True)):
        raise ValueError("its domain is empty")
    colours = np.array(rows)
    places = ((identity_table(_RESAMPLED) - low) / np.subtract(high, low)).clip(0, 1) * (side - 1)
    if axes == 1:
        return np.stack(
            [np.interp(places[..., c], np.arange(side), colours[:, c]) for c in range(3)], axis=-1
        )
    table = colours.reshape(side, side, side, 3).transpose(2, 1, 0, 3)
    if (low, high) == ([0] * 3, [1] * 3):
        return table
    from scipy.interpolate import interpn  # slow to import

    return interpn([np.arange(side)] * 3, table, places)
