"""Scattering the user's own meshes over a world."""

import numpy as np
import pytest

from sandbox import InputError, Material, Scene
from sandbox.worlds import open_world, scatter
from sandbox.worlds.shapes import at, box

CUBE = box((9, 5, 9), (11, 7, 11), Material())  # away from its origin, as a loaded model may be


@pytest.fixture(scope="module")
def world():
    return open_world(seed=4, size=250)


def test_copies_stand_on_the_ground_clear_of_roads_and_houses(world):
    more = scatter(world, CUBE, 2000, scale=(0.5, 1.5), tag="cubes")
    frames = more.transforms[more.tags["cubes"]]
    assert len(frames) == 2000
    assert np.array_equal(more.transforms[~more.tags["cubes"]], world.transforms)
    assert "cubes" not in world.tags
    assert 0.5 <= frames[:, 1, 1].min() < 0.55 and 1.45 < frames[:, 1, 1].max() <= 1.5

    feet = frames @ np.array([(x, 5, z, 1) for x in (9, 11) for z in (9, 11)]).T
    gaps = feet[:, 1] - more.height(feet[:, 0], feet[:, 2])
    assert gaps.max() < 0.1
    assert np.median(gaps) > -0.3
    corners = feet.transpose(0, 2, 1).reshape(-1, 4)
    assert np.abs(corners[:, :3:2]).max() < 128
    assert np.linalg.norm(corners[:, None, :3:2] - world.walk[:, ::2], axis=2).min() > 2
    for house in world.transforms[world.tags["building"] & ~world.tags["tower"]]:
        x, _, z, _ = np.abs(np.linalg.inv(house) @ corners.T)
        assert not ((x < 4.2) & (z < 3.3)).any()


def test_a_scene_is_copied_whole_with_its_tags(world):
    stack = Scene(CUBE, [0, 0], [at(), at(y=2)], tags={"prop": [False, True]})
    more = scatter(world, stack, density=10)
    added = more.tags["scattered"]
    assert added.sum() == 2 * round(10 * 2.56**2)
    assert len(more.meshes) == len(world.meshes) + 1
    assert more.tags["prop"][added].tolist() == [False, True] * (added.sum() // 2)
    places = more.transforms[added, :3, 3]
    assert np.allclose(places[1::2] - places[::2], (0, 2, 0))


def test_the_seed_decides_and_scatterings_add_up(world):
    first, again, other = (scatter(world, CUBE, 5, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.transforms, again.transforms)
    assert not np.array_equal(first.transforms, other.transforms)
    assert scatter(first, CUBE, 3, seed=2).tags["scattered"].sum() == 8
    assert not scatter(world, CUBE, 0).tags["scattered"].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either"),
        ({"count": 1, "density": 1}, "either"),
        ({"count": -1}, "count"),
        ({"count": 10**9}, "count"),
        ({"density": 1e12}, "density"),
        ({"count": 1, "scale": 0}, "scale"),
        ({"count": 1, "scale": (2, 1)}, "scale"),
        ({"count": 1, "scale": 100}, "smaller scale"),
        ({"count": 1, "seed": -1}, "seed"),
        ({"count": 1, "tag": ""}, "tag"),
        ({"count": 1, "what": "tree.glb"}, "Mesh or a Scene"),
        ({"count": 1, "world": Scene(CUBE)}, "World"),
    ],
)
def test_mistakes_are_refused(world, options, message):
    with pytest.raises(InputError, match=message):
        scatter(**{"world": world, "what": CUBE, **options})
