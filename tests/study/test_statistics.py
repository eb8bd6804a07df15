"""Intervals and ties, on made-up differences whose bias is known."""

import numpy as np
import pytest

from sandbox.study.statistics import Estimate


def estimate(differences, paths):
    """From (frames, seeds, pixels), against a reference of 1."""
    products = (differences * (differences.sum(axis=1, keepdims=True) - differences)).sum(axis=2)
    pixels = np.full(len(differences), float(differences.shape[2]))
    return Estimate.of_all(products, np.ones_like(products) * pixels[:, None], pixels, np.asarray(paths))


def test_noise_alone_gives_no_error_on_average():
    noise = np.random.default_rng(0).normal(size=(500, 1, 8, 100))
    squares = [estimate(trial, [0]).value for trial in noise]
    assert abs(np.mean(squares)) < 3 * np.std(squares) / np.sqrt(500) < 0.003


def test_an_interval_over_paths_covers_the_mean_of_all_possible_paths():
    rng, covered, narrow = np.random.default_rng(1), [], []
    for _ in range(400):
        biases = np.sqrt(rng.uniform(0.5, 1.5, 6)).repeat(2)
        differences = biases[:, None, None] + rng.normal(size=(12, 8, 30))
        for found, paths in ((covered, np.arange(12) // 2), (narrow, np.zeros(12))):
            result = estimate(differences, paths)
            found.append(abs(result.value - 1) < result.margin)
    assert 0.92 < np.mean(covered) < 0.99 and np.mean(narrow) < 0.6


def test_a_difference_is_paired_so_shared_noise_hides_nothing():
    differences = 1 + np.random.default_rng(2).normal(size=(2, 8, 50))
    first, second = estimate(differences, [0, 0]), estimate(differences + 0.01, [0, 0])
    gap = second - first
    assert gap.margin < gap.value < first.margin
    assert gap.value == pytest.approx(0.02, rel=0.2)
