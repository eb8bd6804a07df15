"""The swarm: its rat, where the animals run, the torch's ring, and the caps on their levels."""

import pickle

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.spatial import Delaunay, KDTree

from sandbox import InputError, Scene
from sandbox.worlds import add_swarm, gait, open_world, scatter
from sandbox.worlds.rat import rats
from sandbox.worlds.villages import PAVEMENT

EYE = (4.0, 9.0, 2.0)
MOMENTS = (-3.0, 0.0, 11.3, 21.0, 38.7, 56.0, 1e6)  # with the torch at both ends of its way


@pytest.fixture(scope="module")
def bare():
    return open_world(seed=2, size=100)


@pytest.fixture(scope="module")
def world(bare):
    return add_swarm(bare)


def animals(world, time):
    """Places and headings, as x + iz."""
    frames = world.pose(time, EYE).transforms[:-1]
    return frames[:, ::2, 3] @ (1, 1j), frames[:, ::2, 2] @ (1, 1j)


def outline(mesh, axes):
    image = Image.new("1", (400, 400))
    for corners in 200 + 500 * mesh.positions[mesh.triangles][..., axes]:
        ImageDraw.Draw(image).polygon(corners.ravel().tolist(), fill=1)
    return np.array(image)


def test_the_swarm_comes_after_the_world_in_its_pose_at_time_0(bare, world):
    before, pose = len(bare.transforms), world.pose(0, EYE)
    assert bare.animation is None and bare.swarm_walk is None and "animal" not in bare.tags
    assert np.array_equal(world.transforms, np.concatenate([bare.transforms, pose.transforms]))
    assert np.array_equal(np.flatnonzero(world.tags["animal"]), before + np.arange(5000))
    assert world.instance_names[-1] == "torch" and np.flatnonzero(world.tags["torch"]) == before + 5000
    kinds = [world.tags[tag] for tag in ("terrain", "foliage", "building", "prop", "rock", "animal")]
    assert (np.sum(kinds, axis=0) == 1).all()
    assert world.lights == pose.lights and world.cameras[1:] == bare.cameras


def test_gaits_have_joints_of_their_own_and_share_the_far_levels(world):
    meshes = [world.meshes[index] for index in np.unique(world.instance_mesh[world.tags["animal"]])]
    assert len(meshes) == 32
    assert len({mesh.levels[1:] for mesh in meshes}) == 1
    assert [level.rig is None for level in meshes[0].levels] == [False, True, True]
    joints = np.concatenate([np.union1d(mesh.rig.joints, mesh.levels[0].rig.joints) for mesh in meshes])
    assert np.array_equal(joints, np.arange(len(world.pose(0, EYE).joints)))
    assert len({mesh.positions.tobytes() for mesh in meshes}) == 32


def test_levels_keep_the_silhouette():
    (rat,) = rats(np.broadcast_to(np.eye(4), (1, *gait.joint_table().shape[1:])))
    assert [len(mesh.triangles) for mesh in (rat, *rat.levels)] == pytest.approx([600, 200, 60, 16], rel=0.1)
    for axes in ([2, 1], [2, 0]):
        fine = outline(rat, axes)
        for level, least in zip(rat.levels, (0.85, 0.7, 0.6), strict=True):
            coarse = outline(level, axes)
            assert (fine & coarse).sum() / (fine | coarse).sum() > least
            assert coarse.sum() == pytest.approx(fine.sum(), rel=0.15)


def test_feet_touch_the_ground_and_keep_pace_with_it():
    table = gait.joint_table()
    positions = np.array([rat.positions for rat in rats(table)])
    assert np.allclose(positions[0], positions[-1])
    assert abs(positions[..., 1].min()) < 0.002
    down = (positions[1:, :, 1] < 0.003) & (positions[:-1, :, 1] < 0.003)
    backwards = -np.diff(positions[..., 2], axis=0)[down]
    assert np.median(backwards) == pytest.approx(gait.STRIDE * gait.CYCLE / (len(table) - 1), rel=0.2)
    tip = positions[:, positions[0, :, 2].argmin()]
    assert np.ptp(tip[:, 0]) > 0.05


@pytest.mark.parametrize("eye", [EYE, (-300.0, 50.0, 40.0)])
def test_the_nearest_get_the_finest_levels_up_to_the_caps(world, eye):
    pose = world.pose(7.0, eye)
    levels = pose.levels[:-1]
    assert np.bincount(levels).tolist() == [200, 200, 1258, 3342] and pose.levels[-1] == 0
    distances = np.linalg.norm(pose.transforms[:-1, :3, 3] - eye, axis=1)
    for level in range(3):
        assert distances[levels == level].max() < distances[levels == level + 1].min() + 0.06


def test_a_small_swarm_takes_its_own_caps_and_gaits(bare):
    few = add_swarm(bare, 30, gaits=3, caps=(0, 10, 50))
    assert np.bincount(few.pose(1.0, EYE).levels[:-1]).tolist() == [0, 10, 20]
    assert len(few.meshes) == len(bare.meshes) + 3 + 1


def test_the_ring_around_the_torch_is_clear_and_surrounded(world):
    torches = []
    for time in MOMENTS:
        pose = world.pose(time, EYE)
        (light,) = pose.lights
        assert np.allclose(light.position, pose.transforms[-1, :3, 3])
        torches.append(complex(*light.position[::2]))
        offsets = animals(world, time)[0] - torches[-1]
        assert np.abs(offsets).min() > 2
        around = np.angle(offsets[np.abs(offsets) < 4])
        assert np.histogram(around, 6, (-np.pi, np.pi))[0].min() > 3
    assert np.ptp(np.real(torches)) > 15
    assert world.meshes[-1].positions[:, 1].max() < 0  # the light is above its own mesh


def test_animals_stand_on_the_ground_and_seldom_in_a_prop_or_each_other(bare, world):
    frames = np.concatenate([world.pose(time, EYE).transforms[:-1] for time in MOMENTS])
    x, y, z = frames[:, :3, 3].T
    above = y - world.height(x, z)
    assert above.min() > -1e-4 and above.max() < PAVEMENT + 1e-4
    local = np.linalg.inv(world.ground.home) @ frames
    assert np.allclose(above[np.abs(local[:, ::2, 3]).max(axis=1) < 11.8], PAVEMENT, atol=1e-4)
    assert np.allclose(
        frames[:, :3, :3] @ frames[:, :3, :3].mT, frames[:, 1:2, 1:2] ** 2 * np.eye(3), atol=1e-5
    )

    solid = ("fountain", "barrel", "crate", "planter", "house", "belfry")
    checked, tree = set(), KDTree(np.c_[x, z])
    for name, index, frame in zip(bare.instance_names, bare.instance_mesh, bare.transforms, strict=True):
        if name.startswith(solid) and np.hypot(*frame[::2, 3]) < 25 and frame[1, 3] < y.min() + 0.2:
            positions = bare.meshes[index].positions
            foot = (positions[positions[:, 1] < 0.2] @ frame[:3, :3].T + frame[:3, 3])[:, ::2]
            near = tree.data[tree.query_ball_point(frame[::2, 3], 9)]
            inside = Delaunay(0.85 * foot + 0.15 * frame[::2, 3]).find_simplex(near) >= 0
            assert not inside.any(), name
            checked.add(name.split()[0])
    assert checked == set(solid)

    gaps = KDTree(tree.data[:5000]).query(tree.data[:5000], 2)[0][:, 1]
    assert (gaps < 0.05).mean() < 0.04


@pytest.mark.parametrize("start", [-0.2, 30.0, 1e6])
def test_animals_run_smoothly_the_way_they_face(world, start):
    places, headings = np.array([animals(world, start + frame / 60) for frame in range(30)]).swapaxes(0, 1)
    velocities = 60 * np.diff(places, axis=0)
    assert 1 < np.median(np.abs(velocities)) < 1.5 and np.abs(velocities).max() < 6
    for astray in (velocities / (headings[1:] + headings[:-1]), headings[1:] / headings[:-1]):
        assert np.percentile(np.abs(np.angle(astray, deg=True)), 99.9) < 12


def test_a_pose_depends_on_the_time_alone(bare, world):
    first = world.pose(4.5, EYE)
    assert not np.allclose(world.pose(4.55, EYE).joints, first.joints, atol=0.01)
    for animation in (
        world.animation,
        pickle.loads(pickle.dumps(world.animation)),
        add_swarm(bare).animation,
    ):
        again = animation.pose(4.5, (-20.0, 0.0, 0.0))
        assert np.array_equal(again.transforms, first.transforms)
        assert np.array_equal(again.joints, first.joints) and again.lights == first.lights


def test_the_walk_and_the_first_camera_meet_the_swarm(world):
    places = animals(world, 0)[0]
    x, y, z = world.swarm_walk.T
    assert np.allclose(y - world.height(x, z), 1.7)
    assert (np.abs(places[:, None] - (x + 1j * z)).min(axis=0) < 1).mean() > 0.5
    eye, target = (complex(*point[::2]) for point in (world.cameras[0].eye, world.cameras[0].target))
    bearings = np.angle(
        (np.r_[places, complex(*world.lights[0].position[::2])] - eye) / (target - eye), deg=True
    )
    assert abs(bearings[-1]) < 10 and (np.abs(bearings) < 35).sum() > 2000


def test_scattering_keeps_the_swarm_and_stills_what_it_copies(world):
    rat = world.meshes[-2]
    more = scatter(world, Scene(rat, [0, 0], drawn=[True, False], traced=[False, True]), 2)
    assert more.animation is world.animation and more.lights == world.lights
    assert more.swarm_walk is world.swarm_walk
    most = scatter(more, rat, 1, seed=1)
    assert most.drawn[-5:].tolist() == [True, False, True, False, True]
    assert most.traced[-5:].tolist() == [False, True, False, True, True]
    copy = most.meshes[most.instance_mesh[-1]]
    assert not any(mesh.rig for mesh in (copy, *copy.levels))
    assert np.array_equal(copy.positions, rat.positions) and copy.levels[1:] == rat.levels[1:]


def test_open_world_adds_the_same_swarm(world):
    other = open_world(seed=2, size=100, swarm=5000)
    assert np.array_equal(other.transforms, world.transforms)
    assert other.name == "world:seed=2,size=100,swarm=5000"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": -1}, "number of animals"),
        ({"count": 100_001}, "100,000"),
        ({"count": 2.5}, "whole"),
        ({"gaits": 0}, "gaits"),
        ({"caps": (1, 2)}, "caps"),
        ({"caps": (1, -2, 3)}, "cap"),
        ({"world": "world"}, "World"),
        ({}, "already"),
    ],
)
def test_mistakes_are_refused(world, options, message):
    with pytest.raises(InputError, match=message):
        add_swarm(**{"world": world, **options})
