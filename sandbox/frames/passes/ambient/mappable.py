"""Chooses the triangles that get lightmaps: fixed, opaque, and in parts that are large and coarse enough.

Leaves and finely made props would each need more texels than a wall. Probes light those, as in games.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from kernels.runtime import FAR
from sandbox.frames.shot import Shot
from sandbox.scene.maths import adjugates

MOST_TRIANGLES = 80_000  # that are unwrapped
_MOST_LOOKED_AT = 3_000_000
_LEAST_PART, _LEAST_TRIANGLE = 4.0, 0.1  # in texels: a part's area, and the mean of its triangles'


@dataclass
class Patch:
    """Placed triangles, in the order of their instances and then of their numbers on the device."""

    instances: np.ndarray
    triangles: np.ndarray
    corners: np.ndarray  # (n, 3, 3), counter-clockwise from the front unless `signs` is -1
    normals: np.ndarray  # at the corners, on the side from which they are counter-clockwise
    signs: np.ndarray
    two_sided: np.ndarray
    parts: np.ndarray
    radius: np.ndarray  # of the ball that they fill


def areas_of(corners: np.ndarray) -> np.ndarray:
    return np.linalg.norm(crossed(corners), axis=1) / 2


def crossed(corners: np.ndarray) -> np.ndarray:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def welded(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct points, and each triangle's three."""
    points = corners.reshape(-1, 3).astype(np.float32) + np.float32(0)  # which leaves no negative zero
    keys = points.view(np.uint32) @ np.array(
        [0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64
    )
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return points[firsts], numbers.reshape(-1, 3)


class Candidates:
    """A scene's fixed instances and its opaque triangles."""

    def __init__(self, shot: Shot) -> None:
        self._scene, shapes, materials = shot.scene, shot.scene.shapes, shot.source.materials
        self.instances = np.flatnonzero(shapes.present & shapes.drawn & ~shapes.moving)
        if shot.streamer:
            self.instances = np.setdiff1d(self.instances, shot.streamer.catalog.edited)
            materials = shot.streamer.catalog.pieces.scene.materials
        self._two_sided = np.array([material.two_sided for material in materials])
        is_opaque = [m.alpha_mode == "opaque" and m.transmission < 1 and not m.unlit for m in materials]
        self._rows = shot.scene.geometry.triangles.read(0, shot.scene.levels.full_triangles)
        self._positions = shot.scene.geometry.positions.read()
        self._areas = areas_of(self._positions[self._rows[:, :3]].astype(float))
        self._areas *= np.take(is_opaque, self._rows[:, 3])
        self._shapes = shapes.of_instance[self.instances]
        scales = np.abs(adjugates(shapes.transforms[self.instances, :, :3])[2]) ** (2 / 3)
        whole = np.add.reduceat(self._areas, shapes.first_triangles[: len(shapes.chains)])
        self.areas = whole[self._shapes] * scales

    def within(self, centre: np.ndarray, radius: float, texel: float, texels: int) -> Patch:
        """A finite radius shrinks until they need about so many texels."""
        shapes, boxes = self._scene.shapes, self._scene.instance_boxes[self.instances]
        gaps, counts = _gaps(boxes[:, 0], boxes[:, 1], centre), shapes.triangle_counts[self._shapes]
        is_coarse = shapes.baked[self.instances] | (self.areas > 0.2 * _LEAST_TRIANGLE * texel**2 * counts)
        near = np.flatnonzero((gaps < radius) & is_coarse & (self.areas > _LEAST_PART * texel**2))
        near = near[np.argsort(gaps[near], kind="stable")]
        near = np.sort(near[np.cumsum(counts[near]) - counts[near] < _MOST_LOOKED_AT])
        firsts = shapes.first_triangles[self._shapes[near]] - (np.cumsum(counts[near]) - counts[near])
        triangles = np.repeat(firsts, counts[near]) + np.arange(counts[near].sum())
        is_opaque = self._areas[triangles] > 0
        instances, triangles = np.repeat(self.instances[near], counts[near])[is_opaque], triangles[is_opaque]
        corners, matrices = self._positions[self._rows[triangles, :3]], shapes.transforms.astype(np.float32)
        placed = np.flatnonzero(~shapes.baked[instances])
        moves = matrices[instances[placed]]
        corners[placed] = corners[placed] @ moves[:, :, :3].swapaxes(1, 2) + moves[:, None, :, 3]
        kept, parts, radius = _worth_mapping(corners, centre, radius, texel, texels)
        instances, triangles, corners = instances[kept], triangles[kept], corners[kept].astype(float)
        linear = shapes.transforms[instances, :, :3]
        normals = self._normals(triangles, corners, linear)
        signs, two_sided = np.sign(np.linalg.det(linear)), self._two_sided[self._rows[triangles, 3]]
        return Patch(instances, triangles, corners, normals, signs, two_sided, parts, np.array(radius))

    def _normals(self, triangles: np.ndarray, corners: np.ndarray, linear: np.ndarray) -> np.ndarray:
        faces = np.repeat(crossed(corners)[:, None], 3, axis=1)
        if self._scene.geometry.has_normals:
            given = self._scene.geometry.normals.read()[self._rows[triangles, :3]] @ np.linalg.inv(linear)
            agreement = (given * faces).sum(axis=2, keepdims=True)
            faces = np.where(agreement == 0, faces, given * np.sign(agreement))
        return faces / np.linalg.norm(faces, axis=2, keepdims=True)


def _gaps(low: np.ndarray, high: np.ndarray, point: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.clip(point, low, high) - point, axis=1)


def _worth_mapping(
    corners: np.ndarray, centre: np.ndarray, radius: float, texel: float, texels: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """Which triangles, the connected part of each, and the radius."""
    if not len(corners):
        return np.empty(0, int), np.empty(0, int), radius
    points, numbers = welded(corners)
    links = (np.ones(2 * len(numbers), bool), (numbers[:, :2].ravel(), numbers[:, 1:].ravel()))
    parts = connected_components(coo_array(links, (len(points),) * 2), directed=False)[1][numbers[:, 0]]
    areas = areas_of(corners.astype(float)) / texel**2
    sizes, counts = np.bincount(parts, areas)[parts], np.bincount(parts)[parts]
    kept = np.flatnonzero((sizes > _LEAST_PART) & (sizes > _LEAST_TRIANGLE * counts) & (areas > 0))
    gaps = _gaps(corners[kept].min(axis=1), corners[kept].max(axis=1), centre)
    while radius < FAR:
        inside = np.minimum(areas[kept], np.pi * np.maximum(radius**2 - gaps**2, 0) / texel**2)
        if inside.sum() < texels and np.count_nonzero(inside) < 2 * MOST_TRIANGLES:
            break
        radius *= 0.95
    kept = kept[gaps < radius]
    if len(kept) > MOST_TRIANGLES:  # the finest parts go, each as a whole
        coarseness = (sizes / counts)[kept]
        kept = kept[coarseness > np.sort(coarseness)[-MOST_TRIANGLES - 1]]
    return kept, parts[kept], radius
