"""Makes a height field of some of a scene's instances, by casting rays at them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import distance_transform_edt

from kernels.arrays import Array
from kernels.bvh.rays import MISS, Hits, Rays, World
from kernels.bvh.traverse import trace_closest
from kernels.core.geometry import BAKED
from kernels.core.heights import HOLE, STEEP, HeightField
from kernels.lighting.overhead import load_rays, note_landings
from kernels.runtime import FAR
from sandbox.device.scene import MIN_SIZE, DeviceScene
from sandbox.scene.scene import Scene
from sandbox.streaming.resident import Resident

_FEWEST_CELLS, _MOST_CELLS = 64, 2048  # along the longer side
_MOST_SAMPLED = 64  # instances whose triangles suggest the size of a cell
_DOWN = (0, -1, 0)

# From x, y and z, along directions, so far. Gives the albedo with the height, and the instance or HOLE.
Cast = Callable[[list[ArrayLike], ArrayLike, float], tuple[np.ndarray, np.ndarray]]


def survey(scene: Scene, chosen: np.ndarray, origin: np.ndarray, cell: float | None) -> HeightField | None:
    """None if the chosen instances cover no cell."""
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
    cast, top = partial(_cast, uploaded, Resident(uploaded).world, step.max()), high[1] + 0.01 * uploaded.size
    xs, zs = (np.linspace(low[2 * axis], high[2 * axis], counts[axis] + 1) for axis in range(2))
    middles = np.meshgrid(xs[:-1] + step[0] / 2, zs[:-1] + step[1] / 2)
    tops, owners = cast([middles[0], top, middles[1]], _DOWN, FAR)
    for line in (xs, zs):  # or rounding would decide whether the outermost rays land
        line[[0, -1]] += np.array([1, -1]) * 2.0**-21 * np.abs(line).max()
    found, landed = cast([xs, top, zs[:, None]], _DOWN, FAR)
    holes = (owners == HOLE) | _corners(landed == HOLE).any(axis=0)
    if holes.all():
        return None
    nearest = distance_transform_edt(landed == HOLE, return_distances=False, return_indices=True)
    heights, albedos = found[..., 3][tuple(nearest)], tops[..., :3]
    sides = _sides(cast, middles, step, _corners(heights), albedos)
    return HeightField.of(low[::2], step, heights, np.where(holes, HOLE, chosen[owners]), albedos, sides)


def _corners(table: np.ndarray) -> np.ndarray:
    return np.stack([table[:-1, :-1], table[:-1, 1:], table[1:, :-1], table[1:, 1:]])


def _sides(
    cast: Cast, middles: Sequence[np.ndarray], step: np.ndarray, corners: np.ndarray, tops: np.ndarray
) -> np.ndarray | None:
    """The albedos that level rays find halfway up the steep cells, since a wall is seldom like its roof."""
    steep = np.ptp(corners, axis=0) > STEEP * step.min()
    if not steep.any():
        return None
    four, reach = corners[:, steep], np.hypot(*step)
    lowest = four.argmin(axis=0)
    uphill = (
        np.stack([(1 - 2 * (lowest % 2)) * step[0], 0 * lowest, (1 - 2 * (lowest // 2)) * step[1]]) / reach
    )
    x, z = (middles[axis][steep] - 0.5 * reach * uphill[2 * axis] for axis in range(2))
    found, met = cast([x, (four.min(axis=0) + four.max(axis=0)) / 2, z], uphill.T, 2 * reach)
    sides = tops.copy()
    sides[steep] = np.where((met == HOLE)[:, None], tops[steep], found[:, :3])
    return sides


def _cell_counts(part: Scene, extent: np.ndarray, cell: float | None) -> np.ndarray:
    counts = np.maximum(np.round(extent / (cell or _usual_widths(part))), 1)
    if cell is None:  # by a whole factor, which keeps a regular grid's edges
        counts *= np.ceil(_FEWEST_CELLS / counts.max())
    return np.ceil(counts * min(_MOST_CELLS / counts.max(), 1)).clip(1, _MOST_CELLS).astype(int)


def _usual_widths(part: Scene) -> np.ndarray:
    """Of a middling triangle, in X and in Z."""
    widths = []
    for instance in range(0, len(part.drawn), -(-len(part.drawn) // _MOST_SAMPLED)):
        mesh = part.meshes[part.instance_mesh[instance]]
        widths.append(
            np.ptp((mesh.positions @ part.transforms[instance, 0:3:2, :3].T)[mesh.triangles], axis=1)
        )
    table = np.concatenate(widths)
    table = table[table.all(axis=1)]
    return np.median(table, axis=0) if len(table) else np.full(2, np.inf)


def _cast(
    scene: DeviceScene, world: World, width: float, start: list[ArrayLike], towards: ArrayLike, length: float
) -> tuple[np.ndarray, np.ndarray]:
    table = np.stack(np.broadcast_arrays(*start, length), axis=-1, dtype=np.float32)
    origins, directions = Array.of(table.reshape(-1, 4)), Array.of(np.atleast_2d(towards))
    count = origins.length
    rays, hits, found = Rays.of_size(count), Hits.of_size(count), Array(count, width=4)
    load_rays(origins, directions, directions.length - 1, count, rays)
    trace_closest(world, rays, count, False, hits)
    note_landings(world, rays, hits, count, width, found)
    triangles, instances = hits.places.read().view(np.int32)[:, 3], hits.instances.read()
    baked = scene.shapes.owners[np.searchsorted(scene.shapes.first_triangles, triangles, "right") - 1]
    owners = np.where(triangles == MISS, HOLE, np.where(instances == BAKED, baked, instances))
    return found.read().reshape(table.shape), owners.reshape(table.shape[:-1])
