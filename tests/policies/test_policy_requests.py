import math

import numpy as np
import pytest
from policy_views import ahead, levels, view_of

from sandbox import InputError
from sandbox.policies import ABSENT, COARSEST, Request, ask, defaults_of, reach_of

VIEW = view_of(ahead([1, 2, 3]))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (2, [2, 2, 2]),
        (ABSENT, [-1, -1, -1]),
        ([0.0, -1.0, 3.0], [0, -1, 3]),
        (np.array([0, 1, 255], np.uint8), [0, 1, 255]),
        (np.array([0, -1, 127], np.int8), [0, -1, 127]),
        (np.array([0, 1, 2**64 - 1], np.uint64), [0, 1, COARSEST]),
        ([0, 1, 1e30], [0, 1, COARSEST]),
        (Request([1, 0, 1]), [1, 0, 1]),
    ],
)
def test_any_whole_numbers_are_levels(answer, expected):
    request = ask(lambda view: answer, VIEW)
    assert request.level.dtype == np.int64 and request.level.tolist() == expected
    assert request.priority is request.second is request.blend is request.pinned is None


def test_every_field_becomes_a_new_array():
    kept = np.array([0, 1, 2])
    request = ask(lambda view: Request(kept, view.distance, 3, 0.25, COARSEST, 1), VIEW)
    assert [array.tolist() for array in vars(request).values()] == [
        *([0, 1, 2], [1, 2, 3]),
        *([value] * 3 for value in (3, 0.25, COARSEST, 1)),
    ]
    assert all(array.flags.writeable for array in vars(request).values())
    assert not np.shares_memory(request.level, kept)


def test_an_empty_view_takes_an_empty_list():
    assert levels(lambda view: [], VIEW.subset(np.zeros(3, bool))) == []


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, r"shape \(3,\); got None"),
        ([0, 1], r"shape \(3,\); got shape \(2,\)"),
        ([0], r"got shape \(1,\)"),
        (np.zeros((3, 1)), r"got shape \(3, 1\)"),
        ([0, 0.5, 1], "whole number.*got 0.5 for instance 1"),
        ([0, 0, math.nan], "got nan for instance 2"),
        (math.inf, "got inf"),
        ([0, -2, 0], r"ABSENT \(-1\); got -2"),
        (np.ones(3, bool), r"np.where\(mask, 0, ABSENT\)"),
        ("near", "the str 'near'"),
        ({"level": 0}, "the dict"),
        ([[0], [1, 2], 3], "the list"),
        (np.ma.array([0, 1, 2], mask=[0, 1, 0]), "masked array"),
        (Request(0, priority=math.nan), "priority a number; got nan"),
        (Request(0, priority=[1, 2]), r"priority.*got shape \(2,\)"),
        (Request(0, second=1), "together"),
        (Request(0, blend=0.5), "together"),
        (Request(0, second=1, blend=1.5), "blend a number from 0 to 1; got 1.5"),
        (Request(0, second=0.5, blend=1), "second a whole number"),
        (Request(0, pinned=True), "pinned.*True or False"),
        (Request(0, update_rate=0), "update_rate a number above 0"),
    ],
)
def test_a_wrong_answer_is_told_what_was_expected(answer, message):
    def mine(view):
        return answer

    with pytest.raises(InputError, match=f"policy mine: .*{message}"):
        ask(mine, VIEW)


def test_a_policy_keeps_its_own_exception():
    def broken(view):
        return int("near")

    with pytest.raises(ValueError, match="invalid literal") as caught:
        ask(broken, VIEW)
    assert caught.type is ValueError and caught.traceback[-1].name == "broken"


def test_writing_to_the_view_is_explained():
    def careless(view):
        view.current[view.distance < 2] = 0

    with pytest.raises(InputError, match=r"careless wrote to a read-only array.*copy"):
        ask(careless, VIEW)


def test_a_function_may_state_its_reach_and_defaults():
    def mine(view):
        return ABSENT

    assert (reach_of(mine), defaults_of(mine)) == (math.inf, {})
    mine.reach, mine.defaults = np.float32(40), {"budget_mb": 8}
    assert (reach_of(mine), defaults_of(mine)) == (40, {"budget_mb": 8})
    for mine.reach in (-1, math.nan, "far"):
        with pytest.raises(InputError, match="reach must be a distance"):
            reach_of(mine)
    mine.defaults = 8
    with pytest.raises(InputError, match="defaults must be a dict"):
        defaults_of(mine)
