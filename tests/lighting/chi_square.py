"""Pearson's test of sampled directions against the density that is claimed for them."""

import numpy as np
from scipy import stats

LEAST_P = 1e-4


def sphere_grid(rows, columns):
    """The middles of cells even in polar angle from +Z and in azimuth, and their solid angles."""
    edges = np.linspace(0, np.pi, rows + 1)
    polar, around = np.meshgrid(
        (edges[1:] + edges[:-1]) / 2, (np.arange(columns) + 0.5) * 2 * np.pi / columns, indexing="ij"
    )
    directions = np.stack([np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)], -1)
    return directions.reshape(-1, 3), np.repeat(-np.diff(np.cos(edges)) * 2 * np.pi / columns, columns)


def cell_of(directions, rows=16, columns=32):
    x, y, z = np.asarray(directions, float).T
    row = np.minimum((np.arctan2(np.hypot(x, y), z) / np.pi * rows).astype(int), rows - 1)
    return row * columns + np.floor(np.arctan2(y, x) / (2 * np.pi) * columns).astype(int) % columns


def p_value(observed, expected):
    """Cells in which little is expected are pooled."""
    rare = expected < 10
    observed = np.append(observed[~rare], observed[rare].sum())
    expected = np.append(expected[~rare], expected[rare].sum())
    return stats.chi2.sf(((observed - expected) ** 2 / np.maximum(expected, 1)).sum(), len(expected) - 1)


def direction_p_value(samples, draws, density):
    """`samples` are those of `draws` that succeeded; `density` is a function of directions."""
    directions, solid_angles = sphere_grid(512, 1024)
    expected = draws * np.bincount(cell_of(directions), density(directions) * solid_angles)
    observed = np.bincount(cell_of(samples), minlength=len(expected))
    return p_value(np.append(observed, draws - len(samples)), np.append(expected, draws - expected.sum()))
