"""A scene's own lights and the lamp, in one table under a tree. It is made again whenever one moves."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernels.arrays import Array
from kernels.lighting.lamps import DIRECTIONAL, MAX_GROUP, Lamps
from kernels.runtime import FAR
from sandbox.scene.light import Light
from sandbox.scene.lighting import Lighting

_PLACE, _RADIUS, _INTENSITY, _PER_RANGE = slice(0, 3), 3, slice(4, 7), 7
_EMPTIEST = 0.06
_ALL_ROUND = (0.0, 0.0, 0.0, 1.0)


@dataclass
class KnownLamps(Lamps):
    """With a copy of the rows on the host, for passes that cull lamps or draw their shadows."""

    table: np.ndarray  # (n, 12), with the dark copies that fill the groups

    @cached_property
    def identity(self) -> object:
        """Equal to no other's, and cheap to compare."""
        return object()

    @cached_property
    def places(self) -> np.ndarray:
        return self.table[:, _PLACE]

    @cached_property
    def powers(self) -> np.ndarray:
        return self.table[:, _INTENSITY].sum(axis=1)

    @cached_property
    def are_directional(self) -> np.ndarray:
        return self.table[:, _RADIUS] == DIRECTIONAL

    @cached_property
    def ranges(self) -> np.ndarray:
        """FAR for a lamp that has none."""
        return 1 / np.maximum(self.table[:, _PER_RANGE], 1 / FAR)

    @cached_property
    def cones(self) -> tuple[np.ndarray, np.ndarray]:
        """Spots' axes, and the cosines of their outer angles. For other lamps, zero and -1."""
        scales = np.linalg.norm(self.table[:, 8:11], axis=1, keepdims=True)
        planes = -self.table[:, 8:] / np.where(scales > 0, scales, 1)
        return planes[:, :3], planes[:, 3]

    def placing(self, lamp: int) -> bytes:
        """All that decides a lamp's shadow."""
        return self.table[lamp, _PLACE].tobytes() + self.table[lamp, _PER_RANGE:].tobytes()


def upload_lamps(lighting: Lighting, own: Sequence[Light], origin: np.ndarray) -> Lamps:
    rows = np.array([_row(light) for light in own], float).reshape(-1, 12)
    rows[:, _INTENSITY] *= lighting.emission
    if lamp := lighting.lamp:
        rows = np.vstack([rows, (*lamp.position, lamp.radius, *[lamp.intensity] * 3, 0, *_ALL_ROUND)])
    rows = rows[rows[:, _INTENSITY].any(axis=1)]
    stamp = zlib.crc32(rows.tobytes()) >> 1
    rows[rows[:, _RADIUS] != DIRECTIONAL, _PLACE] -= origin
    return _under_a_tree(rows, lamp is None, stamp)[0]


def upload_balls(centres: np.ndarray, radii: np.ndarray, powers: np.ndarray) -> tuple[Lamps, np.ndarray]:
    """As lamps to pick from, and which ball each of those is."""
    rows = np.zeros((len(radii), 12))
    rows[:, _PLACE], rows[:, _RADIUS], rows[:, _INTENSITY], rows[:, 8:] = (
        centres,
        radii,
        powers[:, None],
        _ALL_ROUND,
    )
    return _under_a_tree(rows, False, 0)


def _under_a_tree(rows: np.ndarray, are_points: bool, stamp: int) -> tuple[Lamps, np.ndarray]:
    groups, numbers = np.split(_grouped(np.column_stack([rows, np.arange(len(rows))])), [12], axis=2)
    lamps = KnownLamps(
        count=len(rows),
        groups=len(groups),
        group_size=groups.shape[1],
        rows=Array.of(groups.reshape(-1, 4)),
        nodes=Array.of(_nodes(groups).reshape(-1, 4)),
        are_points=are_points,
        stamp=stamp,
        table=groups.reshape(-1, 12),
    )
    return lamps, numbers.ravel().astype(int)


def _row(light: Light) -> tuple[float, ...]:
    x, y, z = light.direction
    if light.kind == "directional":
        return (-x, -y, -z, DIRECTIONAL, *light.intensity, 0, *_ALL_ROUND)
    cone = _ALL_ROUND
    if light.kind == "spot":
        inner, outer = math.cos(math.radians(light.inner_angle)), math.cos(math.radians(light.outer_angle))
        scale = 1 / max(inner - outer, 1e-5)
        cone = (-x * scale, -y * scale, -z * scale, -outer * scale)
    return (*light.position, 0, *light.intensity, 1 / max(light.range, 1e-15) if light.range else 0, *cone)


def _grouped(rows: np.ndarray) -> np.ndarray:
    """Halved again and again along the longest side. Dark copies make the groups equal."""
    levels = (max(len(rows) - 1, 0) // MAX_GROUP).bit_length()
    groups = np.resize(rows, (1, -(-len(rows) >> levels) << levels, rows.shape[1]))
    groups[:, len(rows) :, _INTENSITY] = 0
    for _ in range(levels):
        each = np.arange(len(groups))
        longest = np.ptp(groups[..., _PLACE], axis=1).argmax(axis=1)
        order = np.argsort(groups[each, :, longest], axis=1, kind="stable")
        groups = groups[each[:, None], order].reshape(2 * len(groups), -1, rows.shape[1])
    return groups


def _nodes(groups: np.ndarray) -> np.ndarray:
    """`Lamps.nodes`. The root and the place before it are never read."""
    nodes = np.zeros((2 * len(groups), 16))
    power, radius = groups[..., _INTENSITY].sum(axis=2), groups[..., _RADIUS, None]
    distant = radius[..., 0] == DIRECTIONAL
    # One maximum gives a box's two corners and the longest range.
    ranges = 1 / np.maximum(groups[..., _PER_RANGE, None], 1 / FAR)
    most = np.concatenate([radius - groups[..., _PLACE], radius + groups[..., _PLACE], ranges], axis=2)
    most[distant] = -FAR
    near, places = power * ~distant, groups[..., _PLACE]
    squares = (places**2).sum(axis=2) + radius[..., 0] ** 2
    sums = np.dstack([near, power * distant, near[..., None] * places, near * squares, near > 0])
    count, room = len(groups), _room(places, near > 0) if len(groups) > 1 else 0
    while count > 1:
        most, sums = most.reshape(count, -1, 7).max(axis=1), sums.reshape(count, -1, 7).sum(axis=1)
        level, low, high = nodes[count : 2 * count], -most[:, :3], most[:, 3:6]
        level[:, :3], level[:, 4:7] = (high + low) / 2, np.maximum(high - low, 0) / 2
        level[:, 3], level[:, 7], level[:, 12] = sums[:, 0], most[:, 6], sums[:, 1]
        means = sums[:, 2:6] / np.maximum(sums[:, :1], 1e-300)
        level[:, 8:11], level[:, 11] = (
            means[:, :3],
            np.maximum(means[:, 3] - (means[:, :3] ** 2).sum(axis=1), 0),
        )
        fill = (
            sums[:, 6] * room / np.maximum(2 * level[:, 11], 1e-30)
        )  # about 1 for lamps spread over a plane
        level[:, 13] = np.clip(fill, _EMPTIEST, 1) ** 2
        count //= 2
    return nodes


def _room(places: np.ndarray, lit: np.ndarray) -> float:
    """The median square of the distance from a lamp to the next in its group."""
    squares = ((places[:, :, None] - places[:, None]) ** 2).sum(axis=3)
    nearest = np.where(lit[:, None] & (squares > 0), squares, FAR).min(axis=2)[lit]
    return float(np.median(nearest)) if len(nearest) else FAR
