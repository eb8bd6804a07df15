"""Walks are checked against the triangles themselves, with none of the rays that found them."""

from pathlib import Path

import numpy as np
import pytest
import trimesh

import sandbox
from sandbox import InputError, Mesh, Scene, paths
from sandbox.paths import graph

DATA = Path(__file__).parents[2] / "data"


def box(low, high):
    shape = trimesh.creation.box(bounds=[low, high])
    return Mesh(shape.vertices, shape.faces)


def floor(half):
    return Mesh(half * np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]), [(0, 1, 2), (0, 2, 3)])


def two_rooms():
    """Wound outwards, with a doorway and a table."""
    walls = [box((4, 0, 0), (4.2, 3, 3)), box((4, 0, 4), (4.2, 3, 5))]
    return Scene([box((0, 0, 0), (9, 3, 5)), *walls, box((1.5, 0.7, 1.5), (3, 0.8, 3))])


def town(gap=0.0):
    """Blocks of 20 m with streets of 8 m. Their walls end `gap` above the ground, and they have no floors."""
    blocks = []
    for x, z in 28 * np.mgrid[-2:2, -2:2].reshape(2, -1).T + 4:
        shape = trimesh.creation.box(bounds=[(x, gap, z), (x + 20, 12, z + 20)])
        blocks.append(Mesh(shape.vertices, shape.faces[shape.face_normals[:, 1] > -0.5]))
    return Scene([floor(300), *blocks])


def survey(scene, eyes, reach):
    """For each eye: the distance to the nearest triangle, up to `reach`, and to those below and above."""
    corners = np.concatenate(
        [
            (scene.meshes[i].positions @ matrix[:3, :3].T + matrix[:3, 3])[scene.meshes[i].triangles]
            for i, matrix in zip(scene.instance_mesh, scene.transforms, strict=True)
        ]
    )
    a, b, c = corners.transpose(1, 2, 0)
    low, high = np.minimum(np.minimum(a, b), c) - reach, np.maximum(np.maximum(a, b), c) + reach
    rows = []
    for eye in eyes:
        near = corners[(low[0] < eye[0]) & (eye[0] < high[0]) & (low[2] < eye[2]) & (eye[2] < high[2])] - eye
        near = near[trimesh.triangles.area(near) > 1e-12]
        nearest = np.linalg.norm(trimesh.triangles.closest_point(near, np.zeros((len(near), 3))), axis=1)
        weights = np.cross(np.roll(near, 1, axis=1), np.roll(near, 2, axis=1))[..., 1]
        over = (np.abs(weights.sum(axis=1)) > 1e-12) & (
            (weights >= 0).all(axis=1) | (weights <= 0).all(axis=1)
        )
        heights = (weights * near[..., 1])[over].sum(axis=1) / weights[over].sum(axis=1)
        below, above = -heights[heights < 0], heights[heights > 0]
        rows.append((nearest.min(initial=reach), below.min(initial=np.inf), above.min(initial=np.inf)))
    return np.array(rows).T


def spread(scene, path):
    return (np.ptp(path.eyes, axis=0) / np.ptp(scene.bounds, axis=0))[::2].max()


@pytest.mark.parametrize("scale, offset", [(1, 0), (100, 0), (1, 1e5)])
def test_a_walk_goes_through_the_door_and_round_the_table(scale, offset):
    matrix = np.diag([scale, scale, scale, 1.0])
    matrix[:3, 3] = offset
    eyes = (paths.walk(two_rooms().transformed(matrix), frames=200).eyes - offset) / scale
    clearance, below, above = survey(two_rooms(), eyes, 1)
    assert clearance.min() > 0.2 and np.allclose(below, 1.6, atol=0.06) and np.isfinite(above).all()
    assert eyes[:, 0].min() < 3 and eyes[:, 0].max() > 6


@pytest.mark.parametrize("gap", [0, 2.5])
def test_a_walk_keeps_to_the_streets(gap):
    scene = town(gap)
    path = paths.walk(scene, frames=200)
    clearance, below, above = survey(scene, path.eyes, 1)
    assert clearance.min() > 0.2 and np.allclose(path.eyes[:, 1], 1.6, atol=0.01) and np.isinf(above).all()
    assert np.isfinite(below).all() and np.ptp(path.eyes, axis=0).max() > 50 and np.abs(path.eyes).max() < 60


def test_a_seed_fixes_the_walk():
    first, again, other = (paths.walk(two_rooms(), seed=seed, frames=20) for seed in (1, 1, 2))
    assert first == again != other


def test_the_eye_height_can_be_given():
    assert np.allclose(paths.walk(two_rooms(), eye_height=1.1, frames=20).eyes[:, 1], 1.1, atol=0.01)


def test_an_open_box_is_entered_from_the_front():
    scene = sandbox.load(DATA / "cornell.obj")
    path = paths.walk(scene, frames=40)
    assert survey(scene, path.eyes, 1)[0].min() > 0.15
    assert path[0].eye[2] > 2 and path[-1].eye[2] < 1 and all(camera.axes()[2, 2] < -0.9 for camera in path)


@pytest.mark.parametrize("meshes", [[box((0, 0, 0), (1, 1, 1))], [box((0, 0, 0), (12, 12, 12))], [floor(1)]])
def test_a_lone_object_is_orbited(meshes):
    scene = Scene(meshes)
    path = paths.walk(scene, frames=12)
    distances = np.linalg.norm(path.eyes - scene.bounds.mean(axis=0), axis=1)
    assert np.allclose(distances, np.linalg.norm(np.ptp(scene.bounds, axis=0)))
    for name in ("spin", "pace", "teleport"):
        assert paths.from_spec(name, scene, frames=4).eyes[:, 1].min() > scene.bounds[1, 1]


@pytest.mark.parametrize("name", [None, "walk", "orbit", "spin", "pace", "teleport"])
def test_every_named_path_stays_in_the_room(name):
    scene = two_rooms()
    path = paths.from_spec(name, scene, frames=30, fps=12, fov=75)
    clearance, below, above = survey(scene, path.eyes, 1)
    assert (len(path), path.fps, path[0].fov) == (30, 12, 75)
    assert clearance.min() > 0.2 and np.isfinite(below + above).all()
    assert (path.length > 2) == (name != "spin")


def test_pacing_crosses_a_tile_edge_and_a_teleport_returns():
    scene = Scene(floor(300))
    scene.walk = [(10, 2, 5), (200, 2, 9)]
    x = paths.from_spec("pace", scene).eyes[:, 0]
    assert np.count_nonzero(np.diff(x > 128)) == 6 and np.ptp(x) <= 2
    jumps = paths.from_spec("teleport", scene, frames=3)
    assert jumps[0] == jumps[2] and jumps.length > 300
    assert paths.walk(scene).duration == pytest.approx(30, abs=0.1)


@pytest.mark.parametrize(
    "name, options, cause",
    [
        ("walk", {"frames": 10**9}, "frames"),
        ("walk", {"seed": -1}, "seed"),
        ("spin", {"speed": 2}, "no speed"),
    ],
)
def test_bad_options_are_refused(name, options, cause):
    with pytest.raises(InputError, match=cause):
        paths.from_spec(name, Scene(floor(1)), **options)


def test_the_courtyard():
    scene = sandbox.load(DATA / "courtyard.glb")
    path = paths.walk(scene, frames=80)
    clearance, below, _ = survey(scene, path.eyes, 0.3)
    assert clearance.min() > 0.15 and np.abs(below - 1.6).max() < 0.35 and spread(scene, path) > 0.5


@pytest.mark.filterwarnings("ignore::sandbox.SceneWarning")
@pytest.mark.parametrize(
    "file, step, roofed",
    [
        ("outdoor/munich/munich.glb", 0.01, (0, 0.02)),
        ("outdoor/san_francisco/san_francisco.glb", 0.35, (0, 0.02)),
        ("outdoor/lost_empire/lost_empire.obj", 1.1, (0.2, 1)),
        ("interior/kitchen/kitchen.glb", 0.1, (1, 1)),
        ("interior/staircase/staircase.glb", 0.35, (1, 1)),
        ("interior/conference/conference.glb", 0.1, (1, 1)),
    ],
)
def test_real_scenes(file, step, roofed, assets):
    scene = sandbox.load(assets / "scenes" / file)
    path = paths.walk(scene, frames=80)
    clearance, below, above = survey(scene, path.eyes, 0.3)
    assert clearance.min() > 0.15 and np.abs(below - 1.6).max() < step and spread(scene, path) > 0.4
    assert roofed[0] <= np.isfinite(above).mean() <= roofed[1]


@pytest.mark.parametrize("seed", range(3))
def test_graph_searches_agree_with_scipy(seed):
    csgraph = pytest.importorskip("scipy.sparse.csgraph")
    random, nodes = np.random.default_rng(seed), np.arange(100)
    links = np.column_stack([np.roll(nodes, -shift) for shift in (1, 9, 10, 11, -1, -9, -10, -11)])
    graph.cut(links, *np.nonzero(random.random(links.shape) < 0.5))
    tolls = random.uniform(1, 20, 100)
    costs, matrix = tolls[:, None] + tolls[links], np.zeros((100, 100))
    matrix[nodes[:, None], links] = costs
    expected = csgraph.dijkstra(matrix)
    assert np.array_equal(graph.components(links), np.isfinite(expected).argmax(axis=1))
    source = np.isfinite(expected).sum(axis=1).argmax()
    field = graph.distances(links, costs, source)
    way = graph.descend(links, costs, field, np.where(np.isfinite(field), field, 0).argmax())
    assert np.allclose(field, expected[source]) and np.isclose(matrix[way[:-1], way[1:]].sum(), field[way[0]])
