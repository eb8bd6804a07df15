"""Collects instances, and stands them on the ground."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sandbox.scene.checks import freeze
from sandbox.scene.mesh import Mesh
from sandbox.worlds.land import Land
from sandbox.worlds.shapes import points, unit
from sandbox.worlds.world import Ground

TAGS = (
    "terrain",
    "foliage",
    "tree",
    "grass",
    "building",
    "tower",
    "prop",
    "furniture",
    "lamp",
    "rock",
    "crag",
)


class Instances:
    def __init__(self) -> None:
        self._groups: dict[tuple[Mesh, str], list[np.ndarray]] = defaultdict(list)

    def add(self, mesh: Mesh, matrices: np.ndarray, tags: str) -> None:
        """One matrix or many. Tags are separated by spaces."""
        if len(matrices):
            self._groups[mesh, tags].append(matrices.reshape(-1, 4, 4))

    def add_any(self, meshes: Sequence[Mesh], picks: np.ndarray, matrices: np.ndarray, tags: str) -> None:
        """Each pick, from 0 to 1, chooses the mesh for a matrix."""
        for index, mesh in enumerate(meshes):
            self.add(mesh, matrices[(picks * len(meshes)).astype(int) == index], tags)

    def arrays(self) -> tuple[list[Mesh], np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """The meshes, and each instance's mesh, transform and tags."""
        numbers = {mesh: i for i, mesh in enumerate(dict.fromkeys(mesh for mesh, _ in self._groups))}
        counts = [sum(map(len, group)) for group in self._groups.values()]
        transforms = freeze(np.concatenate([block for group in self._groups.values() for block in group]))
        every = [*TAGS, *(tag for _, names in self._groups for tag in names.split())]
        tags = {tag: np.repeat([tag in names.split() for _, names in self._groups], counts) for tag in every}
        return list(numbers), np.repeat([numbers[mesh] for mesh, _ in self._groups], counts), transforms, tags


def poses(places: np.ndarray, turn: ArrayLike, scale: ArrayLike = 1, up: ArrayLike = (0, 1, 0)) -> np.ndarray:
    """(n, 4, 4): scale, turn about Y in degrees, lean Y towards `up`, then move."""
    angle = np.radians(np.asarray(turn, float))
    y = unit(np.broadcast_to(np.asarray(up, float), places.shape))
    z = unit(np.cross(points(np.cos(angle), 0, -np.sin(angle)), y))
    matrices = np.zeros((len(places), 4, 4))
    for column, axis in enumerate((np.cross(y, z), y, z)):
        matrices[:, :3, column] = axis * np.reshape(scale, (-1, 1))
    matrices[:, :3, 3], matrices[:, 3, 3] = places, 1
    return matrices


def standing(land: Land | Ground, x: np.ndarray, z: np.ndarray, radius: ArrayLike) -> np.ndarray:
    """(n, 3) places so low that no side of an upright foot of that radius is in the air."""
    y = land.height(x, z)
    radius = np.divide(radius, np.cos(np.pi / 8))  # an octagon around the foot
    for angle in np.arange(8) * np.pi / 4:
        y = np.minimum(y, land.height(x + np.cos(angle) * radius, z + np.sin(angle) * radius))
    return points(x, y, z)


def lying(land: Land, x: np.ndarray, z: np.ndarray, radius: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Places and up directions for wide, low things, which follow the slope and sink where it curves away."""
    r = np.asarray(radius)
    east, west, south, north = (
        land.height(x + i * r, z + j * r) for i, j in ((1, 0), (-1, 0), (0, 1), (0, -1))
    )
    y = np.minimum(land.height(x, z), np.minimum(east + west, south + north) / 2)
    return points(x, y, z), points(west - east, 2 * r, north - south)
