import math

import numpy as np
import pytest
from gltf_builder import TRIANGLE, Builder, data_uri, world_triangles
from hypothesis import given, settings
from hypothesis import strategies as st
from trimesh.transformations import quaternion_matrix

from sandbox.errors import SceneWarning

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def model(tmp_path):
    return Builder(tmp_path)


QUARTER_TURN_ABOUT_Y = [0, math.sqrt(0.5), 0, math.sqrt(0.5)]


def test_buffers_in_a_glb_a_data_uri_and_a_file(model):
    scenes = [model.read(), model.read_as_text(data_uri(model.binary))]
    for name, uri in [("a ❤.bin", "a%20%E2%9D%A4.bin"), ("100%25.bin", "100%25.bin")]:
        (model.folder / name).write_bytes(model.binary)
        scenes.append(model.read_as_text(uri))
    assert all(np.array_equal(world_triangles(scene), [TRIANGLE]) for scene in scenes)


def test_interleaved_attributes(model):
    rows = np.hstack([[[0, 0, 1]] * 3, TRIANGLE, [[9]] * 3]).astype("f4")
    layout = {"componentType": 5126, "type": "VEC3", "count": 3}
    view = model.view(rows.tobytes()[:-4], byteStride=28)  # the last row needs no padding
    model.attributes["NORMAL"] = model.add("accessors", bufferView=view, **layout)
    model.attributes["POSITION"] = model.add("accessors", bufferView=view, byteOffset=12, **layout)
    mesh = model.read().meshes[0]
    assert np.array_equal(mesh.positions, TRIANGLE) and (mesh.normals == (0, 0, 1)).all()


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2"])
@pytest.mark.parametrize("normalized", [False, True])
def test_quantised_positions(model, dtype, normalized):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    model.attributes["POSITION"] = model.accessor([[low, 0, high]] * 3, dtype, normalized=normalized)
    expected = (np.sign(low), 0, 1) if normalized else (low, 0, high)
    assert (model.read().meshes[0].positions == expected).all()


@pytest.mark.parametrize("has_base", [True, False])
def test_sparse_accessor(model, has_base):
    accessor = model.json["accessors"][0]
    accessor["sparse"] = {
        "count": 1,
        "indices": {"bufferView": model.view(bytes([2])), "componentType": 5121},
        "values": {"bufferView": model.view(np.float32([7, 8, 9]).tobytes())},
    }
    if not has_base:
        del accessor["bufferView"]
    assert np.array_equal(model.read().meshes[0].positions, [[0, 0, 0], [has_base, 0, 0], [7, 8, 9]])


@pytest.mark.parametrize("mode, corners", [(5, [0, 1, 3, 2]), (5, [0, 1, 3, 3, 3, 1, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_keep_their_winding(model, mode, corners):
    model.attributes["POSITION"] = model.accessor([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    model.primitive.update(mode=mode, indices=model.accessor(corners, "u1"))
    a, b, c = world_triangles(model.read()).transpose(1, 0, 2)
    assert np.array_equal(np.cross(b - a, c - a), [[0, 0, 1]] * 2)


def test_primitives_with_and_without_attributes_merge(model):
    attributes = {
        "POSITION": model.accessor([[5, 5, 5], *TRIANGLE]),
        "NORMAL": model.accessor([[0, 0, 127]] * 4, "i1", normalized=True),
        "TEXCOORD_0": model.accessor([[0.25, 0.75]] * 4),
        "COLOR_0": model.accessor([[255, 0, 51]] * 4, "u1", normalized=True),
    }
    second = {"attributes": attributes, "indices": model.accessor([3, 1, 2], "u2")}
    model.json["meshes"][0]["primitives"].append({**second, "material": model.add("materials", name="red")})
    (mesh,) = model.read().meshes
    assert np.array_equal(mesh.positions, TRIANGLE * 2)  # without the unused vertex
    assert np.array_equal(mesh.triangles, [[0, 1, 2], [5, 3, 4]])
    assert [mesh.materials[i].name for i in mesh.material_ids] == ["default", "red"]
    assert np.array_equal(mesh.normals[::3], [[0, 0, 0], [0, 0, 1]])
    assert np.array_equal(mesh.uvs[::3], [[0, 0], [0.25, 0.75]])
    assert np.allclose(mesh.colours[::3], [[1, 1, 1, 1], [1, 0, 0.2, 1]])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(seed=st.integers(0, 2**32), count=st.integers(1, 20))
def test_random_hierarchies_equal_the_product_of_their_transforms(seed, count, tmp_path_factory):
    model, random = Builder(tmp_path_factory.getbasetemp()), np.random.default_rng(seed)
    expected = [np.eye(4)]
    for index in range(1, count + 1):
        translation, rotation, scale = (random.normal(size=size).tolist() for size in (3, 4, 3))
        local = quaternion_matrix(np.roll(rotation, 1)) @ np.diag([*scale, 1])
        local[:3, 3] = translation
        if random.random() < 0.5:
            model.add("nodes", mesh=0, matrix=local.T.ravel().tolist())
        else:
            model.add("nodes", mesh=0, translation=translation, rotation=rotation, scale=scale)
        parent = max(0, index - random.integers(1, 4))
        model.json["nodes"][parent].setdefault("children", []).append(index)
        expected.append(expected[parent] @ local)
    scene = model.read()
    assert len(scene.meshes) == 1 and np.allclose(scene.transforms, expected)


def test_a_deep_hierarchy_far_from_the_origin(model):
    model.node["translation"] = [6_378_137.001, 0, 0]
    for index in range(2048):
        top = model.add("nodes", children=[index], translation=[0, 1, 0])
    model.json["scenes"][0]["nodes"] = [top]
    assert model.read().transforms[0, :3, 3].tolist() == [6_378_137.001, 2048, 0]


def test_the_default_scene_or_the_first_or_every_node(model):
    model.node["name"] = "first"
    model.add("scenes", nodes=[model.add("nodes", mesh=0, name="second")])
    assert list(model.read().instance_names) == ["first"]
    model.json["scene"] = 1
    assert list(model.read().instance_names) == ["second"]
    del model.json["scenes"], model.json["scene"]
    assert list(model.read().instance_names) == ["first", "second"]


def test_gpu_instances_apply_before_their_node(model):
    attributes = {
        "TRANSLATION": model.accessor([[1, 0, 0], [2, 0, 0]]),
        "SCALE": model.accessor([[3] * 3] * 2),
    }
    model.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    model.node["rotation"] = QUARTER_TURN_ABOUT_Y
    assert np.allclose(world_triangles(model.read())[:, 1], [[0, 0, -4], [0, 0, -5]])


def test_a_camera_ignores_scale(model):
    camera = model.add("cameras", type="perspective", perspective={"yfov": math.pi / 3, "znear": 0.1})
    model.root(camera=camera, translation=[1, 2, 3], rotation=QUARTER_TURN_ABOUT_Y, scale=[5, 5, 5])
    (camera,) = model.read().cameras
    assert np.allclose([camera.eye, camera.target, camera.up], [[1, 2, 3], [0, 2, 3], [0, 1, 0]])
    assert camera.fov == pytest.approx(60)


def test_joints_and_not_its_node_place_a_skinned_mesh(model):
    joints = [model.root(rotation=QUARTER_TURN_ABOUT_Y), model.root(translation=[0, 5, 0])]
    down_one = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -1, 0, 1]
    skin = model.add(
        "skins", joints=joints, inverseBindMatrices=model.accessor([np.eye(4).ravel(), down_one])
    )
    model.node.update(skin=skin, translation=[100, 0, 0])
    model.attributes["NORMAL"] = model.accessor([[0, 0, 1]] * 3)
    model.attributes["JOINTS_0"] = model.accessor([[0, 1, 0, 0]] * 3, "u1")
    model.attributes["WEIGHTS_0"] = model.accessor([[0.5, 0.5, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0]])
    scene = model.read()
    assert np.allclose(world_triangles(scene), [[[0, 2, 0], [0, 0, -1], [0, 5, 0]]])
    assert np.allclose(scene.meshes[0].normals[1:], [[1, 0, 0], [0, 0, 1]])


def test_morph_weights_of_the_node_override_those_of_the_mesh(model):
    model.primitive["targets"] = [{"POSITION": model.accessor([[0, 0, 4]] * 3)}]
    model.json["meshes"][0]["weights"] = [0.5]
    model.root(mesh=0, weights=[0.25])
    assert world_triangles(model.read())[:, 0, 2].tolist() == [2, 1]


def test_one_warning_names_all_that_is_left_out(model):
    model.json["extensionsUsed"] = ["ACME_fog", "KHR_mesh_quantization"]
    model.json["meshes"][0]["primitives"].append({**model.primitive, "mode": 1})
    model.material(extensions={"KHR_materials_sheen": {}})
    model.root(camera=model.add("cameras", type="orthographic"))
    with pytest.warns(SceneWarning) as caught:
        scene = model.read()
    (message,) = [str(warning.message) for warning in caught]
    for name in ("model.glb", "ACME_fog", "lines", "sheen", "orthographic"):
        assert name in message
    assert "quantization" not in message and not scene.cameras and len(world_triangles(scene)) == 1
