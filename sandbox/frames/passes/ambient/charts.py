"""Cuts triangles into flat charts with xatlas, and gives each chart a rectangle of the atlas."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from sandbox.frames.passes.ambient.mappable import Patch, areas_of, crossed, welded
from sandbox.frames.progress import aside

_AT_ONCE = 1024  # triangles: the time that xatlas takes grows much faster than a mesh


def unwrap(patch: Patch) -> tuple[np.ndarray, np.ndarray]:
    """Each triangle's chart, and its corners' places there, (n, 3, 2), in the world's units."""
    import xatlas  # which no other pass needs

    count = len(patch.corners)
    order = KDTree(patch.corners.mean(axis=1)).indices
    order = order[np.argsort(patch.parts[order], kind="stable")]
    uvs, vertices, packing = np.zeros((count, 3, 2)), np.zeros((count, 3), int), xatlas.PackOptions()
    with aside("unwrapping lightmaps") as status:
        for first in range(0, count, _AT_ONCE):
            status.count(first, count, "triangles")
            rows, atlas = order[first : first + _AT_ONCE], xatlas.Atlas()
            points, numbers = welded(patch.corners[rows])
            scale = 1 / np.sqrt(
                np.median(areas_of(patch.corners[rows]))
            )  # it drops what is small in its units
            atlas.add_mesh(
                ((points - points.mean(axis=0)) * scale).astype(np.float32), numbers.astype(np.uint32)
            )
            # Its own packing is not used, and is quickest when it is small.
            packing.texels_per_unit = 64 / scale / np.sqrt(areas_of(patch.corners[rows]).sum())
            atlas.generate(pack_options=packing)
            _, corners, places = atlas[0]
            uvs[rows], vertices[rows] = places[corners], corners.astype(int) + 3 * first
    links = (np.ones(2 * count, bool), (vertices[:, :2].ravel(), vertices[:, 1:].ravel()))
    labels = connected_components(coo_array(links, (3 * count,) * 2), directed=False)[1]
    charts = np.unique(labels[vertices[:, 0]], return_inverse=True)[1]
    steps, weights = np.linalg.norm(tangents(patch.corners, uvs), axis=2), np.abs(_signed_areas(uvs))
    whole = np.bincount(charts, weights) + 1e-300
    stretch = np.column_stack([np.bincount(charts, weights * step) / whole for step in steps.T])
    return charts, uvs * stretch[charts, None]


def _signed_areas(uvs: np.ndarray) -> np.ndarray:
    a, b = uvs[:, 1] - uvs[:, 0], uvs[:, 2] - uvs[:, 0]
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]


def tangents(corners: np.ndarray, uvs: np.ndarray) -> np.ndarray:
    """The steps in the world for a step in u and in v, (n, 2, 3); zero for a triangle with no area there."""
    is_flat = (_signed_areas(uvs) == 0)[:, None, None]
    edges = np.where(is_flat, np.eye(2), uvs[:, 1:] - uvs[:, :1])
    inverse = edges[:, ::-1, ::-1].swapaxes(1, 2) * [[1, -1], [-1, 1]]
    return (
        inverse
        @ (corners[:, 1:] - corners[:, :1])
        / np.where(is_flat, np.inf, _signed_areas(uvs)[:, None, None])
    )


@dataclass
class Layout:
    texel: float
    uvs: np.ndarray  # as in `Atlas`
    rectangles: np.ndarray
    width: int
    height: int


def lay_out(
    patch: Patch, charts: np.ndarray, uvs: np.ndarray, centre: np.ndarray, sides: np.ndarray, texel: float
) -> Layout:
    """`sides` tells which of each chart's two are wanted. A chart is cut down to the patch's ball."""
    low, high = _within_ball(patch, uvs, centre)
    lows, highs = np.full((len(sides), 2), np.inf), np.full((len(sides), 2), -np.inf)
    np.minimum.at(lows, charts, low)
    np.maximum.at(highs, charts, high)
    spans = np.maximum(highs - lows, 1e-9 * texel)
    steps = np.round(spans / texel)
    scales = np.where(steps > 0, steps / spans, 1 / texel)
    starts = (lows + highs) / 2 - steps / scales / 2
    sizes = ((steps + 1)[:, None] * sides[..., None]).reshape(-1, 2).astype(int)
    places, width, height = _shelves(sizes)
    return Layout(
        texel, (uvs - starts[charts, None]) * scales[charts, None], np.hstack([places, sizes]), width, height
    )


def _within_ball(patch: Patch, uvs: np.ndarray, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a box in each triangle's chart, around the part of it that is in the ball."""
    low, high = uvs.min(axis=1), uvs.max(axis=1)
    large = np.flatnonzero((high - low).max(axis=1) > 0.1 * patch.radius)
    offsets, back = (
        centre - patch.corners[large, 0],
        np.linalg.pinv(tangents(patch.corners[large], uvs[large])),
    )
    middles, normals = uvs[large, 0] + (offsets[:, None] @ back)[:, 0], crossed(patch.corners[large])
    heights = (offsets * normals).sum(axis=1) / np.linalg.norm(normals, axis=1)
    reach = np.sqrt(np.maximum(patch.radius**2 - heights**2, 0))[:, None] * np.linalg.norm(back, axis=1)
    low[large], high[large] = (np.clip(middles + sign * reach, low[large], high[large]) for sign in (-1, 1))
    return low, high


def _shelves(sizes: np.ndarray) -> tuple[np.ndarray, int, int]:
    """Rows of rectangles, the tallest first: their corners, and the whole's width and height."""
    width = int(max(np.sqrt(sizes.prod(axis=1).sum()), sizes[:, 0].max(), 1))
    order, places, first, top = np.argsort(-sizes[:, 1], kind="stable"), np.zeros_like(sizes), 0, 0
    edges = np.r_[0, np.cumsum(sizes[order, 0])]
    while first < len(order):
        end = int(np.searchsorted(edges, edges[first] + width, side="right")) - 1
        places[order[first:end], 0], places[order[first:end], 1] = edges[first:end] - edges[first], top
        first, top = end, top + int(sizes[order[first], 1])
    return places, width, max(top, 1)
