import math
import pickle

import numpy as np
import pytest
from gltf_builder import Builder, world_triangles
from gltf_oracle import posed_triangles

import sandbox
from sandbox.errors import InputError, SceneWarning

pytestmark = pytest.mark.filterwarnings("error")

SLIDE = ("translation", [0, 2], [[0, 0, 0], [2, 0, 0]])


@pytest.fixture
def model(tmp_path):
    return Builder(tmp_path)


def slid(scene, time):
    return scene.at(time).transforms[:, 0, 3].tolist()


def random_model(folder, seed):
    """A tree in which some nodes move, with two skins of eight joints a vertex, and morph targets."""
    model, random = Builder(folder), np.random.default_rng(seed)

    def placement():
        parts = {"translation": random.normal(size=3), "rotation": random.normal(size=4)}
        return {key: part.tolist() for key, part in (parts | {"scale": random.uniform(0.5, 2, 3)}).items()}

    model.primitive["targets"] = [{"POSITION": model.accessor(random.normal(size=(3, 3)))} for _ in range(2)]
    model.json["meshes"][0]["weights"] = [0, 0.5]
    shares = random.dirichlet(np.ones(8), 3)
    for n in range(2):
        model.attributes[f"JOINTS_{n}"] = model.accessor(random.integers(0, 5, (3, 4)), "u1")
        model.attributes[f"WEIGHTS_{n}"] = model.accessor(shares[:, 4 * n : 4 * n + 4])
    for index in range(1, 12):
        model.add("nodes", mesh=0, **placement())
        model.json["nodes"][random.integers(index)].setdefault("children", []).append(index)
    for node in (3, 7):
        binds = np.tile(np.eye(4), (5, 1, 1))
        binds[:, :, :3] = random.normal(size=(5, 4, 3))
        joints = random.permutation(12)[:5].tolist()
        model.json["nodes"][node]["skin"] = model.add("skins", joints=joints)
        model.json["skins"][-1]["inverseBindMatrices"] = model.accessor(binds)
    for path, width in {"translation": 3, "rotation": 4, "scale": 3, "weights": 2}.items():
        channels = []
        for node, interpolation in zip(
            random.permutation(12), ["STEP", "LINEAR", "CUBICSPLINE"] * 2, strict=False
        ):
            times = np.sort(random.uniform(0.1, 3, random.integers(1, 6)))
            values = random.normal(size=(len(times) * (3 if interpolation == "CUBICSPLINE" else 1), width))
            channels.append((int(node), path, times, values, interpolation))
        model.clip(*channels)
    return model


@pytest.mark.parametrize("seed", range(6))
def test_random_poses_equal_a_plain_evaluation(tmp_path, seed):
    path = random_model(tmp_path, seed).write()
    scene = pickle.loads(pickle.dumps(sandbox.load(path)))
    assert np.allclose(world_triangles(scene), posed_triangles(path, [], 0), atol=1e-4)
    for time in (-1, 0, 0.7, 1.5, 2.2, 7.9):
        assert np.allclose(world_triangles(scene.at(time)), posed_triangles(path, range(4), time), atol=1e-4)


@pytest.mark.parametrize(
    "name, choice, clips",
    [
        ("Fox.glb", None, [0]),
        ("Fox.glb", "Run", [2]),
        ("RiggedFigure.glb", None, [0]),
        ("SimpleSkin.gltf", None, [0]),
        ("BoxAnimated.glb", None, [0]),
        ("AnimatedMorphCube.glb", None, [0]),
        ("AnimatedMorphCube.gltf", None, [0]),
        ("InterpolationTest.glb", None, range(9)),
    ],
)
def test_samples_equal_a_plain_evaluation(assets, name, choice, clips):
    path = next(assets.rglob(name))
    scene = sandbox.load(path, animation=choice)
    poses = [world_triangles(scene.at(time)) for time in (0.6, 5.9)]
    for time, pose in zip((0.6, 5.9), poses, strict=True):
        assert np.allclose(pose, posed_triangles(path, clips, time), atol=1e-5 * np.abs(pose).max())
    assert not np.allclose(*poses)


def test_each_clip_loops_on_its_own_duration(model):
    model.clip((0, *SLIDE))
    model.clip((model.root(mesh=0), "translation", [1, 3], [[1, 0, 0], [3, 0, 0]]))
    scene = model.read()
    assert [slid(scene, time) for time in (-5, 2, 2.5, 3, 5)] == [[0, 1], [2, 2], [0.5, 2.5], [1, 3], [1, 2]]


def test_clips_are_chosen(model):
    other = model.root(mesh=0)
    model.clip((0, *SLIDE), name="walk")
    model.clip((0, "translation", [0, 2], [[0, 0, 0], [8, 0, 0]]), (other, *SLIDE), name="run")
    model.clip((other, "translation", [0, 2], [[0, 0, 0], [6, 0, 0]]))
    for choice, expected in [(None, [1, 3]), ("walk", [1, 0]), ("run", [4, 1]), (2, [0, 3]), ("2", [0, 3])]:
        assert slid(model.read(animation=choice), 1) == expected
    assert model.read(animation="none").animation is None
    for choice in ("fly", 3, -1, 1.0, True):
        with pytest.raises(InputError, match=r"no animation .*0 'walk', 1 'run', 2$"):
            model.read(animation=choice)


def test_only_what_moves_is_animated(model):
    still, joint = model.root(mesh=0, translation=[0.1, 0, 0]), model.root()
    model.attributes["JOINTS_0"] = model.accessor([[0, 1, 0, 0]] * 3, "u1")
    model.attributes["WEIGHTS_0"] = model.accessor([[1, 0, 0, 0]] * 3)
    model.root(mesh=0, skin=model.add("skins", joints=[still, joint]))
    unturned = (still, "rotation", [0, 1], [[0, 0, 0, 1], [0, 0, 0, -1]])
    model.clip((still, "translation", [0, 1], [[0.1, 0, 0]] * 2), unturned, (joint, *SLIDE))
    assert model.read().animation is None
    model.clip((0, *SLIDE))
    scene = model.read()
    assert scene.animation.instances.tolist() == [0] and not any(mesh.rig for mesh in scene.meshes)


def test_gpu_instances_and_lights_follow_their_nodes(model):
    copies = {"attributes": {"TRANSLATION": model.accessor([[1, 0, 0], [2, 0, 0]])}}
    lamp = model.add("nodes", translation=[0, 0, -1], extensions=model.light(type="spot"))
    model.node.update(extensions={"EXT_mesh_gpu_instancing": copies}, children=[lamp])
    model.root(translation=[5, 5, 5], extensions=model.light(type="point"))
    model.clip((0, "rotation", [0, 2], [[0, 0, 0, 1], [0, 1, 0, 0]]))
    scene = sandbox.load(model.write(), scale=2).at(1)
    assert np.allclose(scene.transforms[:, :3, 3], [[0, 0, -2], [0, 0, -4]])
    spot, point = scene.lights
    assert np.allclose([spot.position, spot.direction, point.position], [[-2, 0, 0], [-1, 0, 0], [10] * 3])


def test_morph_targets_turn_normals(model):
    model.attributes["NORMAL"] = model.accessor([[0, 0, 1]] * 3)
    model.primitive["targets"] = [{"NORMAL": model.accessor([[1, 0, -1]] * 3)}]
    model.clip((0, "weights", [0, 1], [0, 1]))
    assert np.allclose(model.read().at(0.5).meshes[0].normals, [math.sqrt(0.5), 0, math.sqrt(0.5)])


@pytest.mark.parametrize(
    "channel, cause",
    [
        ((0, "scale", [1, 0], [[1, 1, 1]] * 2), "times that ascend"),
        ((0, "scale", [0, np.nan], [[1, 1, 1]] * 2), "NaN"),
        ((0, "scale", [0, 1], [[1, 1, 1]] * 3), "count must be 2"),
        ((0, "scale", [0, 1], [[1, 1, 1]] * 2, "CUBICSPLINE"), "count must be 6"),
        ((0, "scale", [0, 1], [[1, 1, 1]] * 2, "BOUNCE"), "interpolation"),
        ((0, "rotation", [0], [[0, 0, 0]]), "VEC4"),
        ((0, "rotation", [0], [[0, 0, 0, 0]]), "zero length"),
        ((1, *SLIDE), "has a matrix"),
        ((2, *SLIDE), "index below 2"),
    ],
)
def test_a_broken_clip_does_not_play_and_cannot_be_chosen(model, channel, cause):
    model.root(matrix=np.diag([2, 2, 2, 1]).ravel().tolist())
    model.clip(channel)
    model.clip((0, *SLIDE))
    with pytest.warns(SceneWarning, match=rf"{cause}.*animations\[0\] does not play"):
        assert slid(model.read(), 1) == [1]
    with pytest.raises(InputError, match=cause):
        model.read(animation=0)
