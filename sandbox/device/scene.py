"""All of a scene's device data, made once and freed with the scene."""

from collections.abc import Callable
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
from kernels.lighting.lights import Emitters
from kernels.raster.clusters import DrawList, cluster_bounds, cluster_counts
from kernels.raster.culling import Choice
from kernels.raster.motion import Past
from kernels.raster.triangles import ALL_BUT_GLASS, ALL_GLASS, NOTHING
from sandbox.device.boxes import centres_and_halves, hulls_of, moved_boxes
from sandbox.device.emitters import glowing, upload_emitters
from sandbox.device.geometry import upload_geometry
from sandbox.device.impostors import ImpostorBaker
from sandbox.device.materials import upload_materials
from sandbox.device.shapes import plan_shapes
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
        self.past: Past | None = None  # if anything has moved since the last frame
        self.materials = upload_materials(scene.materials)
        self.derived: dict[str, Any] = {}  # what higher layers make from this, to share its lifetime
        self._upload_shapes()
        self.full_shading_bytes = self.shading_bytes  # before any coarser levels
        if any(mesh.ray_mesh or (scene.animation and mesh.levels) for mesh in self.shapes.meshes):
            self.add_levels()

    def _check_count(self, triangles: int) -> None:
        if triangles > MAX_DRAWN_TRIANGLES:
            limit = f"the limit is {MAX_DRAWN_TRIANGLES:,}"
            raise InputError(f"{self.name} has {triangles:,} triangles over all instances; {limit}")

    def check_reach(self, places: np.ndarray) -> None:
        if not np.abs(places).max(initial=0) <= MAX_SIZE:
            raise InputError(f"the animation of {self.name} takes something over {MAX_SIZE:g} m away")

    def _upload_shapes(self) -> None:
        shapes = self.shapes
        self.geometry = upload_geometry(shapes, self._materials)
        self._clusters = cluster_bounds(self.geometry, shapes.first_triangles, shapes.triangle_counts)
        counts = cluster_counts(shapes.triangle_counts)
        self._first_clusters = np.cumsum(counts) - counts
        self.boxes = hulls_of(self._clusters, self._first_clusters)  # of shapes, in their own spaces
        self._forget("levels", "draw_list", "hulls", "_has_glass", "impostor_baker")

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
        return moved_boxes(self.boxes.take(shapes, axis=0), transforms, baked)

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
        return upload_emitters(self.shapes, self._materials, self._posed_positions())

    def _posed_positions(self) -> dict[int, np.ndarray]:
        """Of emissive shapes that have been deformed, in their meshes' spaces."""
        return {}

    @cached_property
    def levels(self) -> Levels:
        s = self.shapes
        table = np.stack([s.first_triangles, s.triangle_counts, self._first_clusters, s.coarser], axis=1)
        full = int(s.triangle_counts[: len(s.chains)].sum())
        return Levels(Array.of(table, np.int32), Array.of(s.errors), Array.of(s.stretches), full)

    @cached_property
    def draw_list(self) -> DrawList:
        order = np.argsort(self.shapes.of_instance, kind="stable")
        self._draw_of = np.empty_like(order)
        self._draw_of[order] = np.arange(len(order))
        # An authored level may have more triangles than the one before it.
        counts = self.shapes.triangle_counts[self.shapes.chains].max(axis=1)[self.shapes.of_instance[order]]
        sources, boxes = self._draw_rows(order)
        draws = DrawList(
            count=len(order),
            sources=Array.of(sources, np.int32),
            draws=Array(len(order), np.int32, 4),
            first_numbers=Array.of(np.cumsum(counts) - counts, np.uint32),
            draw_boxes=Array.of(boxes),
            cluster_boxes=Array.of(centres_and_halves(self._clusters)),
            cluster_total=int(cluster_counts(counts).sum()),
            levels=self.levels,
            reach=self.size / 2,
        )
        draws.impostors = self.impostor_baker
        return draws

    @cached_property
    def impostor_baker(self) -> ImpostorBaker:
        return ImpostorBaker(self.shapes, self.geometry, self.materials, self.boxes)

    def draws_of(self, instances: np.ndarray) -> np.ndarray:
        _ = self.draw_list
        return self._draw_of[instances]

    def choose(
        self,
        instances: ArrayLike | None = None,
        least_pixels: float = 0,
        glass: bool = True,
        opaque: bool = True,
    ) -> Choice:
        """What a rasteriser is to take, good until instances are added.

        `instances` are numbers or a mask. Those whose boxes look smaller than `least_pixels` are left out.
        """
        choice = Choice(NOTHING if glass and opaque else ALL_GLASS if opaque else ALL_BUT_GLASS, least_pixels)
        if instances is not None or not opaque:
            given = np.asarray(np.arange(len(self.shapes.present)) if instances is None else instances)
            taken = np.zeros(len(self.shapes.present), bool)
            taken[given if given.dtype == bool else given.astype(int)] = True
            if not opaque:
                taken &= self._has_glass[self.shapes.of_instance] & glass
            draws = self.draws_of(np.flatnonzero(taken))
            choice.listed, choice.count, choice.draws = True, len(draws), Array.of(draws, np.int32)
        return choice

    @cached_property
    def _has_glass(self) -> np.ndarray:
        """For each shape at full detail: whether any of its levels has."""
        own = np.array([any(m.transmission > 0 for m in mesh.materials) for mesh in self.shapes.meshes])
        return own[self.shapes.chains].any(axis=1)

    def _draw_rows(self, instances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        s, sources = self.shapes, np.empty((len(instances), 4), np.int32)
        baked, shown = s.baked[instances], s.present[instances] & s.drawn[instances]
        sources[:, 0], sources[:, 1] = np.where(baked, BAKED, instances), instances
        sources[:, 2] = sources[:, 3] = np.where(shown, s.at_level(instances, s.finest[instances]), NO_SHAPE)
        hulls = self.hulls.take(s.of_instance[instances], axis=0)
        return sources, centres_and_halves(moved_boxes(hulls, s.transforms.take(instances, axis=0), baked))

    @cached_property
    def hulls(self) -> np.ndarray:
        """For each shape at full detail, the box around all its levels."""
        return self._hulls_of(np.arange(len(self.shapes.chains)))

    def _hulls_of(self, shapes: np.ndarray) -> np.ndarray:
        boxes = self.boxes[self.shapes.chains[shapes]]
        return np.stack([boxes[:, :, 0].min(axis=1), boxes[:, :, 1].max(axis=1)], axis=1)

    @property
    def shading_bytes(self) -> int:
        """Of the triangles, attributes and textures that the rasteriser and the rays both shade from."""
        arrays = [*vars(self.geometry).values(), self.materials.textures.texels]
        return sum(array.nbytes for array in arrays if isinstance(array, Array))


def _tell_listeners(done: int, total: int) -> None:
    for listener in level_listeners:
        listener(done, total)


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
