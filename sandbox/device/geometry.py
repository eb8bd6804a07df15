"""Shapes' triangles and vertices, end to end in float32."""

from collections.abc import Sequence

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import Geometry
from sandbox.device.shapes import Shapes
from sandbox.scene.material import Material
from sandbox.scene.maths import cofactors


def upload_geometry(shapes: Shapes, materials: Sequence[Material]) -> Geometry:
    meshes = shapes.meshes
    vertex_total = sum(len(mesh.positions) for mesh in meshes)
    triangles = np.empty((shapes.triangle_counts.sum(), 4), np.int32)
    positions = np.empty((vertex_total, 3), np.float32)
    normals = np.zeros((vertex_total * any(mesh.normals is not None for mesh in meshes), 3), np.float32)
    uv_sets = max(2 if mesh.second_uvs is not None else int(mesh.uvs is not None) for mesh in meshes)
    uvs = np.zeros((uv_sets, vertex_total, 2), np.float32)
    colours = np.ones((vertex_total * any(mesh.colours is not None for mesh in meshes), 4), np.float32)
    material_index = {material: index for index, material in enumerate(materials)}
    turned = (shapes.placings[:, :, :3] != np.eye(3)).any(axis=(1, 2))
    first = 0
    for shape, (mesh, placing) in enumerate(zip(meshes, shapes.placings, strict=True)):
        vertices, linear = slice(first, first + len(mesh.positions)), placing[:, :3]
        rows = triangles[shapes.first_triangles[shape] :][: len(mesh.triangles)]
        np.add(
            mesh.triangles[:, (0, 2, 1)] if shapes.flipped[shape] else mesh.triangles, first, out=rows[:, :3]
        )
        numbers = [material_index[material] for material in mesh.materials]
        rows[:, 3] = numbers[0] if mesh.material_ids is None else np.take(numbers, mesh.material_ids)
        positions[vertices] = (mesh.positions @ linear.T if turned[shape] else mesh.positions) + placing[:, 3]
        if mesh.normals is not None:
            normals[vertices] = _turn_normals(mesh.normals, linear) if turned[shape] else mesh.normals
        if mesh.uvs is not None:
            uvs[:, vertices] = mesh.uvs  # which also stand in for a second set
        if mesh.second_uvs is not None:
            uvs[1, vertices] = mesh.second_uvs
        if mesh.colours is not None:
            colours[vertices] = mesh.colours
        first = vertices.stop
    return Geometry(
        triangles=Array.of(triangles, np.int32),
        positions=Array.of(positions),
        normals=Array.of(normals),
        uvs=Array.of(uvs.reshape(-1, 2)),
        colours=Array.of(colours),
        has_normals=len(normals) > 0,
        has_uvs=uv_sets > 0,
        second_uvs=vertex_total * (uv_sets == 2),
        has_colours=len(colours) > 0,
        transforms=Array.of(shapes.transforms.reshape(-1, 4)),
    )


def _turn_normals(normals: np.ndarray, linear: np.ndarray) -> np.ndarray:
    # Lengths keep their ratios, so that interpolating these equals turning an interpolated normal.
    matrix = cofactors(linear)
    return normals @ (matrix.T * (np.sign(np.linalg.det(linear)) / max(np.abs(matrix).max(), 1e-300)))
