"""The generated world: its terrain, its counts, its seeds, and the names that the command line takes."""

import numpy as np
import pytest

from sandbox.errors import InputError
from sandbox.worlds import from_spec, open_world
from tests.oracles import overlapping_faces


@pytest.fixture(scope="module")
def small():
    return open_world(seed=1, size=250)


@pytest.fixture(scope="module")
def full():
    return open_world()


def patches(world):
    return [mesh for mesh in world.meshes if mesh.name.startswith("terrain")]


def test_the_default_world_is_large_enough_to_need_streaming(full):
    sizes = [len(mesh.triangles) for mesh in full.meshes]
    assert len(full.instance_mesh) >= 100_000
    assert sum(sizes) >= 2_000_000
    assert 200_000_000 <= full.triangle_count < 400_000_000
    assert max(sizes) <= 30_000
    assert len(full.villages) >= 16


def test_a_small_world_has_some_of_everything(small):
    assert small.size == 256
    assert all(mask.any() for mask in small.tags.values())
    kinds = [small.tags[tag] for tag in ("terrain", "foliage", "building", "prop", "rock")]
    assert (np.sum(kinds, axis=0) == 1).all()
    masked = np.array([any(m.alpha_mode == "mask" for m in mesh.materials) for mesh in small.meshes])
    assert masked[small.instance_mesh][small.tags["foliage"]].all()


def test_only_lamps_emit_and_with_few_triangles(small):
    glowing = np.zeros(len(small.meshes), int)
    for index, mesh in enumerate(small.meshes):
        emits = np.array([any(material.emission) for material in mesh.materials])
        glowing[index] = emits[mesh.material_ids].sum()
    assert np.array_equal(glowing[small.instance_mesh], 6 * small.tags["lamp"])


def test_patches_tile_the_world_and_share_their_borders(small):
    meshes = patches(small)
    corners = {tuple(mesh.positions[:, ::2].min(axis=0)) for mesh in meshes}
    assert corners == {(x, z) for x in range(-128, 128, 64) for z in range(-128, 128, 64)}
    rows = np.concatenate([np.c_[mesh.positions, mesh.normals, mesh.colours] for mesh in meshes])
    assert len(np.unique(rows, axis=0)) == len(np.unique(rows[:, [0, 2]], axis=0)) == 121**2


def test_height_lies_on_the_terrains_triangles(small):
    corners = np.concatenate([mesh.positions[mesh.triangles] for mesh in patches(small)])
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], len(corners))
    x, y, z = np.einsum("tc,tck->kt", weights, corners)
    assert np.abs(small.height(x, z) - y).max() < 1e-9
    assert small.height(1e6, 0) == small.height(128, 0)
    assert small.height([[0], [1]], [0, 1, 2]).shape == (2, 3)
    for x, z in ((np.nan, 0), ([0, 1], [0, 1, 2]), ("here", 0)):
        with pytest.raises(InputError, match="x and z"):
            small.height(x, z)


def test_instances_are_nearly_upright_and_evenly_scaled(full):
    linear = full.transforms[:, :3, :3]
    rotations = linear / np.cbrt(np.linalg.det(linear))[:, None, None]
    assert np.allclose(rotations @ rotations.transpose(0, 2, 1), np.eye(3))
    assert rotations[:, 1, 1].min() > np.cos(np.radians(30))


def test_what_stands_outdoors_is_on_the_ground_and_inside_the_world(full):
    x, y, z = full.transforms[:, :3, 3].T
    above, tags = y - full.height(x, z), full.tags
    assert np.abs([x, z]).max() < full.size / 2
    assert above[tags["tree"] | tags["grass"] | tags["rock"] | tags["building"]].max() < 1e-6
    assert above[tags["tree"]].min() > -1.5
    houses = tags["building"] & ~tags["tower"]
    for dx, dz in ((-6, -4), (6, -4), (-6, 4), (6, 4)):
        corner = full.transforms[houses] @ (dx, 0, dz, 1)
        assert np.allclose(full.height(corner[:, 0], corner[:, 2]), y[houses], atol=1e-6)


def test_rocks_are_closed_and_welded(small):
    for index in np.unique(small.instance_mesh[small.tags["rock"]]):
        triangles = small.meshes[index].triangles
        edges = np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=2).reshape(-1, 2)
        assert set(map(tuple, edges.tolist())) == set(map(tuple, edges[:, ::-1].tolist()))


def test_no_face_of_a_building_or_prop_lies_on_another(small):
    for index in np.unique(small.instance_mesh[small.tags["building"] | small.tags["prop"]]):
        mesh = small.meshes[index]
        assert overlapping_faces(mesh.positions[mesh.triangles]).tolist() == [], mesh.name


def test_a_larger_world_contains_the_smaller_one_of_its_seed(small, full):
    def middle(world):
        places = world.transforms[:, :3, 3]
        kept = np.flatnonzero((np.abs(places[:, ::2]).max(axis=1) < 70) & ~world.tags["terrain"])
        return sorted((world.instance_names[i], world.transforms[i].round(9).tolist()) for i in kept)

    assert middle(small) == middle(full)
    assert small.cameras[0] == full.cameras[0]
    larger = {mesh.name: mesh for mesh in full.meshes}
    assert all(np.array_equal(mesh.positions, larger[mesh.name].positions) for mesh in small.meshes)


def test_another_seed_gives_another_world(small):
    other = from_spec("world:2,size=100")
    assert (other.name, other.size) == ("world:seed=2,size=100", 128)
    assert other.height(60, 60) != small.height(60, 60)
    assert other.cameras[0] != small.cameras[0]
    leaves = [next(m.diffuse for m in w.materials if m.name == "maple leaves") for w in (small, other)]
    assert leaves[0] != leaves[1]


def test_the_walk_goes_round_four_villages_at_eye_height(full):
    x, y, z = full.walk.T
    assert np.allclose(y - full.height(x, z), 1.7)
    assert np.hypot(np.diff(x), np.diff(z)).max() <= 4
    nearest = np.linalg.norm(full.walk[:, None] - full.villages, axis=2).min(axis=0)
    assert (nearest < 3).sum() == 4


@pytest.mark.parametrize(
    "options",
    [{"seed": seed} for seed in (-1, 1.5, "one", None, 2**32)]
    + [{"size": size} for size in (0, 99, -500, 1e6, np.nan, np.inf, "large", None)]
    + [{"swarm": count} for count in (-1, 10**6, None)],
)
def test_impossible_seeds_and_sizes_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        open_world(**options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("world", {}),
        ("world:7", {"seed": 7}),
        ("world:size=500,seed=3", {"seed": 3, "size": 500}),
        ("world:swarm=40", {"swarm": 40}),
    ],
)
def test_a_spec_gives_the_seed_and_size(text, options, monkeypatch):
    monkeypatch.setattr("sandbox.worlds.generate.open_world", dict)
    assert from_spec(text) == options


@pytest.mark.parametrize("text", ["world.obj", "worlds/a.glb", "C:/world", "./world", ""])
def test_other_text_is_not_a_spec(text):
    assert from_spec(text) is None


@pytest.mark.parametrize(
    "rest", ["", "x", "1.5", "1,2", "seed=", "size=big", "size=5", "trees=3", "swarm=0.5", "seed=1,"]
)
def test_a_mistaken_spec_is_refused(rest):
    with pytest.raises(InputError, match="world"):
        from_spec(f"world:{rest}")
