"""From sums over pixels to figures with intervals.

For each seed i, `products` sums Di (T - Di) over the pixels, where Di is the difference under that seed and T
the sum of all seeds' differences; and `light` sums the reference's luminance. Seeds are the last axis.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

CONFIDENCE = 0.95


def _relative(products: np.ndarray, light: np.ndarray, pixels: np.ndarray, seeds: int) -> np.ndarray:
    """The squared bias over the squared mean, from sums over seeds too. In the dark, any bias is infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(products == 0, 0.0, products * pixels * seeds / ((seeds - 1) * light**2))


def squared(products: np.ndarray, light: np.ndarray, pixels: ArrayLike) -> np.ndarray:
    """Noise can make it negative."""
    return _relative(products.sum(axis=-1), light.sum(axis=-1), np.asarray(pixels), products.shape[-1])


def unseen(sizes: np.ndarray, squares: np.ndarray, light: np.ndarray, pixels: ArrayLike) -> np.ndarray:
    """The square that rare differences could hide.

    If two seeds never differ in one pixel, all products are 0 and so is their spread. By the rule of three,
    up to three such meetings were still to be expected, each of two differences of the usual size.
    """
    usual = squares.sum(axis=-1) / np.maximum(sizes.sum(axis=-1), 1e-300)
    return _relative(3 * 2 * usual**2, light.sum(axis=-1), np.asarray(pixels), light.shape[-1])


def root(square: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(square, 0)) + 0.0  # the sum makes -0 into 0


@dataclass(frozen=True)
class Estimate:
    """A square, and what it would be without each seed and without each path."""

    value: np.ndarray
    without_seed: np.ndarray
    without_path: np.ndarray

    @classmethod
    def of_each(cls, products: np.ndarray, light: np.ndarray, pixels: np.ndarray) -> "Estimate":
        # Leaving a seed out takes away its own products, and its part of the others', which is as much.
        fewer = products.sum(axis=-1, keepdims=True) - 2 * products, light.sum(axis=-1, keepdims=True) - light
        without_seed = _relative(*fewer, pixels[..., None], products.shape[-1] - 1)
        return cls(squared(products, light, pixels), without_seed, np.empty((*pixels.shape, 0)))

    @classmethod
    def of_all(
        cls, products: np.ndarray, light: np.ndarray, pixels: np.ndarray, paths: np.ndarray
    ) -> "Estimate":
        """Over all these frames, every pixel weighing the same. `paths` gives each frame's."""
        whole = cls.of_each(products.sum(axis=0), light.sum(axis=0), np.asarray(pixels.sum()))
        kept = [paths != path for path in np.unique(paths)]
        rest = [
            squared(products[rows].sum(axis=0), light[rows].sum(axis=0), pixels[rows].sum()) for rows in kept
        ]
        return cls(whole.value, whole.without_seed, np.array(rest))

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Paired: what the two have in common, in noise and in paths, cancels."""
        with np.errstate(invalid="ignore"):
            return Estimate(*(a - b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def margin(self) -> np.ndarray:
        """The paths' spread holds their noise too, as each has its own seeds; but few may agree by luck."""
        return np.maximum(_jackknife(self.without_seed), _jackknife(self.without_path))

    def roots(self, unseen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The figure, and the ends of its interval, which reaches at least `unseen` above the square."""
        margin = np.where(np.isfinite(self.value), self.margin, 0)
        return (
            root(self.value),
            root(self.value - margin),
            root(np.maximum(self.value + margin, np.maximum(self.value, 0) + unseen)),
        )


def _jackknife(replicates: np.ndarray) -> np.ndarray:
    count = replicates.shape[-1]
    if count < 2:
        return np.zeros(replicates.shape[:-1])
    with np.errstate(invalid="ignore"):
        spread = np.sqrt((count - 1) * replicates.var(axis=-1))
    return stdtrit(count - 1, (1 + CONFIDENCE) / 2) * np.where(np.isnan(spread), np.inf, spread)
