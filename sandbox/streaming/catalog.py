"""The pieces that are streamed: what policies may know of them, and their moves, arrivals and removals."""

from collections.abc import Mapping
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from kernels.bvh.forest import blas_bytes
from sandbox.device.editing import EditableScene
from sandbox.device.scene import MAX_SIZE, on_device
from sandbox.device.shapes import is_flat
from sandbox.errors import InputError
from sandbox.policies.request import ABSENT, Request
from sandbox.policies.view import LodTable
from sandbox.scene import checks
from sandbox.scene.camera import Point
from sandbox.scene.pieces import Pieces, cut
from sandbox.scene.scene import Scene, affine
from sandbox.scene.tags import DEFAULT_PATTERNS, tags_of

_cuts: WeakKeyDictionary[Scene, tuple[tuple[float, int], Pieces]] = WeakKeyDictionary()


def _pieces_of(scene: Scene, tile_size: float, most_triangles: int) -> Pieces:
    """Streamers of one scene share its pieces, and so its device data."""
    key = (tile_size, most_triangles)
    if scene in _cuts and _cuts[scene][0] == key:
        return _cuts[scene][1]
    pieces = cut(scene, *key)
    if pieces.scene is not scene:  # or the cache would keep its own key alive
        _cuts[scene] = key, pieces
    return pieces


class Catalog:
    """Arrays have a row for each piece, as `policies.view.Catalog` describes them."""

    def __init__(
        self, scene: Scene, tile_size: float, most_triangles: int, tags: Mapping[str, str] | None
    ) -> None:
        self.pieces = _pieces_of(scene, tile_size, most_triangles)
        self.source, self.instance_count = self.pieces.source, len(scene.instance_mesh)
        self.tags = tags_of(self.pieces.scene, DEFAULT_PATTERNS if tags is None else tags)
        self._scene = scene
        self._table: LodTable | None = None
        # Each changed piece's transform, or None if it is removed.
        self._edits: dict[int, np.ndarray | None] = {}
        self._added = np.empty(0, int)  # for each added piece, one of the same mesh

    def upload(self, near: ArrayLike) -> None:
        """Put the pieces on the device, around this point, as they have been changed so far."""
        self.device, self._table = on_device(self.pieces.scene, near), None
        edits, self._edits = self._edits, {}
        self._posed: tuple[float, Point] | None = None
        if edits or self.pieces.scene.animation:
            self._editable().append(self._added)
        self._describe()
        for piece, transform in edits.items():
            self._place(np.array([piece]), None if transform is None else transform[None])

    def _editable(self) -> EditableScene:
        """Other streamers may share the scene as it was."""
        if not isinstance(self.device, EditableScene):
            self.device = EditableScene(self.device)
        return self.device

    def _describe(self) -> None:
        shapes = self.device.shapes
        self.bounds, self.shape = self.device.instance_boxes + self.device.origin, shapes.of_instance
        self.full_triangles = shapes.triangle_counts[: len(shapes.chains)]
        self.full_bytes = blas_bytes(self.full_triangles)

    @property
    def scale(self) -> np.ndarray:
        return self.device.shapes.stretches

    def lod_table(self) -> LodTable:
        if self._table is None:
            self.device.add_levels()
            shapes = self.device.shapes
            triangles = shapes.triangle_counts[shapes.chains]
            counts = shapes.levels[shapes.chains[:, -1]] + 1
            self._table = LodTable(counts, triangles, blas_bytes(triangles), shapes.errors[shapes.chains])
        return self._table

    @property
    def edited(self) -> np.ndarray:
        """The pieces that are not, or may not be, where the scene has them."""
        return np.union1d(
            np.fromiter(self._edits, int, len(self._edits)), np.flatnonzero(self.device.shapes.moving)
        )

    def pose(self, time: float, eye: Point) -> np.ndarray | slice | None:
        """Play the animation at this time. Gives the pieces that it may have changed, if it is a new pose."""
        if self._posed == (time, eye):
            return None
        scene, device = self.pieces.scene, self._editable()
        moving = device.pose(scene.pose(time, eye), scene.animated)
        self.bounds[moving], self._posed = device.instance_boxes[moving] + device.origin, (time, eye)
        return moving

    def permitted(self, request: Request, pieces: np.ndarray) -> Request:
        """With no level finer than rays may meet, and none of what they may not."""
        shapes = self.device.shapes
        if not shapes.restricts_rays:
            return request
        finest, hidden = shapes.finest_traced(pieces), ~shapes.traced[pieces]
        levels = {
            name: np.where(hidden | (asked == ABSENT), ABSENT, np.maximum(asked, finest))
            for name in ("level", "second", "pinned")
            if (asked := getattr(request, name)) is not None
        }
        return replace(request, **levels)

    def move(self, instances: ArrayLike, transforms: ArrayLike) -> np.ndarray:
        """Give the scene's instances new transforms. Gives their pieces."""
        pieces, counts = self._pieces_in(instances)
        if len(taken := np.intersect1d(instances, self._scene.animated)):
            raise InputError(f"instance {taken[0]} is moved by the scene's animation")
        self._place(pieces, np.repeat(_matrices(transforms, len(counts)), counts, axis=0))
        return pieces

    def remove(self, instances: ArrayLike) -> np.ndarray:
        pieces, _ = self._pieces_in(instances)
        self._place(pieces, None)
        return pieces

    def _pieces_in(self, instances: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """These instances' pieces, and how many each has."""
        numbers = checks.indices(
            np.atleast_1d(instances), "the instances", (None,), self.instance_count, "instances"
        )
        if len(np.unique(numbers)) < len(numbers):
            raise InputError("an instance is named twice")
        firsts = np.searchsorted(self.source, numbers)
        counts = np.searchsorted(self.source, numbers, side="right") - firsts
        pieces = np.repeat(firsts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        if not self.device.shapes.present[pieces].all():
            gone = self.source[pieces[self.device.shapes.present[pieces].argmin()]]
            raise InputError(f"instance {gone} has been removed")
        return pieces, counts

    def add(self, mesh: int, transforms: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """More instances of one of the scene's meshes. Gives their numbers, and their pieces."""
        mesh = checks.whole(mesh, "the mesh", 0, len(self._scene.meshes) - 1)
        matrices, twins = _matrices(transforms, None), np.flatnonzero(self._scene.instance_mesh == mesh)
        if len(twins) == 0:
            raise InputError(f"mesh {mesh} has no instance in the scene, so it is not on the device")
        own = np.flatnonzero(self.pieces.source == twins[is_flat(self._scene.transforms[twins]).argmin()])
        like, placed = np.tile(own, len(matrices)), np.repeat(matrices, len(own), axis=0)
        self._from_shapes(self.shape[like], placed)  # refuses them before anything changes
        numbers, pieces = (
            self.instance_count + np.arange(len(matrices)),
            len(self.source) + np.arange(len(like)),
        )
        self._editable().append(like)
        self.source, self._added = (
            np.append(self.source, np.repeat(numbers, len(own))),
            np.append(self._added, like),
        )
        self.tags = {name: np.append(mask, mask[like]) for name, mask in self.tags.items()}
        self.instance_count += len(numbers)
        self._describe()
        self._place(pieces, placed)
        return numbers, pieces

    def _from_shapes(self, shapes: np.ndarray, matrices: np.ndarray) -> np.ndarray:
        """Transforms of meshes into the file's space, as transforms of their shapes into the device's."""
        placings = self.device.shapes.placings[shapes]
        if not is_flat(placings).any():
            linear = matrices[:, :3, :3] @ np.linalg.inv(placings[:, :, :3])
            shift = (
                matrices[:, :3, 3] - self.device.origin - np.einsum("nij,nj->ni", linear, placings[:, :, 3])
            )
            if max(np.abs(shift).max(initial=0), np.abs(linear).max(initial=0)) > MAX_SIZE:
                raise InputError(f"an instance must stay within {MAX_SIZE:g} m of the scene")
            if not is_flat(linear).any():
                return np.dstack([linear, shift])
        raise InputError("an instance cannot be moved from or to a transform that flattens it")

    def _place(self, pieces: np.ndarray, matrices: np.ndarray | None) -> None:
        if len(pieces) == 0:
            return
        transforms = None if matrices is None else self._from_shapes(self.shape[pieces], matrices)
        self._editable().place(pieces, transforms)
        self._edits.update(
            zip(pieces.tolist(), [None] * len(pieces) if matrices is None else matrices, strict=True)
        )
        self.bounds[pieces] = self.device.instance_boxes[pieces] + self.device.origin


def _matrices(transforms: ArrayLike, count: int | None) -> np.ndarray:
    """(n, 4, 4), from that or from one matrix for all."""
    matrices = checks.shaped(transforms, "the transforms", (4, 4), (count, 4, 4))
    matrices = affine(matrices, "the transforms", matrices.shape)
    return (
        np.broadcast_to(matrices, (1 if count is None else count, 4, 4)) if matrices.ndim == 2 else matrices
    )
