"""Bakes AO for the vertices that the rasteriser draws, at each level of detail."""

import numpy as np

from kernels.ambient.vertex_ao import Faces, aim_from_faces, weigh_corners
from kernels.arrays import Array
from kernels.bvh.rays import Rays
from kernels.bvh.traverse import trace_any
from kernels.core.random import reversed_index
from sandbox.device.shapes import Shapes
from sandbox.frames.passes.ambient.baking import Arrays, Bakery
from sandbox.frames.progress import aside
from sandbox.frames.shot import Shot
from sandbox.scene import store

_RAYS = 8_000_000  # that a scene takes by default
_BATCH = 2**19  # rays


def baked_vertices(shot: Shot, radius: float, rays: int | None) -> Array:
    """Two bytes for each vertex on the device."""
    geometry, held = shot.scene.geometry, shot.scene.derived.setdefault("vertex AO", {})
    key = (radius, rays, geometry.positions.length)  # levels only add to the vertices
    if key not in held:
        bakery, shapes = Bakery.of(shot), shot.scene.shapes
        triangles, positions = geometry.triangles.read()[:, :3], geometry.positions.read().astype(float)
        instances = _middlemost(shapes)
        shape_of = np.repeat(np.arange(len(instances)), [len(mesh.positions) for mesh in shapes.meshes])
        for row in range(0, len(positions), _BATCH):
            rows = slice(row, row + _BATCH)
            matrices = shapes.transforms[instances[shape_of[rows]]]
            positions[rows] = np.einsum("nij,nj->ni", matrices[..., :3], positions[rows]) + matrices[..., 3]
        positions[instances[shape_of] < 0] = 0
        triangles = triangles[instances[shape_of[triangles[:, 0]]] >= 0]
        mirrored = (np.linalg.det(shapes.transforms[instances, :, :3]) < 0)[shape_of[triangles[:, 0]]]
        triangles[mirrored] = triangles[mirrored, ::-1]
        lifts = (shapes.errors * shapes.stretches[instances])[shape_of[triangles[:, 0]]]
        count = rays or min(max(_RAYS // (2 * len(triangles) + 1), 4), 256)
        name = store.hashed(f"vertex AO {radius!r} {count}", [positions, triangles, lifts])
        baked = bakery.cached(name, lambda: _bake(bakery, positions, triangles, lifts, radius, count))
        held[key] = Array.of(baked[0].ravel(), np.uint8)
    return held[key]


def _middlemost(shapes: Shapes) -> np.ndarray:
    """For each shape, the fixed instance nearest to the scene's middle, or -1."""
    fixed = np.flatnonzero(shapes.present & ~shapes.moving)
    fixed = fixed[np.argsort(np.linalg.norm(shapes.transforms[fixed, :, 3], axis=1), kind="stable")]
    full, firsts = np.unique(shapes.of_instance[fixed], return_index=True)
    instances = np.full(len(shapes.meshes), -1)
    for shape, instance in zip(full, fixed[firsts], strict=True):
        instances[shapes.chains[shape]] = instance
    return instances


def _bake(
    bakery: Bakery, positions: np.ndarray, triangles: np.ndarray, lifts: np.ndarray, radius: float, count: int
) -> Arrays:
    step, numbers = (
        max(_BATCH // (2 * count), 1),
        Array.of([reversed_index(k) for k in range(count)], np.int32),
    )
    rays, blocked = Rays.of_size(2 * count * step), Array(2 * count * step, np.int32)
    shares, areas = np.empty((len(triangles), 4, 3), np.float32), np.empty(len(triangles))
    with aside("baking AO") as status:
        for first in range(0, len(triangles), step):
            status.count(first, len(triangles), "triangles")
            rows, world = slice(first, first + step), bakery.world
            corners = positions[triangles[rows]]
            faces = Faces(first, len(corners), count, Array.of(corners.reshape(-1, 3)), Array.of(lifts[rows]))
            found = Array(4 * faces.count, width=3)
            aim_from_faces(world.geometry, faces, numbers, radius, rays)
            trace_any(world, rays, 2 * count * faces.count, blocked)
            weigh_corners(faces, numbers, blocked, found)
            shares[rows] = found.read().reshape(-1, 4, 3)
            areas[rows] = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1)
    weights, size = np.repeat(areas, 3), len(positions)
    sums = np.transpose(
        [np.bincount(triangles.ravel(), weights * shares[:, k].ravel(), size) for k in range(4)]
    )
    return ((0.5 + 255 * (sums[:, ::2] + 1e-300) / (sums[:, 1::2] + 1e-300)).astype(np.uint8),)
