"""Each fault, and the order in which they are looked for."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sandbox.inspector.colours import BLUE, GREEN, ORANGE, PINK, RED, SKY, YELLOW, Colour
from sandbox.inspector.faults import detail, hidden, skins
from sandbox.inspector.faults.facts import Facts, Found
from sandbox.study.showing.columns import digits


@dataclass(frozen=True)
class Fault:
    title: str
    remedy: str
    colour: Colour
    find: Callable[[Facts, np.ndarray], Found]  # among the instances of a mask
    explains: bool = True  # if so, its instances are not searched for the faults after it


def _unmet(facts: Facts, suspects: np.ndarray) -> Found:
    found = np.flatnonzero(suspects & (facts.hits == 0))
    return Found(
        found, [f"no ray met it; {digits(gap, 2)} m off at the nearest" for gap in facts.nearest[found]]
    )


FAULTS = {
    "deformed": Fault(
        "Skinned meshes that differ for rays",
        "mend their meshes for rays, or leave them out",
        RED,
        skins.deformed,
    ),
    "underfoot": Fault("Items under the player's feet", "leave them out", YELLOW, hidden.underfoot),
    "buried": Fault("Meshes buried under the ground", "leave them out", ORANGE, hidden.buried),
    "unseen": Fault("Met by rays, and never drawn", "draw them, or leave them out", BLUE, hidden.unseen),
    "facing_away": Fault(
        "One-sided meshes that face away", "turn them, or leave them out", PINK, hidden.facing_away
    ),
    "too_fine": Fault(
        "Small things at full detail, far off", "trace a coarser level", GREEN, detail.too_fine, False
    ),
    "unmet": Fault("Objects that no ray meets", "leave them out here", SKY, _unmet, False),
}
