"""Scenes, lights and authored levels, and what `load` and `info` make of them."""

import json
import math

import numpy as np
import pytest
from gltf_builder import TRIANGLE, Builder

import sandbox
from sandbox.cli.main import main
from sandbox.errors import InputError, SceneWarning

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def model(tmp_path):
    return Builder(tmp_path)


def levels(*ids):
    return {"MSFT_lod": {"ids": list(ids)}}


def named_mesh(model, name):
    return model.add("meshes", name=name, primitives=[model.primitive])


def test_a_scene_is_chosen_by_name_or_number(model):
    model.add("scenes", name="night", nodes=[model.add("nodes", mesh=0, name="owl")])
    for choice in ("night", 1, "1"):
        assert sandbox.load(model.write(), scene=choice).instance_names == ("owl",)
    with pytest.raises(InputError, match="no scene 'day'; the file has 0, 1 'night'"):
        sandbox.load(model.write(), scene="day")


def test_other_formats_have_nothing_to_choose(tmp_path):
    path = tmp_path / "a.obj"
    path.write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert sandbox.load(path, animation="none").triangle_count == 1
    for choice in ({"scene": 0}, {"animation": "walk"}):
        with pytest.raises(InputError, match="only a glTF file"):
            sandbox.load(path, **choice)


def test_lights(model):
    cone = {"innerConeAngle": math.pi / 6, "outerConeAngle": 1.5708}
    spot = model.light(type="spot", color=[1, 0.5, 0], intensity=8, range=3, spot=cone, name="torch")
    model.root(extensions=spot, translation=[1, 2, 3], rotation=[-1, 0, 0, 1], scale=[5, 5, 5])
    model.root(extensions=model.light(type="directional", range=3))
    model.add("nodes", extensions=model.light(type="point"))  # in no scene
    torch, sun = model.read().lights
    assert (torch.name, torch.intensity, torch.range, torch.position) == ("torch", (8, 4, 0), 3, (1, 2, 3))
    assert np.allclose([*torch.direction, torch.inner_angle, torch.outer_angle], [0, -1, 0, 30, 90])
    assert (sun.kind, sun.intensity, sun.direction, sun.range) == ("directional", (1, 1, 1), (0, 0, -1), None)


def test_levels_fold_into_a_mesh_that_copies_share(model):
    near, far = model.add("nodes", mesh=named_mesh(model, "near")), model.root(mesh=named_mesh(model, "far"))
    model.node.update(extensions=levels(near, far, model.add("nodes")), translation=[1, 2, 3])
    model.root(mesh=0, extensions=levels(near, far), scale=[2, 2, 2])
    scene = model.read()
    (mesh,) = scene.meshes
    assert len(scene.instance_mesh) == 2 and [level.name for level in mesh.levels] == ["near", "far"]
    assert all(np.array_equal(level.positions, TRIANGLE) for level in mesh.levels)


def test_a_level_keeps_its_own_transform(model):
    level = model.add("nodes", mesh=0, translation=[1, 0, 0], scale=[4, 4, 4])
    model.node.update(extensions=levels(level), scale=[2, 2, 2])
    model.json["scenes"][0]["nodes"] = [model.add("nodes", children=[0], translation=[0, 7, 0])]
    assert np.allclose(model.read().meshes[0].levels[0].positions, 2 * np.array(TRIANGLE) + (0.5, 0, 0))


def test_levels_that_are_trees_pair_their_meshes(model):
    def tree(*names):
        return model.add("nodes", children=[model.add("nodes", mesh=named_mesh(model, n)) for n in names])

    model.json["scenes"][0]["nodes"] = [tree("trunk", "crown")]
    head = model.json["nodes"][-1]
    head["extensions"] = levels(tree("pole", "ball"), tree("card"))
    with pytest.warns(SceneWarning, match="another number of meshes"):
        chains = {mesh.name: [level.name for level in mesh.levels] for mesh in model.read().meshes}
    assert chains == {"trunk": ["pole"], "crown": ["ball"]}


def test_skinned_levels_share_their_joints(model):
    model.attributes["JOINTS_0"] = model.accessor([[0] * 4] * 3, "u1")
    model.attributes["WEIGHTS_0"] = model.accessor([[1, 0, 0, 0]] * 3)
    joint = model.root()
    skin = model.add("skins", joints=[joint])
    model.node.update(
        skin=skin, extensions=levels(model.add("nodes", mesh=named_mesh(model, "far"), skin=skin))
    )
    model.clip((joint, "translation", [0, 1], [[0, 0, 0], [0, 0, 2]]))
    scene = model.read()
    assert len(scene.pose(1, (0, 0, 0)).joints) == 1
    assert (scene.at(1).meshes[0].levels[0].positions[:, 2] == 2).all()


def test_a_mirrored_skin_keeps_its_front(model):
    model.attributes["JOINTS_0"] = model.accessor([[0, 99, 99, 99]] * 3, "u1")
    model.attributes["WEIGHTS_0"] = model.accessor([[1, 0, 0, 0]] * 3)
    model.node.update(skin=model.add("skins", joints=[0]), scale=[-1, 1, 1])
    (mesh,) = model.read().meshes
    a, b, c = mesh.positions[mesh.triangles[0]]
    assert mesh.positions.min() == -1 and np.array_equal(np.cross(b - a, c - a), [0, 0, 1])


def test_load_folds_levels_by_their_names(model):
    model.node["name"] = "rock_LOD0"
    model.root(mesh=named_mesh(model, "pebble"), name="rock_LOD1")
    (mesh,) = sandbox.load(model.write()).meshes
    assert [level.name for level in mesh.levels] == ["pebble"]


def test_info_lists_scenes_clips_and_lights(model, capsys):
    lamp = model.add("nodes", mesh=0, extensions=model.light(type="point", name="bulb", intensity=2))
    model.add("scenes", name="night", nodes=[lamp])
    for name, end in (("walk", 2), ("run", 0.5), ("torn", -1)):
        model.clip((lamp, "translation", [0, end], [[0, 0, 0], [1, 0, 0]]), name=name)
    command = ["info", str(model.write()), "--file-scene", "night", "--animation", "1"]
    assert main([*command, "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["scenes"] == [{"name": "", "shown": False}, {"name": "night", "shown": True}]
    clips = [(clip["name"], clip["duration"], clip["playing"]) for clip in facts["animations"]]
    assert clips == [("walk", 2, False), ("run", 0.5, True), ("torn", None, False)]
    assert [light["intensity"] for light in facts["lights"]] == [[2, 2, 2]]
    assert main(command) == 0
    text = capsys.readouterr().out
    assert all(line in text for line in ("1 'run': 0.5 s, playing", "'bulb': point", "1 'night': shown"))
