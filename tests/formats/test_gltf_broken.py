import os

import numpy as np
import pytest
from gltf_builder import Builder, world_triangles

from sandbox.errors import InputError
from sandbox.formats import load

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def model(tmp_path):
    return Builder(tmp_path)


def refused(cause):
    return pytest.raises(InputError, match=rf"model\.gl.*{cause}")


def replace(document, place, value):
    for key in place[:-1]:
        document = document[key]
    document[place[-1]] = value


PRIMITIVE = ("meshes", 0, "primitives", 0)


@pytest.mark.parametrize(
    "place, value, cause",
    [
        (("asset", "version"), "1.0", "version 1.0"),
        (("extensionsRequired",), ["KHR_texture_basisu"], "requires KHR_texture_basisu"),
        (("extensionsRequired",), ["KHR_texture_transform", "ACME_fog"], "requires ACME_fog,"),
        (("accessors", 0, "count"), 6, r"accessors\[0\] ends at byte 72"),
        (("accessors", 0, "count"), 2, "not a multiple of 3"),
        (("accessors", 0, "count"), "3", "count must be a whole number"),
        (("accessors", 0, "type"), "VEC2", "must be VEC3"),
        (
            ("accessors", 0),
            {"type": "VEC3", "componentType": 5126, "count": 3**30},
            "triangles, and the limit",
        ),
        (("bufferViews", 0, "byteOffset"), 4, "past the 36 bytes"),
        (("bufferViews", 0, "byteStride"), 4, "byteStride"),
        (("buffers", 0, "byteLength"), 99, "36 of its 99 bytes"),
        (("buffers", 0, "uri"), "absent.bin", r"absent\.bin.*No such file"),
        (("buffers", 0, "uri"), ".", "not a regular file"),
        (("buffers", 0, "uri"), "data:;base64,A", "base64"),
        (("nodes", 0, "children"), [0], "cycle"),
        (("nodes",), [{"children": [1]}, {"children": [2]}, {"children": [0]}], "cycle"),
        (("nodes",), [{"children": [2]}, {"children": [2]}, {}], "two parents"),
        (("nodes", 0, "mesh"), 1, r"nodes\[0\]\.mesh must be an index below 1"),
        (("nodes", 0, "mesh"), -1, "whole number"),
        (("nodes", 0, "scale"), [1, float("nan"), 1], "scale must be 3 finite numbers"),
        (("nodes", 0, "scale"), [1, 1e38, 1], "goes beyond 1e"),
        (("nodes", 0, "rotation"), [0, 0, 0, 0], "unit quaternion"),
        (("nodes", 0, "matrix"), [1] * 16, "affine"),
        (("nodes",), {}, "nodes must be a list"),
        ((*PRIMITIVE, "mode"), 0, "no triangles, only points and lines"),
        ((*PRIMITIVE, "indices"), 0, "must be SCALAR"),
    ],
)
def test_a_fault_in_the_json_is_named(model, place, value, cause):
    replace(model.json, place, value)
    with refused(cause):
        model.read()


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "empty"),
        (b'{\n"asset": {},\noops}', "line 3"),
        (b"[]", "must be a JSON object"),
        (b"[" * 100_000, "bad JSON"),
        (b"\x89PNG\r\n", "neither GLB nor JSON"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
    ],
    ids=range(6),
)
def test_a_file_that_is_not_gltf(model, data, cause):
    with refused(cause):
        model.read(data)


@pytest.mark.parametrize("length", [4, 15, 100, -1])
def test_a_cut_glb(model, length):
    with refused("cut short"):
        model.read(model.glb()[:length])


def test_faults_in_the_binary_data(model):
    model.primitive["indices"] = model.accessor([0, 1, 3], "u1")
    with refused("index 3, but there are only 3"):
        model.read()
    model.attributes["POSITION"] = model.accessor([[0, 0, 0], [0, np.nan, 0]] * 2)
    with refused("POSITION.*NaN or infinity in element 1"):
        model.read()


@pytest.mark.parametrize(
    "uri", ["made-up://host.invalid/a", "file:a.bin", "//host.invalid/a", "%5C%5Ca.invalid"]
)
@pytest.mark.parametrize("kind", ["buffers", "images"])
def test_a_uri_with_a_scheme_or_a_host_is_refused(model, kind, uri):
    model.add(kind, uri=uri)
    with refused("nothing is downloaded"):
        model.read()


def test_a_number_that_float32_barely_holds(model):
    model.attributes["NORMAL"] = model.accessor([[0, 0, 3e38]] * 3)
    with refused("NORMAL.*beyond 1e"):
        model.read()


def test_a_level_that_overflows_in_its_finest_levels_frame(model):
    model.attributes["NORMAL"] = model.accessor([[0, 0, 1]] * 3)
    model.node["name"] = "a_LOD0"
    model.root(mesh=0, name="a_LOD1", scale=[1e29] * 3)
    with refused("must be finite"):
        load(model.write())


def test_a_singular_transform_flattens_its_mesh(model):
    model.node["scale"] = [1, 0, 1]
    assert np.array_equal(world_triangles(model.read()), [[[0, 0, 0], [1, 0, 0], [0, 0, 0]]])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_not_opened(model):
    os.mkfifo(model.folder / "pipe")
    with refused("not a regular file"):
        model.read_as_text("pipe")
