"""Which of a scene's meshes get impostors, and baking them when they are first needed."""

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import Geometry
from kernels.core.materials import Materials
from kernels.raster.impostors import DISTANCE, TEXELS, Impostors, bake, directions, no_impostors
from sandbox.device.cameras import axes_towards, orthographic_view
from sandbox.device.shapes import Shapes

WORTH_BAKING = 100  # instances: baking a mesh costs as much as drawing so many
_TRIANGLES = 256, 1 << 20  # fewer are as quick to draw, and more are slow to bake
_MOST_MESHES = 48


class ImpostorBaker:
    def __init__(self, shapes: Shapes, geometry: Geometry, materials: Materials, boxes: np.ndarray) -> None:
        self._shapes, self._drawable, self._boxes = shapes, (geometry, materials), boxes
        self._baked: dict[int, Impostors] = {}

    def __call__(self, least_instances: int = WORTH_BAKING) -> Impostors:
        """For the meshes that have so many instances, and neither glass nor a rig."""
        if least_instances not in self._baked:
            self._baked[least_instances] = self._bake(self._chosen(least_instances))
        return self._baked[least_instances]

    def _chosen(self, least_instances: int) -> np.ndarray:
        s = self._shapes
        instances = np.bincount(s.of_instance[s.drawn & ~s.baked], minlength=len(s.chains))
        triangles = s.triangle_counts[: len(s.chains)]
        fit = (instances >= least_instances) & (triangles == triangles.clip(*_TRIANGLES)) & ~s.deforms
        chosen = [k for k in np.flatnonzero(fit) if not any(m.transmission for m in s.meshes[k].materials)]
        return np.array(sorted(chosen, key=lambda k: -instances[k] * triangles[k])[:_MOST_MESHES], int)

    def _bake(self, chosen: np.ndarray) -> Impostors:
        if len(chosen) == 0:
            return no_impostors()
        s, centres = self._shapes, self._boxes[chosen].mean(axis=1)
        radii = [
            np.linalg.norm(s.meshes[k].positions + s.placings[k, :, 3] - centre, axis=1).max()
            for k, centre in zip(chosen, centres, strict=True)
        ]
        spheres = np.column_stack([centres, np.maximum(radii, 1e-12)])
        axes = np.array([axes_towards(direction) for direction in directions()])
        views = [orthographic_view(-DISTANCE * own[2], own, (2, 2), (TEXELS, TEXELS)) for own in axes]
        runs = np.column_stack([s.first_triangles[chosen], s.triangle_counts[chosen]])
        of_shape = np.full(len(s.chains), -1)
        of_shape[chosen] = np.arange(len(chosen))
        tables = (
            Array.of(of_shape, np.int32),
            Array.of(spheres),
            Array.of((axes * [[1], [-1], [1]]).reshape(-1, 3)),
        )
        return Impostors(True, len(of_shape), *tables, bake(*self._drawable, views, runs, spheres), 0.0)
