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
from sandbox.scene.maths import cofactors
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene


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

    @cached_property
    def triangle_counts(self) -> np.ndarray:
        return np.array([len(mesh.triangles) for mesh in self.meshes])

    @cached_property
    def first_triangles(self) -> np.ndarray:
        return np.cumsum(self.triangle_counts) - self.triangle_counts

    @cached_property
    def flipped(self) -> np.ndarray:
        """Baked through a mirror, so with its second and third corners exchanged."""
        return np.linalg.det(self.placings[:, :, :3]) < 0

    @property
    def coarser(self) -> np.ndarray:
        following, steps = np.full(len(self.meshes), NO_SHAPE), self.chains[:, 1:] != self.chains[:, :-1]
        following[self.chains[:, :-1][steps]] = self.chains[:, 1:][steps]
        return following

    def with_levels(self, chains: Sequence[Sequence[Lod]]) -> "Shapes":
        """With these coarser levels for each shape. No shape's number changes."""
        counts = np.array([len(chain) for chain in chains])
        fine, firsts = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts
        errors = [lod.error for chain in chains for lod in chain] * stretches(self.placings[fine])
        steps = np.minimum(np.arange(counts.max() + 1), counts[:, None])
        return replace(
            self,
            meshes=self.meshes + [lod.mesh for chain in chains for lod in chain],
            placings=np.concatenate([self.placings, self.placings[fine]]),
            owners=np.append(self.owners, self.owners[fine]),
            levels=np.append(self.levels, np.arange(len(fine)) - firsts[fine] + 1),
            errors=np.append(self.errors, errors),
            chains=np.where(steps == 0, self.chains, (len(counts) + firsts - 1)[:, None] + steps),
        )


def plan_shapes(scene: Scene, origin: np.ndarray) -> Shapes:
    transforms = scene.transforms[:, :3].copy()
    transforms[:, :, 3] -= origin
    baked = is_flat(transforms) | (np.bincount(scene.instance_mesh)[scene.instance_mesh] == 1)

    # Shapes follow the order of meshes, which is the order that settles ties between hits.
    count = len(baked)
    keys = scene.instance_mesh.astype(np.int64) * (count + 1) + np.where(baked, np.arange(count) + 1, 0)
    keys, of_instance = np.unique(keys, return_inverse=True)
    meshes, owners = [scene.meshes[index] for index in keys // (count + 1)], keys % (count + 1) - 1
    placings = np.where((owners == BAKED)[:, None, None], np.eye(3, 4), transforms[owners])
    for shape in np.flatnonzero(owners == BAKED):
        used = meshes[shape].positions[meshes[shape].triangles[:, 0]]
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
    )


def stretches(transforms: np.ndarray) -> np.ndarray:
    """At least the most that each lengthens anything; just that, unless it shears."""
    linear = transforms[:, :3, :3]
    return np.sqrt(np.abs(linear.transpose(0, 2, 1) @ linear).sum(axis=2).max(axis=1))


def is_flat(transforms: np.ndarray) -> np.ndarray:
    """Which ones rays cannot be taken through. Squeezing a mesh's axes costs precision; scaling does not."""
    linear = transforms[:, :3, :3]
    axes = linear / np.maximum(np.linalg.norm(linear, axis=1, keepdims=True), 1e-300)
    return _ill_conditioned(linear, 1e7) | _ill_conditioned(axes, 30)


def _ill_conditioned(linear: np.ndarray, limit: float) -> np.ndarray:
    others = cofactors(linear)
    norms = np.linalg.norm(linear, axis=(1, 2)) * np.linalg.norm(others, axis=(1, 2))
    return limit * np.abs((linear[:, 0] * others[:, 0]).sum(axis=1)) <= norms
