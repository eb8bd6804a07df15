from dataclasses import dataclass, replace

import numpy as np
import pytest

from sandbox import Mesh, Scene
from sandbox.formats.named_levels import group_levels
from sandbox.scene.animation import Pose
from sandbox.scene.light import Light
from sandbox.scene.rig import Rig

CORNERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1.0]])
FACES = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]
FINE, MIDDLE, COARSE = (Mesh(CORNERS, [*FACES[: count - 1], FACES[3]]) for count in (4, 3, 2))


def along_x(*places):
    transforms = np.tile(np.eye(4), (len(places), 1, 1))
    transforms[:, 0, 3] = places
    return transforms


@dataclass
class Slide:
    instances: np.ndarray

    def pose(self, time, eye):
        return Pose(along_x(*(self.instances * time)))


@pytest.mark.parametrize(
    "names",
    [
        ("Tree_LOD0", "Tree_LOD1", "Tree_LOD2"),
        ("Tree", "Tree_LOD1", "Tree_LOD3"),
        ("Rock_01.002", "Rock_01_LOD1.001", "Rock_01_LOD2"),
        ("Tree_LOD0 (2)", "Tree_LOD1 (2)", "Tree_LOD2 (2)"),
        ("tree.lod0", "tree.lod1", "tree.lod2"),
        ("TreeLOD00", "TreeLOD01", "TreeLOD02"),
        ("LOD_0", "LOD_1", "LOD_2"),
        ("Tree_LOD0_Bark_0", "Tree_LOD1_Bark_0", "Tree_LOD2_Bark_0"),
        ("Tree_LOD0_Cube.001", "Tree_LOD1_Cube.002", "Tree_LOD2_Cube"),
    ],
)
def test_the_spellings_of_exporters(names):
    meshes = [COARSE, FINE, MIDDLE]
    names = [names[2], *names[:2]]
    named = [replace(mesh, name=name) for mesh, name in zip(meshes, names, strict=True)]
    for scene in (Scene(meshes, instance_names=names), Scene(named, instance_names=["a", "b", "c"])):
        folded = group_levels(scene)
        assert folded.triangle_count == 4
        assert [mesh.levels for mesh in folded.meshes] == [(scene.meshes[2], scene.meshes[0])]


@pytest.mark.parametrize(
    "scene",
    [
        Scene([FINE, COARSE], instance_names=["melody", "explod1"]),
        Scene([FINE, COARSE], instance_names=["Rock_01_LOD0", "Rock_02_LOD1"]),
        Scene([FINE, COARSE], instance_names=["House_LOD2", "House_LOD2.001"]),
        Scene([FINE, COARSE], None, along_x(0, 1.5), ["Tree_LOD0", "Tree_LOD1"]),
        Scene([FINE, COARSE], instance_names=["Tree_LOD0", "Tree_LOD1"], traced=[False, True]),
        Scene([replace(FINE, levels=(MIDDLE,)), COARSE], instance_names=["Tree_LOD0", "Tree_LOD1"]),
        Scene([FINE, replace(COARSE, rig=Rig(CORNERS))], None, along_x(0, 0.1), ["Fox", "Fox_LOD1"]),
    ],
)
def test_what_is_no_chain_is_left_alone(scene):
    assert group_levels(scene) is scene


def test_copies_are_matched_by_place_and_keep_what_belongs_to_them():
    scene = Scene(
        [FINE, COARSE],
        [1, 0, 1, 0, 0, 1],
        along_x(0.2, 0, 0, 9, 0.2, 30),
        ["Tree_LOD1", "Tree_LOD0", "Tree_LOD1.001", "Car", "Tree_LOD0.001", "Tree_LOD1.002"],
        tags={"mine": np.arange(6) == 0},
        lights=Light(),
        animation=Slide(np.array([0, 3, 4])),
        drawn=np.arange(6) != 3,
    )
    folded = group_levels(scene)
    assert folded.instance_names == ("Tree_LOD0", "Car", "Tree_LOD0.001", "Tree_LOD1.002")
    assert [folded.meshes[index].levels for index in folded.instance_mesh] == [(COARSE,), (), (COARSE,), ()]
    assert len(folded.meshes) == 3
    assert folded.tags["mine"].tolist() == [False, False, True, False]
    assert folded.drawn.tolist() == [True, False, True, True]
    assert folded.lights == scene.lights
    assert folded.at(2).transforms[:, 0, 3].tolist() == [0, 6, 8, 30]


def test_a_level_with_its_own_transform_stays_where_it_was_and_faces_the_same_way():
    own = np.array([[0, -50, 0, 7], [100, 0, 0, 0], [0, 0, -20, 3], [0, 0, 0, 1.0]])
    corners = np.linalg.solve(own, np.c_[CORNERS, np.ones(4)].T).T[:, :3]
    level = Mesh(corners, [[3, 2, 1]], normals=np.tile(own[:3, :3].T @ np.ones(3), (4, 1)))
    places = along_x(5, 20) @ np.diag([2, 2, 2, 1])
    folded = group_levels(
        Scene([FINE, level], [0, 0, 1, 1], [*places, *(places @ own)], ["A", "A", "A_LOD1", "A_LOD1"])
    )
    (mesh,) = folded.meshes
    (moved,) = mesh.levels
    assert np.allclose(moved.positions[moved.triangles], CORNERS[1:])
    assert np.allclose(moved.normals, 3**-0.5)
