"""Small files that ask for very much. None may exhaust a process that has little memory."""

import json
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from gltf_builder import TRIANGLE, Builder, png

CHILD = """
import json, resource, sys
from pathlib import Path
import DracoPy
from sandbox.formats.gltf import read_gltf

used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29, resource.getrlimit(resource.RLIMIT_AS)[1]))
outcomes = {}
for path in Path(sys.argv[1]).glob("*/model.glb"):
    try:
        outcomes[path.parent.name] = repr(read_gltf(path))
    except Exception as error:
        outcomes[path.parent.name] = repr(error)
print(json.dumps(outcomes))
"""


def zeros(model, count, type="VEC3"):
    return model.add("accessors", type=type, componentType=5126, count=count)


def implicit_triangles(model):
    model.attributes["POSITION"] = zeros(model, 3 * 10**9)


def implicit_triangles_within_the_limit(model):
    model.attributes["POSITION"] = zeros(model, 3 * 10**7)


def sparse_on_nothing(model):
    model.primitive["indices"] = model.accessor([0, 1, 2], "u1")
    sparse = {"count": 1, "indices": {"bufferView": 0, "componentType": 5121}, "values": {"bufferView": 0}}
    model.attributes["POSITION"] = zeros(model, 2**32)
    model.json["accessors"][-1]["sparse"] = sparse


def sparse_count(model):
    indices = {"bufferView": 0, "componentType": 5121}
    model.json["accessors"][0]["sparse"] = {"count": 2**32, "indices": indices, "values": {"bufferView": 0}}


def primitives_that_share_an_accessor(model):
    model.primitive["indices"] = model.accessor([0, 1, 2] * 100_000, "u1")
    model.json["meshes"][0]["primitives"] *= 1001


def morph_targets_that_share_an_accessor(model):
    model.attributes["POSITION"] = model.accessor(TRIANGLE * 20_000)
    model.primitive["targets"] = [model.attributes] * 5000
    model.json["meshes"][0]["weights"] = [1] * 5000


def a_mesh_in_many_poses(model):
    model.primitive["targets"] = [model.attributes]
    model.json["meshes"][0]["primitives"] *= 2000
    for weight in range(2000):
        model.root(mesh=0, weights=[weight])


def instances(model):
    model.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": zeros(model, 10**6)}}}
    for _ in range(10):
        model.root(**model.node)


def depth(model):
    for index in range(10_000):
        model.add("nodes", children=[index])


def lights(model):
    lamp = model.light(type="point")
    for _ in range(100_001):
        model.root(extensions=lamp)


def keyframes(model):
    model.clip((0, "translation", [0], [[1, 0, 0]]))
    model.json["animations"][0]["samplers"] = [{"input": zeros(model, 10**9, "SCALAR"), "output": 0}]


def meshopt_count(model):
    layout = {"count": 2**30, "byteStride": 12, "mode": "ATTRIBUTES"}
    packing = {"EXT_meshopt_compression": model.json["bufferViews"][0] | layout}
    model.json["bufferViews"][0].update(byteLength=12 * 2**30, extensions=packing)
    model.json["extensionsRequired"] = list(packing)


def draco_header(model):
    at = model.draco(TRIANGLE, [[0, 1, 2]]) + 12
    claim = bytes([128, 128, 128, 20])  # 42 million
    model.binary = model.binary[:at] + 2 * claim + model.binary[at + 8 :]


def image_header(model, side):
    data = bytearray(png((0, 0, 0, 0)))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    model.material(normalTexture={"index": model.add("textures", source=0)})
    model.add("images", bufferView=model.view(bytes(data)))


def a_wide_image(model):
    image_header(model, 60_000)


def many_images(model):
    for _ in range(5):
        image_header(model, 16_384)


def buffers_that_share_a_file(model):
    (model.folder / "big.bin").write_bytes(np.float32(TRIANGLE).tobytes() + bytes(2**21))
    for number in range(400):
        buffer = model.add("buffers", uri="./" * number + "big.bin", byteLength=2**21)
        view = model.add("bufferViews", buffer=buffer, byteLength=36)
        positions = model.add("accessors", **model.json["accessors"][0] | {"bufferView": view})
        model.json["meshes"][0]["primitives"].append({"attributes": {"POSITION": positions}})


CASES = {
    implicit_triangles: "1,000,000,000 triangles, and the limit is",
    implicit_triangles_within_the_limit: "bytes unpack to 360,",
    sparse_on_nothing: "bytes unpack to",
    sparse_count: "sparse.count must be at most",
    primitives_that_share_an_accessor: "100,100,000 triangles, and the limit is",
    morph_targets_that_share_an_accessor: "300,060,000 vertices, and the limit is",
    a_mesh_in_many_poses: "bytes unpack to",
    instances: "11,000,000 instances, and the limit is",
    depth: "10,001 levels of nodes, and the limit is",
    lights: "100,001 lights, and the limit is",
    keyframes: "bytes unpack to",
    meshopt_count: "bytes unpack to",
    draco_header: "bytes unpack to",
    a_wide_image: "60,000 pixels along a side",
    many_images: "1,342,177,280 texels, and the limit is",
    buffers_that_share_a_file: "<Scene 'model': 401 triangles",
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    for case in CASES:
        model = Builder(folder / case.__name__)
        model.folder.mkdir()
        case(model)
        model.write()
    result = subprocess.run(
        [sys.executable, "-c", CHILD, folder], capture_output=True, check=True, timeout=300
    )
    return json.loads(result.stdout)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
@pytest.mark.parametrize("case", CASES)
def test_under_a_cap_on_memory(outcomes, case):
    outcome = outcomes[case.__name__]
    assert CASES[case] in outcome and outcome.startswith(("LimitError", "InputError", "<Scene"))
