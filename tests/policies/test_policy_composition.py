import math
import random

import numpy as np
import pytest
from policy_views import STREAMED, ahead, cubes, levels, random_view, view_of

from sandbox import InputError
from sandbox.policies import (
    ABSENT,
    COARSEST,
    All,
    Both,
    Capped,
    Either,
    FarField,
    Level,
    Radius,
    Request,
    Unreal,
    Without,
    ask,
    defaults_of,
    parse,
    reach_of,
)
from sandbox.policies.base import NAMES
from sandbox.policies.merge import wanted

A, C = ABSENT, COARSEST
BOUNDED = (
    "radius:90 tiles:40,size=50 four_tiles:60 linger:120 far_field:150,start=30 metro:radius=70 "
    "metro:frustum,radius=110 unity:sphere,radius=130 unreal:radius=50,far_start=40,far_end=140,pin_radius=80"
).split()


def larger_half(view):
    """Depends on every instance in the view."""
    return np.where(view.radius >= np.median(view.radius), 1, ABSENT) if len(view) else ABSENT


def nearby(view):
    return Request(np.where(view.distance <= 100, 2, ABSENT), priority=view.radius, update_rate=0.5)


nearby.reach = 100
PARTS = [*map(parse, BOUNDED + sorted(set(NAMES) - STREAMED)), Capped((5, 20)), larger_half, nearby]


def random_policy(rng, depth):
    if depth == 0:
        return rng.choice(PARTS)
    join = rng.choice([Both, Both, Either])
    return join(random_policy(rng, depth - 1), random_policy(rng, rng.randrange(depth)))


def check_reach(policy, view):
    height = max(view.eye[1] - view.bounds[:, 1, 1].min(), view.bounds[:, 0, 1].max() - view.eye[1])
    near = view.distance <= reach_of(policy, height)
    whole, part = ask(policy, view), ask(policy, view.subset(near))
    assert not wanted(whole)[~near].any(), policy
    for name, values in vars(whole).items():
        if values is not None:
            assert (values[near] == getattr(part, name))[wanted(whole)[near]].all(), (policy, name)
    assert (whole.level[near] == part.level).all(), policy
    return not near.all()


@pytest.mark.parametrize("seed", range(3))
def test_nothing_beyond_reach_is_wanted_or_sways_an_answer(seed):
    rng, (_, view) = random.Random(seed), random_view(seed, count=400)
    cut = [
        check_reach(policy, view) for policy in PARTS + [random_policy(rng, 1 + i % 3) for i in range(200)]
    ]
    assert sum(cut) > 60


@pytest.mark.parametrize(
    "spec", [*BOUNDED, "radius:90 | tiles:60,size=50", "radius:90 & far_field & level:2"]
)
def test_reach_is_tight(spec):
    policy, rng = parse(spec), np.random.default_rng(0)
    reach = reach_of(policy, height=0)
    across = np.linspace(-1.2 * reach, 1.2 * reach, 121)
    catalog = cubes([(x, 0, z) for x in across for z in across])
    furthest = 0
    for x, z in [(29.9, 29.9), (34.9, 34.9), (28.2, 28.2), (42.4, 42.4), *rng.uniform(0, 20, (2, 2))]:
        view = view_of(catalog, eye=(x, 0, z), current=0)
        furthest = max(furthest, view.distance[wanted(ask(policy, view))].max())
    assert 0.96 * reach < furthest <= reach


def test_tiles_reach_as_high_as_the_scene_does():
    assert reach_of(parse("tiles")) == math.inf
    assert reach_of(parse("tiles:0,size=10"), height=5) == pytest.approx(15)
    assert reach_of(parse("tiles & radius:70")) == 70


@pytest.mark.parametrize("seed", range(3))
def test_levels_join_as_a_plain_loop_does(seed):
    a, b = np.random.default_rng(seed).choice([A, 0, 1, 2, C], (2, 60))
    view = view_of(ahead(range(60)))
    first, second = (lambda view: a[view.instances]), (lambda view: b[view.instances])
    pairs = list(zip(a, b, strict=True))
    assert levels(All() & first & second, view) == [A if A in pair else max(pair) for pair in pairs]
    assert levels(Either(first, second), view) == [min(set(pair) - {A}, default=A) for pair in pairs]


@pytest.mark.parametrize("seed", range(2))
def test_order_does_not_matter_between_built_ins(seed):
    rng, (_, view) = random.Random(seed), random_view(seed)
    parts = [parse("stochastic_lod:60,90"), parse("stochastic_lod"), *PARTS[:-3]]
    for a, b in [parts[:2], *(rng.sample(parts, 2) for _ in range(60))]:
        for one, other in ((a & b, b & a), (a | b, b | a)):
            np.testing.assert_equal(vars(ask(one, view)), vars(ask(other, view)))


def test_a_function_joins_from_either_side():
    view = view_of(ahead([10, 60, 200]))
    assert levels(nearby & Radius(50), view) == levels(Radius(50) & nearby, view) == [2, A, A]
    assert levels(nearby | Radius(50), view) == levels(Radius(50) | nearby, view) == [0, 2, A]
    assert repr((nearby | Radius(50)) & All()) == "(nearby | Radius(radius=50.0)) & All()"
    with pytest.raises(InputError, match="must be a function"):
        Radius(50) & 3


def test_a_cap_is_not_spent_on_what_is_left_out():
    view = view_of(ahead([1, 2, 3, 4], tags={"foliage": np.arange(4) == 0}))
    assert levels(Capped((1, 1)) & Without("foliage"), view) == [A, 0, 1, A]


def test_pins_survive_or_and_need_both_sides_under_and():
    view = view_of(ahead([10, 100, 300]))
    request = ask((Radius(50) | FarField(start=200)) & Radius(150), view)
    assert (request.level.tolist(), request.pinned.tolist()) == ([0, A, A], [C, C, A])
    assert ask(FarField() | (lambda view: Request(A, pinned=[1, A, 2])), view).pinned.tolist() == [1, C, 2]


def test_a_blend_lasts_only_where_two_levels_remain():
    def blended(view):
        return Request(0, second=2, blend=0.25)

    view = view_of(ahead([1]))
    for policy, expected in [
        (All() & blended, (0, 2, 0.25)),
        (Level(1) & blended, (1, 2, 0.25)),
        (Level(2) & blended, (2, A, 0)),
        (Level(1) | blended, (0, 1, 0.25)),
        (All() | blended, (0, A, 0)),
        (Radius(0) | blended, (0, 2, 0.25)),
        (Radius(0) & blended, (A, A, 0)),
    ]:
        request = ask(policy, view)
        assert (request.level[0], request.second[0], request.blend[0]) == expected, policy


def test_priorities_and_update_rates_join():
    def a(view):
        return Request([0, 0, A], priority=1, update_rate=0.5)

    def b(view):
        return Request(np.array([0, A, 0])[view.instances], priority=5, update_rate=0.25)

    view = view_of(ahead([1, 2, 3]))
    either, both = ask(Either(a, b), view), ask(Both(a, b), view)
    assert (either.priority.tolist(), either.update_rate.tolist()) == ([5, 1, 5], [0.5, 0.5, 0.25])
    assert (both.priority[0], both.update_rate[0]) == (5, 0.25)
    assert ask(Radius(1) | a, view).update_rate[:2].tolist() == [1, 0.5]


def test_defaults_pass_through_and_the_first_wins():
    def mine(view):
        return 0

    mine.defaults = {"budget_mb": 8}
    assert defaults_of(Radius(5) & Unreal() | mine) == {"budget_mb": 400}
    assert defaults_of(mine & Unreal()) == {"budget_mb": 8}
