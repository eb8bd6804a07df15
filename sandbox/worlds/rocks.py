"""Boulders and crags: closed, welded surfaces with smooth normals."""

from functools import cache

import numpy as np

from sandbox.scene.mesh import Mesh
from sandbox.worlds.chance import ramp
from sandbox.worlds.palette import Palette
from sandbox.worlds.shapes import unit


def boulder(name: str, palette: Palette, random: np.random.Generator) -> Mesh:
    """About a metre in radius, around the origin."""
    directions, triangles = _sphere(14)
    positions = directions * _chiselled(directions, 22, random) * (1.1, 0.75, 0.9)
    positions += 0.02 * directions * _waves(positions, 5, random)[:, None]
    return _rock(name, positions, triangles, 0.5, palette, random)


def crag(name: str, palette: Palette, random: np.random.Generator) -> Mesh:
    """A stack of bedded rock within a metre of the Y axis, whose lower part belongs underground."""
    directions, triangles = _sphere(48)
    positions = directions * _chiselled(directions, 30, random)
    positions[:, 1] = np.sign(positions[:, 1]) * np.abs(positions[:, 1]) ** 0.8 * random.uniform(1.05, 1.7)
    positions[:, 1] *= np.where(positions[:, 1] < 0, 0.5, 1 + 0.17 * _waves(positions * (1, 0, 1), 5, random))
    clefts = np.abs(_waves(positions * (1, 0.12, 1), 5, random))
    beds = np.tanh(3 * _waves(positions * (0.06, 1, 0.06), 15, random))
    swell = 0.2 * np.minimum(clefts, 1.2) + 0.03 * beds - 0.12 * positions[:, 1]
    swell += 0.03 * np.abs(_waves(positions * (1, 0.4, 1), 15, random))
    positions[:, ::2] *= 1 + swell[:, None]
    positions += 0.005 * directions * _waves(positions, 40, random)[:, None]
    positions /= np.hypot(positions[:, 0], positions[:, 2]).max()
    return _rock(
        name, positions, triangles, 1.6, palette, random, 0.45 + 0.35 * ramp(clefts, 0, 0.7) + 0.07 * beds
    )


def _rock(
    name: str,
    positions: np.ndarray,
    triangles: np.ndarray,
    repeats: float,
    palette: Palette,
    random: np.random.Generator,
    shade: np.ndarray | float = 0.7,
) -> Mesh:
    a, b, c = positions[triangles].transpose(1, 0, 2)
    normals = np.zeros_like(positions)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    normals = unit(normals)
    colours = np.outer(shade * (1 + 0.07 * _waves(positions, 7, random)), palette.stone)
    moss = 0.8 * ramp(normals[:, 1] + 0.13 * _waves(positions, 6, random), 0.75, 1.05)
    colours += (0.8 * palette.meadow - colours) * moss[:, None]
    # One slanted projection needs no seams, and where it stretches it looks like bedding.
    uvs = repeats * positions @ np.array([[0.8, 0.35], [0, -1.1], [0.6, -0.45]])
    return Mesh(positions, triangles, palette.rock, None, normals, uvs, np.clip(colours, 0, 1), name)


def _chiselled(directions: np.ndarray, cuts: int, random: np.random.Generator) -> np.ndarray:
    """(n, 1) radii of a ball that random planes have cut, with slightly rounded edges."""
    nearness = directions @ unit(random.normal(size=(cuts, 3))).T / random.uniform(0.68, 0.95, cuts)
    return (1 + (np.maximum(nearness, 0) ** 32).sum(axis=1, keepdims=True)) ** (-1 / 32)


def _waves(positions: np.ndarray, frequency: float, random: np.random.Generator) -> np.ndarray:
    """Solid noise of about unit variance."""
    ways = unit(random.normal(size=(12, 3))) * frequency * random.uniform(0.6, 1.6, (12, 1))
    return np.sin(positions @ ways.T + random.uniform(0, 2 * np.pi, 12)).sum(axis=1) / np.sqrt(6)


@cache
def _sphere(steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The unit vectors and triangles of a cube whose faces are grids."""
    u, v = np.mgrid[: steps + 1, : steps + 1]
    faces = [np.dstack([u * 0 + steps, u, v]), np.dstack([u * 0, v, u])]
    lattice = np.array([np.roll(face, axis, axis=2) for face in faces for axis in range(3)]).reshape(-1, 3)
    _, first, index = np.unique(lattice @ (steps + 1) ** np.arange(3), return_index=True, return_inverse=True)
    grid = index.reshape(6, steps + 1, steps + 1)
    a, b, c, d = grid[:, :-1, :-1], grid[:, 1:, :-1], grid[:, 1:, 1:], grid[:, :-1, 1:]
    directions = unit(np.tan((lattice[first] / steps - 0.5) * np.pi / 2))
    return directions, np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
