"""Choosing by what light paths really meet."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sandbox.policies.base import Policy
from sandbox.policies.market import Market
from sandbox.policies.pacing import stride
from sandbox.policies.parameters import between, check, distance
from sandbox.policies.request import ABSENT, Request
from sandbox.policies.traffic import Lookout, Traffic
from sandbox.policies.view import View
from sandbox.policies.worth import Worth, grown

_LEAST_PRICE = 1e-12  # of a byte: what is worth less is not bought, however much is left
_LEAST_WORTH = 64 * _LEAST_PRICE  # no instance costs fewer bytes than that
_ENOUGH = 6  # gatherings of one and the same sight, after which the choice stands
_NONE = np.zeros(0, np.int64)


@dataclass
class _Purchase:
    """What was chosen at the latest gathering."""

    number: int = -1
    levels: np.ndarray = field(default_factory=_NONE.copy)  # for each of the scene's instances
    priorities: np.ndarray = field(default_factory=_NONE.copy)
    fading: np.ndarray = field(default_factory=_NONE.copy)  # instances
    earlier: np.ndarray = field(default_factory=_NONE.copy)  # the levels that those fade from
    waiting: np.ndarray = field(default_factory=_NONE.copy)  # instances whose changes were put off


class _Buyer(Policy):
    """Chooses anew at each gathering, and fades to that choice until the next."""

    mb: float

    @property
    def defaults(self) -> dict[str, Any]:
        return {"hysteresis": 0.0} | ({"budget_mb": self.mb} if self.mb < math.inf else {})

    def _request(self, view: View, lookout: Lookout, loyalty: float, fades: float) -> Request:
        traffic = view.traffic(lookout)
        if self not in view.memory:
            view.memory[self] = Worth(), _Purchase()
        worth, bought = view.memory[self]
        if bought.number != traffic.number:
            met = (view.current != ABSENT) | lookout.knows_all
            bought = self._buy(view, traffic, worth, met, bought, loyalty, fades)
            view.memory[self] = worth, bought
        level, priority = bought.levels.take(view.instances), bought.priorities.take(view.instances)
        if traffic.progress == 1 or len(bought.fading) == 0 or len(view) == 0:
            return Request(level, priority)
        rows = np.searchsorted(view.instances, bought.fading).clip(max=len(view) - 1)
        in_view = view.instances[rows] == bought.fading
        rows, earlier = rows[in_view], bought.earlier[in_view]
        # Only the second level can be traced by a share of the paths, so what is new goes there.
        second, blend, is_new = np.full(len(view), ABSENT), np.zeros(len(view)), earlier == ABSENT
        second[rows] = np.where(is_new, level[rows], earlier)
        blend[rows] = np.where(is_new, traffic.progress, 1 - traffic.progress)
        level[rows[is_new]] = ABSENT
        return Request(level, priority, second, blend)

    def _buy(
        self,
        view: View,
        traffic: Traffic,
        worth: Worth,
        met: np.ndarray,
        last: _Purchase,
        loyalty: float,
        fades: float,
    ) -> _Purchase:
        count, worths = len(traffic.hits), worth.learn(traffic, view.instances, view.shape, met)
        if traffic.repeats >= _ENOUGH and len(last.waiting) == 0:
            return _Purchase(traffic.number, last.levels, last.priorities)
        bought = _Purchase(traffic.number, np.full(count, ABSENT), np.zeros(count))
        held = grown(last.levels, count, ABSENT).take(view.instances)
        rows = np.flatnonzero((worths > _LEAST_WORTH) | (held != ABSENT))
        rows = rows[view.subset(rows).terms.finest != ABSENT]
        if len(rows) == 0:
            return bought
        part = view.subset(rows)
        ids, terms = part.instances, part.terms
        _, firsts, shapes = np.unique(part.shape, return_index=True, return_inverse=True)
        # A shape's error is that of its first instance, and a level that rays may not meet is worth nothing.
        kinds, finest = view.subset(rows[firsts]), np.full(len(firsts), terms.finest.max())
        np.minimum.at(finest, shapes, terms.finest)
        quality = worth.quality(ids, shapes, kinds.error)
        quality *= np.arange(quality.shape[1]) >= finest[:, None]
        tiles = np.unique(terms.tile, return_inverse=True)[1]
        goods = terms.link_bytes, shapes, tiles, quality, kinds.bytes, terms.tile_bytes
        market = Market(worths[rows], held[rows], *goods, loyalty)
        budget = min(self.mb * 2**20, view.budget_bytes) - terms.tile_bytes
        levels = market.choose(budget * (1 - fades), _LEAST_PRICE)
        if fades and traffic.progress < 1:
            step = stride(market, levels, budget, terms.blended_bytes, np.isin(ids, last.waiting))
            levels, bought.waiting = step.levels, ids[step.waits]
            bought.fading, bought.earlier = ids[step.fades], market.held[step.fades]
        bought.levels[ids], bought.priorities[ids] = levels, market.worth
        return bought


@dataclass(frozen=True)
class Feedback(_Buyer, spec="feedback"):
    """Spends `mb`, or the streamer's budget, where light paths say that a byte removes most error."""

    mb: float = math.inf
    ahead: float = 1.5  # as in `Lookout`, like the next
    margin: float = 10.0
    loyalty: float = 1.5  # what is resident seems this many times cheaper
    fades: float = 0.06  # the share of the budget that is kept free for fades; 0 for none

    def __post_init__(self) -> None:
        check(self, mb=distance, ahead=between(0, 8), margin=between(0, 90))
        check(self, loyalty=between(1, 100), fades=between(0, 0.5))

    def __call__(self, view: View) -> Request:
        return self._request(view, Lookout(self.ahead, self.margin), self.loyalty, self.fades)


@dataclass(frozen=True)
class Oracle(_Buyer, spec="oracle"):
    """`Feedback`'s choice if it knew everything and cared nothing for flicker. No game could run it.

    In every frame its paths meet the whole scene at full detail, in a BVH that it does not pay for.
    """

    mb: float = math.inf

    def __post_init__(self) -> None:
        check(self, mb=distance)

    def __call__(self, view: View) -> Request:
        return self._request(view, Lookout(knows_all=True), loyalty=1.0, fades=0.0)
