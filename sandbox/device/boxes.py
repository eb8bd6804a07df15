"""Boxes, as (n, 2, 3) lowest and highest corners."""

import numpy as np


def moved_boxes(boxes: np.ndarray, transforms: np.ndarray, baked: np.ndarray) -> np.ndarray:
    # Along rows of n, where NumPy is several times as fast.
    (low, high), rows = np.ascontiguousarray(boxes.transpose(1, 2, 0)), np.ascontiguousarray(transforms.T)
    centres = np.einsum("jin,jn->in", rows[:3], (low + high) / 2) + rows[3]
    halves = np.einsum("jin,jn->in", np.abs(rows[:3]), (high - low) / 2)
    halves += 1e-6 * (np.abs(centres) + halves).max(axis=0) * ~baked
    return np.ascontiguousarray(np.array([centres - halves, centres + halves]).transpose(2, 0, 1))


def hulls_of(boxes: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Of each run of boxes."""
    corners = np.minimum.reduceat(boxes[:, 0], firsts), np.maximum.reduceat(boxes[:, 1], firsts)
    return np.stack(corners, axis=1).astype(float)


def centres_and_halves(boxes: np.ndarray) -> np.ndarray:
    """Two rows for each box."""
    return (boxes.reshape(-1, 6) @ _TO_CENTRES).reshape(-1, 3)


_TO_CENTRES = np.kron([[0.5, -0.5], [0.5, 0.5]], np.eye(3))
