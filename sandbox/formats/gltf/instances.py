"""The instances that the shown nodes make, and their meshes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.levels import Level, Levels
from sandbox.formats.gltf.meshes import Meshes, Shape
from sandbox.formats.gltf.motion import Motion
from sandbox.formats.gltf.nodes import gpu_instances, instance_count
from sandbox.formats.named_levels import moved_mesh
from sandbox.limits import check_limit
from sandbox.scene.checks import freeze
from sandbox.scene.mesh import Mesh

_Chain = tuple[Shape, tuple[Level, ...]]


class Instances(NamedTuple):
    """The first arguments of a Scene."""

    meshes: list[Mesh]
    instance_mesh: list[int]
    transforms: np.ndarray
    names: list[str]


def read_instances(
    document: Document,
    accessors: Accessors,
    world: np.ndarray,
    shown: list[int],
    levels: Levels,
    motion: Motion,
) -> Instances:
    nodes, meshes = document.nodes, Meshes(document, accessors, world, motion)
    counts = {index: instance_count(nodes[index], accessors) for index in shown if "mesh" in nodes[index]}
    check_limit("instances", sum(counts.values()), "the scene")
    coarser = levels.of_nodes(meshes)
    chains = {
        index: (meshes.shape(index), coarser.get(index, ())) for index, count in counts.items() if count
    }
    built = _built(list(dict.fromkeys(chains.values())), meshes)

    mesh_ids: dict[Mesh, int] = {}
    instance_mesh: list[int] = []
    names: list[str] = []
    transforms = []
    for index, (shape, chain) in chains.items():
        if mesh := built.get((shape, chain)):
            placed = gpu_instances(nodes[index], accessors)
            if shape.skin is None:  # joints alone place a skinned mesh
                motion.add_instances(index, len(names), placed)
                placed = world[index] @ placed
            transforms.append(placed)
            instance_mesh += [mesh_ids.setdefault(mesh, len(mesh_ids))] * len(placed)
            names += [nodes[index].text("name", "") or mesh.name] * len(placed)
    if not transforms:
        only = ", only points and lines" if "points and lines" in document.notes else ""
        raise InputError(f"the scene has no triangles{only}")
    return Instances(list(mesh_ids), instance_mesh, freeze(np.concatenate(transforms)), names)


def _built(chains: list[_Chain], meshes: Meshes) -> dict[_Chain, Mesh]:
    """Those that have triangles."""
    shapes = [shape for top, levels in chains for shape in (top, *(level.shape for level in levels))]
    meshes.check_sizes(shapes)
    plain = {shape: mesh for shape in dict.fromkeys(shapes) if (mesh := meshes.build(shape))}
    built = {}
    for top, levels in chains:
        if top in plain:
            moved = [moved_mesh(plain[s], np.reshape(matrix, (4, 4))) for s, matrix in levels if s in plain]
            built[top, levels] = replace(plain[top], levels=tuple(moved)) if moved else plain[top]
    return built
