"""Scenes from arrays: what is accepted, what is refused, and what cannot change."""

from dataclasses import replace

import numpy as np
import pytest

from sandbox.errors import InputError
from sandbox.scene.camera import Camera
from sandbox.scene.material import Material, Texture
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene

POINTS = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
MESH = Mesh(POINTS, [[0, 1, 2]], name="a")


def test_lists_become_read_only_arrays_of_the_stated_types():
    material = Material(diffuse=np.array([1, 0, 0]), emission=2)
    mesh = Mesh(POINTS, [[0.0, 1, 2]], material, [0], np.multiply(POINTS, 3), [[0, 0]] * 3, POINTS)
    scene = Scene([mesh])
    types = {
        np.float64: [mesh.positions, scene.transforms, scene.bounds],
        np.int32: [mesh.triangles, mesh.material_ids, scene.instance_mesh],
        np.float32: [mesh.normals, mesh.uvs, mesh.colours],
    }
    assert all(a.dtype == dtype and not a.flags.writeable for dtype, arrays in types.items() for a in arrays)
    assert (material.diffuse, material.emission, mesh.materials) == ((1, 0, 0), (2, 2, 2), (material,))
    assert mesh.colours[1].tolist() == [1, 0, 0, 1]
    assert mesh.normals.tolist() == POINTS


def test_a_callers_array_cannot_change_a_scene():
    points, transforms = np.array(POINTS, float), np.eye(4)[None]
    view = points[:]
    view.flags.writeable = False
    scene = Scene([Mesh(points, [[0, 1, 2]]), Mesh(view, [[0, 1, 2]])], [1], transforms)
    points += 5
    transforms[0, 0, 3] = 5
    assert [mesh.positions.tolist() for mesh in scene.meshes] == [POINTS, POINTS]
    assert scene.bounds.tolist() == [[0, 0, 0], [1, 1, 0]]
    with pytest.raises(AttributeError, match="new Scene"):
        scene.transforms = transforms


def test_read_only_arrays_are_shared():
    assert replace(MESH, name="b").positions is MESH.positions


def test_rgba_pixels_keep_their_identity_and_become_read_only():
    atlas = np.zeros((4, 4, 4), np.uint8)
    pixels = atlas[:2]
    assert Texture(pixels).pixels is pixels
    assert not pixels.flags.writeable and not atlas.flags.writeable


@pytest.mark.parametrize(
    ("texel", "rgba"), [(7, [7, 7, 7, 255]), ([7, 9], [7, 7, 7, 9]), ([1, 2, 3], [1, 2, 3, 255])]
)
def test_other_pixels_are_expanded(texel, rgba):
    assert Texture([[texel]]).pixels.tolist() == [[rgba]]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: replace(MESH, positions=[[0, 0]] * 3), r"mesh 'a': positions must have shape \(n, 3\)"),
        (lambda: replace(MESH, positions=[[0, 0, 0], [1]]), "equal length"),
        (lambda: replace(MESH, positions=[*POINTS, [0, np.nan, 0]]), "row 3 holds nan"),
        (lambda: replace(MESH, positions=None), "must be numbers"),
        (lambda: replace(MESH, triangles=[[0, 1, 3]]), "index 3 in row 0 is out of range for 3 vertices"),
        (lambda: replace(MESH, triangles=[[0, 1, -1]]), "index -1"),
        (lambda: replace(MESH, triangles=[[0, 1, 2**32]]), "out of range"),
        (lambda: replace(MESH, triangles=[[0, 1, 1.5]]), "whole numbers"),
        (lambda: replace(MESH, triangles=np.empty((0, 3))), "no triangles"),
        (lambda: replace(MESH, materials=[]), "no materials"),
        (lambda: replace(MESH, materials=(1, 0, 0)), "Material objects"),
        (lambda: replace(MESH, material_ids=[1]), "1 materials"),
        (lambda: replace(MESH, normals=POINTS[:2]), r"normals must have shape \(3, 3\)"),
        (lambda: replace(MESH, uvs=[[1e60, 0]] * 3), "uvs must be finite"),
        (lambda: replace(MESH, colours=[[255, 0, 0]] * 3), "from 0 to 1"),
        (lambda: Material(diffuse=(255, 0, 0)), "diffuse must be between 0 and 1"),
        (lambda: Material(diffuse="red"), "diffuse must be numbers"),
        (lambda: Material(emission=(-1, 0, 0)), "emission must be at least 0"),
        (lambda: Material(roughness=np.nan), "roughness must be finite"),
        (lambda: Material(alpha_mode="cut"), "alpha_mode"),
        (lambda: Material(diffuse_texture="wood.png"), "must be a Texture"),
        (lambda: Texture(np.ones((2, 2, 3))), "uint8"),
        (lambda: Texture(np.ones((0, 2), np.uint8)), "empty"),
        (lambda: Texture([[0]], wrap="tile"), "wrap"),
        (lambda: Texture([[0]], uv_transform=(1, 0)), "uv_transform"),
        (lambda: Camera((1, 2, 3), [1, 2, 3]), "same point"),
        (lambda: Camera((0, 0, np.inf), (0, 0, 0)), "eye must be finite"),
        (lambda: Camera((0, 0), (0, 0, 0)), "eye must have shape"),
        (lambda: Camera((0, 0, 1), (0, 0, 0), 0), "fov"),
        (lambda: Camera((0, 0, 1), (0, 0, 0), 180), "fov"),
        (lambda: Camera((0, 0, 1), (0, 0, 0), up=(0, 0, 0)), "up must not be zero"),
        (lambda: Scene([]), "no triangles"),
        (lambda: Scene([MESH], []), "no instances"),
        (lambda: Scene([POINTS]), "Mesh objects"),
        (lambda: Scene([MESH], [1]), "out of range for 1 meshes"),
        (lambda: Scene([MESH], [0, 0], [np.eye(4)]), "one for each instance"),
        (lambda: Scene([MESH], [0], [np.ones((4, 4))]), "affine"),
        (lambda: Scene([MESH], instance_names=["a", "b"]), "2 instance_names for 1"),
        (lambda: Scene([MESH]).transformed(np.eye(3)), "matrix must have shape"),
    ],
)
def test_refusals_name_the_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_a_camera_that_looks_straight_down_has_axes():
    assert Camera((0, 5, 0), (0, 0, 0)).axes().tolist() == [[1, 0, 0], [0, 0, -1], [0, -1, 0]]


def test_transformed_moves_instances_and_cameras():
    scene = Scene([MESH], [0, 0], cameras=[Camera((0, 0, 1), (0, 0, 0), 30)], name="pair")
    moved = scene.transformed([[0, -2, 0, 10], [2, 0, 0, 0], [0, 0, 2, 0], [0, 0, 0, 1]])
    assert moved.bounds.tolist() == [[8, 0, 0], [10, 2, 0]]
    assert moved.cameras == (Camera((10, 0, 2), (10, 0, 0), 30, (-2, 0, 0)),)
    assert (moved.meshes, moved.instance_names) == ((MESH,), ("a", "a"))
    assert repr(moved) == "<Scene 'pair': 2 triangles, 1 meshes, 2 instances, 1 materials, 1 cameras>"
