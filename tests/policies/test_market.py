"""The choice within a budget, against trying every choice."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from sandbox.policies import ABSENT
from sandbox.policies.market import Market
from sandbox.policies.pacing import stride


def random_market(seed, held=ABSENT, loyalty=1.0):
    rng = np.random.default_rng(seed)
    shapes, tiles = np.array([0, 0, 0, 1, 1, 2, 3]), np.array([0, 1, 1, 0, 1, 0, 1])
    quality = np.column_stack([np.ones(4), rng.uniform(0.3, 0.95, 4)])
    trees = rng.integers(300, 3000, (4, 1)) * np.array([3, 1])
    worth = 10 ** rng.uniform(-4, -2, 7)
    return Market(worth, np.full(7, held), np.full(7, 80), shapes, tiles, quality, trees, 40, loyalty)


def price(market, levels):
    kept = [row for row, level in enumerate(levels) if level != ABSENT]
    trees = sum(market.trees[pair] for pair in {(market.shapes[row], levels[row]) for row in kept})
    return trees + 80 * len(kept) + 40 * len({market.tiles[row] for row in kept})


def gain(market, levels):
    rows = zip(market.worth, market.shapes, levels, strict=True)
    return sum(worth * market.quality[shape, level] for worth, shape, level in rows if level != ABSENT)


@pytest.mark.parametrize("seed", range(8))
def test_nothing_as_cheap_as_the_choice_is_much_better(seed):
    market = random_market(seed)
    options = np.array([(price(market, o), gain(market, o)) for o in product((ABSENT, 0, 1), repeat=7)])
    for budget in (0, 3000, 6000, 12_000, 10**6):
        levels = market.choose(budget, 1e-12)
        assert market.cost(levels) == price(market, levels) <= budget
        assert gain(market, levels) >= 0.97 * options[options[:, 0] <= price(market, levels), 1].max()
    assert (levels == 0).all()


def test_loyalty_keeps_what_is_nearly_as_good():
    def choice(loyalty):
        two, trees = np.arange(2), np.full((2, 1), 1000)
        held, links = np.array([0, ABSENT]), np.full(2, 80)
        market = Market(np.array([1.0, 1.2]), held, links, two, 0 * two, np.ones((2, 1)), trees, 0, loyalty)
        return market.choose(1500, 1e-12).tolist()

    assert choice(1.0) == [ABSENT, 0] and choice(1.5) == [0, ABSENT]


@pytest.mark.parametrize("seed", range(12))
def test_strides_reach_the_choice_and_never_pass_the_budget(seed):
    budget, market = 9000, random_market(seed)
    market.held = replace(market, worth=market.worth[::-1]).choose(budget - 500, 1e-12)
    chosen, waits = market.choose(budget - 500, 1e-12), np.zeros(7, bool)
    for _ in range(4):
        step = stride(market, chosen, budget, 144, waits)
        rows = [(row, level) for row, level in enumerate(step.levels) if level != ABSENT]
        rows += [(row, market.held[row]) for row in np.flatnonzero(step.fades & (market.held != ABSENT))]
        trees = sum(market.trees[pair] for pair in {(market.shapes[row], level) for row, level in rows})
        links = sum(144 if step.fades[row] else 80 for row, _ in rows)
        assert trees + links + 40 * len({market.tiles[row] for row, _ in rows}) <= budget
        market.held, waits = step.levels, step.waits
    np.testing.assert_array_equal(market.held, chosen)
