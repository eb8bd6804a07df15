"""FLIP on the device against its authors' own program."""

import numpy as np
import pytest

from kernels.arrays import Array
from kernels.core.sums import Sums, lane_count
from kernels.metrics.flip import Flip


def words(picture):
    return Array.of(np.pad(picture, ((0, 0), (0, 0), (0, 1))).view(np.int32).ravel(), np.int32)


@pytest.mark.parametrize(("height", "width"), [(45, 80), (7, 3), (64, 33)])
@pytest.mark.parametrize("change", ["noise", "shift", "brighter", "other"])
def test_each_pixel_scores_as_in_flip_evaluator(height, width, change):
    evaluator, rng = pytest.importorskip("flip_evaluator"), np.random.default_rng(height)
    first, other = (
        rng.integers(0, 256, (2, 11, 14, 3)).repeat(6, axis=1).repeat(6, axis=2)[:, :height, :width]
    )
    changes = {
        "noise": first + rng.normal(0, 20, first.shape),
        "shift": np.roll(first, 1, 0),
        "brighter": 1.1 * first,
    }
    pictures = [np.uint8(picture.clip(0, 255)) for picture in (first, changes.get(change, other))]
    errors, mean, _ = evaluator.evaluate(*(np.float32(p / 255) for p in pictures), "LDR", applyMagma=False)
    flip = Flip(width, height)
    flip.set_reference(words(pictures[0]))
    assert flip(words(pictures[1])) == pytest.approx(mean, abs=2e-4)
    np.testing.assert_allclose(flip.errors.read(), errors.ravel(), atol=3e-3)
    assert flip(words(pictures[0])) == 0


def test_sums_add_every_lane_of_each_row():
    sums = Sums(3, 2)
    lanes = np.random.default_rng(0).normal(size=(3, lane_count(), 2))
    sums.lanes.write(lanes.reshape(-1, 2))
    np.testing.assert_allclose(sums.read(), lanes.sum(axis=1), atol=1e-10)
