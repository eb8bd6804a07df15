"""Meshes as kernels hold them, in float32 near an origin.

A mesh that is placed once is baked into world space, so that rays need no transform to enter it and its
edges meet its neighbours' exactly. So is a copy for each instance whose transform has no useful inverse.
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import BAKED, Geometry
from sandbox.scene.scene import Scene

_IDENTITY = np.eye(3)


@dataclass
class Shapes:
    """The first four have a row for each shape, the others for each instance."""

    first_triangles: np.ndarray
    triangle_counts: np.ndarray
    owners: np.ndarray  # the instance that is baked into it, or BAKED's own value if instances share it
    flipped: np.ndarray  # baked through a mirror, so with its second and third corners exchanged
    of_instance: np.ndarray
    baked: np.ndarray
    transforms: np.ndarray  # (n, 3, 4), from the shape's space to the world's around the origin


def upload_shapes(scene: Scene, origin: np.ndarray) -> tuple[Shapes, Geometry]:
    transforms = scene.transforms[:, :3].copy()
    transforms[:, :, 3] -= origin
    linear = transforms[:, :, :3]
    determinants = np.linalg.det(linear)
    # Scaling the mesh's own axes costs rays no precision. Squeezing those axes together does.
    axes = linear / np.maximum(np.linalg.norm(linear, axis=1, keepdims=True), 1e-300)
    flat = _ill_conditioned(linear, 1e7) | _ill_conditioned(axes, 30)
    baked = flat | (np.bincount(scene.instance_mesh)[scene.instance_mesh] == 1)

    # Shapes follow the order of meshes, which is the order that settles ties between hits.
    count = len(baked)
    keys = scene.instance_mesh.astype(np.int64) * (count + 1) + np.where(baked, np.arange(count) + 1, 0)
    keys, of_instance = np.unique(keys, return_inverse=True)
    meshes = [scene.meshes[index] for index in keys // (count + 1)]
    owners = keys % (count + 1) - 1
    flipped = (owners != BAKED) & (determinants[owners] < 0)

    triangle_counts = np.array([len(mesh.triangles) for mesh in meshes])
    first_triangles = np.cumsum(triangle_counts) - triangle_counts
    vertex_total = sum(len(mesh.positions) for mesh in meshes)
    triangles = np.empty((triangle_counts.sum(), 4), np.int32)
    positions = np.empty((vertex_total, 3), np.float32)
    normals = np.zeros((vertex_total * any(mesh.normals is not None for mesh in meshes), 3), np.float32)
    uvs = np.zeros((vertex_total * any(mesh.uvs is not None for mesh in meshes), 2), np.float32)
    colours = np.ones((vertex_total * any(mesh.colours is not None for mesh in meshes), 4), np.float32)
    material_index = {material: index for index, material in enumerate(scene.materials)}
    centres = np.zeros((len(meshes), 3))
    unturned = (linear == _IDENTITY).all(axis=(1, 2))
    first = 0
    for shape, (mesh, owner) in enumerate(zip(meshes, owners, strict=True)):
        vertices = slice(first, first + len(mesh.positions))
        rows = triangles[first_triangles[shape] :][: len(mesh.triangles)]
        np.add(mesh.triangles[:, (0, 2, 1)] if flipped[shape] else mesh.triangles, first, out=rows[:, :3])
        materials = [material_index[material] for material in mesh.materials]
        rows[:, 3] = materials[0] if mesh.material_ids is None else np.take(materials, mesh.material_ids)
        turned = owner != BAKED and not unturned[owner]
        if owner == BAKED:
            used = mesh.positions[mesh.triangles[:, 0]]
            centres[shape] = (used.min(axis=0) + used.max(axis=0)) / 2
            positions[vertices] = mesh.positions - centres[shape]
        else:
            points = mesh.positions @ linear[owner].T if turned else mesh.positions
            positions[vertices] = points + transforms[owner, :, 3]
        if mesh.normals is not None:
            normals[vertices] = _turn_normals(mesh.normals, linear[owner]) if turned else mesh.normals
        if mesh.uvs is not None:
            uvs[vertices] = mesh.uvs
        if mesh.colours is not None:
            colours[vertices] = mesh.colours
        first = vertices.stop

    transforms[:, :, 3] += np.einsum("nij,nj->ni", linear, centres[of_instance])
    transforms[baked] = np.eye(3, 4)
    geometry = Geometry(
        triangles=Array.of(triangles, np.int32),
        positions=Array.of(positions),
        normals=Array.of(normals),
        uvs=Array.of(uvs),
        colours=Array.of(colours),
        has_normals=len(normals) > 0,
        has_uvs=len(uvs) > 0,
        has_colours=len(colours) > 0,
        transforms=Array.of(transforms.reshape(-1, 4)),
    )
    return Shapes(first_triangles, triangle_counts, owners, flipped, of_instance, baked, transforms), geometry


def cofactors(linear: np.ndarray) -> np.ndarray:
    """The inverse transpose times the determinant, which singular matrices have too."""
    return np.cross(linear[..., (1, 2, 0), :], linear[..., (2, 0, 1), :])


def _ill_conditioned(linear: np.ndarray, limit: float) -> np.ndarray:
    norms = np.linalg.norm(linear, axis=(1, 2)) * np.linalg.norm(cofactors(linear), axis=(1, 2))
    return limit * np.abs(np.linalg.det(linear)) <= norms


def _turn_normals(normals: np.ndarray, linear: np.ndarray) -> np.ndarray:
    # Lengths keep their ratios, so that interpolating these equals turning an interpolated normal.
    matrix = cofactors(linear)
    return normals @ (matrix.T * (np.sign(np.linalg.det(linear)) / max(np.abs(matrix).max(), 1e-300)))
