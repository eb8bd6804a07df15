"""Ray queries against a scene, NumPy in and out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array, empty_table
from kernels.bvh.queries import NO_DIRECTION, NOT_FINITE, Described, Given, describe_hits, prepare_rays
from kernels.bvh.rays import Hits, Rays, World
from kernels.bvh.traverse import trace_any, trace_closest
from kernels.runtime import device
from sandbox.device.backend import use_backend
from sandbox.device.scene import DeviceScene, on_device
from sandbox.errors import InputError
from sandbox.scene.scene import Scene
from sandbox.streaming.resident import all_resident

_NOT_FINITE = "origins and directions must be finite, and max_t must not be NaN"


@dataclass(frozen=True)
class Intersections:
    """A row for each ray. A miss has `t` inf, and instance and triangle -1."""

    t: np.ndarray  # the hit is at origin + t x direction: a distance, if directions are a unit long
    instance: np.ndarray
    triangle: np.ndarray  # into the triangles of the instance's mesh
    barycentrics: np.ndarray  # the weights of its second and third corners

    @property
    def hit(self) -> np.ndarray:
        return self.instance >= 0


class RayCaster:
    """Builds the scene's BVH. Rays meet both sides of a surface, and pass through what alpha cuts out.

    In a scene over 4 km wide, hits are most precise around the point `near`.
    """

    def __init__(self, scene: Scene, *, backend: str = "auto", near: ArrayLike | None = None) -> None:
        use_backend(backend)
        uploaded = on_device(scene, near)
        resident = all_resident(uploaded)
        self.blas_bytes, self.top_bytes = resident.blas_bytes, resident.top_bytes
        self._aim_at(uploaded, resident.world)

    @classmethod
    def over(cls, uploaded: DeviceScene, world: World) -> "RayCaster":
        """Against a BVH that is already built."""
        caster = cls.__new__(cls)
        caster._aim_at(uploaded, world)
        return caster

    def _aim_at(self, uploaded: DeviceScene, world: World) -> None:
        self._world, shapes = world, uploaded.shapes
        self._frame = Array.of(np.array([uploaded.origin, np.full(3, uploaded.radius)]), np.float64)
        self._first_triangles = Array.of(shapes.first_triangles, np.int32)
        self._owners = Array.of(np.stack([shapes.owners, shapes.flipped], axis=1), np.int32)
        self._buffers = _Buffers(0)

    def intersect(
        self, origins: ArrayLike, directions: ArrayLike, max_t: ArrayLike = np.inf
    ) -> Intersections:
        """The closest hits with 0 < t < max_t. Origins and directions are (n, 3), or one (3,) for all."""
        count, table = _ray_table(origins, directions, max_t)
        t, weights = empty_table((count,), np.float32), empty_table((count, 2), np.float32)
        columns = (
            t.view(np.int32),
            empty_table((count,), np.int32),
            empty_table((count,), np.int32),
            weights,
        )
        owners = self._first_triangles, self._owners, self._owners.length
        for part, size, b in self._batches(count, table):
            parts = [column[part] for column in columns]
            described = [Array.over(values, fill=False) for values in parts]
            trace_closest(self._world, b.rays, size, False, b.hits)
            describe_hits(b.hits, b.scales, *owners, size, Described(*described))
            for array, values in zip(described, parts, strict=True):
                array.read_into(values)
        return Intersections(t, *columns[1:])

    def occluded(self, origins: ArrayLike, directions: ArrayLike, max_t: ArrayLike = np.inf) -> np.ndarray:
        """Whether each ray meets anything with 0 < t < max_t."""
        count, table = _ray_table(origins, directions, max_t)
        blocked = empty_table((count,), np.int32)
        for part, size, b in self._batches(count, table):
            trace_any(self._world, b.rays, size, b.hits.instances)
            b.hits.instances.read_into(blocked[part])
        return blocked.astype(bool)

    def _batches(self, count: int, table: list[np.ndarray]) -> Iterator[tuple[slice, int, "_Buffers"]]:
        most = min(
            max(count, 1), device.pick(cpu=2**15 * device.threads, gpu=2**21)
        )  # the CPU's stay in its cache
        if self._buffers.size < most:
            self._buffers = _Buffers(most)
        b, faults = self._buffers, Array.of([count, count], np.int32)
        for first in range(0, count, most):
            part, size = slice(first, first + most), min(most, count - first)
            o, d, t = (
                Array.over(np.ascontiguousarray(rows if len(rows) == 1 else rows[part])) for rows in table
            )
            given = Given(o, d, t, o.length - 1, d.length - 1, t.length - 1)
            prepare_rays(given, self._frame, size, first, b.rays, b.scales, faults)
            firsts = faults.read()
            if firsts[NOT_FINITE] < count:
                raise InputError(_NOT_FINITE)
            if firsts[NO_DIRECTION] < count:
                raise InputError(f"the direction of ray {firsts[NO_DIRECTION]} is zero")
            yield part, size, b


class _Buffers:
    def __init__(self, size: int) -> None:
        self.size, self.scales = size, Array(size, width=2)
        self.rays, self.hits = Rays.of_size(size), Hits.of_size(size)


def _ray_table(origins: ArrayLike, directions: ArrayLike, max_t: ArrayLike) -> tuple[int, list[np.ndarray]]:
    """The count of rays, and their origins, directions and lengths: a row for each, or one for all."""
    try:
        starts, steps = np.atleast_2d(origins, directions)
        count, _ = np.broadcast_shapes(starts.shape, steps.shape)
        lengths = np.atleast_1d(np.minimum(max_t, np.float64(2e30)))
        np.broadcast_to(lengths, count)
        if starts.shape[1] != 3 or steps.shape[1] != 3:
            raise ValueError
        if any(values.dtype.kind not in "iuf" for values in (starts, steps, lengths)):
            raise TypeError
    except (ValueError, TypeError):
        raise InputError(
            "origins and directions must be numbers of shape (n, 3) or (3,), and max_t (n,) or one number"
        ) from None
    if np.isnan(lengths).any():
        raise InputError(_NOT_FINITE)
    kind = np.float32 if starts.dtype == steps.dtype == np.float32 else np.float64
    return count, [
        starts.astype(kind, copy=False),
        steps.astype(kind, copy=False),
        lengths.astype(np.float64),
    ]
