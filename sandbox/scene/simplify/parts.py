"""Sorts a surface's connected parts into those to collapse and those to thin out."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from sandbox.scene.simplify.cards import Cards
from sandbox.scene.simplify.collapse import Job
from sandbox.scene.simplify.surface import Surface, dot

_CARD = 12  # triangles, at most, of a part that is thinned out rather than collapsed
_BLADE = 32  # triangles, at most, of an opaque leaf
_LEAVES = 4  # so many parts with holes are foliage
_CROWD = 32  # so many opaque ones may be


def split(surface: Surface, holed: np.ndarray) -> tuple[Job, Cards | None]:
    """`holed` tells for each triangle of the mesh whether an alpha mask cuts into it."""
    corners = surface.corners
    links = (np.ones(corners[1:].size, bool), (corners[:2].ravel(), corners[1:].ravel()))
    count, labels = connected_components(coo_array(links, (len(surface.points),) * 2), directed=False)
    part_of = labels[corners[0]]
    loose = thinned = np.zeros(len(part_of), bool)
    if count >= _LEAVES and len(part_of):
        part_of = np.unique(part_of, return_inverse=True)[1]
        loose = _loose(surface, part_of, holed[surface.origins])[part_of]
        thinned = loose & (np.bincount(part_of) <= _CARD)[part_of]
    locked = np.zeros(len(surface.points), bool)
    fixed = surface.borders & ~loose
    locked[corners[fixed]] = locked[corners[[1, 2, 0]][fixed]] = True
    cards = Cards(surface, np.flatnonzero(thinned), part_of[thinned]) if thinned.any() else None
    return Job(surface, np.flatnonzero(~thinned), locked, labels), cards


def _loose(surface: Surface, part_of: np.ndarray, holed: np.ndarray) -> np.ndarray:
    """Which parts are sure not to be joined to another mesh: leaves, blades of grass, a heap of pebbles."""
    order = np.lexsort([-surface.areas, part_of])
    counts = np.bincount(part_of)
    firsts = np.cumsum(counts) - counts
    places = surface.points[surface.corners.T[order].ravel()]
    low, high = np.minimum.reduceat(places, 3 * firsts), np.maximum.reduceat(places, 3 * firsts)
    sizes = np.linalg.norm(high - low, axis=1) / surface.diagonal
    is_open = np.bincount(part_of, surface.borders.any(axis=0)) > 0

    leaves = is_open & (np.bincount(part_of, holed) >= counts / 2) & (sizes < 0.7)
    leaves &= leaves.sum() >= _LEAVES
    blades = ~leaves & is_open & (counts <= _BLADE) & (sizes < 0.7)
    blades &= surface.areas[blades[part_of]].sum() > 0.25 * surface.areas.sum()
    if blades.sum() < _CROWD or not _is_jumble(
        (low + high)[blades], surface.normals[:, order[firsts[blades]]]
    ):
        blades[:] = False
    # Small details on a large body had better sink into it than grow.
    pebbles = ~is_open & (counts <= _CARD) & (sizes < 0.1)
    pebbles &= pebbles.sum() >= _CROWD and surface.areas[pebbles[part_of]].sum() > 0.7 * surface.areas.sum()
    return leaves | blades | pebbles


def _is_jumble(centres: np.ndarray, normals: np.ndarray) -> bool:
    """Scraps of a surface that other meshes complete lie parallel or square to their neighbours."""
    nearest = KDTree(centres).query(centres, 2)[1][:, 1]
    cosines = np.abs(dot(normals, normals[:, nearest]))
    return bool(np.mean((cosines > 0.05) & (cosines < 0.9)) > 0.5)
