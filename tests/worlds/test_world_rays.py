"""What rays find in a world: clear ways, sound houses and furniture that stands on floors."""

import numpy as np
import pytest

from sandbox import RayCaster, Scene
from sandbox.worlds import open_world
from sandbox.worlds.houses import DOOR_HEIGHT, FLOOR, STOREY
from sandbox.worlds.roads import resampled
from sandbox.worlds.shapes import unit

DOWN, UP = (0, -1, 0), (0, 1, 0)


@pytest.fixture(scope="module")
def world():
    return open_world(seed=3, size=500)


@pytest.fixture(scope="module")
def rays(world):
    return RayCaster(world)


def directions(count):
    return unit(np.random.default_rng(0).normal(size=(count, 3)))


@pytest.mark.parametrize(("way", "room"), [("walk", 0.7), ("house_walk", 0.4)])
def test_walks_stay_clear_of_everything(world, rays, way, room):
    path = getattr(world, way)
    assert not rays.occluded(path[:-1], np.diff(path, axis=0), 1).any()
    eyes = resampled(path, 0.25)
    assert not rays.occluded(eyes.repeat(64, axis=0), np.tile(directions(64), (len(eyes), 1)), room).any()


def test_the_house_walk_ends_indoors(world, rays):
    above = rays.intersect(world.house_walk[[0, -1]], UP)
    assert not above.hit[0]
    assert world.tags["building"][above.instance[1]]
    assert rays.intersect(world.house_walk[-1], DOWN).t[0] == pytest.approx(1.7, abs=1e-3)


def test_the_first_camera_sees_houses_and_a_tower(world, rays):
    camera = world.cameras[0]
    x, y = np.tan(np.radians(camera.fov / 2)) * np.mgrid[-1.7:1.7:80j, -1:1:45j].reshape(2, -1)
    hits = rays.intersect(camera.eye, np.c_[x, y, np.ones_like(x)] @ camera.axes())
    tower, building = (world.tags[tag][hits.instance] & hits.hit for tag in ("tower", "building"))
    assert tower.mean() > 0.02
    assert (building & ~tower).mean() > 0.05
    assert hits.t.min() > 2


def test_furniture_stands_on_a_floor(world):
    houses = world.tags["building"]
    floors = RayCaster(Scene(world.meshes, world.instance_mesh[houses], world.transforms[houses]))
    feet = world.transforms[world.tags["furniture"], :3, 3]
    assert np.allclose(floors.intersect(feet + np.array([0, 0.5, 0]), DOWN).t, 0.5, atol=1e-3)


def test_light_enters_a_house_only_by_its_door_and_windows(world):
    meshes = [mesh for mesh in world.meshes if mesh.name.startswith("house")]
    assert len(meshes) >= 6
    ways = directions(30_000)
    for mesh in meshes:
        eye = np.array([0.3, 1.5, 0.2])
        escaped = ways[~RayCaster(Scene(mesh)).occluded(eye, ways)]
        plinth = [material.name for material in mesh.materials].index("masonry")
        x, _, z = -mesh.positions[mesh.triangles[mesh.material_ids == plinth]].min(axis=(0, 1))
        walls = (np.sign(escaped[:, ::2]) * (x, z) - eye[::2]) / escaped[:, ::2]
        u, y, v = (eye + walls.min(axis=1, keepdims=True) * escaped).T
        door = (v > 0) & (np.abs(u) < 0.65) & (y > FLOOR) & (y < FLOOR + DOOR_HEIGHT)
        across = np.minimum(np.abs(np.abs(u) - 0.58 * x), np.abs(v))
        window = (across < 0.5) & (np.abs((y - FLOOR) % STOREY - 1.575) < 0.625)
        assert door.any() and window.any()
        assert (door | window).all(), mesh.name
