"""The policies to choose from, and the radius that goes with each."""

import inspect
import math
from numbers import Real
from typing import Any

from sandbox.errors import InputError
from sandbox.policies import All, AnyPolicy, Both, Either, FromFile, Radius, parse
from sandbox.policies.base import NAMES
from sandbox.policies.parameters import distance
from sandbox.study.runs import named_policies, parameters_of, with_parameter

_HELPERS = ("linger", "far_field")  # they are for joining with others
_STOPS = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8)  # of the slider, in each power of ten


class Menu:
    """The caller's policies, of which the first is chosen, and then the built-in ones.

    The radius is the chosen policy's parameter of that name. A policy that has none is cut off there.
    """

    def __init__(self, given: dict[str, AnyPolicy], scene_size: float) -> None:
        self._entries: dict[str, Any] = dict(given)
        self._entries |= {name: name for name in sorted(NAMES) if name not in given and name not in _HELPERS}
        powers = range(math.floor(math.log10(scene_size)) - 3, math.ceil(math.log10(scene_size)) + 1)
        stops = [float(f"{stop}e{power}") for power in powers for stop in _STOPS]
        self._stops = {stop for stop in stops if scene_size / 300 <= stop <= scene_size * 1.3}
        self._own_radius = math.inf
        self._take(*next(iter(given.items())))

    @property
    def names(self) -> list[str]:
        return list(self._entries)

    @property
    def radii(self) -> list[float]:
        """Where the slider stops."""
        return sorted({*self._stops, self._own_radius, self.radius})

    def choose(self, choice: str | AnyPolicy) -> None:
        """One of the names, a SPEC or a policy. A policy's file is read again."""
        if isinstance(choice, str) and choice in self._entries:
            entry = self._entries[choice]
            self._take(choice, FromFile(entry.path, entry.name) if isinstance(entry, FromFile) else entry)
        else:
            ((name, policy),) = named_policies([choice]).items()
            self._take(name, policy)
            self._entries[name] = policy

    def set_radius(self, radius: float) -> None:
        radius = distance(radius, "the radius")
        if radius == self._own_radius:
            self.policy = self._chosen
        elif _radius_of(self._chosen) is not None:
            self.policy = with_parameter(self._chosen, "radius", radius)
        else:
            self.policy = Radius(radius) if self._chosen == All() else Both(self._chosen, Radius(radius))
        self.radius = radius

    def _take(self, name: str, entry: str | AnyPolicy) -> None:
        self.policy = self._chosen = parse(entry)
        own = _radius_of(self._chosen)
        self.name, self.radius = name, math.inf if own is None else own
        self._own_radius = self.radius


def offered(policies: Any) -> dict[str, AnyPolicy]:
    """From one policy, a list or a dict of them, as `compare` takes them."""
    if isinstance(policies, list | tuple | dict) and not policies:
        raise InputError("there is no policy to view")
    return named_policies("all" if policies is None else policies)


def _radius_of(policy: Any) -> float | None:
    """Parts with unlike radii, as in `radius:50 | linger:80`, have none that a slider could stand for."""
    if "radius" not in parameters_of(policy):
        return None
    if isinstance(policy, Both | Either):
        radii = {_radius_of(part) for part in policy.parts if "radius" in parameters_of(part)}
        return radii.pop() if len(radii) == 1 else None
    if isinstance(policy, FromFile):
        return _radius_of(policy.policy)
    parameter = inspect.signature(policy).parameters.get("radius")
    radius = parameter.default if parameter else policy.radius
    return float(radius) if isinstance(radius, Real) else None


def radius_text(radius: float) -> str:
    return "no limit" if math.isinf(radius) else f"{radius:,g} m"
