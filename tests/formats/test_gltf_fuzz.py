"""Seeded mutations of a file that uses everything. `python test_gltf_fuzz.py FIRST LAST` tries more seeds."""

import json
import random
import sys
import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from gltf_builder import TRIANGLE, Builder, world_triangles

from sandbox.errors import InputError, SceneWarning
from sandbox.formats import choices, load

ODD_VALUES = (
    *(None, True, -1, 0, 1, 2, 3, 4, 5, 6, 7, 12, 5120, 5121, 5123, 5126, 2**31, 10**400),
    *(0.5, 1e-45, 1e38, -1e38, float("nan"), "", "\0\ud800", "VEC4", "SCALAR", "STEP", "weights", "rotation"),
    *([], [[]], [0], [1, 0], [0, 0, 0], [1e38] * 3, [1e-200] * 3, [1e-200] * 4, {}, [{}]),
)
ODD_WORDS = (bytes(4), b"\xff" * 4, *(np.float32(x).tobytes() for x in (3e38, -3e38, 1e-44, -1, np.inf)))


def model_with_everything(folder):
    model = Builder(folder)
    corners = np.mgrid[:4, :4, :1].reshape(3, -1).T
    quads = [[[i, i + 4, i + 1], [i + 1, i + 4, i + 5]] for i in range(11) if i % 4 < 3]
    model.draco(corners, np.reshape(quads, (-1, 3)), {"COLOR_0": np.uint8(corners)}, create_metadata=True)
    packed = model.add("meshes", primitives=[json.loads(json.dumps(model.primitive))])
    del model.primitive["extensions"]
    model.attributes.update(
        POSITION=0, NORMAL=0, COLOR_0=0, JOINTS_0=model.accessor([[0, 1, 0, 0]] * 3, "u1")
    )
    model.attributes["WEIGHTS_0"] = model.accessor([[200, 55, 0, 0]] * 3, "u1", normalized=True)
    model.primitive.update(
        indices=model.accessor([0, 1, 2], "u1"), mode=4, targets=[{"POSITION": 0, "NORMAL": 0}]
    )
    if find_spec("meshopt"):
        model.attributes["NORMAL"] = model.meshopt(np.float32(TRIANGLE), "f4", "VEC3")
        model.primitive["indices"] = model.meshopt(np.uint16([0, 1, 2]), "u2", "SCALAR", "TRIANGLES")
    sparse = {"count": 1, "indices": {"bufferView": 0, "componentType": 5121}, "values": {"bufferView": 0}}
    model.json["accessors"][0]["sparse"] = sparse

    reference = {"index": model.texture(sampler=model.add("samplers", wrapS=33071)), "texCoord": 0}
    reference["extensions"] = {"KHR_texture_transform": {"scale": [1, 2], "rotation": 1}}
    glass = {"transmissionFactor": 1, "transmissionTexture": {"index": 0, "texCoord": 1}}
    extensions = {"KHR_materials_ior": {"ior": 2}, "KHR_materials_transmission": glass}
    pbr = {"baseColorTexture": reference, "baseColorFactor": [1, 1, 1, 1]}
    model.material(
        pbrMetallicRoughness=pbr, alphaMode="MASK", emissiveFactor=[1, 1, 1], extensions=extensions
    )

    skin = model.add("skins", joints=[0, 1], inverseBindMatrices=model.accessor([np.eye(4).ravel()] * 2))
    camera = model.add("cameras", type="perspective", perspective={"yfov": 1})
    lamp = model.light(type="spot", intensity=2, range=3, color=[1, 1, 1], spot={"outerConeAngle": 1})
    child = model.add("nodes", mesh=0, skin=skin, weights=[1], camera=camera, name="child", extensions=lamp)
    model.node.update(children=[child], scale=[1, 2, 3], rotation=[0, 0, 0, 1])
    model.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}
    level = model.add("nodes", mesh=0, matrix=np.diag([2, 2, 2, 1]).ravel().tolist())
    model.root(mesh=packed, scale=[1, 1, 2], extensions={"MSFT_lod": {"ids": [level]}})
    model.root(mesh=packed, name="a_LOD0", scale=[1, 1, 1])
    model.root(mesh=0, name="a_LOD1", scale=[2, 2, 2])
    turn = (0, "rotation", [0, 1], [[0, 0, 0, 1], [0, 1, 0, 0]])
    model.clip(turn, (child, "scale", [0, 2], np.ones((6, 3)), "CUBICSPLINE"), name="turn")
    model.clip((child, "weights", [0, 1], [0, 1], "STEP"), (0, "weights", [0, 1], [1, 0]))
    return model


def slots(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def mutated(original, seed):
    dice, model = random.Random(seed), Builder(original.folder)
    model.json, model.binary = json.loads(json.dumps(original.json)), bytearray(original.binary)
    for _ in range(dice.choice([1, 1, 2, 4])):
        kind, at = dice.random(), dice.randrange(len(model.binary))
        if kind < 0.6:
            places = list(slots(model.json))
            (owner, key), (other, other_key) = dice.sample(places, 2)
            owner[key] = json.loads(json.dumps(dice.choice(ODD_VALUES) if kind < 0.5 else other[other_key]))
        elif kind < 0.85:
            model.binary[at] = dice.randrange(256)
        else:
            model.binary[at & ~3 : (at & ~3) + 4] = dice.choice(ODD_WORDS)
    data = bytearray(model.glb())
    if dice.random() < 0.05:
        data[dice.randrange(dice.choice([20, len(data)]))] = dice.randrange(256)
    return model.write(data)


def loads(path):
    """Whether it loads and poses. Anything but a finite scene or an InputError fails."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", SceneWarning)
        try:
            scene = load(path)
            json.dumps(choices(str(path), None, None), allow_nan=False)
        except InputError as error:
            assert path.name in str(error)
            return False
        try:
            assert np.isfinite(world_triangles(scene.at(0.7))).all()
        except InputError:
            return False
    return True


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_any_change_loads_or_is_refused(tmp_path, first):
    model = model_with_everything(tmp_path)
    assert loads(model.write())
    assert 10 < sum(loads(mutated(model, seed)) for seed in range(first, first + 100)) < 90


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        model = model_with_everything(Path(folder))
        for seed in range(*map(int, sys.argv[1:])):
            print(seed, end="\r", flush=True)
            loads(mutated(model, seed))
