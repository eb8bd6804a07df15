"""What `info` says about a scene."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from sandbox.scene.material import Material
from sandbox.scene.maths import cofactors
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene

_BATCH = 1 << 20


def describe(scene: Scene) -> dict[str, Any]:
    """Plain values, ready for JSON. Triangles and areas are summed over all instances."""
    areas = _material_areas(scene)
    return {
        "triangles": scene.triangle_count,
        "area": sum(areas.values()),
        "meshes": len(scene.meshes),
        "instances": len(scene.instance_mesh),
        "bounds": scene.bounds.tolist(),
        "materials": {
            name: {
                "diffuse": list(material.diffuse),
                "emission": list(material.emission),
                "area": areas[material],
                "diffuse_texture": material.diffuse_texture.name if material.diffuse_texture else None,
            }
            for name, material in zip(_distinct_names(scene.materials), scene.materials, strict=True)
        },
    }


def describe_lights(scene: Scene) -> list[dict[str, Any]]:
    return [asdict(light) for light in scene.lights]


def _distinct_names(materials: Sequence[Material]) -> list[str]:
    """The second material named "wood" becomes "wood#2", unless another has that name."""
    taken = {material.name for material in materials}
    counts: dict[str, int] = {}
    names = []
    for material in materials:
        name = material.name
        if name in counts:
            while name in taken:
                counts[material.name] += 1
                name = f"{material.name}#{counts[material.name]}"
            taken.add(name)
        else:
            counts[name] = 1
        names.append(name)
    return names


def _material_areas(scene: Scene) -> dict[Material, float]:
    # A triangle's area vector is mapped by the cofactor matrix, which singular transforms have too.
    maps = cofactors(scene.transforms[:, :3, :3])
    squares = maps.transpose(0, 2, 1) @ maps
    mean = np.trace(squares, axis1=1, axis2=2) / 3
    # The tolerance admits rotations that were stored as float32.
    uniform = np.abs(squares - mean[:, None, None] * np.eye(3)).max(axis=(1, 2)) <= 1e-6 * mean
    scales = np.bincount(scene.instance_mesh, np.sqrt(mean) * uniform, len(scene.meshes))
    stretched = np.flatnonzero(~uniform)
    stretched = stretched[np.argsort(scene.instance_mesh[stretched])]
    starts = np.searchsorted(scene.instance_mesh[stretched], np.arange(len(scene.meshes) + 1))

    areas = dict.fromkeys(scene.materials, 0.0)
    for index, mesh in enumerate(scene.meshes):
        each = _triangle_areas(mesh, scales[index], squares[stretched[starts[index] : starts[index + 1]]])
        sums = [each.sum()] if mesh.material_ids is None else np.bincount(mesh.material_ids, each)
        for material, area in zip(mesh.materials, sums, strict=False):
            areas[material] += float(area)
    return areas


def _triangle_areas(mesh: Mesh, scale: float, squares: np.ndarray) -> np.ndarray:
    """Summed over instances: those that keep shapes multiply areas by `scale` in all, and each of the
    others gives an area vector n the length sqrt(n . square . n)."""
    a, b, c = (mesh.positions.take(mesh.triangles[:, k], axis=0) for k in range(3))
    vectors = np.cross(b - a, c - a) / 2
    areas = scale * np.linalg.norm(vectors, axis=1)
    if len(squares):
        products = (vectors[:, :, None] * vectors[:, None, :]).reshape(-1, 9).T
        step = max(1, _BATCH // len(vectors))
        for start in range(0, len(squares), step):
            areas += np.sqrt((squares[start : start + step].reshape(-1, 9) @ products).clip(0)).sum(axis=0)
    return areas
