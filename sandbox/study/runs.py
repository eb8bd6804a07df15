"""From the caller's policies and sweeps to runs."""

import copy
import inspect
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import partial, update_wrapper
from itertools import product
from typing import Any

import numpy as np

from sandbox.errors import InputError, encodable
from sandbox.frames.settings import Settings
from sandbox.policies import AnyPolicy, Both, Either, FromFile, defaults_of, parse
from sandbox.policies.request import name_of
from sandbox.streaming.settings import Streaming
from sandbox.study.plan import Run
from sandbox.study.policy_copies import is_built_in, pickled, source_of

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


def named_policies(policies: Policies) -> dict[str, AnyPolicy]:
    if isinstance(policies, Mapping):
        pairs = [(str(name), policy) for name, policy in policies.items()]
    else:
        several = isinstance(policies, Iterable) and not isinstance(policies, str)
        listed: list[Any] = list(policies) if several else [policies]  # type: ignore[arg-type]
        pairs = [(policy if isinstance(policy, str) else _label(policy), policy) for policy in listed]
    if not pairs:
        raise InputError("there is no policy to compare")
    _refuse_twins([name for name, _ in pairs])
    return {encodable(name): parse(policy) for name, policy in pairs}


def _label(policy: Any) -> str:
    """Never an address, which would be another when the study is resumed."""
    return type(policy).__name__ if " at 0x" in name_of(policy) else name_of(policy)


def _refuse_twins(names: list[str]) -> None:
    if twins := [name for place, name in enumerate(names) if name in names[:place]]:
        raise InputError(f"two policies are called {twins[0]!r}; leave one out, or name them in a dict")


def make_runs(
    policies: dict[str, AnyPolicy], sweep: Mapping[str, Any], settings: Settings, streaming: dict[str, Any]
) -> dict[str, Run]:
    """A swept name is a parameter of the policies that have it; if none has, it is a setting of them all."""
    values = {name: _values(name, listed) for name, listed in sweep.items()}
    of_policies = {name for policy in policies.values() for name in _parameters(policy)}
    if unknown := [name for name in values if name not in of_policies and name not in _SWEPT_SETTINGS]:
        known = ", ".join([*sorted(of_policies), *_SWEPT_SETTINGS])
        raise InputError(f"there is nothing called {unknown[0]!r} to sweep; there are {known}")
    runs: list[Run] = []
    for family, policy in policies.items():
        swept = [name for name in values if name in _parameters(policy) or name not in of_policies]
        for chosen in product(*(values[name] for name in swept)):
            if len(runs) == MAX_RUNS:
                raise InputError(f"a study holds at most {MAX_RUNS:,} policies, each swept value counting")
            parameters = dict(zip(swept, chosen, strict=True))
            runs.append(_run(family, policy, parameters, of_policies, settings, streaming))
    _refuse_twins([run.name for run in runs])
    return {run.name: run for run in runs}


def _run(
    family: str,
    policy: AnyPolicy,
    parameters: dict[str, Any],
    of_policies: set[str],
    settings: Settings,
    streaming: dict[str, Any],
) -> Run:
    for name, value in parameters.items():
        if name in of_policies:
            policy = _with_parameter(policy, name, value)
        elif name in _STREAMING:
            streaming = streaming | {name: value}
        else:
            settings = replace(settings, **{name: value})
    words = ", ".join(f"{name}={value_text(value)}" for name, value in parameters.items())
    name = family if not words else words if words.startswith(f"{family}=") else f"{family} ({words})"
    budgets = Streaming.of(defaults_of(policy) | streaming)
    copied = pickled(policy, name)
    if settings.resample:
        raise InputError("compare needs pixels that are unbiased and independent, so it does not resample")
    return Run(name, family, parameters, copied, source_of(policy), is_built_in(policy), settings, budgets)


def value_text(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _values(name: str, listed: Any) -> list[Any]:
    if isinstance(listed, str | Mapping) or not isinstance(listed, Iterable) or not (values := list(listed)):
        raise InputError(f"a sweep of {name!r} needs a list of values, not {listed!r}")
    return [value.tolist() if isinstance(value, np.generic | np.ndarray) else value for value in values]


def _parameters(policy: Any) -> list[str]:
    """A dataclass's fields, or a function's parameters after the view."""
    if isinstance(policy, Both | Either):
        return [name for part in policy.parts for name in _parameters(part)]
    if isinstance(policy, FromFile):
        return _parameters(policy.policy)
    if is_dataclass(policy):
        return [field.name for field in fields(policy) if field.init]
    return list(inspect.signature(policy).parameters)[1:]


def _with_parameter(policy: Any, name: str, value: Any) -> AnyPolicy:
    if name not in _parameters(policy):
        return policy
    if isinstance(policy, Both | Either):
        return type(policy)(*(_with_parameter(part, name, value) for part in policy.parts))
    if isinstance(policy, FromFile):
        policy = copy.copy(policy)
        policy.policy = _with_parameter(policy.policy, name, value)
        return policy
    if is_dataclass(policy):
        return replace(policy, **{name: value})  # type: ignore[type-var, return-value]
    bound: Any = update_wrapper(partial(policy, **{name: value}), policy, updated=())
    bound.defaults = defaults_of(policy)  # but not its reach, which was promised for other values
    return bound
