"""Bounds and areas against transforming every triangle."""

import json

import numpy as np
import pytest

from sandbox.scene import bounds
from sandbox.scene.describe import describe
from sandbox.scene.material import Material, Texture
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene


def random_scene(seed):
    """Has unused vertices, and rotated, mirrored, stretched, sheared and singular instances."""
    rng = np.random.default_rng(seed)
    materials = [Material(name) for name in "abc"]
    meshes = [
        Mesh(rng.normal(size=(40, 3)), rng.integers(30, size=(9, 3)), materials, rng.integers(3, size=9))
        for _ in range(4)
    ]
    transforms = np.tile(np.eye(4), (rng.integers(1, 40), 1, 1))
    for transform in transforms:
        any_matrix = rng.normal(size=(3, 3))
        choices = [
            any_matrix,
            2 * np.linalg.qr(any_matrix)[0],
            np.diag(any_matrix[0]),
            any_matrix * (1, 0, 1),
        ]
        transform[:3, :3] = [*choices, np.zeros((3, 3))][rng.integers(5)]
        transform[:3, 3] = rng.normal(size=3)
    return Scene(meshes, rng.integers(4, size=len(transforms)), transforms)


def placed(scene):
    meshes = [scene.meshes[index] for index in scene.instance_mesh]
    pairs = zip(meshes, scene.transforms, strict=True)
    corners = np.concatenate([mesh.positions[mesh.triangles] @ m[:3, :3].T + m[:3, 3] for mesh, m in pairs])
    return corners, np.concatenate([mesh.material_ids for mesh in meshes])


@pytest.mark.parametrize("seed", range(20))
def test_bounds_and_areas_are_exact(seed):
    scene = random_scene(seed)
    corners, material_ids = placed(scene)
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
    info = describe(scene)
    assert np.allclose(info["bounds"], [corners.min(axis=(0, 1)), corners.max(axis=(0, 1))], atol=1e-12)
    assert (info["triangles"], info["area"]) == (len(corners), pytest.approx(areas.sum()))
    assert [m["area"] for m in info["materials"].values()] == pytest.approx(
        np.bincount(material_ids, areas, 3)
    )


def test_bounds_err_outwards_when_exact_ones_cost_too_much(monkeypatch):
    exact = np.array([random_scene(seed).bounds for seed in range(10)])
    monkeypatch.setattr(bounds, "_BUDGET", -(10**6))
    growth = (np.array([random_scene(seed).bounds for seed in range(10)]) - exact) * [[-1], [1]]
    assert growth.min() > -1e-12 and growth.max() > 0.1


def test_the_description_is_json_and_keeps_namesakes_apart():
    wood = Material("wood", diffuse=(1, 0.5, 0), diffuse_texture=Texture([[9]], "oak.png"))
    materials = [wood, Material("wood", emission=3), Material("wood#2")]
    mesh = Mesh([[0, 0, 0], [2, 0, 0], [0, 1, 0]], [[0, 1, 2]] * 3, materials, [0, 0, 1])
    plain = {"diffuse": [0.7] * 3, "emission": [0] * 3, "diffuse_texture": None}
    assert json.loads(json.dumps(describe(Scene([mesh], [0, 0])))) == {
        "triangles": 6,
        "area": 6,
        "meshes": 1,
        "instances": 2,
        "bounds": [[0, 0, 0], [2, 1, 0]],
        "materials": {
            "wood": plain | {"diffuse": [1, 0.5, 0], "area": 4, "diffuse_texture": "oak.png"},
            "wood#3": plain | {"emission": [3] * 3, "area": 2},
            "wood#2": plain | {"area": 0},
        },
    }
