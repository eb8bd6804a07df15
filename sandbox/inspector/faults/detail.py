"""Small things at full detail, far off."""

import math
from collections.abc import Iterator

import numpy as np

from kernels.core.levels import NO_SHAPE
from sandbox.inspector.accounts import Holding
from sandbox.inspector.evidence import distances
from sandbox.inspector.faults.facts import Facts, Found
from sandbox.streaming.budget import FIRST, PINNED
from sandbox.study.showing.columns import digits

FAR, SMALL = 20.0, math.radians(2)  # at least so many metres off, and no wider than this
TOLERANCE = 1e-3  # of the distance: about a pixel at 1080p
_LEAST_TRIANGLES, _LEAST_FRAMES = 256, 0.1  # the second is a share of those in which it is resident


def spare_levels(bounds: np.ndarray, eye: np.ndarray, errors: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """The coarsest level that would do for each piece. `errors` are in metres, for each piece and level.

    Pieces of one shape get the same level, or it would be held twice.
    """
    gaps = distances(bounds, eye)
    levels = ((errors <= TOLERANCE * gaps[:, None]).sum(axis=1) - 1) * _is_speck(bounds, gaps)
    finest = np.full(shapes.max(initial=0) + 1, errors.shape[1])
    np.minimum.at(finest, shapes, levels)
    return finest[shapes]


def _is_speck(bounds: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    return (gaps >= FAR) & (np.linalg.norm(bounds[:, 1] - bounds[:, 0], axis=1) <= SMALL * gaps)


def coarsened(facts: Facts, holding: Holding, frame: int, chosen: np.ndarray) -> Holding:
    """With the `chosen` pieces, a mask, at their spare levels."""
    shapes, bounds = facts.streamer.scene.shapes, facts.streamer.catalog.bounds
    rows = np.flatnonzero(chosen[holding.pieces])
    pieces, held = holding.pieces[rows], holding.shapes.copy()
    full = shapes.of_instance[pieces]
    errors = shapes.errors[shapes.chains[full]] * shapes.stretches[pieces, None]
    levels = spare_levels(bounds[pieces], facts.eyes[frame], errors, full)
    for column in range(PINNED):
        own = held[rows, column]
        spare = shapes.at_level(pieces, np.maximum(levels, shapes.levels[own]))
        held[rows, column] = np.where(own == NO_SHAPE, NO_SHAPE, spare)
    return Holding(holding.pieces, held)


def too_fine(facts: Facts, suspects: np.ndarray) -> Found:
    """All of a BLAS's instances are specks, and a level with half the triangles would look the same."""
    streamer, shapes = facts.streamer, facts.streamer.scene.shapes
    is_whole = np.diff(facts.firsts, append=len(streamer.source)) == 1
    eligible = (suspects & is_whole)[streamer.source]
    eligible &= ~np.isin(shapes.of_instance, shapes.of_instance[shapes.moving])
    eligible &= (shapes.triangle_counts >= _LEAST_TRIANGLES)[shapes.of_instance]

    def at_full_detail() -> Iterator[tuple[int, Holding, np.ndarray]]:
        for frame, holding in enumerate(facts.evidence.holdings()):
            is_full = holding.shapes[:, FIRST] == shapes.of_instance[holding.pieces]
            yield frame, holding, np.flatnonzero(is_full & eligible[holding.pieces])

    # Levels take long to make, so only if they may be needed.
    bounds = streamer.catalog.bounds
    boxes = ((bounds[holding.pieces[rows]], facts.eyes[frame]) for frame, holding, rows in at_full_detail())
    if not any(_is_speck(own, distances(own, eye)).any() for own, eye in boxes):
        return Found(np.empty(0, int), [])
    streamer.scene.add_levels()
    counts, everything = streamer.scene.shapes.triangle_counts, np.ones(len(eligible), bool)
    frames, best = np.zeros((2, len(eligible)), int)
    gaps, spares = np.full(len(eligible), np.inf), np.zeros(len(eligible), int)
    for frame, holding, rows in at_full_detail():
        spare = counts[coarsened(facts, holding, frame, everything).shapes[rows, FIRST]]
        halves = 2 * spare <= counts[holding.shapes[rows, FIRST]]
        pieces, spare = holding.pieces[rows[halves]], spare[halves]
        frames[pieces] += 1
        gap = distances(bounds[pieces], facts.eyes[frame])
        nearer = gap < gaps[pieces]
        gaps[pieces[nearer]], spares[pieces[nearer]], best[pieces[nearer]] = gap[nearer], spare[nearer], frame
    is_waste = (frames > 0) & (frames >= _LEAST_FRAMES * facts.evidence.frames_held)
    pieces = np.flatnonzero(is_waste)
    reasons = [
        f"{full:,} triangles at {digits(gap, 2)} m, where {spare:,} would do"
        for full, gap, spare in zip(
            counts[shapes.of_instance[pieces]], gaps[pieces], spares[pieces], strict=True
        )
    ]
    return Found(streamer.source[pieces], reasons, best[pieces])
