"""From a glTF file to a Scene."""

import warnings
from pathlib import Path

import numpy as np

from sandbox.errors import InputError, SceneWarning
from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.cameras import read_cameras
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.extensions import check_extensions
from sandbox.formats.gltf.meshes import Meshes
from sandbox.formats.gltf.nodes import gpu_instances, shown_nodes, world_transforms
from sandbox.formats.images import read_file
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene


def read_gltf(path: Path) -> Scene:
    """The file's default scene. One SceneWarning lists whatever is not shown as the file asks."""
    data = read_file(path, str(path))
    try:
        document = Document(data, path.parent)
        with np.errstate(all="ignore"):  # overflow is reported as an error in the result
            scene = _read_scene(document, path.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if document.notes:
        notes = "; ".join(f"{what}: {instead}" for what, instead in document.notes.items())
        warnings.warn(f"{path}: not shown as authored. {notes}", SceneWarning, stacklevel=2)
    return scene


def _read_scene(document: Document, name: str) -> Scene:
    check_extensions(document)
    if document.root.children("animations"):
        document.notes["animations"] = "the scene stands still, in its rest pose"
    accessors = Accessors(document)
    world = world_transforms(document.nodes)
    shown = shown_nodes(document)
    meshes = Meshes(document, accessors, world)

    mesh_ids: dict[Mesh, int] = {}
    instance_mesh: list[int] = []
    names: list[str] = []
    transforms = []
    for index in shown:
        node = document.nodes[index]
        mesh = meshes.of(node) if "mesh" in node else None
        if mesh is None:
            continue
        # Joints alone place a skinned mesh: the specification has its node's transform ignored.
        placed = np.eye(4)[None] if meshes.is_skinned(node) else world[index : index + 1]
        copies = gpu_instances(node, accessors)
        if copies is not None:
            placed = placed @ copies
        if len(placed):
            transforms.append(placed)
            instance_mesh += [mesh_ids.setdefault(mesh, len(mesh_ids))] * len(placed)
            names += [node.text("name", "") or mesh.name] * len(placed)
    if not transforms:
        only = ", only points and lines" if "points and lines" in document.notes else ""
        raise InputError(f"the scene has no triangles{only}")
    cameras = read_cameras(document, shown, world)
    return Scene(list(mesh_ids), instance_mesh, np.concatenate(transforms), names, cameras, name)
