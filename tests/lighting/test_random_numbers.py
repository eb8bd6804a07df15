"""The sampler: stratified within a pixel, and independent between pixels and dimensions."""

import numpy as np
import pytest
from scipy import stats

from kernels.arrays import Array
from kernels.core.random import mix, reversed_index, sample_pair
from kernels.core.vectors import on_circle, tangents
from kernels.launch import kernel

LEAST_P = 1e-4


@kernel
def _draw(seed: int, dimension: int, indices: Array, samples: int, count: int, points: Array) -> None:
    for i in range(count):
        points[i] = sample_pair(mix(seed, i // samples), dimension, indices[i % samples])


def draw(pixels, samples, dimension=0, seed=0):
    points = Array(pixels * samples, width=2)
    indices = Array.of([reversed_index(sample) for sample in range(samples)], np.int32)
    _draw(seed, dimension, indices, samples, points.length, points)
    return points.read().reshape(pixels, samples, 2).astype(float)


def uniformity(*coordinates, cells):
    counts, _ = np.histogramdd(np.column_stack(coordinates), cells, [(0, 1)] * len(coordinates))
    return stats.chisquare(counts.ravel()).pvalue


@pytest.mark.parametrize("dimension", [-1, 0, 12])
@pytest.mark.parametrize("power", [1, 2, 4, 7, 12])
def test_the_first_samples_fill_every_elementary_interval_once(power, dimension):
    points = draw(20, 2**power, dimension)
    for across in range(power + 1):
        cells = (points * [2**across, 2 ** (power - across)]).astype(int) @ [2 ** (power - across), 1]
        assert (np.sort(cells, axis=1) == np.arange(2**power)).all()


@pytest.mark.parametrize("sample", [0, 1, 6])
def test_any_one_sample_is_uniform_over_pixels(sample):
    points = draw(200_000, 8)[:, sample]
    assert points.min() >= 0 and points.max() < 1
    assert uniformity(*points.T, cells=64) > LEAST_P
    assert uniformity(*(points * 256 % 1).T, cells=64) > LEAST_P


@pytest.mark.parametrize("dimensions", [(-1, 1), (1, 4), (4, 12), (1, 9)])
def test_dimensions_are_independent(dimensions):
    first, second = (draw(200_000, 2, dimension)[:, 1] for dimension in dimensions)
    assert uniformity(*first.T, *second.T, cells=8) > LEAST_P


def test_dimensions_are_not_locked_together_within_a_pixel():
    first, second = (draw(500, 1024, dimension) - 0.5 for dimension in (4, 12))
    correlations = 12 * np.einsum("psi,psj->pij", first, second) / 1024
    assert np.sqrt((correlations**2).mean()) < 1.5 / np.sqrt(1024)


@pytest.mark.parametrize("step", [1, 2, 256, 960])
def test_pixels_are_independent(step):
    points = draw(2 * 960 * 128, 1).reshape(-1, 2, step, 2)
    assert uniformity(*points[:, 0].reshape(-1, 2).T, *points[:, 1].reshape(-1, 2).T, cells=8) > LEAST_P


def test_seeds_are_independent():
    first, second = (draw(200_000, 1, seed=seed)[:, 0] for seed in (0, 1))
    assert uniformity(*first.T, *second.T, cells=8) > LEAST_P


def test_a_smooth_integral_converges_faster_than_by_chance():
    points = draw(200, 1024)
    error = np.sqrt(((points.prod(axis=2).mean(axis=1) - 0.25) ** 2).mean())
    assert error < np.sqrt(7 / 144 / 1024) / 50


@kernel
def _circle(turns: Array, count: int, points: Array) -> None:
    for i in range(count):
        points[i] = on_circle(turns[i])


def test_the_circle_series_matches_sines():
    turns, points = np.linspace(0, 1, 1001), Array(1001, width=2)
    _circle(Array.of(turns), 1001, points)
    angles = 2 * np.pi * (turns - 0.5)
    np.testing.assert_allclose(points.read(), np.column_stack([np.cos(angles), np.sin(angles)]), atol=2e-6)


@kernel
def _frames(normals: Array, count: int, axes: Array) -> None:
    for i in range(count):
        first, second = tangents(normals[i])
        axes[3 * i], axes[3 * i + 1], axes[3 * i + 2] = first, second, normals[i]


def test_tangents_complete_a_right_handed_frame():
    normals = np.vstack([np.eye(3), -np.eye(3), [1e-4, 0, -1], np.random.default_rng(0).normal(size=(99, 3))])
    axes = Array(3 * len(normals), width=3)
    _frames(Array.of(normals / np.linalg.norm(normals, axis=1, keepdims=True)), len(normals), axes)
    frames = axes.read().reshape(-1, 3, 3)
    assert np.abs(frames @ frames.transpose(0, 2, 1) - np.eye(3)).max() < 1e-6
    assert (np.linalg.det(frames) > 0).all()
