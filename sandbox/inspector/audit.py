"""The faults of a walk, grouped, with the bytes that mending them would gain."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from sandbox.errors import encodable
from sandbox.inspector.accounts import Accounts
from sandbox.inspector.faults.detail import coarsened, spare_levels
from sandbox.inspector.faults.facts import Facts
from sandbox.inspector.faults.kinds import FAULTS
from sandbox.policies import ABSENT, Policy
from sandbox.policies.view import View
from sandbox.scene.scene import Scene

_GROUPS = 5  # of each fault; the rest are one more
_NUMBERING = re.compile(r"[\s_.#(-]*\d+\)?")
_GAINS = ["mean_bytes", "peak_bytes", "share"]


@dataclass(frozen=True, eq=False, repr=False)
class Mend(Policy):
    """For `&`. Both are masks over pieces."""

    dropped: np.ndarray
    coarsened: np.ndarray

    def __call__(self, view: View) -> np.ndarray:
        levels = np.where(self.dropped[view.instances], ABSENT, 0)
        if (own := self.coarsened[view.instances] & (levels == 0)).any():
            levels[own] = spare_levels(view.bounds[own], view.eye, view.error[own], view.shape[own])
        return levels

    def __repr__(self) -> str:
        return f"Mend({self.dropped.sum()} dropped, {self.coarsened.sum()} coarsened)"


def names_of(scene: Scene, instances: Iterable[int]) -> list[str]:
    names = scene.instance_names
    return [
        encodable(str(names[instance])) or f"mesh {scene.instance_mesh[instance]}" for instance in instances
    ]


class Audit:
    """`flagged` has a row for each fault of each instance, `groups` for those of like names, and `findings`
    for each fault that was found. `total` is the gain from mending them all."""

    def __init__(self, facts: Facts) -> None:
        self._source, self._shapes, evidence = (
            facts.streamer.source,
            facts.streamer.catalog.shape,
            facts.evidence,
        )
        self.flagged = _flagged(facts)
        rows = dict(list(self.flagged.groupby("fault", sort=False)))
        groups = [(fault, *group) for fault, own in rows.items() for group in _grouped(own)]
        parts = [*rows.values(), *(own for *_, own in groups), self.flagged]
        resident = np.array([record.bytes for record in evidence.records])
        gains = resident[:, None] - _bytes_after(facts, [self.mend(part) for part in parts])
        figures = [
            {"instances": part["instance"].nunique(), "mean_bytes": gain.mean(), "peak_bytes": gain.max()}
            | {"share": gain.mean() / (resident.mean() or 1)}
            for part, gain in zip(parts, gains.T, strict=True)
        ]
        self.total = figures.pop()
        self.findings = pd.DataFrame(
            [
                {"fault": fault, "title": FAULTS[fault].title, "remedy": FAULTS[fault].remedy, **own}
                for fault, own in zip(rows, figures, strict=False)
            ],
            columns=["fault", "title", "instances", *_GAINS, "remedy"],
        )
        self.groups = pd.DataFrame(
            [
                {"fault": fault, "group": name, "example": own["instance"].iloc[0], **gain}
                | {"reason": own["reason"].iloc[0]}
                for (fault, name, own), gain in zip(groups, figures[len(rows) :], strict=True)
            ],
            columns=["fault", "group", "instances", *_GAINS, "example", "reason"],
        )
        # Pieces that no ray met, of instances that rays did meet.
        is_idle = (evidence.gi_hits + evidence.shadow_hits == 0) & (facts.hits > 0)[self._source]
        is_idle &= ~self.mend(self.flagged).dropped
        self.idle_bytes = float(
            (resident - _bytes_after(facts, [Mend(is_idle, is_idle & False)])[:, 0]).mean()
        )

    def mend(self, rows: pd.DataFrame) -> Mend:
        """For these rows of `flagged`."""
        is_fine = (rows["fault"] == "too_fine").to_numpy()
        instances = rows["instance"].to_numpy(int)
        dropped, too_fine = (np.isin(self._source, instances[own]) for own in (~is_fine, is_fine))
        return Mend(dropped, np.isin(self._shapes, self._shapes[too_fine]))  # a BLAS's instances go together


def _flagged(facts: Facts) -> pd.DataFrame:
    """Each fault's instances, with those first that have most to gain."""
    suspects, evidence, tables = facts.frames_held > 0, facts.evidence, []
    nearest = np.lexsort((evidence.nearest, facts.streamer.source))[facts.firsts]  # each instance's piece
    for name, fault in FAULTS.items():
        found = fault.find(facts, suspects)
        instances = found.instances
        if fault.explains:
            suspects[instances] = False
        weights = _weights(facts, instances)
        table = {
            "fault": name,
            "instance": instances,
            "name": names_of(facts.scene, instances),
            "reason": found.reasons,
            "frame": evidence.nearest_frame[nearest[instances]] if found.frames is None else found.frames,
            "weight": weights,
        }
        tables.append(pd.DataFrame(table).iloc[np.lexsort((facts.nearest[instances], -weights))])
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)


def _weights(facts: Facts, instances: np.ndarray) -> np.ndarray:
    """In proportion to each one's share of what would be freed with them all, in a sample of frames."""
    source, accounts = facts.streamer.source, Accounts(facts.streamer)
    weights, chosen = np.zeros(len(source)), np.isin(source, instances)
    for holding in islice(
        facts.evidence.holdings(), 0, None if len(instances) else 0, 1 + len(facts.eyes) // 64
    ):
        blas, top = accounts.shares(holding)
        stays = np.isin(holding.shapes.max(axis=1), holding.without(chosen).shapes)
        weights[holding.pieces] += top + blas * ~stays
    return facts.of_pieces(np.add, weights)[instances]


def _grouped(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """By name without its numbers, the heaviest first."""
    stems = rows["name"].map(lambda name: _NUMBERING.sub("", name).strip("_ .-") or "numbered")
    order = rows["weight"].groupby(stems, sort=False).sum().sort_values(ascending=False, kind="stable").index
    named = order if len(order) <= _GROUPS + 1 else order[:_GROUPS]
    groups = [(stem, rows[stems == stem]) for stem in named]
    groups = [(own["name"].iloc[0] if own["name"].nunique() == 1 else stem, own) for stem, own in groups]
    rest = rows[~stems.isin(named)]
    return groups + [(f"{len(order) - len(named):,} other names", rest)] * bool(len(rest))


def _bytes_after(facts: Facts, mends: list[Mend]) -> np.ndarray:
    """What would have been resident, for each frame and each mend."""
    accounts, last = Accounts(facts.streamer), None
    totals = np.zeros((len(facts.eyes), len(mends)), np.int64)
    for frame, holding in enumerate(facts.evidence.holdings()):
        for number, mend in enumerate(mends):
            if mend.coarsened.any():
                kept = coarsened(facts, holding.without(mend.dropped), frame, mend.coarsened)
                totals[frame, number] = accounts.total(kept)
            elif holding is last:
                totals[frame, number] = totals[frame - 1, number]
            else:
                totals[frame, number] = accounts.total(holding.without(mend.dropped))
        last = holding
    return totals
