"""A scene: meshes, and the instances that place them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sandbox.scene.camera import Camera
from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh


class Scene:
    """Instances are rows of arrays, since a level has very many. By default each mesh is placed once, as it is."""

    def __init__(
        self,
        meshes: Sequence[Mesh],
        instance_mesh: ArrayLike | None = None,
        transforms: ArrayLike | None = None,
        instance_names: Sequence[str] | None = None,
        cameras: Sequence[Camera] = (),
        name: str = "scene",
    ) -> None:
        self.meshes = tuple(meshes)
        self.instance_mesh = np.array(range(len(meshes)) if instance_mesh is None else instance_mesh, np.int32)
        count = len(self.instance_mesh)
        self.transforms = np.array(np.tile(np.eye(4), (count, 1, 1)) if transforms is None else transforms, float)
        self.instance_names = instance_names or [self.meshes[i].name for i in self.instance_mesh]
        self.cameras = tuple(cameras)
        self.name = name

    @cached_property
    def materials(self) -> tuple[Material, ...]:
        return tuple(dict.fromkeys(material for mesh in self.meshes for material in mesh.materials))

    @cached_property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner, (2, 3) float64."""
        corners = []
        for mesh, transform in zip(self.instance_mesh, self.transforms, strict=True):
            points = self.meshes[mesh].positions @ transform[:3, :3].T + transform[:3, 3]
            corners += [points.min(axis=0), points.max(axis=0)]
        return np.array([np.min(corners, axis=0), np.max(corners, axis=0)])
