"""A route that visits the far parts of the ground, by the middle of streets and rooms."""

from itertools import permutations

import numpy as np

from sandbox.paths import graph
from sandbox.paths.ground import Ground

_STOPS = 5
_REPLANS = 12
_SMOOTHING = 12
_CORNER = 12  # steps


def plan_tour(ground: Ground, random: np.random.Generator) -> np.ndarray:
    """Eye positions, (n, 3), of which every leg has passed the body's full test."""
    links = ground.links.copy()
    steps = ground.eyes[links] - ground.eyes[:, None]
    lengths = np.maximum(np.linalg.norm(steps, axis=2), ground.cell)
    room = _room(ground, lengths)
    # Hugging a wall, crossing empty land and climbing all cost more than their length.
    ample = max(0.6 * ground.body.height, 0.7 * ground.cell)
    tolls = 1 + 2 * (ample / np.maximum(room, ample / 4)) ** 2 + 30 * (1 - ground.enclosure) ** 2
    fresh = lengths * (tolls[:, None] + tolls[links]) / 2 + 4 * np.abs(steps[..., 1])
    trodden = np.zeros(len(links))
    stops = _stops(ground, lengths, room, random)
    route = stops[:1]
    for stop in stops[1:]:
        costs = fresh * (1 + np.maximum(trodden[:, None], trodden[links]))
        leg = _leg(ground, links, costs, route[-1], stop)
        if leg is not None:
            route = _join(ground, links, fresh, route, leg)
            trodden[links[links[leg]]] = 2  # to come back by another way
        elif len(route) == 1:
            route = np.array([stop])
    eyes = _smooth(ground, ground.eyes[route])
    return max(eyes, eyes[::-1], key=lambda way: _outlook(ground, way)) if len(eyes) > 1 else eyes


def _room(ground: Ground, lengths: np.ndarray) -> np.ndarray:
    """The distance to a wall, or to where the ground ends, as it does at furniture below the eye."""
    rim = np.flatnonzero((ground.links == np.arange(len(lengths))[:, None]).any(axis=1))
    return np.minimum(graph.distances(ground.links, lengths, rim) + ground.cell / 2, ground.sight.min(axis=1))


def _stops(ground: Ground, lengths: np.ndarray, room: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Far apart, among things and clear of them, in an order that wastes little."""
    enclosure = ground.enclosure
    nodes = np.flatnonzero(enclosure >= 0.85 * np.quantile(enclosure, 0.85))
    nodes = nodes[room[nodes] >= np.quantile(room[nodes], 0.6)]
    nodes = random.permutation(nodes)[:40]  # so few that the furthest are seldom in the last corner
    nearest = graph.distances(ground.links, lengths, nodes[0])[nodes]
    chosen: list[int] = []
    fields = []
    while len(chosen) < _STOPS and (not chosen or nearest.max() > 0):
        chosen.append(int(nearest.argmax()))
        fields.append(graph.distances(ground.links, lengths, nodes[chosen[-1]])[nodes])
        nearest = np.min(fields, axis=0)
    between = np.array(fields)[:, chosen]
    orders = np.array(list(permutations(range(len(chosen)))))
    return nodes[chosen][orders[between[orders[:, :-1], orders[:, 1:]].sum(axis=1).argmin()]]


def _leg(ground: Ground, links: np.ndarray, costs: np.ndarray, start: int, stop: int) -> np.ndarray | None:
    """The full test is too slow for every link, so it is put to those in use, and failures are cut."""
    for _ in range(_REPLANS):
        field = graph.distances(links, costs, stop)
        if np.isinf(field[start]):
            break
        nodes = graph.descend(links, costs, field, start)
        failed = ~ground.body.passes(ground.eyes[nodes[:-1]], ground.eyes[nodes[1:]])
        if not failed.any():
            return nodes
        around = nodes[:-1][failed]
        for _ in range(3):  # the next plan would try the links nearby
            around = np.union1d(around, links[around])
        rows, slots = np.nonzero(links[around] != around[:, None])
        starts = around[rows]
        failed = ~ground.body.passes(ground.eyes[starts], ground.eyes[links[starts, slots]])
        graph.cut(links, starts[failed], slots[failed])
    return None


def _join(
    ground: Ground, links: np.ndarray, costs: np.ndarray, route: np.ndarray, leg: np.ndarray
) -> np.ndarray:
    """Cuts across the stop between the two, where a walker would turn on the spot."""
    back = min(len(route) // 3, len(leg) // 3, _CORNER)
    across = _leg(ground, links, costs, route[-1 - back], leg[back]) if back else None
    if across is None:
        return np.append(route, leg[1:])
    return np.concatenate([route[: -1 - back], across, leg[back + 1 :]])


def _outlook(ground: Ground, eyes: np.ndarray) -> float:
    """How good the view ahead is: neither a near wall nor nothing. The first frames count for most."""
    steps = np.diff(eyes, axis=0)
    hits = ground.body.caster.intersect(eyes[:-1], steps / np.linalg.norm(steps, axis=1, keepdims=True))
    depths = np.log1p(np.where(hits.hit, hits.t, 0) / ground.body.height)
    return float(np.average(depths, weights=np.geomspace(10, 1, len(depths))))


def _smooth(ground: Ground, eyes: np.ndarray) -> np.ndarray:
    """Rounds off the grid's corners and the ground's steps, where the body still passes."""
    body = ground.body
    # On a coarse grid, more rounds would cut corners right up to the walls.
    for turn in range(2 * (_SMOOTHING if ground.cell < body.height else _SMOOTHING // 4)):
        rows = np.arange(
            1 + turn % 2, len(eyes) - 1, 2
        )  # every other point, so that its neighbours hold still
        before, after = eyes[rows - 1], eyes[rows + 1]
        moved = (before + 2 * eyes[rows] + after) / 4
        sag = np.minimum(body.drop(moved), 3 * body.height) - body.height
        moved[:, 1] -= sag - sag.clip(-body.step / 2, body.step / 2)
        apart = np.minimum(*(np.linalg.norm((moved - end)[:, ::2], axis=1) for end in (before, after)))
        fine = (np.abs(sag) <= body.step) & (apart > 0.05 * ground.cell)
        fine[fine] = body.passes(before[fine], moved[fine]) & body.passes(moved[fine], after[fine])
        eyes[rows[fine]] = moved[fine]
    return eyes
