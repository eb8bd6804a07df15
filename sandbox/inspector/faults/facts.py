"""What the rules are given: the evidence of a walk, by instance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sandbox.inspector.evidence import Evidence
from sandbox.inspector.walk import Walk
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene
from sandbox.streaming.raycaster import RayCaster


@dataclass
class Found:
    instances: np.ndarray
    reasons: list[str]  # one for each
    frames: np.ndarray | None = None  # where each shows best; or else where the player is nearest


class Facts:
    """Arrays have a row for each instance of the scene. Boxes of animated ones are of the last frame."""

    def __init__(self, walk: Walk, evidence: Evidence) -> None:
        self.walk, self.evidence, self.scene, self.eyes = walk, evidence, walk.scene, walk.path.eyes
        self.streamer = streamer = walk.go_to(len(walk.path) - 1)
        self.firsts = np.searchsorted(streamer.source, np.arange(len(self.scene.instance_mesh)))
        self.pixels = self.of_pieces(np.add, evidence.pixels)
        self.hits = self.of_pieces(np.add, evidence.gi_hits + evidence.shadow_hits)
        self.frames_held = self.of_pieces(np.maximum, evidence.frames_held)
        self.nearest = self.of_pieces(np.minimum, evidence.nearest)
        self.moves = self.of_pieces(np.maximum, streamer.scene.shapes.moving)
        self.is_terrain = (
            self.of_pieces(np.maximum, streamer.catalog.tags.get("terrain", 0 * streamer.source)) > 0
        )
        bounds = streamer.bounds
        self.low, self.high = (
            self.of_pieces(np.minimum, bounds[:, 0]),
            self.of_pieces(np.maximum, bounds[:, 1]),
        )

    def of_pieces(self, join: np.ufunc, values: np.ndarray) -> np.ndarray:
        return join.reduceat(values, self.firsts)

    @cached_property
    def surroundings(self) -> "Surroundings":
        """All still things that are near enough to matter, whatever the policy made of them."""
        plan = self.eyes[:, ::2]
        on_path = ((self.low[:, ::2] <= plan.max(axis=0)) & (self.high[:, ::2] >= plan.min(axis=0))).all(
            axis=1
        )
        matters = (self.frames_held > 0) | (self.pixels > 0) | self.is_terrain | on_path
        return Surroundings(
            self.scene, np.flatnonzero(matters & self.scene.drawn & ~self.moves), self.eyes[0]
        )

    @cached_property
    def stands_in(self) -> np.ndarray:
        """Those that are not drawn, but fill the place of something that is drawn and not traced."""
        found = np.zeros(len(self.hits), bool)
        shown = np.flatnonzero(self.scene.drawn & ~self.scene.traced)
        hidden = np.flatnonzero(~self.scene.drawn & (self.frames_held > 0))
        if len(shown) and len(hidden):
            from scipy.spatial import KDTree

            centres, sizes = (self.low + self.high) / 2, np.linalg.norm(self.high - self.low, axis=1)
            near = KDTree(centres[shown]).query_ball_point(centres[hidden], sizes[hidden] / 2)
            for instance, others in zip(hidden, near, strict=True):
                if others:
                    span = np.linalg.norm(self.high[shown[others]].max(0) - self.low[shown[others]].min(0))
                    found[instance] = sizes[instance] / 2 <= span
        return found

    def by_mesh(self, instances: np.ndarray) -> list[tuple[Mesh, np.ndarray]]:
        meshes = self.scene.instance_mesh[instances]
        order = np.argsort(meshes, kind="stable")
        numbers, firsts = np.unique(meshes[order], return_index=True)
        groups = np.split(instances[order], firsts[1:])
        return [(self.scene.meshes[number], group) for number, group in zip(numbers, groups, strict=False)]

    def placed(self, instances: np.ndarray, points: np.ndarray) -> np.ndarray:
        """(instances, points, 3), from their mesh's space."""
        matrices = self.scene.transforms[instances]
        return points @ matrices[:, :3, :3].transpose(0, 2, 1) + matrices[:, None, :3, 3]


class Surroundings:
    """Casts rays at some of a scene's instances as they are drawn, without their materials."""

    def __init__(self, scene: Scene, instances: np.ndarray, near: np.ndarray) -> None:
        self._instances, self._caster = np.append(instances, -1), None
        if len(instances):
            used, numbers = np.unique(scene.instance_mesh[instances], return_inverse=True)
            meshes = [Mesh(scene.meshes[n].positions, scene.meshes[n].triangles) for n in used]
            self._caster = RayCaster(Scene(meshes, numbers, scene.transforms[instances]), near=near)

    def __call__(self, origins: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each ray the instance that it meets, or -1; and how far along its direction."""
        count = np.broadcast(np.atleast_2d(origins), directions).shape[0]
        if self._caster is None or count == 0:
            return np.full(count, -1), np.full(count, np.inf)
        hits = self._caster.intersect(origins, directions)
        return self._instances[hits.instance], hits.t.astype(float)
