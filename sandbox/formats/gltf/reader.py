"""From a glTF file to a Scene."""

import warnings
from pathlib import Path

import numpy as np

from sandbox.errors import InputError, SceneWarning
from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.cameras import read_cameras
from sandbox.formats.gltf.clips import Clips
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.extensions import check_extensions
from sandbox.formats.gltf.lights import read_lights
from sandbox.formats.gltf.meshes import Meshes
from sandbox.formats.gltf.motion import Motion
from sandbox.formats.gltf.nodes import Hierarchy, gpu_instances, instance_count, shown_nodes
from sandbox.formats.images import read_file
from sandbox.limits import check_limit
from sandbox.scene.checks import freeze
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene


def read_gltf(path: Path, scene: str | int | None = None, animation: str | int | None = None) -> Scene:
    """One SceneWarning lists whatever is not shown as the file asks."""
    data = read_file(path, str(path))
    try:
        document = Document(data, path.parent)
        with np.errstate(all="ignore"):  # overflow is reported as an error in the result
            result = _read_scene(document, path.stem, scene, animation)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if document.notes:
        notes = "; ".join(f"{what}: {instead}" for what, instead in document.notes.items())
        warnings.warn(f"{path}: not shown as authored. {notes}", SceneWarning, stacklevel=2)
    return result


def _read_scene(document: Document, name: str, scene: str | int | None, animation: str | int | None) -> Scene:
    check_extensions(document)
    accessors, hierarchy = Accessors(document), Hierarchy(document.nodes)
    shown = shown_nodes(document, scene)
    clips = Clips(document, accessors, hierarchy).playing(animation)
    motion = Motion(
        hierarchy, {target: channel for clip in clips.values() for target, channel in clip.items()}
    )
    meshes = Meshes(document, accessors, hierarchy.world, motion)

    counts = {i: instance_count(document.nodes[i], accessors) for i in shown if "mesh" in document.nodes[i]}
    check_limit("instances", sum(counts.values()), "the scene")
    shapes = {index: meshes.shape(index) for index, count in counts.items() if count}
    meshes.check_sizes(dict.fromkeys(shapes.values()))
    built = {shape: meshes.build(shape) for shape in dict.fromkeys(shapes.values())}

    mesh_ids: dict[Mesh, int] = {}
    instance_mesh: list[int] = []
    names: list[str] = []
    transforms = []
    for index, shape in shapes.items():
        node, mesh = document.nodes[index], built[shape]
        if mesh is None:
            continue
        placed = gpu_instances(node, accessors)
        if shape.skin is None:  # joints alone place a skinned mesh
            motion.add_instances(index, len(names), placed)
            placed = hierarchy.world[index] @ placed
        transforms.append(placed)
        instance_mesh += [mesh_ids.setdefault(mesh, len(mesh_ids))] * len(placed)
        names += [node.text("name", "") or mesh.name] * len(placed)
    if not transforms:
        only = ", only points and lines" if "points and lines" in document.notes else ""
        raise InputError(f"the scene has no triangles{only}")
    lights = read_lights(document, shown)
    return Scene(
        list(mesh_ids),
        instance_mesh,
        freeze(np.concatenate(transforms)),
        names,
        read_cameras(document, shown, hierarchy.world),
        name,
        lights=[light.placed(hierarchy.world[index]) for index, light in lights.items()],
        animation=motion.keyframes(lights),
    )
