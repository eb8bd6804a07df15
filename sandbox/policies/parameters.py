"""Checks the parameters of a frozen policy, and stores each in one form, so that equals print alike."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from sandbox.errors import InputError
from sandbox.scene import checks

Check = Callable[[Any, str], Any]


def check(policy: object, **rules: Check) -> None:
    for name, rule in rules.items():
        object.__setattr__(policy, name, rule(getattr(policy, name), f"{type(policy).__name__}'s {name}"))


def distance(value: Any, what: str) -> float:
    """From 0 up; inf means no limit."""
    return math.inf if isinstance(value, float) and value == math.inf else checks.number(value, what, 0)


def positive(value: Any, what: str) -> float:
    result = checks.number(value, what)
    if result <= 0:
        raise InputError(f"{what} must be above 0, not {result:g}")
    return result


def between(low: float, high: float) -> Check:
    return lambda value, what: checks.number(value, what, low, high)


def whole(value: Any, what: str) -> int:
    return checks.whole(value, what, 0, 2**32 - 1)


def word(value: Any, what: str) -> str:
    if not isinstance(value, str) or not value:
        raise InputError(f"{what} must be names, not {value!r}")
    return value


def one_of(*choices: str) -> Check:
    def rule(value: Any, what: str) -> str:
        if not isinstance(value, str) or value not in choices:
            raise InputError(f"{what} must be one of {', '.join(choices)}, not {value!r}")
        return value

    return rule


def several(item: Check) -> Check:
    """One value or more, as a tuple."""

    def rule(values: Any, what: str) -> tuple:
        alone = isinstance(values, str) or not isinstance(values, Iterable)
        result = tuple(item(value, what) for value in ([values] if alone else values))
        if not result:
            raise InputError(f"{what} must not be empty")
        return result

    return rule


def rising_distances(values: Any, what: str) -> tuple[float, ...]:
    result = several(positive)(values, what)
    if any(near >= far for near, far in pairwise(result)):
        raise InputError(f"{what} must rise, not {result}")
    return result
