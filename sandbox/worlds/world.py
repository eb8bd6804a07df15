"""A generated scene, which also knows its ground and its ways."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sandbox.errors import InputError
from sandbox.scene.camera import Camera, Point
from sandbox.scene.checks import freeze
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene
from sandbox.worlds.chance import Chance
from sandbox.worlds.grid import Grid

EYE = 1.7


@dataclass(frozen=True, eq=False)
class Ground:
    """What remains of the land once a world is built."""

    chance: Chance
    grid: Grid
    heights: np.ndarray
    clearance: np.ndarray  # to the nearest road, building or crag
    villages: np.ndarray
    walk: np.ndarray
    house_walk: np.ndarray
    home: np.ndarray  # the first village's frame
    paving: np.ndarray  # (n, 2, 2): in that frame, the lowest and highest (x, z) of its paved rectangles
    swarm_walk: np.ndarray | None = None

    def height(self, x: ArrayLike, z: ArrayLike) -> np.ndarray:
        return self.grid.sample(self.heights, x, z)


class World(Scene):
    size: float  # metres across, centred on the origin
    villages: np.ndarray  # (n, 3): the middles of their squares, the nearest to the origin first
    walk: np.ndarray  # (n, 3) waypoints at eye height, along the roads
    house_walk: np.ndarray  # likewise, from the street into a house
    swarm_walk: np.ndarray | None  # and through the swarm, if there is one

    def __init__(
        self,
        meshes: Sequence[Mesh],
        instance_mesh: np.ndarray,
        transforms: np.ndarray,
        tags: Mapping[str, np.ndarray],
        cameras: Sequence[Camera],
        name: str,
        ground: Ground,
        **options: Any,
    ) -> None:
        super().__init__(meshes, instance_mesh, transforms, cameras=cameras, name=name, tags=tags, **options)
        self.ground, self.size = ground, 2 * ground.grid.half
        self.villages, self.walk, self.house_walk = ground.villages, ground.walk, ground.house_walk
        self.swarm_walk = ground.swarm_walk

    def height(self, x: ArrayLike, z: ArrayLike) -> np.ndarray:
        """The terrain's Y, exactly on its triangles. Beyond the world's edge it is that of the edge."""
        try:
            xs, zs = np.broadcast_arrays(np.asarray(x, float), np.asarray(z, float))
        except (TypeError, ValueError):
            raise InputError("x and z must be numbers, or arrays whose shapes broadcast") from None
        if not (np.isfinite(xs).all() and np.isfinite(zs).all()):
            raise InputError("x and z must be finite")
        return self.ground.height(xs, zs)

    def extended(
        self,
        meshes: Sequence[Mesh],
        instance_mesh: np.ndarray,
        transforms: np.ndarray,
        tags: Mapping[str, np.ndarray],
        drawn: ArrayLike = True,
        traced: ArrayLike = True,
        **changes: Any,
    ) -> "World":
        """With more instances after its own, and some of the constructor's other arguments changed."""

        def masks(own: ArrayLike, added: ArrayLike) -> np.ndarray:
            return np.r_[np.broadcast_to(own, len(self.transforms)), np.broadcast_to(added, len(transforms))]

        numbers = {mesh: i for i, mesh in enumerate(dict.fromkeys((*self.meshes, *meshes)))}
        kept = {
            name: getattr(self, name)
            for name in ("cameras", "name", "ground", "lights", "animation", "effects")
        }
        return World(
            list(numbers),
            np.r_[self.instance_mesh, np.array([numbers[mesh] for mesh in meshes])[instance_mesh]],
            freeze(np.concatenate([self.transforms, transforms])),
            {tag: masks(self.tags.get(tag, False), tags.get(tag, False)) for tag in {**self.tags, **tags}},
            drawn=masks(self.drawn, drawn),
            traced=masks(self.traced, traced),
            **kept | changes,
        )


def checked_world(world: object) -> World:
    if not isinstance(world, World):
        raise InputError(f"expected a World from open_world, not {type(world).__name__}")
    return world


def camera_in(frame: np.ndarray, eye: Point, target: Point, fov: float) -> Camera:
    return Camera(tuple((frame @ (*eye, 1))[:3]), tuple((frame @ (*target, 1))[:3]), fov)
