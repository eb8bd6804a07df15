"""Fields around the villages, with their crops and hedges, and the fences and avenues along the roads."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from sandbox.worlds.kit import Kit
from sandbox.worlds.land import LEVEL, ROOM, Land
from sandbox.worlds.placing import Instances, lying, poses, standing
from sandbox.worlds.plants import CROP
from sandbox.worlds.props import FENCE
from sandbox.worlds.roads import SPACING, Site, resampled
from sandbox.worlds.shapes import at

_HALF = (24.0, 18.0)  # whole patches of a crop
_COLOURS = {
    "wheat": (0.52, 0.38, 0.12),
    "lavender": (0.2, 0.15, 0.15),
    "stubble": (0.44, 0.34, 0.12),
    "ploughed": (0.19, 0.115, 0.065),
    "pasture": (0.19, 0.28, 0.05),
}


@dataclass(frozen=True)
class Field:
    frame: np.ndarray
    half: tuple[float, float]
    colour: tuple[float, float, float]


def farm(site: Site, land: Land, kit: Kit, instances: Instances) -> list[Field]:
    fields: list[Field] = []
    if not land.grid.holds(site.x, site.z, -SPACING / 2):
        return fields
    for i, j in product(range(-3, 3), range(-4, 4)):
        random = land.chance.stream("field", *site.cell, i, j)
        u, v = (i + 0.5) * (2 * _HALF[0] + 5), (j + 0.5) * (2 * _HALF[1] + 5)
        if (
            np.hypot(abs(u) - _HALF[0], abs(v) - _HALF[1]) < LEVEL - 12
            or np.hypot(u, v) > 165
            or random.random() < 0.3
        ):
            continue
        frame = site.frame() @ at(u, 0, v)
        x, z = _spread(frame, *np.meshgrid(*(np.arange(CROP / 2 - half, half, CROP) for half in _HALF)))
        own = np.abs(frame[:3:2, 3] - SPACING * np.array(site.cell)).max() < SPACING / 2 - 30
        if not own or not land.grid.holds(x, z).any() or land.grid.sample(land.slope, x, z).max() > 0.3:
            continue
        kind = str(random.choice(list(_COLOURS), p=(0.32, 0.13, 0.2, 0.17, 0.18)))
        fields.append(Field(frame, _HALF, _COLOURS[kind]))
        land.grid.mark_box(land.farmed, frame, _HALF, ROOM)
        turns, picks = random.random((2, len(x)))
        free = _free(land, x, z, 5)
        if kind in kit.flora.crops:
            places, up = lying(land, x, z, CROP / 2)
            instances.add(
                kit.flora.crops[kind],
                poses(places, site.turn + 180 * turns.round(), 1, up)[free],
                "foliage grass",
            )
        elif kind == "stubble":
            stacks = poses(standing(land, x, z, 1.3), 360 * turns, 0.8 + 0.3 * turns)
            instances.add(kit.props.haystack, stacks[free & (picks < 0.1)], "prop")
        _hedge(frame, land, kit, instances, random)
    return fields


def line_roads(land: Land, kit: Kit, instances: Instances) -> None:
    """Each road leaves its villages between fences, and some have poplars along one side."""
    for (start, end), road in land.network.roads.items():
        random = land.chance.stream("roadside", *start, *end)
        for side in (-1, 1):
            line = resampled(_beside(road[1:-1], 4.4 * side), FENCE)
            (x, z), (dx, dz) = ((line[1:] + line[:-1]) / 2).T, np.diff(line, axis=0).T
            places, up = lying(land, x, z, FENCE / 2)
            near = land.grid.sample(land.village, x, z) < random.uniform(70, 135)
            panels = poses(places, np.degrees(np.arctan2(-dz, dx)), 1, up)
            instances.add(
                kit.props.fence, panels[near & _free(land, x, z, 1) & land.grid.holds(x, z, 3)], "prop"
            )
        if random.random() < 0.45:
            x, z = resampled(_beside(road[2:-2], 6.5), 13).T
            turns, scales, picks = random.uniform((0, 0.8, 0), (360, 1.1, 1), (len(x), 3)).T
            free = _free(land, x, z, 3)
            trees = poses(standing(land, x, z, 0.5), turns, scales)
            instances.add_any(kit.flora.poplar, picks[free], trees[free], "foliage tree")


def _hedge(
    frame: np.ndarray, land: Land, kit: Kit, instances: Instances, random: np.random.Generator
) -> None:
    """Along two sides, so that neighbouring fields do not double it."""
    u, v = _HALF[0] + 2.5, _HALF[1] + 2.5
    x, z = _spread(frame, *resampled(np.array([(-u, v), (u, v), (u, -v)]), 3).T)
    turns, scales, picks, gaps = random.uniform((0, 0.9, 0, 0), (360, 1.6, 1, 1), (len(x), 4)).T
    places, free = standing(land, x, z, 0.3), _free(land, x, z, 4)
    bush, tree = free & (gaps < 0.8), free & (gaps > 0.95)
    instances.add_any(kit.flora.bush, picks[bush], poses(places, turns, scales)[bush], "foliage")
    instances.add_any(kit.flora.oak, picks[tree], poses(places, turns, 0.65 * scales)[tree], "foliage tree")


def _free(land: Land, x: np.ndarray, z: np.ndarray, room: float) -> np.ndarray:
    return land.grid.holds(x, z, room) & (land.grid.sample(land.clearance, x, z) > room)


def _spread(frame: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Rows of x and z in the world."""
    return frame[:3:2, :3:2] @ [u.ravel(), v.ravel()] + frame[:3:2, 3:]


def _beside(line: np.ndarray, offset: float) -> np.ndarray:
    along = np.gradient(line, axis=0)
    return line + offset * along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
