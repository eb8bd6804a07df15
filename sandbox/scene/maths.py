"""Formulas that the readers, the device's tables and the cameras share."""

import numpy as np
from numpy.typing import ArrayLike


def from_srgb(values: np.ndarray) -> np.ndarray:
    """Linear light, from encoded values between 0 and 1."""
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def cofactors(linear: np.ndarray) -> np.ndarray:
    """The inverse transpose times the determinant, which singular matrices have too."""
    return np.cross(linear[..., (1, 2, 0), :], linear[..., (2, 0, 1), :])


def adjugates(linear: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of (n, 3, 3) matrices: themselves and their adjugates as (9, n), and the determinants.

    NumPy is several times as fast along rows of n as in its own linear algebra.
    """
    m = np.ascontiguousarray(linear.transpose(1, 2, 0))
    minors = np.empty((9, len(linear)))
    for row, (i, j) in zip(minors, np.ndindex(3, 3), strict=True):
        np.subtract(m[j - 2, i - 2] * m[j - 1, i - 1], m[j - 2, i - 1] * m[j - 1, i - 2], out=row)
    return m.reshape(9, -1), minors, m[0, 0] * minors[0] + m[0, 1] * minors[3] + m[0, 2] * minors[6]


def inverses(linear: np.ndarray) -> np.ndarray:
    _, minors, determinants = adjugates(linear)
    return (minors / determinants).T.reshape(-1, 3, 3)


def directions(azimuth: ArrayLike, elevation: ArrayLike = 0.0) -> np.ndarray:
    """Unit vectors, from radians. An azimuth of 0 is +Z, and a quarter turn is +X."""
    a, e = np.broadcast_arrays(azimuth, elevation)
    return np.stack([np.sin(a) * np.cos(e), np.sin(e), np.cos(a) * np.cos(e)], axis=-1)
