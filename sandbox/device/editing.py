"""A device scene whose instances can be moved, added, removed and posed."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from kernels.arrays import Array
from kernels.core import placing
from kernels.core.deform import Rigs, deform
from kernels.core.scatter import as_run, write_at
from kernels.raster.clusters import cluster_bounds, cluster_counts
from kernels.raster.motion import Past
from sandbox.device.boxes import centres_and_halves, hulls_of
from sandbox.device.movers import MoverTable
from sandbox.device.rigs import upload_rigs
from sandbox.device.scene import DeviceScene
from sandbox.device.shapes import FLAT, OF_INSTANCES, stretches, unflattened
from sandbox.scene.animation import Pose


class EditableScene(DeviceScene):
    """It shares the original's meshes and textures, but for vertices that deform."""

    def __init__(self, original: DeviceScene) -> None:
        vars(self).update(vars(original), derived={}, instance_boxes=original.instance_boxes.copy())
        self.shapes = replace(
            self.shapes, **{name: getattr(self.shapes, name).copy() for name in OF_INSTANCES}
        )
        self.geometry = replace(self.geometry, transforms=self.geometry.transforms.copy())
        if self.shapes.rigged.any():
            self.geometry.positions, self.geometry.normals = (
                self.geometry.positions.copy(),
                self.geometry.normals.copy(),
            )
            self._clusters, self.boxes = self._clusters.copy(), self.boxes.copy()
        self._forget("levels", "draw_list", "hulls")
        self._deformed: tuple[np.ndarray, np.ndarray] | None = None
        self._before: Past | None = None  # as it was before this frame's first edit
        self._is_edited = False
        self._movers: MoverTable | None = None

    def _upload_shapes(self) -> None:
        super()._upload_shapes()
        self._forget("_rigs", "_rigged_clusters", "_rigged_vertices")
        self._before = self.past = self._movers = None
        if self._deformed:
            self._deform(*self._deformed)

    def next_frame(self, is_first: bool) -> None:
        """The edits so far are this frame's, and `past` becomes what they started from."""
        self.past = self._before if self._is_edited and not is_first else None
        self._is_edited = False

    def _begin_edit(self) -> None:
        self.edits += 1
        if self._is_edited:
            return
        self._is_edited, now = True, self.geometry
        if self._before is None:
            positions = now.positions.copy() if self.shapes.rigged.any() else now.positions
            self._before = Past(True, positions, now.transforms.copy())
        else:
            self._before.transforms.copy_from(now.transforms, 0, 0, now.transforms.length)
            for first, count in self._rigged_vertices:
                self._before.positions.copy_from(now.positions, first, first, count)

    def append(self, like: np.ndarray) -> None:
        """More instances like these, not present until they are placed."""
        s, known = self.shapes, len(self.shapes.present)
        self._check_count(int(s.triangle_counts[np.append(s.of_instance, s.of_instance[like])].sum()))
        for name in OF_INSTANCES:
            setattr(s, name, np.concatenate([getattr(s, name), getattr(s, name)[like]]))
        s.baked[known:] = s.present[known:] = s.finest[known:] = 0
        self.instance_boxes = np.concatenate([self.instance_boxes, np.zeros((len(like), 2, 3))])
        self.geometry = replace(self.geometry, transforms=Array.of(s.transforms.reshape(-1, 4)))
        self._forget("levels", "draw_list", "glowing_instances")
        self._before, self._movers, self._is_edited = None, None, True  # they were nowhere before

    def place(self, instances: np.ndarray, transforms: np.ndarray | None) -> None:
        """Give instances (n, 3, 4) transforms from their shapes' spaces to the device's; None removes."""
        self._begin_edit()
        s = self.shapes
        s.present[instances] = transforms is not None
        if transforms is None or s.moving[instances].any():
            self._movers = None
        if transforms is not None:
            s.transforms[instances], s.baked[instances] = transforms, False
            s.stretches[instances] = stretches(transforms)
            write_at(self.geometry.transforms.view(np.float32, 12), instances, transforms.reshape(-1, 12))
            if "levels" in vars(self):
                write_at(self.levels.stretches, instances, s.stretches[instances])
        self.measure(instances)

    def measure(self, instances: np.ndarray) -> None:
        """Bring up to date all that follows from these instances' places, shapes and finest levels."""
        s = self.shapes
        shapes = s.of_instance[instances]
        boxes = self.boxes_of(shapes, s.transforms.take(instances, axis=0), s.baked[instances])
        self.instance_boxes[instances] = boxes
        if np.abs(boxes).max(initial=0) * np.sqrt(3) > self.radius:
            self.radius = float(np.linalg.norm(np.abs(boxes).max(axis=1), axis=1).max(initial=self.radius))
        if "draw_list" in vars(self):
            draws, (sources, hulls) = self._draw_of[instances], self._draw_rows(instances)
            write_at(self.draw_list.sources, draws, sources)
            write_at(self.draw_list.draw_boxes.view(np.float32, 6), draws, hulls.reshape(-1, 6))
        if self._glowing[shapes].any():
            self._forget("emitters")

    def pose(self, pose: Pose, animated: np.ndarray) -> np.ndarray | slice:
        """`animated` are the instances that the pose is of. Gives all that may have changed."""
        self._begin_edit()
        s = self.shapes
        if s.rigged.any():
            self._deformed = pose.joints, pose.weights
            self._deform(*self._deformed)
        self.lights = self.lights if pose.lights == self.lights else pose.lights or ()
        if self._movers is None:
            self._movers = MoverTable(self, animated)
        table = self._movers
        if pose.levels is not None:
            s.finest[as_run(animated)] = pose.levels
        if table.movers.count:
            self._place_movers(table, pose.transforms, s.finest[as_run(animated)])
        if len(table.others):
            self.measure(table.others)
        return table.all

    def _place_movers(self, table: MoverTable, matrices: np.ndarray, finest: np.ndarray) -> None:
        s, tables = (
            self.shapes,
            (Array.of(finest, np.int32), Array.of(self.boxes[table.shapes].reshape(-1, 3))),
        )

        def results_of(matrices: np.ndarray) -> np.ndarray:
            rows = Array.of(matrices.reshape(-1, 4), np.float64)
            placing.place(table.movers, rows, *tables, self.geometry, self.draw_list)
            return table.movers.results.read()

        results = results_of(matrices)
        if not results[:, placing.CONDITION].max() < FLAT:
            results = results_of(unflattened(matrices))
        boxes = results[:, placing.BOX].reshape(-1, 2, 3)
        self.check_reach(reach := np.abs(boxes).max())
        self.radius = max(self.radius, float(reach) * 3**0.5)
        s.transforms[table.instances] = results[:, placing.TRANSFORM].reshape(-1, 3, 4)
        s.stretches[table.instances], self.instance_boxes[table.instances] = (
            results[:, placing.STRETCH],
            boxes,
        )
        if table.glow:
            self._forget("emitters")

    def _deform(self, joints: np.ndarray, weights: np.ndarray) -> None:
        s, (rigged, clusters, firsts) = self.shapes, self._rigged_clusters
        matrices = Array.of(joints[:, :3].reshape(-1, 4), np.float64)
        deform(self._rigs, matrices, Array.of(weights, np.float64), self.geometry)
        corners = cluster_bounds(self.geometry, s.first_triangles[rigged], s.triangle_counts[rigged])
        self.check_reach(corners)
        self._clusters[clusters], self.boxes[rigged] = corners, hulls_of(corners, firsts)
        if "hulls" in vars(self):
            deforming = np.flatnonzero(s.deforms)
            self.hulls[deforming] = self._hulls_of(deforming)
        if "draw_list" in vars(self):
            rows = centres_and_halves(corners).reshape(-1, 6)
            write_at(self.draw_list.cluster_boxes.view(np.float32, 6), clusters, rows)

    def _posed_positions(self) -> dict[int, np.ndarray]:
        s = self.shapes
        return {
            shape: self.geometry.positions.read(s.first_vertices[shape], len(s.meshes[shape].positions))
            - s.placings[shape, :, 3]
            for shape in np.flatnonzero(self._glowing & s.rigged[: len(s.chains)]).tolist()
        }

    @cached_property
    def _rigs(self) -> Rigs:
        return upload_rigs(self.shapes)

    @cached_property
    def _rigged_clusters(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The shapes with rigs, their clusters, and where each shape's begin among those."""
        s = self.shapes
        counts = cluster_counts(s.triangle_counts)
        own = counts[s.rigged]
        return np.flatnonzero(s.rigged), np.flatnonzero(np.repeat(s.rigged, counts)), np.cumsum(own) - own

    @cached_property
    def _rigged_vertices(self) -> list[tuple[int, int]]:
        """A few runs that hold them all: the first vertex of each, and their count."""
        s = self.shapes
        runs = np.split(np.flatnonzero(s.rigged), [np.count_nonzero(s.rigged[: len(s.chains)])])
        ends = np.append(s.first_vertices[1:], self.geometry.positions.length)
        return [
            (s.first_vertices[run[0]], ends[run[-1]] - s.first_vertices[run[0]]) for run in runs if len(run)
        ]
