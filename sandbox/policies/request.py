"""What a policy answers, and how the streamer asks it."""

import math
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from sandbox.errors import InputError
from sandbox.policies.view import View

ABSENT = -1
COARSEST = 1000  # past the end of any chain, and so its last level

AnyPolicy = Callable[[View], Any]

_LEVEL = "a whole number from 0 up, or ABSENT (-1)"


@dataclass(frozen=True, eq=False)
class Request:
    """Each field is one number for all instances, or an (n,) array."""

    level: Any  # 0 is full detail; past the coarsest means the coarsest
    priority: Any = None  # higher is served first; None means nearest first
    second: Any = None  # another level, or ABSENT for none
    blend: Any = None  # the share of light paths that see `second` in place of `level`
    pinned: Any = None  # kept in memory, or ABSENT; traced only while a wanted `level` is not ready
    update_rate: Any = None  # in (0, 1]: the share of frames on which a move reaches the BVH


def ask(policy: AnyPolicy, view: View) -> Request:
    """The policy's checked answer, in new (n,) arrays: int64 levels up to COARSEST, float64 for the rest.

    Fields that the policy left out stay None. `second` and `blend` come together or not at all.
    """
    try:
        answer = policy(view)
    except ValueError as error:
        if isinstance(error, InputError) or "read-only" not in str(error):
            raise
        message = f"policy {name_of(policy)} wrote to a read-only array, such as a view's: change a .copy()"
        raise InputError(message) from error
    try:
        return _checked(answer if isinstance(answer, Request) else Request(answer), view)
    except InputError as error:
        raise InputError(f"policy {name_of(policy)}: {error}") from None


def reach_of(policy: AnyPolicy, height: float = math.inf) -> float:
    """The `view.distance` beyond which the policy wants nothing, so that a view may leave it out; or inf.

    `height` bounds how far any instance lies above or below the eye: the larger of the eye's distances to
    the scene's floor and to its ceiling will do. Tiles are columns, so without it their reach is inf.
    A policy states its reach as a number `reach`, or as a method `reach_at(height)`.
    """
    reach_at = getattr(policy, "reach_at", None)
    reach: Any = reach_at(height) if reach_at else getattr(policy, "reach", None)
    if reach is None:
        return math.inf
    if not isinstance(reach, Real) or not float(reach) >= 0:
        raise InputError(f"policy {name_of(policy)}: reach must be a distance from 0 up, not {reach!r}")
    return float(reach)


def defaults_of(policy: AnyPolicy) -> dict[str, Any]:
    """The streamer settings, such as `budget_mb`, that the policy suggests where the caller gives none."""
    defaults = getattr(policy, "defaults", {})
    if not isinstance(defaults, Mapping):
        raise InputError(f"policy {name_of(policy)}: defaults must be a dict of settings, not {defaults!r}")
    return dict(defaults)


def name_of(policy: AnyPolicy) -> str:
    return getattr(policy, "__name__", None) or repr(policy)


def _checked(request: Request, view: View) -> Request:
    if (request.second is None) != (request.blend is None):
        raise InputError("second and blend must be given together")
    fields = {"level": _levels(request.level, "level", view)}
    for name in ("second", "pinned"):
        if getattr(request, name) is not None:
            fields[name] = _levels(getattr(request, name), name, view)
    for name, expected, low, high in (
        ("priority", "a number", -math.inf, math.inf),
        ("blend", "a number from 0 to 1", 0.0, 1.0),
        ("update_rate", "a number above 0 and at most 1", 1e-300, 1.0),
    ):
        if getattr(request, name) is not None:
            array = fields[name] = _numbers(getattr(request, name), name, expected, view).astype(np.float64)
            _require((array >= low) & (array <= high), array, name, expected, view)
    return Request(**fields)


def _levels(values: Any, name: str, view: View) -> np.ndarray:
    array = _numbers(values, name, _LEVEL, view)
    if array.dtype.kind == "f":
        _require(np.isfinite(array) & (array == np.floor(array)), array, name, _LEVEL, view)
    if array.min(initial=0) < ABSENT:
        _require(array >= ABSENT, array, name, _LEVEL, view)
    if array.max(initial=0) > COARSEST:  # before the cast, which would wrap a huge number
        array = np.minimum(array, COARSEST)
    return array.astype(np.int64)


def _numbers(values: Any, name: str, expected: str, view: View) -> np.ndarray:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError):  # rows of unequal length
        array = np.empty((), object)
    if values is None:
        came = "None (is a `return` missing?)"
    elif np.ma.isMaskedArray(values):
        came = "a masked array (use .filled(ABSENT))"
    elif array.dtype.kind == "b":
        came = "True or False" + (" (use np.where(mask, 0, ABSENT))" if expected == _LEVEL else "")
    elif array.dtype.kind not in "iuf":
        came = f"the {type(values).__name__} {reprlib.repr(values)}"
    elif array.ndim == 0:
        return np.full(len(view), array)
    elif array.shape == (len(view),):
        return array
    else:
        came = f"shape {array.shape}"
    raise InputError(
        f"expected as {name} {expected}, one for all or one for each instance in the view, "
        f"shape ({len(view)},); got {came}"
    )


def _require(good: np.ndarray, array: np.ndarray, name: str, expected: str, view: View) -> None:
    if not good.all():
        row = good.argmin()
        raise InputError(
            f"expected as {name} {expected}; got {array[row]} for instance {view.instances[row]}"
        )
