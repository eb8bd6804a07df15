"""All of a scene's device data, made once and freed with the scene."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array
from kernels.core.geometry import BAKED
from kernels.raster.clusters import DrawList, cluster_bounds, cluster_counts
from sandbox.device.lights import upload_emitters
from sandbox.device.materials import upload_materials
from sandbox.device.shapes import upload_shapes
from sandbox.errors import InputError
from sandbox.scene.scene import Scene

MAX_DRAWN_TRIANGLES = 2**32 - 1
MAX_SIZE, MIN_SIZE = 1e9, 1e-6  # between these, float32 holds every product that kernels form
_CELL = 2048.0  # float32 resolves a tenth of a millimetre in such a cell


class DeviceScene:
    """Positions on the device are relative to `origin`, so that float32 serves a georeferenced model."""

    def __init__(self, scene: Scene, origin: np.ndarray) -> None:
        self.origin = origin
        self.size = float(np.linalg.norm(scene.bounds[1] - scene.bounds[0]))
        if not MIN_SIZE <= self.size <= MAX_SIZE:
            raise InputError(
                f"{scene.name} is {self.size:.3g} m across; scale it to between {MIN_SIZE:g} and {MAX_SIZE:g} m"
            )
        if scene.triangle_count > MAX_DRAWN_TRIANGLES:
            raise InputError(
                f"{scene.name} has {scene.triangle_count:,} triangles over all instances; "
                f"the limit is {MAX_DRAWN_TRIANGLES:,}"
            )
        self.shapes, self.geometry = upload_shapes(scene, origin)
        self.materials = upload_materials(scene.materials)
        self.emitters = upload_emitters(scene, self.shapes)
        self.derived: dict[str, Any] = {}  # what higher layers make from this, to share its lifetime

        shapes = self.shapes
        self._clusters = cluster_bounds(self.geometry, shapes.first_triangles, shapes.triangle_counts)
        counts = cluster_counts(shapes.triangle_counts)
        self._first_clusters = np.cumsum(counts) - counts
        low = np.minimum.reduceat(self._clusters[:, 0], self._first_clusters).astype(float)[
            shapes.of_instance
        ]
        high = np.maximum.reduceat(self._clusters[:, 1], self._first_clusters).astype(float)[
            shapes.of_instance
        ]
        linear = shapes.transforms[:, :, :3]
        centres = np.einsum("nij,nj->ni", linear, (low + high) / 2) + shapes.transforms[:, :, 3]
        halves = np.einsum("nij,nj->ni", np.abs(linear), (high - low) / 2)
        halves += 1e-6 * (np.abs(centres) + halves).max(axis=1, keepdims=True) * ~shapes.baked[:, None]
        self.instance_boxes = np.stack([centres - halves, centres + halves], axis=1)

    @cached_property
    def draw_list(self) -> DrawList:
        shapes = self.shapes
        order = np.argsort(shapes.of_instance, kind="stable")
        shape = shapes.of_instance[order]
        counts = shapes.triangle_counts[shape]
        instances = np.where(shapes.baked[order], BAKED, order)
        draws = np.stack(
            [instances, shapes.first_triangles[shape], counts, self._first_clusters[shape]], axis=1
        )
        return DrawList(
            count=len(draws),
            draws=Array.of(draws, np.int32),
            first_numbers=Array.of(np.cumsum(counts) - counts, np.uint32),
            draw_boxes=_centres_and_halves(self.instance_boxes[order]),
            cluster_boxes=_centres_and_halves(self._clusters),
            cluster_total=int(cluster_counts(counts).sum()),
        )


def _centres_and_halves(boxes: np.ndarray) -> Array:
    return Array.of(
        np.stack([boxes[:, 1] + boxes[:, 0], boxes[:, 1] - boxes[:, 0]], axis=1).reshape(-1, 3) / 2
    )


_uploaded: WeakKeyDictionary[Scene, DeviceScene] = WeakKeyDictionary()


def on_device(scene: Scene, near: ArrayLike | None = None) -> DeviceScene:
    """The scene's device data. One too large for float32 is centred on the part nearest to `near`."""
    if not isinstance(scene, Scene):
        raise InputError(
            f"expected a Scene, not {type(scene).__name__}; sandbox.load reads files and trimesh objects"
        )
    origin = scene.bounds.mean(axis=0)
    if near is not None:
        far = np.ptp(scene.bounds, axis=0) > 2 * _CELL
        origin = np.where(far, np.round(np.clip(near, *scene.bounds) / _CELL) * _CELL, origin)
    if scene not in _uploaded or not np.array_equal(_uploaded[scene].origin, origin):
        _uploaded.pop(scene, None)  # free the old copy first
        _uploaded[scene] = DeviceScene(scene, origin)
    return _uploaded[scene]
