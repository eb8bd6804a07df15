"""The table and the boxes, against the streamer's record and against walks that share no code with them."""

import numpy as np
import pytest
from planted import ball, inspect, land

from kernels.runtime import device
from sandbox import ABSENT, Camera, Request, Scene, Streamer
from sandbox.inspector.accounts import Accounts, Holding
from sandbox.inspector.trees import INSTANCE, LEAF, TILE, Trees
from tests.oracles import affine, loose_mesh, random_corners, random_scene

CAMERA = Camera((0, 2, 9), (0, 0, 0))


def settled(scene, policy="all", **settings):
    streamer = Streamer(scene, policy, **settings)
    streamer.step(CAMERA)
    return streamer


def leaves_and_nodes(words, link, corners):
    """Each node's and leaf's box and cost, from the triangles' numbers alone. The subtree's own is last."""
    width, lanes = (4, 1) if device.gpu else (8, 8)
    if link < 0:
        slot, count, numbers = ~link >> 5, ~link & 31, []
        for first in range(0, count, lanes):
            packed = min(lanes, count - first)
            numbers += words[10 * (slot + first) + 9 * packed :][:packed].tolist()
        points = corners[np.array(numbers) & (2**28 - 1)].reshape(-1, 3)
        return [(points.min(axis=0), points.max(axis=0), count)]
    links = [int(child) for child in words[(link + 6) * width :][:width] if child != -1]
    below = [box for child in links for box in leaves_and_nodes(words, child, corners)]
    return [*below, (np.min([box[0] for box in below], 0), np.max([box[1] for box in below], 0), 1)]


@pytest.mark.parametrize("count", [1, 3, 9, 70, 900])
def test_sah_cost_is_what_random_lines_meet(count):
    rng = np.random.default_rng(count)
    corners = random_corners(rng, count, 0.2)
    structure = settled(Scene(loose_mesh(corners))).residents.structure
    (quality,) = Trees(structure).quality(np.array([0]))
    boxes = leaves_and_nodes(structure.pool.words.read(), int(structure.roots[0]), corners)
    low, high, costs = map(np.array, zip(*boxes, strict=True))
    x, y, z = (high - low).T
    areas = x * y + y * z + z * x
    assert quality["sah_cost"] == pytest.approx(areas @ costs / areas[-1], rel=1e-4)
    assert quality["nodes"] + quality["leaves"] == len(boxes) and costs.sum() == count + quality["nodes"]

    # Lines through two points of a sphere are uniform.
    ends = rng.normal(size=(2, 20_000, 1, 3))
    a, b = (low[-1] + high[-1]) / 2 + ends / np.linalg.norm(ends, axis=3, keepdims=True) * np.linalg.norm(
        high[-1] - low[-1]
    ) / 2
    enter, leave = (low - a) / (b - a), (high - a) / (b - a)
    met = np.minimum(enter, leave).max(axis=2) <= np.maximum(enter, leave).min(axis=2)
    assert quality["sah_cost"] == pytest.approx((met @ costs).sum() / met[:, -1].sum(), rel=0.04)


@pytest.mark.parametrize("seed", range(4))
def test_boxes_go_through_tiles_and_instances_to_every_triangle(seed):
    scene = random_scene(np.random.default_rng(seed), 5, 12, most_triangles=60)
    streamer = settled(scene.transformed(affine(1, (500, 0, 0))), tile_size=4 + 30 * (seed % 2))
    depths = list(Trees(streamer.residents.structure).by_depth())
    corners, holds = (
        np.concatenate([vars(boxes)[name] for boxes in depths]) for name in ("corners", "holds")
    )
    assert len(depths[0].holds) == 1 and np.count_nonzero(holds == INSTANCE) == len(streamer.source)
    assert np.count_nonzero(holds == TILE) == sum(
        t.count > 1 for t in streamer.residents.structure.tiles.values()
    )
    ends = corners[(holds == LEAF) | (holds == INSTANCE)]
    points = np.concatenate(
        [
            mesh.positions @ matrix[:3, :3].T + matrix[:3, 3] + (500, 0, 0)
            for mesh, matrix in zip(
                [scene.meshes[n] for n in scene.instance_mesh], scene.transforms, strict=True
            )
        ]
    )
    inside = (points[:, None] >= ends.min(axis=1) - 1e-3) & (points[:, None] <= ends.max(axis=1) + 1e-3)
    assert inside.all(axis=2).any(axis=1).all()
    np.testing.assert_allclose(
        corners[0, [0, -1]], [streamer.bounds[:, 0].min(0), streamer.bounds[:, 1].max(0)], atol=1e-3
    )


def test_boxes_in_an_instance_are_turned_with_it():
    turn = np.array([[0.6, 0, 0.8], [0, 1, 0], [-0.8, 0, 0.6]]) * (3, 1, 1)
    streamer = settled(Scene(ball(4), [0, 0], [affine(turn, (10, 0, 0)), affine(turn, (-10, 0, 0))]))
    leaves = np.concatenate(
        [b.corners[b.holds == LEAF] for b in Trees(streamer.residents.structure).by_depth()]
    )
    own = (leaves - np.sign(leaves[..., :1]) * (10, 0, 0)) @ np.linalg.inv(turn).T
    np.testing.assert_allclose([own.min(axis=(0, 1)), own.max(axis=(0, 1))], [[-1] * 3, [1] * 3], atol=1e-4)
    assert (np.ptp(own[:, :4, 0], axis=1) < 1e-4).all()


@pytest.mark.parametrize("seed", range(5))
def test_shares_add_up_to_the_record_whatever_is_held(seed):
    rng = np.random.default_rng(seed)
    places = [affine(rng.uniform(0.5, 2), rng.uniform(-30, 30, 3)) for _ in range(30)]
    scene = Scene(
        [land(), *(ball(cells) for cells in (1, 3, 4, 5, 4))], [0, 5, *rng.integers(1, 5, 28)], places
    )

    def anything(view):
        level, second, pinned = rng.choice([ABSENT, ABSENT, 0, 1, 2], (3, len(view)))
        return Request(level, second=second, blend=0.5, pinned=pinned)

    streamer = Streamer(scene, anything, tile_size=20, hysteresis=0, latency=seed % 2)
    for _ in range(4):
        record = streamer.step(CAMERA)
        accounts, holding = Accounts(streamer), Holding.of(streamer.residents.held)
        blas, top = accounts.shares(holding)
        assert (blas.sum(), top.sum(), accounts.total(holding)) == (
            record.blas_bytes,
            record.top_bytes,
            record.bytes,
        )


def test_the_table_counts_a_shared_tree_once():
    places = [affine(), *(affine(1, (3 * n, 1, 0)) for n in range(3)), affine(1, (0, 1, -500))]
    scene = Scene([land(), ball(4)], [0, 1, 1, 1, 1], places)
    inspection = inspect(scene, "radius:100", CAMERA, tile_size=40)
    table, record = inspection.table.set_index("instance").sort_index(), inspection.record
    for name in ("bytes", "blas_bytes", "top_bytes"):
        assert table[name].sum() == getattr(record, name)
    assert table["blas_bytes"].tolist()[1:] == [60 * 192 // 3] * 3 + [0]
    assert table["shared_by"].tolist() == [1, 3, 3, 3, 0] and table["level"].tolist() == [0, 0, 0, 0, -1]
    assert table["triangles"].tolist() == [288, 192, 192, 192, 0]
    assert table["pieces"][0] > 1 and table["pieces_resident"].sum() == record.instances
    assert np.isnan(table["sah_cost"][4]) and table["sah_cost"][1] == table["sah_cost"][2] > 1
    assert inspection.table["bytes"].is_monotonic_decreasing
