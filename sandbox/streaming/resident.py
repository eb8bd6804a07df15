"""The two-level BVH with all of a scene resident."""

import numpy as np

from kernels.bvh.build import Builder
from kernels.bvh.traverse import World
from sandbox.device.scene import DeviceScene
from sandbox.streaming.pool import BlasPool
from sandbox.streaming.top_level import build_top_level, top_rows

_BATCH = 4_000_000  # triangles built at once: scratch takes about 300 bytes for each


class Resident:
    def __init__(self, scene: DeviceScene, tile_size: float | None = None) -> None:
        counts, instances = scene.shapes.triangle_counts, np.arange(len(scene.instance_boxes))
        pool = BlasPool(scene, int(counts.sum()), top_rows(len(instances)))
        batches = np.split(np.arange(len(counts)), np.flatnonzero(np.diff(np.cumsum(counts) // _BATCH)) + 1)
        builder = Builder(max(len(instances), *(int(counts[batch].sum()) for batch in batches)))
        for batch in batches:
            pool.build(batch, builder)
        if tile_size is None:  # about a thousand instances in each
            tile_size = scene.size / np.sqrt(len(instances) / 1000)
        top = build_top_level(pool, instances, tile_size, builder)
        self.world = World(top.bvh, scene.geometry, scene.materials)
        self.blas_bytes, self.top_bytes, self.tiles = pool.resident_bytes, top.nbytes, top.tiles


def all_resident(scene: DeviceScene) -> Resident:
    if "resident" not in scene.derived:
        scene.derived["resident"] = Resident(scene)
    return scene.derived["resident"]
