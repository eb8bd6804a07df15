"""Ray queries against a scene, NumPy in and out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array
from kernels.bvh.queries import describe_hits, prepare_rays
from kernels.bvh.rays import Hits, Rays, World
from kernels.bvh.traverse import trace_any, trace_closest
from kernels.runtime import device
from sandbox.device.backend import use_backend
from sandbox.device.scene import DeviceScene, on_device
from sandbox.errors import InputError
from sandbox.scene.scene import Scene
from sandbox.streaming.resident import all_resident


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
        table = _ray_table(origins, directions, max_t)
        numbers, reals = np.empty((len(table[0]), 2), np.int32), np.empty((len(table[0]), 3), np.float32)
        for part, count, b in self._batches(*table):
            trace_closest(self._world, b.rays, count, False, b.hits)
            shapes = self._owners.length
            describe_hits(
                b.hits, b.scales, self._first_triangles, self._owners, shapes, count, b.numbers, b.reals
            )
            b.numbers.read_into(numbers[part])
            b.reals.read_into(reals[part])
        return Intersections(
            np.where(numbers[:, 0] < 0, np.inf, reals[:, 0]), numbers[:, 0], numbers[:, 1], reals[:, 1:]
        )

    def occluded(self, origins: ArrayLike, directions: ArrayLike, max_t: ArrayLike = np.inf) -> np.ndarray:
        """Whether each ray meets anything with 0 < t < max_t."""
        table = _ray_table(origins, directions, max_t)
        blocked = np.empty(len(table[0]), np.int32)
        for part, count, b in self._batches(*table):
            trace_any(self._world, b.rays, count, b.hits.instances)
            b.hits.instances.read_into(blocked[part])
        return blocked.astype(bool)

    def _batches(
        self, origins: np.ndarray, directions: np.ndarray, lengths: np.ndarray
    ) -> Iterator[tuple[slice, int, "_Buffers"]]:
        size = min(max(len(origins), 1), device.pick(cpu=2**16, gpu=2**21))  # the CPU's stay in its cache
        if self._buffers.size < size:
            self._buffers = _Buffers(size)
        b = self._buffers
        for first in range(0, len(origins), size):
            part = slice(first, first + size)
            b.origins.write(origins[part])
            b.directions.write(directions[part])
            b.lengths.write(lengths[part])
            count = len(lengths[part])
            prepare_rays(b.origins, b.directions, b.lengths, self._frame, count, first, b.rays, b.scales)
            yield part, count, b


class _Buffers:
    def __init__(self, size: int) -> None:
        self.size = size
        self.origins, self.directions = Array(size, np.float64, 3), Array(size, np.float64, 3)
        self.lengths, self.scales = Array(size, np.float64), Array(size, width=2)
        self.rays = Rays.of_size(size)
        self.hits = Hits.of_size(size)
        self.numbers, self.reals = Array(size, np.int32, 2), Array(size, width=3)


def _ray_table(
    origins: ArrayLike, directions: ArrayLike, max_t: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    try:
        starts, steps = np.broadcast_arrays(np.atleast_2d(origins), np.atleast_2d(directions))
        if starts.ndim != 2 or np.shape(origins)[-1:] != (3,) or np.shape(directions)[-1:] != (3,):
            raise ValueError
        lengths = np.broadcast_to(np.minimum(max_t, np.float64(1e30)), len(starts))
        if any(values.dtype.kind not in "iuf" for values in (starts, steps, lengths)):
            raise TypeError
        finite = np.isfinite(starts).all() and np.isfinite(steps).all()
    except (ValueError, TypeError):
        raise InputError(
            "origins and directions must be numbers of shape (n, 3) or (3,), and max_t (n,) or one number"
        ) from None
    if not finite or np.isnan(lengths).any():
        raise InputError("origins and directions must be finite, and max_t must not be NaN")
    still = (steps[:, 0] == 0) & (steps[:, 1] == 0) & (steps[:, 2] == 0)
    if still.any():
        raise InputError(f"the direction of ray {still.argmax()} is zero")
    return starts, steps, lengths
