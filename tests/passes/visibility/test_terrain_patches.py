"""Terrain drawn from its height field, against the mesh that it was made from."""

import numpy as np
import pytest

from sandbox import Camera, InputError, Material, Mesh, Scene
from sandbox.frames import passes
from tests.passes.visibility.looking import seen
from tests.raster.drawing import card

SIZE = (192, 108)


def land(columns, rows, roughness=0.0, hole=False):
    """A metre a cell, with a box's lid above it that is no terrain."""
    z, x = np.mgrid[: rows + 1, : columns + 1]
    random = np.random.default_rng(columns)
    y = 4 * np.sin(x / 23) * np.cos(z / 31) + roughness * random.normal(size=x.shape)
    a = (z * (columns + 1) + x)[:-1, :-1]
    a = a[np.hypot(x - 20, z - 20)[:-1, :-1] > 5] if hole else a
    triangles = np.stack([a, a + columns + 1, a + columns + 2, a, a + columns + 2, a + 1], -1).reshape(-1, 3)
    colours = np.stack([x / columns, z / rows, random.random(x.shape), np.ones(x.shape)], -1).reshape(-1, 4)
    ground = Mesh(np.stack([x, y, z], -1).reshape(-1, 3), triangles, Material(diffuse=1), colours=colours)
    transforms = np.tile(np.eye(4), (2, 1, 1))
    transforms[1, :3, 3] = 30, 8, 30
    return Scene([ground, card(diffuse=0.2)], [0, 1], transforms, tags={"terrain": [True, False]})


def patches(**settings):
    return lambda shot: {"terrain": passes.terrain(shot, passes.height_field(shot), **settings)}


@pytest.mark.parametrize("occlusion", [False, True])
def test_near_terrain_is_the_mesh_with_its_holes_and_what_stands_on_it(occlusion):
    scene, camera = land(70, 65, 0.2, hole=True), Camera((5, 25, 3), (30, 0, 30))
    mesh = seen(scene, camera, SIZE)
    drawn = seen(scene, camera, SIZE, lambda shot: patches()(shot) | {"occlusion": occlusion})
    assert drawn.clusters == 1 < mesh.clusters
    assert np.isclose(drawn.depth, mesh.depth, rtol=1e-4).mean() > 0.995
    assert np.isclose(drawn.albedo, mesh.albedo, atol=0.01).mean() > 0.995


@pytest.fixture(scope="module")
def wide():
    return land(701, 333, roughness=0.4)


@pytest.mark.parametrize("seed", range(6))
def test_no_crack_opens_between_levels(wide, seed):
    random = np.random.default_rng(seed)
    eye = random.uniform((0, 15, 0), (60, 70, 333))
    camera, size = Camera(eye, (random.uniform(150, 400), 0, 166), fov=35), (640, 360)
    mesh, drawn = seen(wide, camera, size), seen(wide, camera, size, patches(pixels=1000))
    assert len(set(drawn.terrain.patches.drawn_levels())) >= 3
    windows = np.lib.stride_tricks.sliding_window_view(mesh.depth > 0, (15, 15))
    inland = windows.all(axis=(2, 3))
    assert inland.mean() > 0.2
    assert (drawn.depth[7:-7, 7:-7][inland] > 0).all()
    assert np.median(np.abs(drawn.depth / np.maximum(mesh.depth, 1) - 1)[mesh.depth > 0]) < 0.01


def test_far_terrain_takes_few_patches_and_its_rays_start_on_the_mesh():
    scene, camera = land(256, 256), Camera((128, 700, 100), (128, 0, 128), fov=25)
    mesh, drawn = seen(scene, camera, SIZE), seen(scene, camera, SIZE, patches())
    assert drawn.terrain.patches.drawn_levels().tolist() == [3]
    both = (mesh.depth > 0) & (drawn.depth > 0)
    assert both.sum() > 0.99 * (mesh.depth > 0).sum()
    x, y, z = drawn.anchors[both].T
    assert np.quantile(np.abs(y - 4 * np.sin(x / 23) * np.cos(z / 31)), 0.99) < 0.01


def test_ground_with_a_cave_stays_meshes():
    ground = land(40, 40).meshes[0]
    positions = np.vstack([ground.positions, np.add(ground.positions, (0, 20, 0))])
    cave = Mesh(positions, np.vstack([ground.triangles, ground.triangles + 41 * 41]), Material())
    drawn = seen(Scene(cave, tags={"terrain": [True]}), Camera((5, 9, 5), (20, 0, 20)), (9, 9), patches())
    assert drawn.terrain is None
    assert drawn.depth[4, 4] > 0


def test_without_terrain_nothing_changes_and_bad_input_is_refused():
    scene, camera = Scene(card()), Camera((0, 0, 3), (0, 0, 0))
    drawn = seen(scene, camera, (1, 1), patches())
    assert (drawn.terrain, drawn.depth[0, 0]) == (None, pytest.approx(3))
    for bad in (lambda shot: {"terrain": True}, lambda shot: passes.terrain(shot, 3), patches(pixels=0)):
        with pytest.raises(InputError, match=r"terrain|height_field"):
            seen(scene, camera, (1, 1), bad)
