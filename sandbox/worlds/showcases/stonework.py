"""Floors, walls and arches, laid stone by stone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise, product

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh
from sandbox.worlds.shapes import at, box, facets, lathe, prism
from sandbox.worlds.solids import extruded

Opening = tuple[float, float, float, float]  # its middle and half width, and the heights of sill and spring


@cache
def _chamfered() -> tuple[np.ndarray, np.ndarray]:
    """For each corner of a chamfered box's triangles: its octant, and along which axes it is set back."""
    signs = np.repeat(list(product((-1, 1), repeat=3)), 3, axis=0)
    setbacks = np.tile(1 - np.eye(3), (8, 1))
    corners = signs * (1 - 0.2 * setbacks)
    triangles = ConvexHull(corners).simplices
    inward = np.linalg.det(corners[triangles]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return signs[triangles], setbacks[triangles]


def stones(
    places: ArrayLike, sizes: ArrayLike, material: Material, random: np.random.Generator, bevel: float = 0.03
) -> Mesh:
    """Blocks with worn edges, centred on (n, 4, 4) places, each in a shade of its own."""
    matrices = np.array(places)
    signs, setbacks = _chamfered()
    halves = np.broadcast_to(sizes, (len(matrices), 3))[:, None, None] / 2
    local = signs * (halves - bevel * setbacks)
    corners = np.einsum("nij,ntcj->ntci", matrices[:, :3, :3], local) + matrices[:, None, None, :3, 3]
    mesh = facets(corners[:, :, [0, 1, 2, 2]], material, 2.2)
    shades = random.uniform(0.55, 0.95, (len(matrices), 1)) * (
        1 + random.normal(0, 0.04, (len(matrices), 1)) * (1, 0, -1)
    )
    return replace(mesh, colours=shades.clip(0, 1).repeat(3 * len(signs), axis=0))


def _joints(length: float, stone: float, random: np.random.Generator) -> list[tuple[float, float]]:
    """The middles and lengths of a course's stones, about 0."""
    lengths = random.uniform(0.6, 1.4, max(round(length / stone), 1))
    lengths *= length / lengths.sum()
    return list(zip(lengths.cumsum() - (lengths + length) / 2, lengths, strict=True))


def flagstones(width: float, length: float, material: Material, random: np.random.Generator) -> Mesh:
    """An uneven floor about the origin, whose top is near 0."""
    places, sizes = [], []
    for z, across in _joints(length, 0.75, random):
        for x, along in _joints(width, 0.95, random):
            places.append(at(x, random.normal(-0.15, 0.008), z, *random.normal(0, 0.8, 2)))
            sizes.append((along - 0.02, 0.3, across - 0.02))
    return stones(places, sizes, material, random)


def coursed(
    length: float, top: Callable[[float], float], material: Material, random: np.random.Generator
) -> Mesh:
    """A wall along X, 0.7 thick, which rises to `top(x)`."""
    places, sizes = [], []
    for y in np.arange(0.2, 8, 0.4):
        for x, along in _joints(length, 0.8, random):
            if y < top(x):
                places.append(at(x, y, random.normal(0, 0.018), random.normal(0, 1)))
                sizes.append((along, 0.4, 0.7))
    return stones(places, sizes, material, random, 0.035)


def rubble(count: int, radius: float, material: Material, random: np.random.Generator) -> Mesh:
    """Fallen stones about the origin."""
    spots, angles = random.normal(0, radius / 2, (count, 2)), random.uniform(-30, 30, (count, 2))
    places = [at(x, 0.06, z, 6 * turn, tilt) for (x, z), (turn, tilt) in zip(spots, angles, strict=True)]
    sizes = (
        (0.1 + 0.4 * random.random((count, 1)) ** 3) * random.uniform(0.8, 1.2, (count, 3)) * (1.3, 0.8, 1)
    )
    return stones(places, sizes, material, random, 0.02)


def arched(
    length: float,
    height: float,
    depth: float,
    openings: Sequence[Opening],
    materials: tuple[Material, Material],
    random: np.random.Generator,
) -> list[Mesh]:
    """A wall along Z with round arches. The second material is that of the stones around them."""
    wall, trim = materials
    x, parts, places, sizes = depth / 2, [], [], []
    ends = [-length / 2, *(z + side * half for z, half, _, _ in openings for side in (-1, 1)), length / 2]
    for near, far in zip(ends[::2], ends[1::2], strict=True):
        parts.append(extruded([(near, 0), (far, 0), (far, height), (near, height)], -x, x, wall, 3))
    for z, half, sill, spring in openings:
        if sill:
            parts.append(
                extruded([(z - half, 0), (z + half, 0), (z + half, sill), (z - half, sill)], -x, x, wall, 3)
            )
            places.append(at(0, sill, z))
            sizes.append((depth + 0.2, 0.16, 2 * half + 0.3))
        count = 2 * round(3 + 2 * half) + 1
        angles = np.linspace(np.pi, 0, count + 1)
        for a, b in pairwise(zip(z + half * np.cos(angles), spring + half * np.sin(angles), strict=True)):
            parts.append(extruded([a, b, (b[0], height), (a[0], height)], -x, x, wall, 3))
        for i, angle in enumerate((np.arange(count) + 0.5) * 180 / count - 90):
            places.append(at(0, spring, z, tilt=angle) @ at(y=half + 0.12))
            sizes.append((depth + 0.1 + 0.02 * (i % 2), 0.36, np.pi * (half + 0.2) / count))
        courses = max(round((spring - sill) / 0.42), 1)
        for i, side in product(range(courses), (-1, 1)):
            rise, reach = (spring - sill) / courses, 0.3 + 0.14 * (i % 2)
            places.append(at(0, sill + (i + 0.5) * rise, z + side * (half - 0.05 + reach / 2)))
            sizes.append((depth + 0.08, rise, reach))
    return [*parts, stones(places, sizes, trim, random, 0.02)]


def column(height: float, radius: float, material: Material) -> list[Mesh]:
    """With a base and a capital."""
    r, h = radius, height
    shaft = [(1.35 * r, 0.24), (1.4 * r, 0.32), (1.25 * r, 0.4), (r, 0.46)]
    shaft += [(r * (1 - 0.1 * t), 0.5 + t * (h - 1.1)) for t in np.linspace(0, 1, 6)]
    shaft += [(1.1 * r, h - 0.55), (0.92 * r, h - 0.48), (1.05 * r, h - 0.35), (1.45 * r, h - 0.18)]
    plinth = prism([(1.5 * r, -0.05), (1.5 * r, 0.2), (1.4 * r, 0.25), (0, 0.25)], material)
    return [
        plinth,
        lathe(shaft, material, 16),
        box((-1.5 * r, h - 0.2, -1.5 * r), (1.5 * r, h, 1.5 * r), material),
    ]
