"""The base class of policies, and the two ways to join them."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar

from sandbox.errors import InputError
from sandbox.policies import merge
from sandbox.policies.request import AnyPolicy, Request, ask, defaults_of, name_of, reach_of
from sandbox.policies.view import View

NAMES: dict[str, type["Policy"]] = {}  # by their name in a SPEC


class Policy(ABC):
    """Gives a policy `&` and `|`. A dataclass declared as `class P(Policy, spec="p")` also gets a SPEC."""

    @property
    def independent(self) -> bool:
        """Whether the answer for an instance is the same whichever others are in the view."""
        return False

    def __init_subclass__(cls, spec: str | None = None) -> None:
        if spec is None:
            return
        if NAMES.get(spec, cls).__module__ != cls.__module__:  # a notebook cell may run twice
            raise InputError(f"there is already a policy named {spec!r}")
        NAMES[spec] = cls

    @abstractmethod
    def __call__(self, view: View) -> Any:
        """A level or ABSENT for each instance, or a Request."""

    def __and__(self, other: AnyPolicy) -> "Both":
        return Both(self, other)

    def __rand__(self, other: AnyPolicy) -> "Both":
        return Both(other, self)

    def __or__(self, other: AnyPolicy) -> "Either":
        return Either(self, other)

    def __ror__(self, other: AnyPolicy) -> "Either":
        return Either(other, self)


class Independent(Policy):
    """A policy that judges each instance by itself."""

    @property
    def independent(self) -> bool:
        return True


def checked_policy(policy: Any) -> AnyPolicy:
    if isinstance(policy, type):
        raise InputError(f"{policy.__name__} is a class; a policy is an object, such as {policy.__name__}()")
    if not callable(policy):
        raise InputError(f"a policy must be a function of a view, or an object like one, not {policy!r}")
    return policy


def is_independent(policy: AnyPolicy) -> bool:
    return bool(getattr(policy, "independent", False))


@dataclass(frozen=True, init=False, repr=False)
class _Joined(Policy):
    parts: tuple[AnyPolicy, ...]
    symbol: ClassVar[str]

    def __init__(self, first: AnyPolicy, *others: AnyPolicy) -> None:
        parts: list[AnyPolicy] = []
        for part in (first, *others):
            parts += part.parts if isinstance(part, type(self)) else [checked_policy(part)]
        object.__setattr__(self, "parts", tuple(parts))

    def __repr__(self) -> str:
        names = (f"({part!r})" if isinstance(part, _Joined) else name_of(part) for part in self.parts)
        return f" {self.symbol} ".join(names)

    @property
    def independent(self) -> bool:
        return all(map(is_independent, self.parts))

    @property
    def defaults(self) -> dict[str, Any]:
        """Where parts disagree, the first wins."""
        return {key: value for part in reversed(self.parts) for key, value in defaults_of(part).items()}


class Either(_Joined):
    """`a | b`: present in either, at the finer level."""

    symbol = "|"

    def __call__(self, view: View) -> Request:
        return reduce(merge.either, (ask(part, view) for part in self.parts))

    def reach_at(self, height: float) -> float:
        return max(reach_of(part, height) for part in self.parts)


class Both(_Joined):
    """`a & b`: present in both, at the coarser level.

    A part that may rank or count instances sees only those that the parts asked before it keep. So a cap is
    not spent on what is left out anyway, and nothing beyond the reach can sway an answer.
    """

    symbol = "&"

    def __call__(self, view: View) -> Request:
        first, *others = self._in_order()
        result = ask(first, view)
        for part in others:
            if is_independent(part):
                answer = ask(part, view)
            else:
                kept = merge.wanted(result)
                answer = merge.spread(ask(part, view.subset(kept)), kept)
            result = merge.both(result, answer)
        return result

    def reach_at(self, height: float) -> float:
        # A later part that counts instances cannot shorten the reach: an earlier one may look beyond it.
        free = sum(map(is_independent, self.parts))
        return min(reach_of(part, height) for part in self._in_order()[: free + 1])

    def _in_order(self) -> list[AnyPolicy]:
        return sorted(self.parts, key=lambda part: -math.inf if is_independent(part) else reach_of(part))
