import sys

import numpy as np
import pytest
from gltf_builder import TRIANGLE, Builder, world_triangles
from scipy.spatial import KDTree

import sandbox
from sandbox.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

SQUARE = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
HALVES = [[0, 1, 2], [0, 2, 3]]


@pytest.fixture
def model(tmp_path):
    return Builder(tmp_path)


def gap(scene, other):
    """The largest distance between matching triangles, as a share of the scene's size."""
    ours, theirs = (world_triangles(each).mean(axis=1) for each in (scene, other))
    assert len(ours) == len(theirs)
    return KDTree(theirs).query(ours)[0].max() / np.ptp(other.bounds, axis=0).max()


@pytest.mark.parametrize("name", ["Box", "MorphPrimitivesTest", "RiggedFigure"])
def test_draco_samples_match_their_originals(assets, name):
    packed, plain = (
        sandbox.load(next(assets.rglob(f"{name}/{form}/*.gl*"))) for form in ("glTF-Draco", "glTF-Binary")
    )
    assert (packed.animation is None) == (plain.animation is None)
    assert gap(packed, plain) < 0.002 and gap(packed.at(0.4), plain.at(0.4)) < 0.002


def test_the_meshopt_sample_matches_its_original(assets):
    pytest.importorskip("meshopt")
    packed, plain = (
        sandbox.load(next(assets.rglob(f"OrientationTest{form}.glb"))) for form in ("-meshopt", "")
    )
    assert gap(packed, plain) < 0.002


@pytest.mark.parametrize("options", [{}, {"preserve_order": True}, {"create_metadata": True}])
def test_draco_attributes_stay_with_their_vertices(model, options):
    model.draco(
        SQUARE, HALVES, {"COLOR_0": np.uint8(255 * SQUARE), "TEXCOORD_0": 2 * SQUARE[:, :2]}, **options
    )
    scene = model.read()
    (mesh,) = scene.meshes
    a, b, c = world_triangles(scene).transpose(1, 0, 2)
    assert np.allclose(np.cross(b - a, c - a), [[0, 0, 1]] * 2, atol=1e-5)
    assert np.allclose(mesh.colours[:, :3], mesh.positions, atol=1e-5)
    assert np.allclose(mesh.uvs, 2 * mesh.positions[:, :2], atol=1e-5)


def test_a_plain_copy_is_read_in_place_of_draco(model):
    model.draco(SQUARE, HALVES)
    model.attributes["POSITION"] = 0
    del model.primitive["indices"]
    assert np.array_equal(world_triangles(model.read()), [TRIANGLE])


@pytest.mark.parametrize("length, cause", [(3, "Draco 2.2"), (12, "cut short"), (30, "cannot be decoded")])
def test_cut_draco(model, length, cause):
    model.draco(SQUARE, HALVES)
    model.json["bufferViews"][-1]["byteLength"] = length
    with pytest.raises(InputError, match=cause):
        model.read()


@pytest.mark.parametrize("name", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
@pytest.mark.parametrize("mode", ["TRIANGLES", "INDICES"])
def test_meshopt_with_every_filter(model, name, mode):
    meshopt = pytest.importorskip("meshopt")
    normals, colours = np.tile([0.6, 0, -0.8, 0], (4, 1)), np.tile([0.2, 0.4, 0.6, 1], (4, 1))
    for key, rows, dtype, type, filter in [
        ("POSITION", meshopt.encode_filter_exp(SQUARE, 20), "f4", "VEC3", "EXPONENTIAL"),
        ("NORMAL", meshopt.encode_filter_oct(normals, 8, 16), "i2", "VEC3", "OCTAHEDRAL"),
        ("COLOR_0", meshopt.encode_filter_color(colours, 8, 16), "u2", "VEC4", "COLOR"),
    ]:
        model.attributes[key] = model.meshopt(
            rows, dtype, type, "ATTRIBUTES", name, filter, normalized=dtype != "f4"
        )
    model.primitive["indices"] = model.meshopt(np.uint16(HALVES).ravel(), "u2", "SCALAR", mode, name)
    half_turn = meshopt.encode_filter_quat(np.array([[0, 0, 1, 0]]), 8, 16)
    turns = {
        "ROTATION": model.meshopt(half_turn, "i2", "VEC4", "ATTRIBUTES", name, "QUATERNION", normalized=True)
    }
    model.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": turns}}
    model.json["extensionsRequired"] = [name]
    scene = model.read()
    assert np.allclose(world_triangles(scene).mean(axis=1), -SQUARE[HALVES].mean(axis=1), atol=1e-4)
    assert np.allclose(scene.meshes[0].normals, normals[:, :3], atol=1e-3)
    assert np.allclose(scene.meshes[0].colours, colours, atol=1e-3)


def test_without_meshopt_only_a_plain_copy_is_read(model, monkeypatch):
    model.attributes["POSITION"] = model.meshopt(np.float32(TRIANGLE), "f4", "VEC3")
    monkeypatch.setitem(sys.modules, "meshopt", None)
    with pytest.raises(InputError, match=r"needs the meshopt package.*Python 3\.11"):
        model.read()
    model.json["bufferViews"][-1]["buffer"] = 0
    assert np.array_equal(world_triangles(model.read()), [TRIANGLE])


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"byteLength": 20}, "cannot be decoded"),
        ({"count": 4}, "48 bytes that it unpacks to"),
        ({"filter": "QUATERNION"}, "cannot be decoded"),
        ({"mode": "POINTS"}, "cannot be decoded"),
    ],
)
def test_broken_meshopt(model, change, cause):
    model.attributes["POSITION"] = model.meshopt(np.float32(TRIANGLE), "f4", "VEC3")
    model.json["bufferViews"][-1]["extensions"]["EXT_meshopt_compression"].update(change)
    with pytest.raises(InputError, match=cause):
        model.read()
