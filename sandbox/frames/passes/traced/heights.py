"""A scene's terrain as a height field."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import distance_transform_edt

from kernels.arrays import Array
from kernels.bvh.rays import MISS, Hits, Rays, World
from kernels.bvh.traverse import trace_closest
from kernels.core.geometry import BAKED
from kernels.core.heights import HOLE, HeightField
from kernels.lighting.overhead import Grid, drop_rays, note_landings
from sandbox.device.scene import MIN_SIZE, DeviceScene
from sandbox.errors import InputError
from sandbox.frames.passes.base import frame_pass
from sandbox.frames.shot import Shot
from sandbox.scene import checks
from sandbox.scene.scene import Scene
from sandbox.scene.tags import tags_of
from sandbox.streaming.resident import Resident

_FEWEST_CELLS, _MOST_CELLS = 64, 2048  # along the longer side
_MOST_SAMPLED = 64  # instances whose triangles suggest the size of a cell


@frame_pass
def height_field(
    shot: Shot, *, tags: str | Sequence[str] | None = "terrain", cell: float | None = None
) -> HeightField | None:
    """The top of the still instances that have one of the `tags`, or of all of them; None if there are none.

    It is made once, whatever is resident. A `cell` is so many metres wide: by default as wide as the
    triangles, so that a terrain on a regular grid is kept exactly. A side has at most 2,048 cells.
    """
    names = None if tags is None else checks.items([tags] if isinstance(tags, str) else tags, "tags", str)
    if cell is not None:
        cell = checks.number(cell, "a height field's cell", 1e-9)
    key = f"height field of {names} by {cell}"
    if key not in shot.scene.derived:
        scene = shot.streamer.catalog.pieces.scene if shot.streamer else shot.source
        shot.scene.derived[key] = _survey(scene, _chosen(shot, scene, names), shot.scene.origin, cell)
    if field := shot.scene.derived[key]:
        shot.count_bytes("height field" if names == ("terrain",) else key, field.nbytes)
    return field


def _chosen(shot: Shot, scene: Scene, names: tuple[str, ...] | None) -> np.ndarray:
    count = len(scene.drawn)
    chosen = scene.drawn & ~shot.scene.shapes.moving[:count]
    if names is not None:
        known = shot.streamer.catalog.tags if shot.streamer else tags_of(scene)
        if unknown := set(names) - {"terrain", *known}:
            raise InputError(f"{scene.name} has no tag {min(unknown)!r}; it has {', '.join(sorted(known))}")
        chosen &= np.any([np.zeros(count, bool), *(known[n][:count] for n in names if n in known)], axis=0)
    return np.flatnonzero(chosen)


def _survey(scene: Scene, chosen: np.ndarray, origin: np.ndarray, cell: float | None) -> HeightField | None:
    if len(chosen) == 0:
        return None
    used, instance_mesh = np.unique(scene.instance_mesh[chosen], return_inverse=True)
    part = Scene([scene.meshes[mesh] for mesh in used], instance_mesh, scene.transforms[chosen])
    low, high = part.bounds - origin
    extent = (high - low)[::2]
    if extent.min() < MIN_SIZE:
        return None
    counts = _cell_counts(part, extent, cell)
    uploaded, step = DeviceScene(part, origin), extent / counts
    world, top = Resident(uploaded).world, high[1] + 0.01 * uploaded.size
    lines = [np.linspace(low[2 * axis], high[2 * axis], counts[axis] + 1) for axis in range(2)]
    middles = [(line[1:] + line[:-1]) / 2 for line in lines]
    albedos, owners = _look_down(uploaded, world, middles, top, step.max())
    for line in lines:  # or rounding would decide whether the outermost rays land
        line[[0, -1]] += np.array([1, -1]) * 2.0**-21 * np.abs(line).max()
    found, landed = _look_down(uploaded, world, lines, top, step.max())
    missed = landed == HOLE
    holes = (owners == HOLE) | missed[1:, 1:] | missed[1:, :-1] | missed[:-1, 1:] | missed[:-1, :-1]
    if holes.all():
        return None
    heights = found[..., 3][
        tuple(distance_transform_edt(missed, return_distances=False, return_indices=True))
    ]
    return HeightField.of(low[::2], step, heights, np.where(holes, HOLE, chosen[owners]), albedos[..., :3])


def _cell_counts(part: Scene, extent: np.ndarray, cell: float | None) -> np.ndarray:
    counts = np.maximum(np.round(extent / (cell or _usual_width(part))), 1)
    if cell is None:  # by a whole factor, which keeps a regular grid's edges
        counts *= np.ceil(_FEWEST_CELLS / counts.max())
    return np.ceil(counts * min(_MOST_CELLS / counts.max(), 1)).clip(1, _MOST_CELLS).astype(int)


def _usual_width(part: Scene) -> float:
    """Of a square of two middling triangles, as they are seen from above."""
    areas = []
    for instance in range(0, len(part.drawn), -(-len(part.drawn) // _MOST_SAMPLED)):
        mesh = part.meshes[part.instance_mesh[instance]]
        a, b, c = (mesh.positions @ part.transforms[instance, 0:3:2, :3].T)[mesh.triangles.T]
        areas.append(np.abs((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]))
    squares = np.concatenate(areas)
    return float(np.sqrt(np.median(squares[squares > 0]))) if squares.any() else np.inf


def _look_down(
    scene: DeviceScene, world: World, lines: list[np.ndarray], top: float, width: float
) -> tuple[np.ndarray, np.ndarray]:
    """Where the lines cross: the albedo and the height, and the instance or HOLE."""
    shape = len(lines[1]), len(lines[0])
    count = shape[0] * shape[1]
    rays, hits, found = Rays.of_size(count), Hits.of_size(count), Array(count, width=4)
    drop_rays(Grid(Array.of(lines[0]), Array.of(lines[1]), shape[1], count), top, rays)
    trace_closest(world, rays, count, False, hits)
    note_landings(world, hits, count, width, found)
    triangles, instances = hits.places.read().view(np.int32)[:, 3], hits.instances.read()
    baked = scene.shapes.owners[np.searchsorted(scene.shapes.first_triangles, triangles, "right") - 1]
    owners = np.where(triangles == MISS, HOLE, np.where(instances == BAKED, baked, instances))
    return found.read().reshape(*shape, 4), owners.reshape(shape)
