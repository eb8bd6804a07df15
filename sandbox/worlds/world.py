"""A generated scene, which also knows its ground and its ways."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sandbox.errors import InputError
from sandbox.scene.camera import Camera
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene
from sandbox.worlds.grid import Grid


@dataclass(frozen=True, eq=False)
class Ground:
    """What remains of the land once a world is built."""

    grid: Grid
    heights: np.ndarray
    clearance: np.ndarray  # to the nearest road, building or crag
    villages: np.ndarray
    walk: np.ndarray
    house_walk: np.ndarray

    def height(self, x: ArrayLike, z: ArrayLike) -> np.ndarray:
        return self.grid.sample(self.heights, x, z)


class World(Scene):
    size: float  # metres across, centred on the origin
    villages: np.ndarray  # (n, 3): the middles of their squares, the nearest to the origin first
    walk: np.ndarray  # (n, 3) waypoints at eye height, along the roads
    house_walk: np.ndarray  # likewise, from the street into a house

    def __init__(
        self,
        meshes: Sequence[Mesh],
        instance_mesh: np.ndarray,
        transforms: np.ndarray,
        tags: Mapping[str, np.ndarray],
        cameras: Sequence[Camera],
        name: str,
        ground: Ground,
    ) -> None:
        super().__init__(meshes, instance_mesh, transforms, cameras=cameras, name=name, tags=tags)
        self.ground, self.size = ground, 2 * ground.grid.half
        self.villages, self.walk, self.house_walk = ground.villages, ground.walk, ground.house_walk

    def height(self, x: ArrayLike, z: ArrayLike) -> np.ndarray:
        """The terrain's Y, exactly on its triangles. Beyond the world's edge it is that of the edge."""
        try:
            xs, zs = np.broadcast_arrays(np.asarray(x, float), np.asarray(z, float))
        except (TypeError, ValueError):
            raise InputError("x and z must be numbers, or arrays whose shapes broadcast") from None
        if not (np.isfinite(xs).all() and np.isfinite(zs).all()):
            raise InputError("x and z must be finite")
        return self.ground.height(xs, zs)
