from collections import Counter

import numpy as np
import pytest
import trimesh
from lod_shapes import terrain

import sandbox
from sandbox import Camera, InputError, Material, Mesh, Scene
from sandbox.scene.pieces import cut


def placed(scene, instance):
    mesh, matrix = scene.meshes[scene.instance_mesh[instance]], scene.transforms[instance]
    return np.einsum("ij,tkj->tki", matrix[:3, :3], mesh.positions[mesh.triangles]) + matrix[:3, 3]


def widths(scene):
    return np.array([np.ptp(placed(scene, i), axis=(0, 1))[::2].max() for i in range(len(scene.transforms))])


def contents(scene, source):
    found = Counter()
    for instance, index in enumerate(scene.instance_mesh):
        mesh = scene.meshes[index]
        rows = np.hstack([mesh.positions, mesh.normals, mesh.uvs, mesh.colours])[mesh.triangles]
        for row, material in zip(rows, mesh.material_ids, strict=True):
            found[
                source[instance],
                scene.transforms[instance].tobytes(),
                row.tobytes(),
                mesh.materials[material],
            ] += 1
    return found


@pytest.mark.parametrize("seed", range(12))
def test_pieces_hold_exactly_the_triangles_of_the_scene(seed):
    random = np.random.default_rng(seed)
    meshes = []
    for steps in random.integers(1, 14, 4):
        count = (steps + 1) ** 2
        attributes = {
            name: random.random((count, n)) for name, n in (("normals", 3), ("uvs", 2), ("colours", 4))
        }
        materials = {
            "materials": [Material(), Material()],
            "material_ids": random.integers(0, 2, 2 * steps**2),
        }
        meshes.append(terrain(steps, random.uniform(1, 60), **materials, **attributes))
    transforms = np.tile(np.eye(4), (6, 1, 1))
    transforms[:, :3] = random.normal(size=(6, 3, 4)) * random.choice([0, 0.05, 1, 3], (6, 1, 1))
    camera, tags = Camera((0, 0, 1), (0, 0, 0)), {"a": random.random(6) < 0.5}
    scene = Scene(meshes, random.integers(0, 4, 6), transforms, list("abcdef"), camera, tags=tags)
    limit = int(random.choice([1, 50, 1000]))

    pieces = cut(scene, 10, limit)
    assert contents(pieces.scene, pieces.source) == contents(scene, range(6))
    assert (np.diff(pieces.source) >= 0).all()
    assert (pieces.source_mesh[pieces.scene.instance_mesh] == scene.instance_mesh[pieces.source]).all()
    assert all(len(pieces.scene.meshes[index].triangles) <= limit for index in pieces.scene.instance_mesh)
    assert (pieces.scene.tags["a"] == tags["a"][pieces.source]).all()
    assert pieces.scene.instance_names == tuple("abcdef"[index] for index in pieces.source)
    assert pieces.scene.cameras == (camera,)


def test_a_mesh_placed_once_is_cut_along_the_grid_of_the_world():
    matrix = np.array([[0, 0, 2, -16], [0, 1, 0, 0], [-2, 0, 0, 48], [0, 0, 0, 1]])
    pieces = cut(Scene(terrain(64, 64), [0], [matrix]), 32, 10_000).scene
    squares = [np.unique(placed(pieces, i).mean(axis=1)[:, ::2] // 32, axis=0) for i in range(25)]
    assert len(pieces.meshes) == 25
    assert all(len(found) == 1 for found in squares)


def test_a_huge_triangle_does_not_inflate_the_pieces_of_small_ones():
    ground = terrain(40, 80)
    positions = np.vstack([ground.positions, [[-500, 0, -500], [-500, 0, 520], [520, 0, 0]]])
    mesh = Mesh(positions, np.vstack([ground.triangles, len(ground.positions) + np.arange(3)]))
    for uses in (1, 2):
        pieces = cut(Scene(mesh, [0] * uses), 20, 10_000).scene
        counts = np.array([len(piece.triangles) for piece in pieces.meshes])[pieces.instance_mesh]
        assert counts[widths(pieces) > 25].tolist() == [1] * uses


def test_instances_share_pieces_and_small_ones_stay_whole():
    mesh = terrain(32, 8)
    pieces = cut(Scene(mesh, [0] * 3, [np.diag([s, s, s, 1]) for s in (8, 1, 6)]), 16, 10_000)
    large, small, medium = (pieces.scene.instance_mesh[pieces.source == i].tolist() for i in range(3))
    assert large == medium
    assert len(large) == 16
    assert [pieces.scene.meshes[index] for index in small] == [mesh]


def test_no_slivers_are_made():
    box = trimesh.creation.box((35, 20, 35))
    scene = Scene([Mesh(box.vertices, box.faces), terrain(20, 30)])
    assert cut(scene, 32, 10_000).scene is scene
    assert len(cut(Scene(terrain(65, 65)), 32, 10_000).scene.meshes) == 4


@pytest.mark.parametrize(("size", "limit"), [(0, 9), (-1, 9), (np.nan, 9), ("a", 9), (1, 0), (1, 2.5)])
def test_bad_limits_are_refused(size, limit):
    with pytest.raises(InputError, match=r"tile_size|max_triangles"):
        cut(Scene(terrain(2, 1)), size, limit)


@pytest.mark.parametrize("file", ["san_francisco/san_francisco.glb", "lost_empire/lost_empire.obj"])
def test_real_scenes_fall_into_tiles(assets, file):
    scene = sandbox.load(assets / "scenes/outdoor" / file)
    pieces = cut(scene, 32, 4096).scene
    counts = np.array([len(mesh.triangles) for mesh in pieces.meshes])[pieces.instance_mesh]
    assert counts.sum() == scene.triangle_count
    assert counts[widths(pieces) <= 48].sum() > 0.97 * counts.sum()
