"""The two-level BVH with all of a scene resident."""

import weakref

import numpy as np

from kernels.arrays import Array
from kernels.bvh.braid import open_largest
from kernels.bvh.forest import LINK_BYTES, TILE_BYTES, blas_bytes, tile_bytes
from kernels.bvh.rays import World
from kernels.core.geometry import BAKED
from kernels.core.levels import NO_SHAPE, Residency
from sandbox.device.scene import DeviceScene
from sandbox.streaming.structure import Members, Structure, entry_records, tile_keys


class Resident:
    def __init__(self, scene: DeviceScene, tile_size: float | None = None) -> None:
        shapes, traced = scene.shapes, scene.shapes.for_rays()
        instances = np.flatnonzero(traced != NO_SHAPE)
        met, baked = traced[instances], shapes.baked[instances]
        used, placed = np.unique(met), instances[~baked]
        if tile_size is None:  # a few tiles would only add a level of nearly empty nodes
            tile_size = np.inf if len(baked) < 2**15 else scene.size / np.sqrt(len(baked) / 1000)
        extra = int(np.clip(shapes.triangle_counts[met[baked]].sum() // 32 - len(baked), 0, 2**15))
        extra *= len(baked) > 1  # a tree by itself overlaps nothing
        links = len(baked) + extra
        tiles = int(min(links, (scene.size / tile_size + 2) ** 2 + 1))
        top_bytes = tile_bytes(links, len(placed)) + (tiles + 1) * (TILE_BYTES + LINK_BYTES)
        structure = Structure(scene, blas_bytes(shapes.triangle_counts[used]).sum() + top_bytes)
        structure.build(used)

        roots, boxes = structure.roots[met], scene.instance_boxes
        if shapes.restricts_rays:
            boxes = scene.boxes_of(met, shapes.transforms[instances], baked)
        opened, parts = open_largest(structure.bvh.nodes, boxes[baked], roots[baked], extra)
        boxes, parts = np.concatenate([boxes[~baked], opened]), np.concatenate([roots[~baked], parts])
        entries = entry_records(shapes.transforms[placed], placed)
        keys, entered = tile_keys(boxes, tile_size, np.zeros(3)), np.arange(len(parts)) < len(placed)
        structure.build(members=Members(keys, boxes, parts, entered, entries, parts))
        self._bvh, self._scene, self.tiles = structure.bvh, weakref.proxy(scene), len(structure.tiles)
        self.blas_bytes, self.top_bytes = structure.blas_bytes, structure.nbytes - structure.blas_bytes
        self._residency = None
        if shapes.restricts_rays:
            hit_as = np.where(shapes.baked, BAKED, np.arange(len(traced)))
            rows = np.column_stack(np.broadcast_arrays(traced, NO_SHAPE, 0, hit_as))
            self._residency = Residency(True, Array.of(rows, np.int32))

    @property
    def world(self) -> World:
        return self._scene.world(self._bvh, self._residency)


def release_resident(scene: DeviceScene) -> None:
    scene.derived.pop("resident", None)


def all_resident(scene: DeviceScene) -> Resident:
    if "resident" not in scene.derived:
        scene.derived["resident"] = Resident(scene)
    return scene.derived["resident"]
