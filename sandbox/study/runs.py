"""From the caller's policies and sweeps to runs."""

import copy
import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial, update_wrapper
from itertools import product
from typing import Any

import numpy as np

from sandbox.errors import InputError, encodable
from sandbox.frames.names import Frame
from sandbox.frames.settings import Settings
from sandbox.policies import All, AnyPolicy, Both, Either, FromFile, defaults_of, parse
from sandbox.policies.request import name_of
from sandbox.streaming.settings import Streaming
from sandbox.study.plan import Run
from sandbox.study.policy_copies import is_built_in, pickled, source_of
from sandbox.study.recipe_copies import NamedRecipe

MAX_RUNS = 1000
_STREAMING = [setting.name for setting in fields(Streaming)]
_SWEPT_SETTINGS = (
    "spp",
    "bounces",
    "ray_length",
    "raster_error",
    *(name for name in _STREAMING if name != "fps"),
)

Policies = AnyPolicy | str | Iterable[AnyPolicy | str] | Mapping[str, AnyPolicy | str]
Recipes = Frame | Iterable[Frame] | Mapping[str, Frame]


def named_policies(policies: Policies) -> dict[str, AnyPolicy]:
    return {name: parse(policy) for name, policy in _named(policies, "policy", "policies").items()}


def named_recipes(recipes: Recipes, final: bool) -> list[NamedRecipe]:
    return [NamedRecipe.of(name, one, final) for name, one in _named(recipes, "recipe", "recipes").items()]


def _named(given: Any, one: str, many: str) -> dict[str, Any]:
    if isinstance(given, Mapping):
        pairs = [(str(name), item) for name, item in given.items()]
    else:
        listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        pairs = [(item if isinstance(item, str) else _label(item), item) for item in listed]
    if not pairs:
        raise InputError(f"there is no {one} to compare")
    _refuse_twins([name for name, _ in pairs], many)
    return {encodable(name): item for name, item in pairs}


def _label(policy: Any) -> str:
    """Never an address, which would be another when the study is resumed."""
    return type(policy).__name__ if " at 0x" in name_of(policy) else name_of(policy)


def _refuse_twins(names: list[str], many: str = "policies") -> None:
    if twins := [name for place, name in enumerate(names) if name in names[:place]]:
        raise InputError(f"two {many} are called {twins[0]!r}; leave one out, or name them in a dict")


@dataclass(frozen=True)
class _Family:
    name: str
    policy: AnyPolicy
    recipe: NamedRecipe | None = None


def _families(policies: dict[str, AnyPolicy] | None, recipes: Sequence[NamedRecipe]) -> list[_Family]:
    """Each recipe under each policy; but one that is known to trace no rays has no use for any."""
    if policies is not None and not recipes:
        return [_Family(*pair) for pair in policies.items()]
    families = []
    for recipe in recipes:
        if policies is None or recipe.is_rayless:
            families.append(_Family(recipe.name, All(), recipe))
        else:
            families += [_Family(f"{recipe.name}, {name}", one, recipe) for name, one in policies.items()]
    return families


def make_runs(
    policies: dict[str, AnyPolicy] | None,
    sweep: Mapping[str, Any],
    settings: Settings,
    streaming: dict[str, Any],
    recipes: Sequence[NamedRecipe] = (),
) -> dict[str, Run]:
    """A swept name is a parameter of the policies that have it, or else of the recipes, or else a setting."""
    values = {name: _values(name, listed) for name, listed in sweep.items()}
    of_policies = {name for policy in (policies or {}).values() for name in parameters_of(policy)}
    of_recipes = {name for recipe in recipes for name in recipe.parameters} - of_policies
    if unknown := [name for name in values if name not in {*of_policies, *of_recipes, *_SWEPT_SETTINGS}]:
        known = ", ".join([*sorted(of_policies), *sorted(of_recipes), *_SWEPT_SETTINGS])
        raise InputError(f"there is nothing called {unknown[0]!r} to sweep; there are {known}")
    runs: list[Run] = []
    for family in _families(policies, recipes):
        own = {*parameters_of(family.policy), *(set(_SWEPT_SETTINGS) - of_policies - of_recipes)}
        if family.recipe:
            own -= set(_STREAMING) if family.recipe.is_rayless else set()
            own |= of_recipes.intersection(family.recipe.parameters)
        swept = [name for name in values if name in own]
        for chosen in product(*(values[name] for name in swept)):
            if len(runs) == MAX_RUNS:
                raise InputError(f"a study holds at most {MAX_RUNS:,} policies, each swept value counting")
            parameters = dict(zip(swept, chosen, strict=True))
            runs.append(_run(family, parameters, of_policies, of_recipes, settings, streaming))
    _refuse_twins([run.name for run in runs])
    return {run.name: run for run in runs}


def _run(
    family: _Family,
    parameters: dict[str, Any],
    of_policies: set[str],
    of_recipes: set[str],
    settings: Settings,
    streaming: dict[str, Any],
) -> Run:
    policy, keywords = family.policy, {}
    for name, value in parameters.items():
        if name in of_policies:
            policy = with_parameter(policy, name, value)
        elif name in of_recipes:
            keywords[name] = value
        elif name in _STREAMING:
            streaming = streaming | {name: value}
        else:
            settings = replace(settings, **{name: value})
    words = ", ".join(f"{name}={value_text(value)}" for name, value in parameters.items())
    name = _with_values(family.name, words)
    if family.recipe and family.name != family.recipe.name:
        name = f"{family.recipe.name}, {_with_values(family.name[len(family.recipe.name) + 2 :], words)}"
    budgets = Streaming.of(defaults_of(policy) | streaming)
    copied = pickled(policy, name), source_of(policy), is_built_in(policy)
    if settings.resample:
        raise InputError("compare needs pixels that are unbiased and independent, so it does not resample")
    recipe = family.recipe.copy(keywords) if family.recipe else None
    return Run(name, family.name, parameters, *copied, settings, budgets, recipe)


def _with_values(name: str, words: str) -> str:
    return name if not words else words if words.startswith(f"{name}=") else f"{name} ({words})"


def value_text(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _values(name: str, listed: Any) -> list[Any]:
    if isinstance(listed, str | Mapping) or not isinstance(listed, Iterable) or not (values := list(listed)):
        raise InputError(f"a sweep of {name!r} needs a list of values, not {listed!r}")
    return [value.tolist() if isinstance(value, np.generic | np.ndarray) else value for value in values]


def parameters_of(policy: Any) -> list[str]:
    """A dataclass's fields, or a function's parameters after the view."""
    if isinstance(policy, Both | Either):
        return [name for part in policy.parts for name in parameters_of(part)]
    if isinstance(policy, FromFile):
        return parameters_of(policy.policy)
    if is_dataclass(policy):
        return [field.name for field in fields(policy) if field.init]
    return list(inspect.signature(policy).parameters)[1:]


def with_parameter(policy: Any, name: str, value: Any) -> AnyPolicy:
    if name not in parameters_of(policy):
        return policy
    if isinstance(policy, Both | Either):
        return type(policy)(*(with_parameter(part, name, value) for part in policy.parts))
    if isinstance(policy, FromFile):
        policy = copy.copy(policy)
        policy.policy = with_parameter(policy.policy, name, value)
        return policy
    if is_dataclass(policy):
        return replace(policy, **{name: value})  # type: ignore[type-var, return-value]
    bound: Any = update_wrapper(partial(policy, **{name: value}), policy, updated=())
    bound.defaults = defaults_of(policy)  # but not its reach, which was promised for other values
    return bound
