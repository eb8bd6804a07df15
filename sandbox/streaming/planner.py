"""From what a policy asks for to what each piece holds after the frame."""

from dataclasses import dataclass

import numpy as np

from kernels.bvh.layout import GRAIN
from kernels.core.levels import DRAWS, NO_SHAPE
from sandbox.policies.request import ABSENT, Request
from sandbox.policies.view import View
from sandbox.streaming.budget import FIRST, PINNED, SECOND, STAND_IN, Prices
from sandbox.streaming.catalog import Catalog
from sandbox.streaming.loader import Loader
from sandbox.streaming.residents import Residents
from sandbox.streaming.settings import Streaming

_IS_GOAL, _IS_PIN = np.arange(4) != STAND_IN, np.arange(4) == PINNED
_NOBODY = np.empty(0, int)


@dataclass
class Plan:
    """For the pieces that may change. The others keep what they hold."""

    pieces: np.ndarray
    held: np.ndarray
    blends: np.ndarray
    bytes_loaded: int
    wanted_bytes: int  # if any is cut
    waiting: np.ndarray
    cut: np.ndarray
    triangles: int = 0  # to be built, unless the frame settles


class Planner:
    def __init__(self, catalog: Catalog, residents: Residents, settings: Streaming) -> None:
        self._catalog, self._residents, self._settings = catalog, residents, settings
        self._loader, self._last_eye = Loader(settings), np.zeros(3)
        # For a piece that holds more than is wanted: when it was last seen to, and when and where it began.
        self._surplus = np.zeros(0, [("seen", np.int64), ("frame", np.int64), ("eye", float, 3)])

    def __call__(self, view: View, request: Request, settle: bool) -> Plan:
        residents, budget = self._residents, self._settings.budget_bytes
        wanted, blends = self._wanted(view, request)
        residents.follow(self._catalog.device)
        held = residents.held.take(view.instances, axis=0).T

        # Most pieces hold just what is asked. While the budget is ample, only the others need thought.
        differs = (
            (wanted[FIRST] != held[FIRST])
            | (wanted[SECOND] != held[SECOND])
            | (wanted[PINNED] != held[PINNED])
        )
        rows = np.flatnonzero(differs | (wanted[SECOND] != NO_SHAPE))
        lingering = rows[self._lingering(view, view.instances[rows], wanted[:, rows], held[FIRST, rows])]
        lenient = wanted.copy()
        lenient[FIRST, lingering] = held[FIRST, lingering]
        rows = rows[(lenient[:, rows] != held[:, rows]).any(axis=0) | (wanted[SECOND, rows] != NO_SHAPE)]

        def claims_of(rows: np.ndarray, asked: np.ndarray) -> tuple[np.ndarray, Prices]:
            table, pieces = np.vstack([asked[:, rows], held[FIRST, rows]]).T.copy(), view.instances[rows]
            if request.priority is None:
                priorities = (
                    self._settings.hysteresis * (table[:, STAND_IN] != NO_SHAPE) - view.distance[rows]
                )
            else:
                priorities = request.priority[rows]
            entered = ~residents.baked[pieces] | (table[:, SECOND] != NO_SHAPE)
            sizes, traced = residents.structure.shape_bytes, table[:, FIRST] != NO_SHAPE
            return table, Prices(sizes, entered, residents.tiles[pieces], traced, priorities)

        table, prices = claims_of(rows, lenient)
        goal, limit, wanted_bytes = (table != NO_SHAPE) & _IS_GOAL, None, 0
        if budget is not None and (residents.has_moves or self._most_bytes(table, prices) > budget):
            rows, limit = (
                np.flatnonzero((lenient != NO_SHAPE).any(axis=0) | (held != NO_SHAPE).any(axis=0)),
                budget,
            )
            table, prices = claims_of(rows, lenient)
            goal = (table != NO_SHAPE) & _IS_GOAL
            if prices.total(table, goal) > budget:  # lingering gives way before anything is cut
                table, prices = claims_of(rows, wanted)
                claimed = (table != NO_SHAPE) & _IS_GOAL
                wanted_bytes = prices.total(table, claimed)
                goal = prices.fit(table, budget, claimed & _IS_PIN, claimed & ~_IS_PIN)
        pieces = view.instances[rows]
        if len(rows) == 0:
            self._loader.advance(_NOBODY, _NOBODY, _NOBODY, view.frame)
            return Plan(pieces, table[:, :STAND_IN], _NOBODY, 0, 0, _NOBODY, _NOBODY)

        missing = goal & (residents.structure.starts[table] < 0)
        arriving, loaded, work = self._arrivals(table, prices, missing, view.frame, settle)
        granted = _with_stand_ins(table, prices, goal, missing, arriving, limit, settle)
        have = np.where(granted, table, NO_SHAPE)
        for column in (STAND_IN, SECOND, PINNED):
            bare = (have[:, FIRST] == NO_SHAPE) & prices.traced
            have[bare, FIRST] = have[bare, column]
        have[have[:, FIRST] == have[:, SECOND], SECOND] = NO_SHAPE
        waiting, cut = (goal & ~granted).any(axis=1), ((table != NO_SHAPE) & _IS_GOAL & ~goal).any(axis=1)
        blends = blends[rows] * (have[:, SECOND] != NO_SHAPE)
        return Plan(
            pieces, have[:, :STAND_IN], blends, loaded, wanted_bytes, pieces[waiting], pieces[cut], work
        )

    def _most_bytes(self, table: np.ndarray, prices: Prices) -> int:
        """A bound on the price of all that is resident, with these claims too. Tiles are rounded down."""
        structure = self._residents.structure
        return structure.nbytes + GRAIN * (len(structure.tiles) + 1) + prices.total(table, table != NO_SHAPE)

    def _wanted(self, view: View, request: Request) -> tuple[np.ndarray, np.ndarray]:
        """The shapes that are asked for, in rows FIRST, SECOND and PINNED; and the blends."""
        wanted, blends = np.full((3, len(view)), NO_SHAPE), np.zeros(len(view), int)
        for row, levels in ((FIRST, request.level), (SECOND, request.second), (PINNED, request.pinned)):
            if levels is None:
                continue
            found = view.shape
            if levels.max(initial=0) > 0:
                self._catalog.lod_table()
                chains = self._catalog.device.shapes.chains
                found = chains.take(found * chains.shape[1] + levels.clip(0, chains.shape[1] - 1))
            wanted[row] = np.where(levels == ABSENT, NO_SHAPE, found)
        if request.blend is not None:
            blends = np.rint(request.blend * DRAWS).astype(int) * (wanted[SECOND] != NO_SHAPE)
            wanted[FIRST] = np.where(blends == DRAWS, wanted[SECOND], wanted[FIRST])
            wanted[SECOND, (blends == 0) | (wanted[FIRST] == wanted[SECOND])] = NO_SHAPE
        return wanted, blends

    def _lingering(self, view: View, pieces: np.ndarray, wanted: np.ndarray, held: np.ndarray) -> np.ndarray:
        """Which pieces keep more than is asked for, since that was asked for just now and near here."""
        if added := len(self._residents.held) - len(self._surplus):
            self._surplus = np.append(self._surplus, np.full(added, -2).astype(self._surplus.dtype))
        levels, first = self._catalog.device.shapes.levels, wanted[FIRST]
        surplus = (
            (held != NO_SHAPE)
            & (wanted[SECOND] == NO_SHAPE)
            & ((first == NO_SHAPE) | (levels[first] > levels[held]))
        )
        if (shapes := self._catalog.device.shapes).restricts_rays:  # a crowd's caps hold at once
            surplus &= levels[held] >= shapes.finest_traced(pieces)
        known = self._surplus[pieces[surplus]]
        known[known["seen"] != view.frame - 1] = (0, view.frame - 1, self._last_eye)
        known["seen"] = view.frame
        self._surplus[pieces[surplus]], self._last_eye = known, view.eye
        near = np.linalg.norm(known["eye"] - view.eye, axis=1) < self._settings.hysteresis
        surplus[surplus] = near & (view.frame - known["frame"] <= self._settings.linger)
        return surplus

    def _arrivals(
        self, table: np.ndarray, prices: Prices, missing: np.ndarray, frame: int, settle: bool
    ) -> tuple[np.ndarray, int, int]:
        """Which of the missing claims are built in this frame, the bytes loaded, and the triangles built."""
        queue = _NOBODY
        if missing.any():
            queue = table.ravel()[prices.claims(missing & _IS_PIN, missing & ~_IS_PIN)]
            queue = queue[np.sort(np.unique(queue, return_index=True)[1])]
        sizes, counts = prices.shape_bytes[queue], self._catalog.device.shapes.triangle_counts[queue]
        if settle:
            return missing, int(sizes.sum()), 0
        chosen, loaded = self._loader.advance(queue, sizes, counts, frame)
        work = int(self._catalog.device.shapes.triangle_counts[chosen].sum())
        return missing if len(chosen) == len(queue) else missing & np.isin(table, chosen), loaded, work


def _with_stand_ins(
    table: np.ndarray,
    prices: Prices,
    goal: np.ndarray,
    missing: np.ndarray,
    arriving: np.ndarray,
    budget: int | None,
    settle: bool,
) -> np.ndarray:
    """The claims that are met. The old level stays until the new one is there, unless only one fits."""
    granted = (goal & ~missing) | arriving
    old = (table != NO_SHAPE) & ~_IS_GOAL & prices.traced[:, None]
    stand_ins = old & ~granted[:, [FIRST]]
    if budget is None or not stand_ins.any() or prices.total(table, granted | stand_ins) <= budget:
        return granted | stand_ins
    waiting = old & missing[:, [FIRST]]
    patient = prices.fit(table, budget, goal & ~missing, waiting, arriving, stand_ins & ~waiting)
    stuck = settle or (arriving.any() and not (patient & arriving).any())
    return prices.fit(table, budget, granted, stand_ins) if stuck else patient
