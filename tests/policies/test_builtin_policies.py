import itertools
import math

import numpy as np
import pytest
from policy_views import STREAMED, Boxes, ahead, cubes, levels, random_view, view_of

from sandbox import InputError, policies
from sandbox.policies import ABSENT, COARSEST, ask, defaults_of, parse
from sandbox.policies.base import NAMES

A, C = ABSENT, COARSEST
SEEDS = range(4)


def overlapping(view, tiles, size):
    def overlaps(low, high, i, j):
        return (
            low[0] < (i + 1) * size and high[0] > i * size and low[2] < (j + 1) * size and high[2] > j * size
        )

    return [0 if any(overlaps(*box, *tile) for tile in tiles) else A for box in view.bounds.tolist()]


def tiles_around(view, size):
    i, j = int(view.eye[0] // size), int(view.eye[2] // size)
    return list(itertools.product(range(i - 6, i + 7), range(j - 6, j + 7)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("radius", "size"), [(150, 64), (0, 100), (30, 7.5)])
def test_tiles_keep_what_overlaps_a_tile_in_range(seed, radius, size):
    _, view = random_view(seed, spread=2 * (radius + size))
    eye = view.eye[::2]
    near = [
        tile
        for tile in np.array(tiles_around(view, size))
        if math.dist(eye, np.clip(eye, tile * size, (tile + 1) * size)) <= radius
    ]
    assert levels(policies.Tiles(radius, size), view) == overlapping(view, near, size)


@pytest.mark.parametrize("seed", SEEDS)
def test_four_tiles_are_the_block_whose_middle_is_nearest(seed):
    _, view = random_view(seed, spread=150)
    i, j = min(tiles_around(view, 64), key=lambda corner: math.dist(view.eye[::2], np.multiply(corner, 64)))
    block = list(itertools.product((i - 1, i), (j - 1, j)))
    assert levels(policies.FourTiles(64), view) == overlapping(view, block, 64)


def test_pieces_cut_on_tile_edges_belong_to_one_tile():
    pieces = [[(x, 0, 0), (x + 64, 1, 64)] for x in (-64, 0, 64)]
    walls = [[(x, 0, 0), (x, 1, 64)] for x in (0, 64)]
    view = view_of(Boxes(pieces + walls), eye=(30, 5000, 30))
    assert levels(policies.Tiles(radius=0), view) == [A, 0, A, 0, A]


@pytest.mark.parametrize("spec", sorted(set(NAMES) - STREAMED - {"random", "linger"}))
def test_a_wide_hall_around_the_player_is_present(spec):
    view = view_of(Boxes([(-10, -1, -5000), (9000, 9, 10)]))
    assert levels(parse(spec), view) == [{"coarsest": C, "far_field": C, "level": 1}.get(spec, 0)]


@pytest.mark.parametrize("spec", sorted(set(NAMES) - STREAMED))
def test_chains_are_made_only_for_policies_that_read_them(spec):
    catalog, view = random_view(1)
    assert len(levels(parse(spec), view)) == len(view)
    assert levels(parse(spec), view.subset(np.zeros(len(view), bool))) == []
    assert catalog.made_chains == (spec in ("screen_error_lod", "unity"))


def test_radius_measures_to_the_bounds():
    assert levels(policies.Radius(100), view_of(ahead([50, 110, 111, -110], half=10))) == [0, 0, A, 0]


@pytest.mark.parametrize("seed", SEEDS)
def test_solid_angle_agrees_with_the_views_angle(seed):
    _, view = random_view(seed)
    assert levels(policies.SolidAngle(10), view) == [0 if angle >= 10 else A for angle in view.angle]
    assert levels(policies.Battlefield(), view) == [0 if angle >= 4 else A for angle in view.angle]


def test_frustum_and_its_box():
    points = [(0, 0, -99), (0, 0, -101), (0, 0, 1), (115, 57, -1), (116, 0, -1), (0, -58, -1), (0, 7, -10)]
    view = view_of(cubes(points))
    assert levels(policies.FrustumBox(100), view) == [0, A, A, 0, A, A, 0]
    assert levels(policies.Frustum(0, 0), view) == [0, 0, A, A, A, A, A]
    assert levels(policies.Frustum(10, 2), view) == [0, 0, 0, A, A, A, 0]


def test_without_drops_any_of_its_tags():
    view = view_of(ahead([1, 2, 3], tags={"foliage": [True, False, False], "rock": [False, True, False]}))
    assert levels(policies.Without(), view) == [A, 0, 0]
    assert levels(policies.Without("rock"), view) == [0, A, 0]
    assert levels(policies.Without(["rock", "foliage"]), view) == [A, A, 0]


def test_linger_keeps_only_what_is_resident():
    assert levels(policies.Linger(50), view_of(ahead([10, 10, 60]), current=[2, A, 0])) == [2, A, A]


def test_the_far_field_is_pinned_near_by_and_traced_further_out():
    request = ask(policies.FarField(radius=500, start=100), view_of(ahead([50, 200, 600])))
    assert (request.level.tolist(), request.pinned.tolist()) == ([A, C, A], [C, C, A])


def test_random_goes_by_id_and_seed_alone():
    catalog = ahead(np.arange(20_000))
    view = view_of(catalog)
    first, second = (np.array(levels(policies.Random(0.3, seed), view)) == 0 for seed in (0, 2**32 - 1))
    assert first.mean() == pytest.approx(0.3, abs=0.015)
    assert (first & second).mean() == pytest.approx(0.09, abs=0.01)
    assert (first[1:] & first[:-1]).mean() == pytest.approx(0.09, abs=0.01)
    elsewhere = view_of(catalog, eye=(9, 9, 9)).subset(np.arange(5, 20_000, 7))
    assert ((np.array(levels(policies.Random(0.3), elsewhere)) == 0) == first[5::7]).all()
    assert set(levels(policies.Random(0), view)) == {A} and set(levels(policies.Random(1), view)) == {0}


def test_distance_lod_steps_at_its_distances():
    assert levels(policies.DistanceLod([10, 30]), view_of(ahead([0, 9, 10, 29, 30, 1e6]))) == [
        0,
        0,
        1,
        1,
        2,
        2,
    ]


def test_stochastic_lod_dissolves_without_a_jump():
    distances = np.linspace(0, 50, 501)
    request = ask(policies.StochasticLod((10, 30), band=0.25), view_of(ahead(distances)))
    mean_level = request.level * (1 - request.blend) + request.second * request.blend
    assert mean_level == pytest.approx(np.interp(distances, [7.5, 10, 25, 30], [0, 1, 1, 2]))
    assert ((request.second == A) == (request.blend == 0)).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_screen_error_lod_takes_the_coarsest_level_that_passes(seed):
    _, view = random_view(seed)
    expected = [
        max(level for level in range(count) if errors[level] <= (0.5 if visible else 1.5))
        for count, errors, visible in zip(view.levels, view.screen_error, view.visible, strict=True)
    ]
    assert levels(policies.ScreenErrorLod(0.5, unseen=3), view) == expected


def test_lod_follows_size_in_the_world():
    assert levels(policies.ScreenErrorLod(1), view_of(ahead([50] * 3, scale=[0.1, 1, 10]))) == [3, 2, 1]


@pytest.mark.parametrize("counts", [(5, 10, 20), (0, 7, 0, 3), (30, 1000), (0,)])
def test_caps_fill_from_the_nearest_and_settle_ties_by_id(counts):
    distances = np.random.default_rng(0).integers(0, 12, 80)
    slots = [level for level, count in enumerate(counts) for _ in range(count)]
    given = dict(zip(sorted(range(80), key=lambda row: distances[row]), slots, strict=False))
    assert levels(policies.Capped(counts), view_of(ahead(distances))) == [
        given.get(row, A) for row in range(80)
    ]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("either", [0, A, C, C, A, A, A]), ("both", [0, 0, 0, C, 0, 0, A]), ("behind", [0, 0, 0, 0, 0, A, A])],
)
def test_unreal(mode, expected):
    half = np.array([1.8, 1.7, 50, 1, 100, 100, 1]) / math.sqrt(3)
    request = ask(policies.Unreal(mode), view_of(ahead([100, 100, 500, 500, 2000, -2000, -2000], half)))
    assert request.level.tolist() == expected and (request.pinned == C).all()
    assert defaults_of(policies.Unreal(mode)) == {"budget_mb": 400}


@pytest.mark.parametrize(
    ("mode", "expected"), [("box", [2, A, 3, A]), ("sphere", [2, 2, 3, A]), ("angle", [2, 2, A, 3])]
)
def test_unity(mode, expected):
    assert levels(policies.Unity(mode), view_of(ahead([50, -50, 900, 2000], [2, 2, 2, 200]))) == expected


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("tiles", [A, A, 0, 0, A, A, A]),
        ("distance", [A, A, 0, A, 0, A, 0]),
        ("frustum", [1, 1, 1, A, A, A, A]),
    ],
)
def test_metro(mode, expected):
    tags = {"foliage": np.arange(7) == 0, "terrain": np.arange(7) == 1}
    catalog = ahead([20, 20, 250, -250, 350, 350, -2000], [1] * 6 + [200], tags=tags)
    assert levels(policies.Metro(mode), view_of(catalog, current=[0, A, A, A, 0, A, A])) == expected


@pytest.mark.parametrize(
    ("kind", "parameters", "message"),
    [
        (policies.Radius, {"radius": -1}, "Radius's radius must be at least 0"),
        (policies.Radius, {"radius": math.nan}, "must be finite"),
        (policies.Tiles, {"size": 0}, "size must be above 0"),
        (policies.Random, {"share": 2}, "between 0 and 1"),
        (policies.Capped, {"counts": (1.5,)}, "whole number"),
        (policies.Capped, {"counts": ()}, "must not be empty"),
        (policies.DistanceLod, {"distances": (50, 20)}, "must rise"),
        (policies.StochasticLod, {"band": 0}, "above 0"),
        (policies.Without, {"tags": 3}, "must be names"),
        (policies.Unity, {"mode": "cone"}, "one of box, sphere, angle"),
    ],
)
def test_bad_parameters_are_refused(kind, parameters, message):
    with pytest.raises(InputError, match=message):
        kind(**parameters)
