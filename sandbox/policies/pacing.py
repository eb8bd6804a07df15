"""Going from what is held to what was chosen by fades, which hold both for a while, within the budget."""

from dataclasses import dataclass

import numpy as np

from sandbox.policies.market import Market
from sandbox.policies.request import ABSENT


@dataclass
class Stride:
    """One period's changes, for the instances of a market."""

    levels: np.ndarray  # at its end
    fades: np.ndarray  # whether each gets there by a fade
    waits: np.ndarray  # whether its change is put off


def stride(
    market: Market, chosen: np.ndarray, budget: float, blended_bytes: int, has_waited: np.ndarray
) -> Stride:
    """What leaves fades out at once. A shape's other changes wait for the room that this makes, if need be.

    One that has waited, and can never have room for both its levels, changes without a fade.
    """
    held, shapes, count = market.held, market.shapes, len(market.trees)
    leaves, changes = (chosen == ABSENT) & (held != ABSENT), (chosen != ABSENT) & (chosen != held)
    room = budget - market.cost(held) - (blended_bytes - market.links[leaves]).sum()
    if room < 0:  # even a fade out takes a few bytes
        held, leaves = np.where(leaves, ABSENT, held), np.zeros(len(held), bool)
        if (room := budget - market.cost(held)) < 0:
            return Stride(chosen, leaves, leaves)

    def by_shape(rows: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(shapes[rows], amounts, count).astype(float)

    rows, before, after = np.flatnonzero(changes), market.of_shapes(held), market.of_shapes(chosen)
    is_new, is_swapped = held[rows] == ABSENT, after != before
    alone = rows[~np.isin(market.tiles[rows], market.tiles[held != ABSENT])]
    opened = np.unique(market.tiles[alone] * count + shapes[alone]) % count
    bought = is_swapped * market.trees[np.arange(count), after]
    bought = bought + market.tile_bytes * np.bincount(opened, minlength=count)
    faded = bought + by_shape(rows, np.where(is_new, blended_bytes, 2 * blended_bytes - market.links[rows]))
    sold = (is_swapped & (before != ABSENT)) * market.trees[np.arange(count), before]
    sudden = bought - sold + by_shape(rows, is_new * market.links[rows])
    steps = market.quality[shapes[rows], chosen[rows]] - ~is_new * market.quality[shapes[rows], held[rows]]
    urgency = by_shape(rows, market.worth[rows] * np.abs(steps)) / np.maximum(faded, 1)
    # Once all else is done, the room is what the choice leaves. A fade that fits in that can wait for it.
    is_stuck = (by_shape(rows, has_waited[rows]) > 0) & (faded - sudden > budget - market.cost(chosen))
    changed = np.unique(shapes[rows])
    fades, pops = np.zeros(count, bool), np.zeros(count, bool)
    for shape in changed[np.argsort(-urgency[changed], kind="stable")]:
        if faded[shape] <= room:
            fades[shape], room = True, room - faded[shape]
        elif is_stuck[shape] and sudden[shape] <= room:
            pops[shape], room = True, room - sudden[shape]
    waits = changes & ~(fades | pops)[shapes]
    return Stride(np.where(waits, held, chosen), (leaves | changes) & ~waits & ~pops[shapes], waits)
