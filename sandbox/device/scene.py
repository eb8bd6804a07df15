"""All of a scene's device data, made once and freed with the scene."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array
from kernels.bvh.layout import Bvh
from kernels.bvh.rays import World
from kernels.core.geometry import BAKED
from kernels.core.levels import NO_SHAPE, Levels, Residency
from kernels.core.scatter import write_at
from kernels.lighting.lights import Emitters
from kernels.raster.clusters import DrawList, cluster_bounds, cluster_counts
from sandbox.device.emitters import glowing, upload_emitters
from sandbox.device.geometry import upload_geometry
from sandbox.device.materials import upload_materials
from sandbox.device.shapes import plan_shapes, stretches
from sandbox.errors import InputError
from sandbox.scene.lod import lod_chains
from sandbox.scene.scene import Scene, checked_scene

MAX_DRAWN_TRIANGLES = 2**32 - 1
MAX_SIZE, MIN_SIZE = 1e9, 1e-6  # between these, float32 holds every product that kernels form
CELL = 2048.0  # float32 resolves a tenth of a millimetre in such a cell

# Each hears how many triangles have levels, of how many.
level_listeners: list[Callable[[int, int], None]] = []


class DeviceScene:
    """Positions on the device are relative to `origin`, so that float32 serves a georeferenced model."""

    def __init__(self, scene: Scene, origin: np.ndarray) -> None:
        self.origin, self.name, self._materials = origin, scene.name, scene.materials
        self.size = float(np.linalg.norm(scene.bounds[1] - scene.bounds[0]))
        if not MIN_SIZE <= self.size <= MAX_SIZE:
            limits = f"between {MIN_SIZE:g} and {MAX_SIZE:g} m"
            raise InputError(f"{scene.name} is {self.size:.3g} m across; scale it to {limits}")
        self._check_count(scene.triangle_count)
        self.radius = self.size / 2  # it grows when an instance is moved further out
        self.shapes, self.has_levels, self.edits = plan_shapes(scene, origin), False, 0
        self.lights = scene.lights
        self.materials = upload_materials(scene.materials)
        self.derived: dict[str, Any] = {}  # what higher layers make from this, to share its lifetime
        self._upload_shapes()
        self.full_shading_bytes = self.shading_bytes  # before any coarser levels

    def _check_count(self, triangles: int) -> None:
        if triangles > MAX_DRAWN_TRIANGLES:
            limit = f"the limit is {MAX_DRAWN_TRIANGLES:,}"
            raise InputError(f"{self.name} has {triangles:,} triangles over all instances; {limit}")

    def _upload_shapes(self) -> None:
        shapes = self.shapes
        self.geometry = upload_geometry(shapes, self._materials)
        self._clusters = cluster_bounds(self.geometry, shapes.first_triangles, shapes.triangle_counts)
        counts = cluster_counts(shapes.triangle_counts)
        self._first_clusters = np.cumsum(counts) - counts
        low = np.minimum.reduceat(self._clusters[:, 0], self._first_clusters)
        self._boxes = np.stack(
            [low, np.maximum.reduceat(self._clusters[:, 1], self._first_clusters)], axis=1
        ).astype(float)
        self._forget("levels", "draw_list")

    def _forget(self, *names: str) -> None:
        for name in names:
            vars(self).pop(name, None)

    def add_levels(self) -> None:
        """Make each shape's coarser levels, if that has not been done. Trees that are built stay valid."""
        if self.has_levels:
            return
        meshes = list(dict.fromkeys(self.shapes.meshes))
        chains = dict(zip(meshes, lod_chains(meshes, _tell_listeners), strict=True))
        self.shapes, self.has_levels = (
            self.shapes.with_levels([chains[mesh][1:] for mesh in self.shapes.meshes]),
            True,
        )
        self._upload_shapes()

    def world(self, bvh: Bvh, residency: Residency | None = None) -> World:
        """What rays meet through this BVH: without a residency, all of the scene at full detail."""
        return World(
            bvh,
            self.geometry,
            self.materials,
            self.levels,
            residency or Residency(False, Array(0, np.int32, 4)),
        )

    def boxes_of(self, shapes: np.ndarray, transforms: np.ndarray, baked: np.ndarray) -> np.ndarray:
        return _moved_boxes(self._boxes[shapes], transforms, baked)

    @cached_property
    def instance_boxes(self) -> np.ndarray:
        """At full detail."""
        return self.boxes_of(self.shapes.of_instance, self.shapes.transforms, self.shapes.baked)

    @cached_property
    def _glowing(self) -> np.ndarray:
        return glowing(self.shapes)

    @cached_property
    def glowing_instances(self) -> np.ndarray:
        return np.flatnonzero(self._glowing[self.shapes.of_instance])

    @cached_property
    def emitters(self) -> Emitters:
        return upload_emitters(self.shapes, self._materials)

    @cached_property
    def levels(self) -> Levels:
        s = self.shapes
        table = np.stack([s.first_triangles, s.triangle_counts, self._first_clusters, s.coarser], axis=1)
        full = int(s.triangle_counts[: len(s.chains)].sum())
        return Levels(Array.of(table, np.int32), Array.of(s.errors), Array.of(stretches(s.transforms)), full)

    @cached_property
    def draw_list(self) -> DrawList:
        order = np.argsort(self.shapes.of_instance, kind="stable")
        self._draw_of = np.empty_like(order)
        self._draw_of[order] = np.arange(len(order))
        counts = self.shapes.triangle_counts[self.shapes.of_instance[order]]
        sources, boxes = self._draw_rows(order)
        return DrawList(
            count=len(order),
            sources=Array.of(sources, np.int32),
            draws=Array(len(order), np.int32, 4),
            first_numbers=Array.of(np.cumsum(counts) - counts, np.uint32),
            draw_boxes=Array.of(boxes),
            cluster_boxes=Array.of(_centres_and_halves(self._clusters)),
            cluster_total=int(cluster_counts(counts).sum()),
            levels=self.levels,
        )

    def _draw_rows(self, instances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        s = self.shapes
        shape, baked = s.of_instance[instances], s.baked[instances]
        shown = np.where(s.present[instances], shape, NO_SHAPE)
        sources = np.stack([np.where(baked, BAKED, instances), instances, shown, shown], axis=1)
        used, shape = np.unique(shape, return_inverse=True)
        chains = s.chains[used]
        hulls = np.stack([self._boxes[chains, 0].min(axis=1), self._boxes[chains, 1].max(axis=1)], axis=1)
        return sources, _centres_and_halves(_moved_boxes(hulls[shape], s.transforms[instances], baked))

    @property
    def shading_bytes(self) -> int:
        """Of the triangles, attributes and textures that the rasteriser and the rays both shade from."""
        arrays = [*vars(self.geometry).values(), self.materials.textures.texels]
        return sum(array.nbytes for array in arrays if isinstance(array, Array))

    def editable(self) -> "DeviceScene":
        """A copy whose instances can be changed. It shares the meshes and textures."""
        other, s = copy.copy(self), self.shapes
        other.shapes = replace(
            s, baked=s.baked.copy(), present=s.present.copy(), transforms=s.transforms.copy()
        )
        other.geometry = replace(self.geometry, transforms=Array.of(s.transforms.reshape(-1, 4)))
        other.instance_boxes, other.derived = self.instance_boxes.copy(), {}
        other._forget("levels", "draw_list")
        return other

    def append(self, shapes: np.ndarray) -> None:
        """More instances, not present until they are placed."""
        s, count = self.shapes, len(shapes)
        self._check_count(int(s.triangle_counts[s.of_instance].sum() + s.triangle_counts[shapes].sum()))
        s.of_instance, s.transforms = (
            np.append(s.of_instance, shapes),
            np.concatenate([s.transforms, np.tile(np.eye(3, 4), (count, 1, 1))]),
        )
        s.baked, s.present = (
            np.append(s.baked, np.zeros(count, bool)),
            np.append(s.present, np.zeros(count, bool)),
        )
        self.instance_boxes = np.concatenate([self.instance_boxes, np.zeros((count, 2, 3))])
        self.geometry = replace(self.geometry, transforms=Array.of(s.transforms.reshape(-1, 4)))
        self._forget("levels", "draw_list", "glowing_instances")

    def place(self, instances: np.ndarray, transforms: np.ndarray | None) -> None:
        """Give instances (n, 3, 4) transforms from their shapes' spaces to the device's; None removes."""
        s = self.shapes
        s.present[instances], self.edits = transforms is not None, self.edits + 1
        if transforms is not None:
            s.transforms[instances], s.baked[instances] = transforms, False
            self.instance_boxes[instances] = self.boxes_of(
                s.of_instance[instances], transforms, s.baked[instances]
            )
            furthest = np.linalg.norm(np.abs(self.instance_boxes[instances]).max(axis=1), axis=1)
            self.radius = float(furthest.max(initial=self.radius))
            write_at(
                self.geometry.transforms,
                (3 * instances[:, None] + np.arange(3)).ravel(),
                transforms.reshape(-1, 4),
            )
            if "levels" in vars(self):
                write_at(self.levels.stretches, instances, stretches(transforms))
        if "draw_list" in vars(self):
            draws, (sources, boxes) = self._draw_of[instances], self._draw_rows(instances)
            write_at(self.draw_list.sources, draws, sources)
            write_at(self.draw_list.draw_boxes, (2 * draws[:, None] + np.arange(2)).ravel(), boxes)
        if self._glowing[s.of_instance[instances]].any():
            self._forget("emitters")


def _tell_listeners(done: int, total: int) -> None:
    for listener in level_listeners:
        listener(done, total)


def _moved_boxes(boxes: np.ndarray, transforms: np.ndarray, baked: np.ndarray) -> np.ndarray:
    linear, low, high = transforms[:, :, :3], boxes[:, 0], boxes[:, 1]
    centres = np.einsum("nij,nj->ni", linear, (low + high) / 2) + transforms[:, :, 3]
    halves = np.einsum("nij,nj->ni", np.abs(linear), (high - low) / 2)
    halves += 1e-6 * (np.abs(centres) + halves).max(axis=1, keepdims=True) * ~baked[:, None]
    return np.stack([centres - halves, centres + halves], axis=1)


def _centres_and_halves(boxes: np.ndarray) -> np.ndarray:
    return np.stack([boxes[:, 1] + boxes[:, 0], boxes[:, 1] - boxes[:, 0]], axis=1).reshape(-1, 3) / 2


_uploaded: WeakKeyDictionary[Scene, DeviceScene] = WeakKeyDictionary()


def on_device(scene: Scene, near: ArrayLike | None = None) -> DeviceScene:
    """The scene's device data. One too large for float32 is centred on the part nearest to `near`."""
    origin = origin_for(checked_scene(scene), near)
    if scene not in _uploaded or not np.array_equal(_uploaded[scene].origin, origin):
        _uploaded.pop(scene, None)  # free the old copy first
        _uploaded[scene] = DeviceScene(scene, origin)
    return _uploaded[scene]


def origin_for(scene: Scene, near: ArrayLike | None) -> np.ndarray:
    centre = scene.bounds.mean(axis=0)
    if near is None:
        return centre
    wide = scene.bounds[1] - scene.bounds[0] > 2 * CELL
    return np.where(wide, np.round(np.clip(near, *scene.bounds) / CELL) * CELL, centre)
