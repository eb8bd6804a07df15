"""Bakes an atlas's texels."""

import itertools
import math

import numpy as np
from scipy.spatial import KDTree

from kernels.ambient.gather import add_means, sites_at
from kernels.ambient.lightmaps import OPEN, REACH_STEPS, Atlas, locate_texels
from kernels.arrays import Array
from sandbox.frames.passes.ambient.baking import Bakery
from sandbox.frames.passes.ambient.charts import Layout, tangents
from sandbox.frames.passes.ambient.mappable import Patch, crossed
from sandbox.frames.passes.ambient.smoothing import smoothed
from sandbox.frames.progress import aside
from sandbox.frames.shot import Shot
from sandbox.streaming.raycaster import RayCaster

_INSET, _LIFT = 0.04, 0.01  # in texels: how far a site is from its triangle's edges, and above it
_RISE = 0.25  # the slope of the rays that look for walls, so that they clear a vault's own curve
_NEIGHBOURS, _NEAR = 8, 1.8  # that a texel is smoothed with, within so many texels
_LEAST_PATHS, _MOST_PATHS, _BEARABLE = 36, 144, 0.4  # the last is a texel's relative noise
_TURN = 2.5  # the texels that a radian between two normals counts as


def atlas_of(width: int, uvs: np.ndarray, charts: np.ndarray, rectangles: np.ndarray) -> Atlas:
    return Atlas(
        width, Array.of(uvs.reshape(-1, 2)), Array.of(charts, np.int32), Array.of(rectangles, np.int32)
    )


class Texels:
    """Those that a lookup can touch, each at the nearest point of its chart."""

    def __init__(self, patch: Patch, charts: np.ndarray, layout: Layout, centre: np.ndarray) -> None:
        count, self._texel = layout.width * layout.height, layout.texel
        owners, weights = Array(count, np.int32), Array(count, width=3)
        atlas = atlas_of(layout.width, layout.uvs, charts, layout.rectangles)
        locate_texels(atlas, len(charts), count, Array(count, np.int64), owners, weights)
        self.numbers = np.flatnonzero(owners.read() >= 0)
        rows, is_back = np.divmod(owners.read()[self.numbers], 2)
        corners, faces = patch.corners[rows], crossed(patch.corners)[rows]
        doubled = np.linalg.norm(faces, axis=1, keepdims=True)
        edges = np.linalg.norm(corners[:, (1, 2, 0)] - corners[:, (2, 0, 1)], axis=2)
        at = np.maximum(
            weights.read()[self.numbers], np.minimum(_INSET * layout.texel * edges / doubled, 1 / 3)
        )
        at, signs = (
            (at / at.sum(axis=1, keepdims=True))[:, None],
            (patch.signs[rows] * (1 - 2 * is_back))[:, None],
        )
        faces, normals = signs * faces / doubled, signs * (at @ patch.normals[rows])[:, 0]
        lifts = _LIFT * layout.texel + 2.0**-20 * np.abs(corners).max(axis=(1, 2))
        places = (at @ corners)[:, 0] + lifts[:, None] * faces
        kept = np.linalg.norm(places - centre, axis=1) < patch.radius + 2 * layout.texel
        self.numbers, self.sides = self.numbers[kept], (2 * charts[rows] + is_back)[kept]
        self._places, self._faces = places[kept], faces[kept]
        self._normals = (normals / np.linalg.norm(normals, axis=1, keepdims=True))[kept]
        self._tangents = tangents(patch.corners, layout.uvs)[rows[kept]]

    def paths_needed(self, shot: Shot) -> int:
        """By the noise in a trial of a few short runs of texels."""
        runs = np.linspace(0, len(self.numbers), 64, endpoint=False).astype(int)[:, None] + np.arange(64)
        trial = self.light(shot, _LEAST_PATHS, runs.ravel() % len(self.numbers)).reshape(64, 64, 4)
        trial = trial.mean(axis=1, dtype=float)[trial.any(axis=(1, 2))]
        noises = np.sqrt(trial[:, 3]) / trial[:, :3].sum(axis=1)
        noise = np.quantile(noises, 0.85) if len(noises) else 0
        return int(np.clip(_LEAST_PATHS * (noise / _BEARABLE) ** 2, _LEAST_PATHS, _MOST_PATHS))

    def light(self, shot: Shot, paths: int, which: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The irradiance over pi, and its variance."""
        rounds, count = -(-paths // 1024), len(self.numbers[which])
        side, means = math.isqrt(paths // rounds), Array(count, width=4)
        aimed = side * side // 4
        sites = sites_at(self._places[which], self.numbers[which], self._normals[which], side, aimed, aimed)
        with aside("baking lightmaps") as status:
            for batch in Bakery.of(shot).gather(shot, sites, rounds):
                status.count(batch.sites.first, count, "texels")
                add_means(batch, 1 / rounds, means)
        return means.read()

    def smooth(self, caster: RayCaster, origin: np.ndarray, light: np.ndarray, needed: int) -> np.ndarray:
        """Among neighbours in the world, whatever their charts: that leaves no seams.

        `needed` is from `paths_needed`.
        """
        points = np.hstack([self._places / self._texel, _TURN * self._normals])
        others = KDTree(points).query(points, _NEIGHBOURS + 1, distance_upper_bound=_NEAR)[1].ravel()
        own, count = np.repeat(np.arange(len(points)), _NEIGHBOURS + 1), len(points)
        keys = (np.minimum(own, others) * count + np.maximum(own, others))[(others < count) & (others != own)]
        pairs = np.array(np.divmod(np.unique(keys), count))
        starts, ends = (self._places + 0.05 * self._texel * self._faces + origin)[pairs]
        apart = (ends != starts).any(axis=1)
        hidden = np.zeros(len(starts), bool)
        hidden[apart] = caster.occluded(starts[apart], (ends - starts)[apart], 1)
        haste = 1 + 9 * (needed - _LEAST_PATHS) // (_MOST_PATHS - _LEAST_PATHS)  # lucky paths must spread far
        return smoothed(light[:, :3], light[:, 3], pairs[:, ~hidden], haste)

    def reaches(self, caster: RayCaster, origin: np.ndarray) -> np.ndarray:
        """As in `Lightmaps`."""

        def sight(*way: int) -> np.ndarray:
            ways = way @ self._tangents + _RISE * self._texel * self._faces
            return np.maximum(caster.intersect(self._places + origin, ways, OPEN / REACH_STEPS).t, 1e-6)

        reaches = np.array([[sight(1, 0), sight(-1, 0)], [sight(0, 1), sight(0, -1)]])
        for u, v in itertools.product((0, 1), repeat=2):  # a corner may poke in between two of those
            aslant = np.minimum(sight(1 - 2 * u, 1 - 2 * v), 2)
            pokes = (aslant < 2) & (aslant / reaches[0, u] + aslant / reaches[1, v] < 0.9)
            for reach in (reaches[0, u], reaches[1, v]):
                np.minimum(reach, aslant, out=reach, where=pokes)
        steps = np.minimum(reaches.reshape(4, -1).T * REACH_STEPS, OPEN)
        return np.ascontiguousarray(steps, np.uint8).view("<i4")[:, 0]
