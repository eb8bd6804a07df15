"""Feeling out a scene with rays: where its subject lies, and what a camera would see."""

from collections.abc import Sequence

import numpy as np

from sandbox.scene.camera import Camera
from sandbox.scene.maths import directions
from sandbox.scene.scene import Scene
from sandbox.streaming.raycaster import Intersections, RayCaster

UP = np.array([0.0, 1.0, 0.0])
_SAMPLES = 5000
_GAP = 5  # a stray is this many times further out than the rest


def heading(azimuth: float, elevation: float = 0.0) -> np.ndarray:
    """In degrees. An azimuth of 0 is +Z, which models face, and 90 is +X."""
    return directions(*np.radians([azimuth, elevation]))


def view_rays(camera: Camera, aspect: float, columns: int = 24, rows: int = 14) -> np.ndarray:
    """Directions through a grid of pixels, (rows, columns, 3), so scaled that `t` is depth."""
    right, up, forward = camera.axes()
    x, y = ((2 * np.arange(steps) + 1) / steps - 1 for steps in (columns, rows))
    return forward + np.tan(np.radians(camera.fov) / 2) * (
        aspect * x[:, None] * right - y[:, None, None] * up
    )


class Probe:
    """`subject` holds the corners, (n, 3, 3), of a sample of the triangles that are worth looking at."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.caster = scene, RayCaster(scene)
        self.random = np.random.default_rng(0)
        self.subject = _without_strays(_without_ground(self._sample()))
        self.points = self.subject.reshape(-1, 3)
        if not np.ptp(self.points, axis=0).any():
            self.points = scene.bounds
        self.low, self.high = self.points.min(axis=0), self.points.max(axis=0)
        self.centre, self.extent = (self.low + self.high) / 2, self.high - self.low
        self.size = float(np.linalg.norm(self.extent))

    def look(self, views: Sequence[Camera], aspect: float) -> tuple[Intersections, np.ndarray]:
        """What the views see, and their rays' directions, (views, rows, columns, 3)."""
        rays = np.array([view_rays(view, aspect) for view in views])
        eyes = np.repeat([view.eye for view in views], rays[0].size // 3, axis=0)
        return self.caster.intersect(eyes, rays.reshape(-1, 3)), rays

    def normals(self, hits: Intersections) -> np.ndarray:
        """Of the front of each triangle that was hit, a unit long; zero for a miss."""
        instances = hits.instance[hits.hit]
        a, b, c = placed_corners(self.scene, instances, hits.triangle[hits.hit]).transpose(1, 0, 2)
        mirror = np.sign(np.linalg.det(self.scene.transforms[instances, :3, :3]) + 1e-300)
        normals = np.zeros((len(hits.t), 3))
        normals[hits.hit] = np.cross(b - a, c - a) * mirror[:, None]
        return normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300)

    def _sample(self) -> np.ndarray:
        """Triangles taken by count, which finds detail, and by rays from among those, which finds walls."""
        counts = np.array([len(mesh.triangles) for mesh in self.scene.meshes])[self.scene.instance_mesh]
        ends = np.cumsum(counts)
        numbers = self.random.choice(ends[-1], min(ends[-1], _SAMPLES), replace=False)
        some = self.random.integers(len(counts), size=_SAMPLES // 5)  # lest a fine mesh hide a coarse one
        numbers = np.union1d(numbers, ends[some] - 1 - self.random.integers(counts[some]))
        instances = np.searchsorted(ends, numbers, side="right")
        counted = placed_corners(self.scene, instances, numbers - (ends - counts)[instances])
        if ends[-1] <= _SAMPLES:
            return counted
        origins = (counted + self.random.permutation(counted)).mean(axis=1) / 2
        hits = self.caster.intersect(origins, self.random.normal(size=origins.shape))
        met = np.unique(np.column_stack([hits.instance, hits.triangle])[hits.hit], axis=0)
        return np.concatenate([counted, placed_corners(self.scene, *met.T)])


def placed_corners(scene: Scene, instances: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Of one triangle of each of these instances, in the world: (n, 3, 3)."""
    meshes, local = scene.instance_mesh[instances], np.empty((len(instances), 3, 3))
    order = np.argsort(meshes, kind="stable")
    for rows in np.split(order, np.unique(meshes[order], return_index=True)[1])[1:]:
        mesh = scene.meshes[meshes[rows[0]]]
        local[rows] = mesh.positions[mesh.triangles[triangles[rows]]]
    transforms = scene.transforms[instances]
    return local @ transforms[:, :3, :3].transpose(0, 2, 1) + transforms[:, None, :3, 3]


def _without_ground(corners: np.ndarray) -> np.ndarray:
    """Less a level floor that is much wider than what stands on it."""
    heights = corners[..., 1].max(axis=1) - corners[..., 1].min()
    standing = heights > 1e-5 * np.ptp(corners, axis=1).max(axis=1)
    if (
        standing.any()
        and np.ptp(corners, axis=(0, 1)).max() > 1.5 * np.ptp(corners[standing], axis=(0, 1)).max()
    ):
        return corners[standing]
    return corners


def _without_strays(corners: np.ndarray) -> np.ndarray:
    """Less a few triangles that lie or stretch far beyond all the others."""
    reach = np.linalg.norm(corners - np.median(corners, axis=(0, 1)), axis=2).max(axis=1)
    few = min(len(reach) // 2, max(24, len(reach) // 10))
    outer = np.sort(reach)[-few - 1 :]
    gaps = outer[:-1][(outer[1:] > _GAP * outer[:-1]) & (outer[:-1] > 0)]
    return corners[reach <= gaps[0]] if len(gaps) else corners
