"""Holding a RayCaster to the brute force."""

import numpy as np

from sandbox import RayCaster
from sandbox.device.scene import on_device
from sandbox.streaming.resident import Resident
from tests.oracles import ROUNDING, brute_force, scene_size, world_triangles


def caster_with_tiles(scene, tile_size):
    uploaded = on_device(scene)
    return RayCaster.over(uploaded, Resident(uploaded, tile_size).world)


def assert_on_their_triangles(scene, hits, origins, directions):
    """Each hit's distance and its barycentrics name the same point."""
    corners, starts = world_triangles(scene)
    origins, directions = (rays[hits.hit] for rays in np.broadcast_arrays(origins, directions))
    a, b, c = corners[starts[hits.instance[hits.hit]] + hits.triangle[hits.hit]].transpose(1, 0, 2)
    u, v = hits.barycentrics[hits.hit].T[:, :, None]
    assert ((u >= 0) & (v >= 0) & (u + v <= 1 + 1e-6)).all()
    travelled = hits.t[hits.hit, None] * directions
    gaps = np.linalg.norm(origins + travelled - (a + u * (b - a) + v * (c - a)), axis=1)
    np.testing.assert_array_less(
        gaps, ROUNDING * scene_size(scene) + 3e-7 * np.linalg.norm(travelled, axis=1)
    )


def assert_matches_brute_force(scene, origins, directions, max_t=np.inf, caster=None, least_clear=0.9):
    caster = caster or RayCaster(scene)
    hits, blocked = caster.intersect(origins, directions, max_t), caster.occluded(origins, directions, max_t)
    corners, starts = world_triangles(scene)
    tolerance = ROUNDING * scene_size(scene)
    expected = brute_force(corners, origins, directions, max_t, tolerance)

    # For every ray: what it hit is there, and nothing that is surely there was passed over.
    assert_on_their_triangles(scene, hits, origins, directions)
    assert (hits.t > 0).all() and (hits.t <= max_t * (1 + 3e-7))[hits.hit].all()
    assert (hits.t <= expected.t * (1 + 3e-7) + expected.slack).all()
    np.testing.assert_array_equal(blocked, hits.hit)
    assert np.isinf(hits.t[~hits.hit]).all() and (hits.triangle[~hits.hit] == -1).all()

    # Where rounding leaves no choice, the answer is the very same.
    assert expected.clear.mean() >= least_clear
    rows = np.where(hits.hit, starts[hits.instance] + hits.triangle, -1)
    np.testing.assert_array_equal(rows[expected.clear], expected.row[expected.clear])
    met = expected.clear & hits.hit
    np.testing.assert_array_less(np.abs(hits.t[met] - expected.t[met]), (expected.slack + 3e-7 * hits.t)[met])
    off = np.abs(hits.barycentrics - expected.barycentrics).max(axis=1)
    np.testing.assert_array_less(off[met], tolerance / expected.margin[met])
    return hits


def assert_same_hits(first, second):
    for name in ("t", "instance", "triangle", "barycentrics"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), name)
