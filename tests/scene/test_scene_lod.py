from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import lod_shapes as shapes
import numpy as np
import pytest

import sandbox
from sandbox import InputError, Material, Mesh, Scene
from sandbox.scene.lod import lod_chains
from sandbox.scene.pieces import cut
from sandbox.scene.rig import Rig
from sandbox.scene.simplify import cache, distance, levels

SHAPES = {
    "terrain": lambda: shapes.terrain(20, 30),
    "rock": shapes.rock,
    "soup": lambda: shapes.soup(shapes.rock(1, 2)),
    "voxels": lambda: shapes.voxels(side=8),
    "crown": lambda: shapes.crown(300),
    "opaque crown": lambda: shapes.crown(300, material=Material()),
    "heap": lambda: shapes.heap(80),
}


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SANDBOX_CACHE", str(tmp_path))
    return tmp_path / "lod"


def fingerprint(chain):
    names = "positions", "triangles", "material_ids", "normals", "uvs", "colours"
    return [(lod.error, [np.asarray(getattr(lod.mesh, name)).tolist() for name in names]) for lod in chain]


def painted_terrain(steps=24):
    """Two halves with their own vertices, material, colour, normal and chart of UVs."""
    plain = shapes.terrain(steps, 1)
    corners = plain.positions[plain.triangles]
    ids = (corners[..., 0].mean(axis=1) > 0.5).astype(int)
    positions, half = corners.reshape(-1, 3), np.repeat(ids, 3)
    normals, colours = np.array([[0, 1, 0], [0.1, 1, 0]])[half], np.eye(3)[half]
    uvs, triangles = positions[:, ::2] + 5 * half[:, None], np.arange(len(half)).reshape(-1, 3)
    return Mesh(positions, triangles, [Material(), Material()], ids, normals, uvs, colours)


@pytest.mark.parametrize("name", SHAPES)
def test_levels_shrink_stay_in_the_box_and_state_their_error(name):
    mesh = SHAPES[name]()
    (chain,) = lod_chains([mesh])
    assert (chain[0].mesh, chain[0].error) == (mesh, 0)
    assert 2 <= len(chain) <= 8
    assert len(chain[1].mesh.triangles) <= len(mesh.triangles) / 2
    worst = 0
    for finer, lod in pairwise(chain):
        assert len(lod.mesh.triangles) <= 0.7 * len(finer.mesh.triangles)
        assert lod.mesh.materials == mesh.materials
        assert (lod.mesh.positions >= mesh.positions.min(axis=0)).all()
        assert (lod.mesh.positions <= mesh.positions.max(axis=0)).all()
        for source, target in ((mesh, lod.mesh), (lod.mesh, mesh)):
            steps = int(np.sqrt(24_000 / len(source.triangles)))
            worst = max(worst, shapes.furthest(shapes.samples(source, steps), target))
        assert finer.error <= lod.error
        assert 0.98 * worst <= lod.error <= 1.25 * worst


@pytest.mark.parametrize(
    "mesh", [shapes.terrain(48, 48), shapes.soup(shapes.rock(2, 4)), shapes.voxels(1, 20)]
)
def test_no_mix_of_levels_opens_a_crack(mesh):
    tile = np.ptp(mesh.positions[:, 0]) / 2
    chains = lod_chains(cut(Scene(mesh), tile, 1500).scene.meshes)
    assert sum(len(chain) > 1 for chain in chains) >= 4
    random = np.random.default_rng(0)
    for _ in range(4):
        mix = [chain[random.integers(len(chain))].mesh for chain in chains]
        assert shapes.open_edges(*mix) == shapes.open_edges(mesh)


def test_scraps_of_a_surface_are_not_taken_for_leaves():
    ball = shapes.rock(0, 4)
    scraps = Mesh(ball.positions, ball.triangles[np.random.default_rng(0).random(len(ball.triangles)) < 0.05])
    assert shapes.open_edges(lod_chains([scraps])[0][-1].mesh) == shapes.open_edges(scraps)


def test_a_sheet_with_two_sides_keeps_its_border():
    sheet = shapes.terrain(16, 10)
    (chain,) = lod_chains([Mesh(sheet.positions, np.vstack([sheet.triangles, sheet.triangles[:, ::-1]]))])
    assert len(chain) > 1
    assert set().union(*shapes.open_edges(sheet)) <= set(map(tuple, chain[-1].mesh.positions.tolist()))


def test_attributes_stay_on_their_side_of_a_seam():
    (chain,) = lod_chains([painted_terrain()])
    assert len(chain) >= 3
    for lod in chain[1:3]:
        mesh = lod.mesh
        half = mesh.material_ids[:, None, None]
        corners = mesh.positions[mesh.triangles]
        assert np.allclose(mesh.colours[mesh.triangles][..., 1:2], half)
        assert np.allclose(mesh.uvs[mesh.triangles], corners[..., ::2] + 5 * half, atol=0.05)
        assert np.isclose(mesh.normals[mesh.triangles][..., :1], 0.1 * half, atol=1e-3).mean() > 0.95
        assert ((corners[..., :1] - 0.5) * (2 * half - 1) > -0.05).all()


def test_a_painted_spot_on_flat_ground_survives():
    grid = shapes.terrain(24, 1)
    spot = np.linalg.norm(grid.positions[:, ::2] - 0.5, axis=1) < 0.1
    mesh = Mesh(grid.positions * (1, 0, 1), grid.triangles, colours=np.outer(spot, (1, 1, 1)))
    assert lod_chains([mesh])[0][2].mesh.colours[:, 0].max() == 1


def test_flat_shading_stays_flat():
    mesh = lod_chains([shapes.soup(shapes.rock())])[0][2].mesh
    assert np.allclose(mesh.normals[mesh.triangles].reshape(-1, 3), shapes.soup(mesh).normals, atol=1e-5)


@pytest.mark.parametrize("mesh", [shapes.crown(), shapes.crown(200, 1), shapes.heap()])
def test_thinning_keeps_the_cover(mesh):
    box = mesh.positions.min(axis=0), mesh.positions.max(axis=0)
    (chain,) = lod_chains([mesh])
    covers = [np.mean([shapes.cover(lod.mesh, *box, axis, 32) for axis in range(3)]) for lod in chain]
    assert len(covers) >= 3
    assert covers == pytest.approx([covers[0]] * len(covers), rel=0.2)


def test_a_small_part_far_from_the_rest_is_kept():
    body, part = shapes.rock(), shapes.rock(0, 0)
    positions = np.vstack([body.positions, *(part.positions * 0.005 + (x, 0, 0) for x in (3, 4))])
    first = len(body.positions)
    triangles = np.vstack([body.triangles, part.triangles + first, part.triangles + first + 12])
    assert lod_chains([Mesh(positions, triangles)])[0][2].error < 0.3


def test_the_error_follows_the_units_and_not_the_place():
    mesh = shapes.rock()
    near, far = lod_chains([mesh, Mesh(mesh.positions * 8 + 1e5, mesh.triangles)])
    assert [lod.error for lod in far[:3]] == pytest.approx([8 * lod.error for lod in near[:3]], rel=0.1)


def test_tiny_and_degenerate_meshes_give_valid_chains():
    random = np.random.default_rng(0)
    triangles = random.integers(0, 40, (200, 3))
    tiny, point = shapes.terrain(2, 1), Mesh(np.ones((40, 3)), triangles, normals=np.zeros((40, 3)))
    line, tangle = (Mesh(random.random((40, 3)) * scale, triangles) for scale in ((1, 0, 0), 1))
    assert [len(lod_chains([mesh])[0]) for mesh in (tiny, point)] == [1, 1]
    for chain in lod_chains([line, point, tangle]):
        assert all(0 <= lod.error < 0.5 for lod in chain)
    assert lod_chains([]) == []
    with pytest.raises(InputError, match="Mesh objects"):
        lod_chains([Scene(tiny)])


def test_a_chain_does_not_depend_on_the_meshes_beside_it(tmp_path, monkeypatch):
    meshes = [make() for make in SHAPES.values()] + [painted_terrain()]
    calls = []
    together = lod_chains(meshes, lambda done, total: calls.append((done, total)))
    assert calls[-1] == (sum(len(mesh.triangles) for mesh in meshes),) * 2
    monkeypatch.setenv("SANDBOX_CACHE", str(tmp_path / "other"))
    for mesh, chain in zip(meshes, together, strict=True):
        assert fingerprint(lod_chains([mesh])[0]) == fingerprint(chain)


def test_the_cache_serves_equal_content_with_its_own_materials(monkeypatch):
    (made,) = lod_chains([painted_terrain()])
    monkeypatch.delattr(levels, "coarse_levels")
    twin = painted_terrain()
    (read,) = lod_chains([twin])
    assert fingerprint(read) == fingerprint(made)
    assert read[-1].mesh.materials == twin.materials


def test_the_key_covers_all_that_shapes_a_chain(cache_folder, monkeypatch):
    mesh = painted_terrain(6)
    names = "positions", "triangles", "materials", "material_ids", "normals", "uvs", "colours"
    fields = {name: getattr(mesh, name) for name in names}
    changes = [{name: value[::-1]} for name, value in fields.items() if name not in ("materials", "colours")]
    changes += [{}, {"colours": None}, {"second_uvs": mesh.uvs}, {"materials": [shapes.atlas_material()] * 2}]
    lod_chains([Mesh(**fields | change) for change in changes])
    monkeypatch.setattr(cache, "VERSION", -1)
    lod_chains([mesh])
    assert len(list(cache_folder.iterdir())) == len(changes) + 1


def test_a_damaged_unusable_or_busy_cache_only_costs_time(cache_folder, monkeypatch):
    mesh = shapes.rock(0, 2)
    with ThreadPoolExecutor(4) as pool:
        expected, *others = pool.map(lambda _: fingerprint(lod_chains([mesh])[0]), range(4))
    assert others == [expected] * 3
    (file,) = cache_folder.iterdir()
    whole = file.read_bytes()
    for damaged in (b"", whole[:100], whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]):
        file.write_bytes(damaged)
        assert fingerprint(lod_chains([mesh])[0]) == expected
        assert file.read_bytes() == whole
    monkeypatch.setenv("SANDBOX_CACHE", str(file))  # no folder can be made inside a file
    assert fingerprint(lod_chains([mesh])[0]) == expected


def test_second_uvs_follow_the_levels_and_the_cache():
    painted = painted_terrain()
    mesh = Mesh(painted.positions, painted.triangles, second_uvs=painted.uvs)
    for _ in range(2):
        level = lod_chains([mesh])[0][1].mesh
        halves = (level.second_uvs - level.positions[:, ::2])[level.triangles]
        assert np.allclose(halves, 5 * (halves[:, :1] > 2), atol=0.05)


def test_authored_levels_are_kept_and_measured_once(monkeypatch):
    sheet = Mesh(np.c_[shapes.SQUARE, np.zeros(4)], shapes.quad_triangles(1))
    raised = [Mesh(sheet.positions + np.array([0, 0, z]), sheet.triangles, Material()) for z in (2, 1, 5)]
    meshes = [replace(sheet, levels=raised), replace(sheet, ray_mesh=raised[1])]
    for _ in range(2):
        authored, for_rays = lod_chains(meshes)
        assert [lod.mesh for lod in authored] == [meshes[0], *raised]
        assert [lod.error for lod in authored] == pytest.approx([0, 2, 2, 5], rel=0.02)
        assert [lod.error for lod in for_rays] == pytest.approx([0, 1], rel=0.02)
        monkeypatch.setattr(distance, "errors", None)


def test_a_chain_is_cut_short_and_a_rig_gets_no_generated_levels():
    rock = shapes.rock(0, 2)
    long, rigged = lod_chains([replace(rock, levels=[rock] * 12), replace(rock, rig=Rig(rock.positions))])
    assert (len(long), len(rigged)) == (8, 1)


def test_a_real_tree_keeps_its_trunk_and_its_leaves(assets):
    (chain,) = lod_chains(
        sandbox.load(assets / "scenes/vegetation/quaternius_nature/CommonTree_1.glb").meshes
    )
    assert len(chain[-1].mesh.triangles) < len(chain[0].mesh.triangles) / 10
    assert set(chain[-1].mesh.material_ids) == {0, 1}
