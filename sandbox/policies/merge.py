"""Joins two checked requests, field by field."""

from collections.abc import Callable

import numpy as np

from sandbox.policies.request import ABSENT, Request

# What a field holds for an instance that the policy was not asked about.
_UNASKED = {
    "level": ABSENT,
    "priority": 0.0,
    "second": ABSENT,
    "blend": 0.0,
    "pinned": ABSENT,
    "update_rate": 1.0,
}


def both(a: Request, b: Request) -> Request:
    """The coarser level and pin, the higher priority, the lower update rate."""
    level = _coarser(a.level, b.level)
    second, blend = _second(a, b, level, _coarser)
    pinned = _given(a.pinned, b.pinned, np.maximum)
    if pinned is not None:
        pinned = np.where(wanted(a) & wanted(b), pinned, ABSENT)
    priority = _given(a.priority, b.priority, np.maximum)
    return Request(level, priority, second, blend, pinned, _given(a.update_rate, b.update_rate, np.minimum))


def either(a: Request, b: Request) -> Request:
    """The finer level and pin; the higher priority and update rate among the sides that want the instance."""
    level = _finer(a.level, b.level)
    second, blend = _second(a, b, level, _finer)
    priority = _given(a.priority, b.priority, lambda x, y: _higher(a, x, b, y))
    rate = None
    if a.update_rate is not None or b.update_rate is not None:
        rate_a, rate_b = (1.0 if side.update_rate is None else side.update_rate for side in (a, b))
        rate = _higher(a, rate_a, b, rate_b)
    return Request(level, priority, second, blend, _given(a.pinned, b.pinned, _finer), rate)


def wanted(request: Request) -> np.ndarray:
    """Whether any level of an instance is to be in memory."""
    mask = request.level != ABSENT
    for levels in (request.second, request.pinned):
        if levels is not None:
            mask |= levels != ABSENT
    return mask


def spread(request: Request, asked: np.ndarray) -> Request:
    """Widens the answer for `view.subset(asked)` to the whole view."""
    fields = {}
    for name, filler in _UNASKED.items():
        values = getattr(request, name)
        if values is not None:
            fields[name] = np.full(len(asked), filler, values.dtype)
            fields[name][asked] = values
    return Request(**fields)


def _coarser(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Read as unsigned, ABSENT is coarser than every level."""
    return np.maximum(a.view(np.uint64), b.view(np.uint64)).view(np.int64)


def _finer(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.minimum(a.view(np.uint64), b.view(np.uint64)).view(np.int64)


def _given(a: np.ndarray | None, b: np.ndarray | None, join: Callable) -> np.ndarray | None:
    return b if a is None else a if b is None else join(a, b)


def _higher(a: Request, x: np.ndarray | float, b: Request, y: np.ndarray | float) -> np.ndarray:
    in_a, in_b = wanted(a), wanted(b)
    return np.where(in_a == in_b, np.maximum(x, y), np.where(in_a, x, y))


def _second(
    a: Request, b: Request, level: np.ndarray, join: Callable
) -> tuple[np.ndarray, np.ndarray] | tuple[None, None]:
    """A side's second level is joined with the other's `level`. Of two that remain, the larger blend wins."""
    options = []
    for side, other in ((a, b), (b, a)):
        if side.second is not None:
            second = join(side.second, other.level)
            remains = (side.second != ABSENT) & (second != ABSENT) & (second != level)
            options.append((np.where(remains, second, ABSENT), np.where(remains, side.blend, 0.0)))
    if len(options) < 2:
        return options[0] if options else (None, None)
    (second_a, blend_a), (second_b, blend_b) = options
    take_a = np.where(blend_a == blend_b, second_a > second_b, blend_a > blend_b)
    return np.where(take_a, second_a, second_b), np.maximum(blend_a, blend_b)
