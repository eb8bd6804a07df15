"""The ground that a walk should keep to: a grid of standpoints on every storey, and the steps between them.

Roofs, table tops and the insides of solids have standpoints too, but no steps lead to them. So the task is
to choose among connected parts, and the best is the one with most to see around it.
"""

from dataclasses import dataclass, replace

import numpy as np

from sandbox.frames.probe import UP, Probe
from sandbox.paths import graph
from sandbox.paths.body import COMPASS, Body
from sandbox.scene.maths import directions

_COLUMNS = 50_000
_WIDEST = 1300  # eye heights; over more, the grid would be too coarse to find streets
_LAYERS = 64
_STAIR, _CLIMB = 0.2, 0.66  # eye heights; the second is for worlds of one-metre blocks
_SLOPE = 0.6
_JUDGED = 1500  # standpoints at which the sides of surfaces are looked up, which is slow
_OFFSETS = np.rint(COMPASS[:, ::2]).astype(int)


@dataclass(frozen=True)
class Ground:
    body: Body
    cell: float
    eyes: np.ndarray  # (n, 3)
    links: np.ndarray  # (n, 8), as in `graph`
    sight: np.ndarray  # (n, 8), how far one sees along COMPASS

    @property
    def enclosure(self) -> np.ndarray:
        """From 0 in the open to 1 between near walls."""
        return (1 / (1 + self.sight / (40 * self.body.height))).mean(axis=1)

    def part(self, kept: np.ndarray) -> "Ground":
        """`kept` marks whole components."""
        links = (np.cumsum(kept) - 1)[self.links[kept]]
        return replace(self, eyes=self.eyes[kept], links=links, sight=self.sight[kept])


def find_ground(probe: Probe, height: float, indoors: bool, random: np.random.Generator) -> Ground | None:
    """One connected part, or None where there is nothing worth walking on."""
    body = Body(probe.caster, height, _STAIR * height)
    corner, shape, cell = _grid(probe, height, indoors, random)
    columns, eyes = _standpoints(probe, body, corner, shape, cell)
    sight = np.column_stack([probe.caster.intersect(eyes, way).t for way in COMPASS])
    roomy = sight.min(axis=1) > body.radius
    if not indoors:
        roomy[roomy] = ~_in_solids(probe, eyes[roomy])
    columns, eyes, sight = columns[roomy], eyes[roomy], sight[roomy]
    if len(eyes) == 0:
        return None
    ground = Ground(body, cell, eyes, _link(body, columns, eyes, shape[1], cell), sight)
    judged = random.permutation(len(eyes))[:_JUDGED]
    worth = _worth(probe, ground, judged)
    kept, share = _best_part(ground.links, judged, worth)
    if share < 0.5 and cell * shape.max() > 25 * height and cell < height:
        body = replace(body, step=_CLIMB * height)
        climbed = replace(ground, body=body, links=_link(body, columns, eyes, shape[1], cell))
        more, larger_share = _best_part(climbed.links, judged, worth)
        if larger_share > 1.5 * share:
            ground, kept, share = climbed, more, larger_share
    ground = ground.part(kept)
    return ground if share > 0 and len(ground.eyes) > 8 and (indoors or _is_a_place(probe, ground)) else None


def _grid(
    probe: Probe, height: float, indoors: bool, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """The x and z of the first column, the number of columns along each, and their spacing."""
    margin = 0 if indoors else 2 * height
    low, high = probe.low[::2] - margin, probe.high[::2] + margin
    extent = np.minimum(high - low, _WIDEST * height)
    low = np.clip(np.median(probe.points, axis=0)[::2] - extent / 2, low, np.maximum(high - extent, low))
    cell = max(0.07 * height, float(np.sqrt(extent.prod() / _COLUMNS)))
    return low + cell * random.uniform(0.1, 0.9, 2), np.maximum(np.ceil(extent / cell), 1).astype(int), cell


def _standpoints(
    probe: Probe, body: Body, corner: np.ndarray, shape: np.ndarray, cell: float
) -> tuple[np.ndarray, np.ndarray]:
    """An eye over each surface with room above it, and its column; sorted by column, then by height."""
    x, z = (corner + cell * np.indices(tuple(shape)).reshape(2, -1).T).T
    columns = np.arange(len(x))
    origins = np.column_stack([x, np.full(len(x), probe.high[1] + 2 * body.height), z])
    found_columns, found_eyes = [], []
    for _ in range(_LAYERS):
        drops = body.drop(origins)
        met = np.isfinite(drops)
        columns, origins, drops = columns[met], origins[met], drops[met]
        origins[:, 1] -= drops
        tall = drops > body.height + body.radius
        found_columns.append(columns[tall])
        found_eyes.append(origins[tall] + body.height * UP)
        origins[:, 1] -= 0.01 * body.height
    columns, eyes = np.concatenate(found_columns), np.concatenate(found_eyes)
    order = np.lexsort((eyes[:, 1], columns))
    return columns[order], eyes[order]


def _link(body: Body, columns: np.ndarray, eyes: np.ndarray, row: int, cell: float) -> np.ndarray:
    """Joins each standpoint to the nearest in height in each next column, if nothing is in the way."""
    nodes, heights = np.arange(len(eyes)), eyes[:, 1] - eyes[:, 1].min()
    span = 4 * (heights.max() + body.height)
    keys = columns * span + heights
    links = np.repeat(nodes[:, None], 8, axis=1)
    for slot, (dx, dz) in enumerate(_OFFSETS[:4]):
        wanted = columns + dx * row + dz
        others = np.searchsorted((keys[1:] + keys[:-1]) / 2, wanted * span + heights)
        rise = np.abs(heights[others] - heights)
        near = (columns[others] == wanted) & (columns % row + dz >= 0) & (columns % row + dz < row)
        near &= rise <= max(body.step, _SLOPE * cell * np.hypot(dx, dz))
        starts = nodes[near]
        starts = starts[body.unblocked(eyes[starts], eyes[others[starts]])]
        steep = starts[rise[starts] > body.step]  # a slope, or a ledge such as a low roof
        ledges = steep[~body.grounded(eyes[steep], eyes[others[steep]], 3)]
        starts = starts[~np.isin(starts, ledges)]
        ends, first = np.unique(others[starts], return_index=True)
        links[starts[first], slot], links[ends, slot + 4] = ends, starts[first]
    return links


def _backs(probe: Probe, eyes: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """The share of the directions in which each eye sees the back of a triangle, as it does in a solid."""
    rays = np.tile(ways, (len(eyes), 1))
    hits = probe.caster.intersect(np.repeat(eyes, len(ways), axis=0), rays)
    return ((probe.normals(hits) * rays).sum(axis=1) > 0).reshape(-1, len(ways)).mean(axis=1)


def _in_solids(probe: Probe, eyes: np.ndarray) -> np.ndarray:
    """Walls do not keep a walk out of every building: on a slope, they may end above the ground."""
    inside = _backs(probe, eyes, UP[None]) > 0
    inside[inside] = _backs(probe, eyes[inside], directions(np.arange(3) * 2 * np.pi / 3, 1.0)) > 0.5
    return inside


def _worth(probe: Probe, ground: Ground, nodes: np.ndarray) -> np.ndarray:
    """How much there is to see from each node. A room that is wound outwards still beats its roof."""
    return (ground.enclosure[nodes] + 0.01) * np.where(
        _backs(probe, ground.eyes[nodes], COMPASS) > 0.8, 0.1, 1
    )


def _best_part(links: np.ndarray, judged: np.ndarray, worth: np.ndarray) -> tuple[np.ndarray, float]:
    """The nodes of the component that is worth most, and its share of all worth."""
    labels = graph.components(links)
    totals = np.bincount(labels[judged], worth)
    return labels == totals.argmax(), float(totals.max() / (totals.sum() or 1))


def _is_a_place(probe: Probe, ground: Ground) -> bool:
    """As against the top of an object, or the floor that it is shown on."""
    height, extent = ground.body.height, np.minimum(probe.extent[::2], _WIDEST * ground.body.height)
    wide = extent.max() > 6 * height and len(ground.eyes) * ground.cell**2 > 0.05 * extent.prod()
    flat = probe.extent[1] < 0.3 * extent.min() and extent.min() > 15 * height
    return bool(wide and (flat or np.quantile(ground.enclosure, 0.9) > 0.4))
