"""Which meshes the device holds, and in what space. Each, at each level of detail, is a shape.

A mesh that is placed once is baked into world space, so that rays need no transform to enter it and its
edges meet its neighbours' exactly. So is a copy for each instance whose transform has no useful inverse.
The others are centred on themselves, since they may be georeferenced too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kernels.core.geometry import BAKED
from kernels.core.levels import NO_SHAPE
from sandbox.scene.lod import Lod
from sandbox.scene.maths import adjugates
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene

FLAT = 1e6  # the condition number from which a moving instance is too flat for rays
OF_INSTANCES = (
    "of_instance",
    "baked",
    "present",
    "transforms",
    "stretches",
    "moving",
    "drawn",
    "traced",
    "finest",
)


@dataclass
class Shapes:
    # A row for each shape. Those at full detail come first.
    meshes: list[Mesh]
    placings: np.ndarray  # (s, 3, 4), from the mesh's space to the shape's
    owners: np.ndarray  # the instance that is baked into it, or BAKED's own value if instances share it
    levels: np.ndarray
    errors: np.ndarray  # in the shape's space
    # A row for each shape at full detail: its shape at each level, ending in repeats of the coarsest.
    chains: np.ndarray
    # A row for each instance.
    of_instance: np.ndarray  # at full detail
    baked: np.ndarray
    present: np.ndarray  # false once it is removed
    transforms: np.ndarray  # (n, 3, 4), from the shape's space to the world's around the origin
    stretches: np.ndarray
    moving: np.ndarray  # moved or deformed by the animation
    drawn: np.ndarray
    traced: np.ndarray
    finest: np.ndarray  # the finest level that is drawn or traced
    is_animated: bool

    @cached_property
    def triangle_counts(self) -> np.ndarray:
        return np.array([len(mesh.triangles) for mesh in self.meshes])

    @cached_property
    def first_triangles(self) -> np.ndarray:
        return np.cumsum(self.triangle_counts) - self.triangle_counts

    @cached_property
    def first_vertices(self) -> np.ndarray:
        return np.cumsum([0, *(len(mesh.positions) for mesh in self.meshes[:-1])])

    @cached_property
    def rigged(self) -> np.ndarray:
        return np.array([self.is_animated and mesh.rig is not None for mesh in self.meshes])

    @cached_property
    def deforms(self) -> np.ndarray:
        """For each shape at full detail: whether any of its levels does."""
        return self.rigged[self.chains].any(axis=1)

    @cached_property
    def has_ray_mesh(self) -> np.ndarray:
        """For each shape at full detail. If so, that is its level 1, which only rays meet."""
        return np.array([mesh.ray_mesh is not None for mesh in self.meshes[: len(self.chains)]])

    @cached_property
    def restricts_rays(self) -> bool:
        """Whether rays may ever be kept from an instance, or from its full detail."""
        return self.is_animated or bool(self.has_ray_mesh.any() or not self.traced.all())

    def finest_traced(self, instances: np.ndarray | slice) -> np.ndarray:
        return np.maximum(self.finest[instances], self.has_ray_mesh[self.of_instance[instances]])

    def at_level(self, instances: np.ndarray | slice, levels: np.ndarray) -> np.ndarray:
        """The instances' shapes."""
        width = self.chains.shape[1]
        return self.chains.take(self.of_instance[instances] * width + np.minimum(levels, width - 1))

    def for_rays(self, instances: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The shapes that rays meet if all is resident."""
        shapes = self.at_level(instances, self.finest_traced(instances))
        return np.where(self.traced[instances], shapes, NO_SHAPE)

    @cached_property
    def flipped(self) -> np.ndarray:
        """Baked through a mirror, so with its second and third corners exchanged."""
        return np.linalg.det(self.placings[:, :, :3]) < 0

    @property
    def coarser(self) -> np.ndarray:
        following, steps = np.full(len(self.meshes), NO_SHAPE), self.chains[:, 1:] != self.chains[:, :-1]
        steps &= ~self.has_ray_mesh[:, None]
        following[self.chains[:, :-1][steps]] = self.chains[:, 1:][steps]
        return following

    def with_levels(self, chains: Sequence[Sequence[Lod]]) -> "Shapes":
        """With these coarser levels for each shape. No shape's number changes."""
        full, scales = len(chains), stretches(self.placings)
        table = np.tile(np.arange(full)[:, None], 1 + max(map(len, chains)))
        numbers: dict[tuple[object, ...], int] = {}
        added: list[tuple[Mesh, int, int]] = []  # with the shape that it is a level of, and the level
        errors: list[float] = []
        for shape, chain in enumerate(chains):
            for level, lod in enumerate(chain, 1):
                # Meshes that end in the very same levels share those, as a crowd's do.
                tail = (*(coarse.mesh for coarse in chain[level - 1 :]), level)
                number = numbers.setdefault(
                    (*tail, self.owners[shape], self.placings[shape].tobytes()), len(added)
                )
                if number == len(added):
                    added.append((lod.mesh, shape, level))
                    errors.append(0.0)
                table[shape, level:], errors[number] = (
                    full + number,
                    max(errors[number], lod.error * scales[shape]),
                )
        fine, levels = np.array([row[1:] for row in added], int).reshape(-1, 2).T
        return replace(
            self,
            meshes=self.meshes + [row[0] for row in added],
            placings=np.concatenate([self.placings, self.placings[fine]]),
            owners=np.append(self.owners, self.owners[fine]),
            levels=np.append(self.levels, levels),
            errors=np.append(self.errors, errors),
            chains=table,
        )


def plan_shapes(scene: Scene, origin: np.ndarray) -> Shapes:
    transforms = scene.transforms[:, :3].copy()
    transforms[:, :, 3] -= origin
    moving = np.zeros(len(transforms), bool)
    if scene.animation:
        rigged = [any(part.rig for part in (mesh, *mesh.stand_ins)) for mesh in scene.meshes]
        moving = np.take(rigged, scene.instance_mesh)
        moving[scene.animated] = True
        transforms[moving] = unflattened(transforms[moving])
    baked = (is_flat(transforms) | (np.bincount(scene.instance_mesh)[scene.instance_mesh] == 1)) & ~moving

    # Shapes follow the order of meshes, which is the order that settles ties between hits.
    count = len(baked)
    keys = scene.instance_mesh.astype(np.int64) * (count + 1) + np.where(baked, np.arange(count) + 1, 0)
    keys, of_instance = np.unique(keys, return_inverse=True)
    meshes, owners = [scene.meshes[index] for index in keys // (count + 1)], keys % (count + 1) - 1
    placings = np.where((owners == BAKED)[:, None, None], np.eye(3, 4), transforms[owners])
    for shape in np.flatnonzero(owners == BAKED):
        mesh = (meshes[shape], *meshes[shape].levels)[-1]  # so that meshes which share it are centred alike
        used = mesh.positions[mesh.triangles[:, 0]]
        placings[shape, :, 3] = -(used.min(axis=0) + used.max(axis=0)) / 2
    transforms[:, :, 3] -= np.einsum("nij,nj->ni", transforms[:, :, :3], placings[of_instance, :, 3])
    transforms[baked] = np.eye(3, 4)
    zeros, itself = np.zeros(len(meshes), int), np.arange(len(meshes))[:, None]
    return Shapes(
        meshes,
        placings,
        owners,
        zeros,
        0.0 * zeros,
        itself,
        of_instance,
        baked,
        np.ones(count, bool),
        transforms,
        stretches(transforms),
        moving,
        scene.drawn.copy(),
        scene.traced.copy(),
        np.zeros(count, int),
        scene.animation is not None,
    )


def stretches(transforms: np.ndarray) -> np.ndarray:
    """At least the most that each lengthens anything; just that, unless it shears."""
    columns = np.ascontiguousarray(transforms[:, :3, :3].T)
    return np.sqrt(np.abs(np.einsum("ikn,jkn->ijn", columns, columns)).sum(axis=1).max(axis=0))


def unflattened(transforms: np.ndarray) -> np.ndarray:
    """An animation may scale a thing to nothing, and rays need an inverse. So a sliver or a speck is left."""
    flat = np.flatnonzero(_ill_conditioned(transforms[:, :3, :3], FLAT / 2))
    if len(flat):
        turn, sizes, back = np.linalg.svd(transforms[flat, :3, :3])
        transforms = transforms.copy()
        transforms[flat, :3, :3] = turn * np.maximum(sizes, sizes[:, :1] * (4 / FLAT) + 1e-9)[:, None] @ back
    return transforms


def is_flat(transforms: np.ndarray) -> np.ndarray:
    """Which ones rays cannot be taken through. Squeezing a mesh's axes costs precision; scaling does not."""
    linear = transforms[:, :3, :3]
    axes = linear / np.maximum(np.linalg.norm(linear, axis=1, keepdims=True), 1e-300)
    return _ill_conditioned(linear, 1e7) | _ill_conditioned(axes, 30)


def _ill_conditioned(linear: np.ndarray, limit: float) -> np.ndarray:
    rows, minors, determinants = adjugates(linear)
    norms = np.sqrt(np.einsum("kn,kn->n", rows, rows) * np.einsum("kn,kn->n", minors, minors))
    return limit * np.abs(determinants) <= norms
