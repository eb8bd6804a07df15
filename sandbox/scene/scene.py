"""A scene: meshes, and the instances that place them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.animation import Animation, Placed, Pose, placed_lights
from sandbox.scene.bounds import instance_bounds
from sandbox.scene.camera import Camera, Point
from sandbox.scene.effects import Effect, Emitter, Fog
from sandbox.scene.effects.emitters import MOST_PARTICLES
from sandbox.scene.light import Light
from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh, posed

_FIXED = (
    *("meshes", "instance_mesh", "transforms", "materials", "bounds", "tags"),
    *("lights", "animation", "animated", "drawn", "traced", "effects"),
)


class Scene:
    """Instances are rows of arrays, since a level has very many. By default each mesh is placed once.

    What a scene holds cannot be changed, because device data is cached for each Scene object.
    """

    meshes: tuple[Mesh, ...]
    instance_mesh: np.ndarray  # (n,) int32 into meshes, n >= 1
    transforms: np.ndarray  # (n, 4, 4) float64, applied to column vectors; affine, and possibly singular
    lights: tuple[Light, ...]
    animation: Animation | None  # without one, meshes and transforms stay as they are
    animated: np.ndarray  # the instances that it moves
    drawn: np.ndarray  # (n,) bool: whether the rasteriser sees each instance
    traced: np.ndarray  # and whether rays do
    effects: tuple[Effect, ...] = ()  # decals, particles, fog and the like, which only recipes draw

    def __init__(
        self,
        meshes: Mesh | Sequence[Mesh],
        instance_mesh: ArrayLike | None = None,
        transforms: ArrayLike | None = None,
        instance_names: Sequence[str] | None = None,
        cameras: Camera | Sequence[Camera] = (),
        name: str = "scene",
        tags: Mapping[str, ArrayLike] | None = None,
        *,
        lights: Light | Sequence[Light] = (),
        animation: Animation | None = None,
        drawn: ArrayLike = True,
        traced: ArrayLike = True,
        effects: Effect | Sequence[Effect] = (),
    ) -> None:
        meshes = checks.items(meshes, "a scene's meshes", Mesh)
        if instance_mesh is None:
            instance_mesh = np.arange(len(meshes))
        instance_mesh = checks.indices(instance_mesh, "instance_mesh", (None,), len(meshes), "meshes")
        count = len(instance_mesh)
        if count == 0:
            raise InputError(f"{name} has no triangles: it has no {'instances' if meshes else 'meshes'}")
        if transforms is None:
            transforms = checks.freeze(np.tile(np.eye(4), (count, 1, 1)))
        else:
            transforms = affine(transforms, "transforms (one for each instance)", (count, 4, 4))
        vars(self).update(meshes=meshes, instance_mesh=instance_mesh, transforms=transforms)
        seen = {"drawn": drawn, "traced": traced}
        seen = {name: np.full(count, mask) if isinstance(mask, bool) else mask for name, mask in seen.items()}
        vars(self).update({name: _mask(mask, name, count) for name, mask in seen.items()})
        vars(self).update(lights=checks.items(lights, "a scene's lights", Light), animation=animation)
        vars(self).update(effects=_effects(effects))
        moved = () if animation is None else animation.instances
        vars(self).update(
            animated=checks.indices(moved, "the animation's instances", (None,), count, "instances")
        )
        if (np.diff(self.animated) <= 0).any():
            raise InputError("the animation's instances must ascend")
        self._tags = _masks({} if tags is None else tags, count)
        self._names = None if instance_names is None else tuple(instance_names)
        if self._names is not None and len(self._names) != count:
            raise InputError(f"there are {len(self._names)} instance_names for {count} instances")
        self.cameras = checks.items(cameras, "a scene's cameras", Camera)
        self.name = name

    def __setattr__(self, name: str, value: object) -> None:
        if name in _FIXED:
            raise AttributeError(f"a scene's {name} cannot be changed; make a new Scene")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return (
            f"<Scene {self.name!r}: {self.triangle_count:,} triangles, {len(self.meshes):,} meshes, "
            f"{len(self.instance_mesh):,} instances, {len(self.materials):,} materials, "
            f"{len(self.cameras):,} cameras>"
        )

    @property
    def tags(self) -> Mapping[str, np.ndarray]:
        """For each name, such as "terrain", which instances have it: (n,) bool."""
        return MappingProxyType(self._tags)

    @cached_property
    def instance_names(self) -> tuple[str, ...]:
        """By default an instance has its mesh's name."""
        if self._names is not None:
            return self._names
        return tuple(np.array([mesh.name for mesh in self.meshes], object)[self.instance_mesh])

    @cached_property
    def materials(self) -> tuple[Material, ...]:
        parts = (part for mesh in self.meshes for part in (mesh, *mesh.stand_ins))
        return tuple(dict.fromkeys(material for part in parts for material in part.materials))

    @cached_property
    def triangle_count(self) -> int:
        """Over all instances."""
        return int(np.array([len(mesh.triangles) for mesh in self.meshes])[self.instance_mesh].sum())

    @cached_property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner, (2, 3) float64, of the vertices that triangles use."""
        return checks.freeze(instance_bounds(self.meshes, self.instance_mesh, self.transforms))

    def transformed(self, matrix: ArrayLike) -> "Scene":
        """A scene with the same meshes, whose instances and cameras are moved by an affine 4x4 matrix."""
        matrix = affine(matrix, "matrix", (4, 4))
        linear, offset = matrix[:3, :3], matrix[:3, 3]
        cameras = [
            Camera(linear @ c.eye + offset, linear @ c.target + offset, c.fov, tuple(linear @ c.up))
            for c in self.cameras
        ]
        transforms = checks.freeze(matrix @ self.transforms)
        lights, animation = (
            placed_lights(self.lights, matrix),
            self.animation and Placed(self.animation, matrix),
        )
        effects = [effect.placed(matrix) for effect in self.effects]
        return self.replaced(
            transforms=transforms, cameras=cameras, lights=lights, animation=animation, effects=effects
        )

    def replaced(self, **changes: Any) -> "Scene":
        """A scene like this one, with some of the constructor's arguments changed."""
        names = "meshes", "instance_mesh", "transforms", "cameras", "name", "tags", "effects"
        kept = {name: getattr(self, name) for name in (*names, "lights", "animation", "drawn", "traced")}
        kept["instance_names"] = self._names
        return Scene(**kept | changes)

    def pose(self, time: float, eye: Point) -> Pose:
        """The animation's, checked."""
        assert self.animation is not None
        pose, count = self.animation.pose(time, eye), len(self.animated)
        what = f"at {time:g} s, the animation's"
        joints = checks.floats(pose.joints, f"{what} joints", np.float64, (None, 4, 4))
        weights = checks.floats(pose.weights, f"{what} weights", np.float64, (None,))
        if (np.array([len(joints), len(weights)]) < self._rig_needs).any():
            raise InputError("{} pose must have {} joints and {} weights".format(what, *self._rig_needs))
        return Pose(
            affine(pose.transforms, f"{what} transforms", (count, 4, 4)),
            joints,
            weights,
            self.lights if pose.lights is None else checks.items(pose.lights, f"{what} lights", Light),
            None
            if pose.levels is None
            else checks.indices(pose.levels, f"{what} levels", (count,), 1001, "levels"),
        )

    @cached_property
    def _rig_needs(self) -> np.ndarray:
        parts = (part for mesh in self.meshes for part in (mesh, *mesh.stand_ins))
        return np.max([(0, 0), *(part.rig.needs() for part in parts if part.rig)], axis=0)

    def at(self, time: float) -> "Scene":
        """A still scene, as this one is at so many seconds, with every instance at its finest level."""
        if self.animation is None:
            return self
        pose, transforms = self.pose(checks.number(time, "time"), (0, 0, 0)), self.transforms.copy()
        transforms[self.animated] = pose.transforms
        meshes = [posed(mesh, pose.joints, pose.weights) for mesh in self.meshes]
        return self.replaced(meshes=meshes, transforms=transforms, lights=pose.lights, animation=None)


def checked_scene(scene: object) -> Scene:
    if not isinstance(scene, Scene):
        raise InputError(
            f"expected a Scene, not {type(scene).__name__}; sandbox.load reads files and trimesh objects"
        )
    return scene


def _effects(given: Effect | Sequence[Effect]) -> tuple[Effect, ...]:
    effects = checks.items(given, "a scene's effects", Effect)
    if sum(isinstance(effect, Fog) for effect in effects) > 1:
        raise InputError("a scene may have only one Fog")
    count = sum(effect.count for effect in effects if isinstance(effect, Emitter))
    if count > MOST_PARTICLES:
        limit = f"the limit is {MOST_PARTICLES:,}, so lower their rate or their life"
        raise InputError(f"the emitters would have {count:,} particles alive; {limit}")
    return effects


def _masks(tags: Mapping[str, ArrayLike], count: int) -> dict[str, np.ndarray]:
    if not isinstance(tags, Mapping):
        raise InputError(f"tags must be a dict from names to bool arrays, not {type(tags).__name__}")
    masks = {}
    for tag, values in tags.items():
        if not isinstance(tag, str) or not tag:
            raise InputError(f"a tag's name must be a word, not {tag!r}")
        masks[tag] = _mask(values, f"tag {tag!r}", count)
    return masks


def _mask(values: ArrayLike, what: str, count: int) -> np.ndarray:
    wanted = f"{what} must be one bool for each of the {count:,} instances"
    try:
        mask = np.array(values)
    except ValueError:
        raise InputError(f"{wanted}, not rows of unequal length") from None
    if mask.dtype != bool or mask.shape != (count,):
        raise InputError(f"{wanted}, not {mask.dtype.name} values with shape {mask.shape}")
    return checks.freeze(mask)


def affine(values: ArrayLike, what: str, shape: tuple[int, ...]) -> np.ndarray:
    matrices = checks.floats(values, what, np.float64, shape)
    last_rows = matrices[..., 3, :].reshape(-1, 4)
    if (last_rows == (0, 0, 0, 1)).all():
        return matrices
    wrong = np.abs(last_rows - (0, 0, 0, 1)).max(axis=1) > 1e-6
    if wrong.any():
        index = int(wrong.argmax())
        raise InputError(
            f"{what} must be affine, with the translation in the last column, "
            f"but the last row of matrix {index} is {last_rows[index].tolist()}, not [0, 0, 0, 1]"
        )
    matrices = matrices.copy()  # rounding, as an inverse leaves it
    matrices[..., 3, :] = (0, 0, 0, 1)
    return checks.freeze(matrices)
