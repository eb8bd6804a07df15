"""The largest distance between two meshes, either way (the Hausdorff distance)."""

from collections.abc import Iterable, Iterator

import igl
import numpy as np

from sandbox.scene.mesh import Mesh

_ROUNDS = 7
_BEAM = 64  # triangles that each ranking keeps in the last rounds
_TOLERANCE = 1.01
_QUARTERS = np.array([[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]])  # among corners, then middles of edges


class Shape:
    """Triangles (t, 3) that can be asked how far points are from them."""

    def __init__(self, points: np.ndarray, triangles: np.ndarray) -> None:
        used, corners = np.unique(triangles.ravel(), return_inverse=True)
        self.points = points[used]
        self.triangles = corners.reshape(-1, 3).astype(np.int64)
        a, b, c = self.points[self.triangles.T]
        self.radii = _radii(a, b, c)
        self._tree = igl.AABB()
        self._tree.init(self.points, self.triangles)

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distance to the nearest triangle, and its number."""
        # Neighbouring triangles ask about the same points, and a search costs far more than finding those.
        keys = points[:, 0] + points[:, 1] * (np.e / 100) + points[:, 2] * (np.pi / 1000)
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        squares, triangles, _ = self._tree.squared_distance(self.points, self.triangles, points[first])
        return np.sqrt(squares)[inverse], triangles[inverse]


def errors(original: Mesh, levels: Iterable[Mesh]) -> Iterator[float]:
    """For each level, its distance to the original or that of a level before it, whichever is larger."""
    points = original.positions[original.triangles.ravel()]
    low = points.min(axis=0)
    size = float(np.linalg.norm(points.max(axis=0) - low)) or 1.0
    fine, error = Shape((original.positions - low) / size, original.triangles), 0.0
    for level in levels:
        error = max(error, _distance(fine, Shape((level.positions - low) / size, level.triangles)))
        yield error * size


def _distance(fine: Shape, coarse: Shape) -> float:
    # The coarser mesh tells how many hills the distance has, and so how wide the search must be.
    count = len(coarse.triangles)
    found = _furthest(fine, coarse, count // 4 + 4 * _BEAM, 0.0)
    return _TOLERANCE * _furthest(coarse, fine, count // 3 + 4 * _BEAM, found)


def _furthest(source: Shape, target: Shape, beam: int, best: float) -> float:
    """Measures at every vertex, then again and again quarters the triangles that may hide a further point.

    Proving a bound would take hundreds of samples a triangle. So each round follows only the `beam`
    triangles that are furthest away, and those that could be.
    """
    gaps, hits = target.nearest(source.points)
    best = max(best, gaps.max())
    gaps, hits, radii = gaps[source.triangles.T], hits[source.triangles.T], source.radii
    rows = _promising(gaps, hits, radii, best, beam)
    places = source.points[source.triangles[rows].T]
    for _ in range(_ROUNDS):
        if not len(rows):
            break
        middles = (places + places[[1, 2, 0]]) / 2
        new_gaps, new_hits = target.nearest(middles.reshape(-1, 3))
        best = max(best, new_gaps.max())
        gaps = np.vstack([gaps[:, rows], new_gaps.reshape(3, -1)])[_QUARTERS.T].reshape(3, -1)
        hits = np.vstack([hits[:, rows], new_hits.reshape(3, -1)])[_QUARTERS.T].reshape(3, -1)
        radii = np.tile(radii[rows] / 2, 4)
        beam = max(beam // 4, _BEAM)
        rows = _promising(gaps, hits, radii, best, beam)
        places = np.vstack([places, middles])[_QUARTERS.T].reshape(3, -1, 3)[:, rows]
    return float(best)


def _promising(gaps: np.ndarray, hits: np.ndarray, radii: np.ndarray, best: float, beam: int) -> np.ndarray:
    furthest = gaps.max(axis=0)
    bounds = furthest + radii
    # The distance to one triangle is convex: if it is the nearest to all corners, the peak is at a corner.
    rows = np.flatnonzero((bounds > _TOLERANCE * best) & ((hits[0] != hits[1]) | (hits[0] != hits[2])))
    if len(rows) <= 2 * beam:
        return rows
    chosen = np.zeros(len(rows), bool)
    for scores in (furthest[rows], bounds[rows]):
        chosen[np.argpartition(-scores, beam)[:beam]] = True
    return rows[chosen]


def _radii(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """No point of a triangle is further than this from its nearest corner."""
    return np.sqrt(np.max([np.einsum("ij,ij->i", edge, edge) for edge in (b - a, c - b, a - c)], axis=0) / 3)
