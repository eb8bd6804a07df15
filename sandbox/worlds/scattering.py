"""Puts the user's own meshes on a world's ground."""

from dataclasses import replace

import numpy as np

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene
from sandbox.worlds.chance import MAX_SEED
from sandbox.worlds.grid import STEP
from sandbox.worlds.land import ROOM
from sandbox.worlds.placing import poses, standing
from sandbox.worlds.world import World, checked_world

MAX_INSTANCES = 5_000_000
_WIDEST = ROOM - STEP  # beyond this radius, the map of clearance cannot tell what is free


def scatter(
    world: World,
    what: Mesh | Scene,
    count: int | None = None,
    *,
    density: float | None = None,
    seed: int = 0,
    scale: float | tuple[float, float] = 1.0,
    tag: str = "scattered",
) -> World:
    """A new world with copies of a mesh or a whole scene, upright and clear of roads, buildings and crags.

    Give a `count`, or a `density` in copies for each hectare of the world. `scale` is a factor or a range.
    Copies may overlap plants, small props and each other. Each carries `tag`, and a scene's own tags.
    Copies of an animated scene stand still, and a scene's lights are not copied.
    """
    checked_world(world)
    if not isinstance(what, Mesh | Scene):
        raise InputError(f"expected a Mesh or a Scene to scatter, not {type(what).__name__}")
    if not isinstance(tag, str) or not tag:
        raise InputError(f"the tag must be a name, not {tag!r}")
    model = Scene(what) if isinstance(what, Mesh) else what
    parts = len(model.instance_mesh)
    copies = _copies(world, count, density, MAX_INSTANCES // parts)
    least, most = np.broadcast_to(checks.floats(scale, "scale", float, (), (2,)), 2)
    if not 0 < least <= most:
        raise InputError(f"scale must be above 0, or a range (low, high) of such numbers, not {scale!r}")
    random = np.random.default_rng(checks.whole(seed, "the seed", 0, MAX_SEED))

    low, high = model.bounds
    radius = np.hypot(*(high - low)[::2]) / 2
    x, z = _free_places(world, copies, most * radius, random)
    scales = random.uniform(least, most, copies)
    centred = np.eye(4)
    centred[:3, 3] = -(low[0] + high[0]) / 2, -low[1], -(low[2] + high[2]) / 2
    local = centred @ model.transforms
    places = standing(world.ground, x, z, scales * _foot(model, local, high[1] - low[1]))
    added = (poses(places, random.uniform(0, 360, copies), scales)[:, None] @ local).reshape(-1, 4, 4)

    own = {**model.tags, tag: np.ones(parts, bool)}
    tags = {name: np.tile(mask, copies) for name, mask in own.items()}
    meshes, drawn, traced = (np.tile(row, copies) for row in (model.instance_mesh, model.drawn, model.traced))
    still = [_without_rigs(mesh) for mesh in model.meshes]
    return world.extended(still, meshes, added, tags, drawn, traced)


def _without_rigs(mesh: Mesh) -> Mesh:
    """Its joints would be looked up in the pose of the world's own animation."""
    if not any(part.rig for part in (mesh, *mesh.stand_ins)):
        return mesh
    levels, ray_mesh = tuple(map(_without_rigs, mesh.levels)), mesh.ray_mesh and _without_rigs(mesh.ray_mesh)
    return replace(mesh, levels=levels, ray_mesh=ray_mesh, rig=None)


def _copies(world: World, count: int | None, density: float | None, most: int) -> int:
    if (count is None) == (density is None):
        raise InputError("give either a count or a density")
    if count is None:
        hectares = world.size**2 / 1e4
        return round(hectares * checks.number(density, "the density for each hectare", 0, most / hectares))
    return checks.whole(count, "the count", 0, most)


def _free_places(world: World, count: int, radius: float, random: np.random.Generator) -> np.ndarray:
    """Rows of x and z."""
    if radius > _WIDEST:
        raise InputError(
            f"a copy would be {2 * radius:.4g} m across, over {2 * _WIDEST:.0f} m; give a smaller scale"
        )
    grid, clearance = world.ground.grid, world.ground.clearance
    # A place lies within half a cell of a grid point, so that point needs a cell's room to spare.
    free = np.flatnonzero(
        (clearance >= radius + STEP) & grid.holds(grid.axis, grid.axis[:, None], radius + STEP)
    )
    if len(free) == 0:
        raise InputError(f"this world has no free ground for something {2 * radius:.4g} m across")
    rows, columns = np.divmod(random.choice(free, count), len(grid.axis))
    return grid.axis[np.stack([columns, rows])] + random.uniform(-STEP / 2, STEP / 2, (2, count))


def _foot(model: Scene, transforms: np.ndarray, height: float) -> float:
    """The radius of the lowest tenth. On a slope, a tree then sinks by its trunk's width, not its crown's."""
    radius = 0.0
    for index, matrix in zip(model.instance_mesh, transforms, strict=True):
        x, y, z = matrix[:3, :3] @ model.meshes[index].positions.T + matrix[:3, 3:]
        radius = np.hypot(x, z).max(where=y <= 0.1 * height + 1e-9, initial=radius)
    return radius
