"""Reading scenes. A reader is imported when its format is first used, to keep start-up quick."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.images import read_file
from sandbox.formats.named_levels import group_levels
from sandbox.scene import checks
from sandbox.scene.scene import Scene

if TYPE_CHECKING:
    import trimesh

SUFFIXES = (".obj", ".gltf", ".glb", ".ply", ".stl", ".off")

_TO_Y_UP = {"y": np.eye(3), "z": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])}


def load(
    source: "str | os.PathLike[str] | trimesh.Trimesh | trimesh.Scene",
    *,
    up: Literal["y", "z"] = "y",
    scale: float = 1.0,
    scene: str | int | None = None,
    animation: str | int | None = None,
) -> Scene:
    """Reads an OBJ, glTF, GLB, PLY, STL or OFF file, or converts a trimesh object.

    `up` is the source's up axis: "z" maps (x, y, z) to (x, z, -y). `scale` is its unit in metres.
    `scene` and `animation` choose among those of a glTF file, by name or by number; "none" plays nothing.
    """
    rotation = _TO_Y_UP.get(str(up).lower())
    if rotation is None:
        raise InputError(f"up must be 'y' or 'z', not {up!r}")
    scale = checks.number(scale, "scale")
    if scale <= 0:
        raise InputError(f"scale must be above 0, not {scale:g}")
    if not _is_gltf(source) and (scene is not None or animation not in (None, "none")):
        raise InputError("only a glTF file has scenes and animations to choose from")
    if isinstance(source, str | os.PathLike):
        loaded = _read(_path(source), scene, animation)
    elif "trimesh" in sys.modules and isinstance(source, sys.modules["trimesh"].parent.Geometry):
        from sandbox.formats.trimesh_objects import from_trimesh

        loaded = from_trimesh(source)
    else:
        raise InputError(f"cannot load a {type(source).__name__}: give a path or a trimesh object")
    try:
        loaded = group_levels(loaded)
    except InputError as error:
        raise InputError(f"{source}: in folding its levels of detail, {error}") from error
    matrix = np.eye(4)
    matrix[:3, :3] = scale * rotation
    return loaded if np.array_equal(matrix, np.eye(4)) else loaded.transformed(matrix)


def choices(source: str, scene: str | int | None, animation: str | int | None) -> dict[str, Any]:
    """The `scenes` and `animations` that `load` can choose from, and which of them it takes."""
    if not _is_gltf(source):
        return {"scenes": [], "animations": []}
    from sandbox.formats.gltf import list_choices

    return list_choices(_path(source), scene, animation)


def _path(source: "str | os.PathLike[str]") -> Path:
    return Path(os.path.expanduser(source))  # noqa: PTH111 (Path's raises on "~name.obj")


def _is_gltf(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in (".gltf", ".glb")


def _read(path: Path, scene: str | int | None, animation: str | int | None) -> Scene:
    try:
        read_file(path, str(path), limit=64)
    except InputError:
        if os.path.isdir(path):  # noqa: PTH112 (Path's raises on a name that is too long)
            raise InputError(f"{path}: a directory, not a scene file") from None
        if os.path.isfile(path) and path.stat().st_size == 0:  # noqa: PTH113
            raise InputError(f"{path}: the file is empty, so it has no faces") from None
        raise
    suffix = path.suffix.lower()
    if suffix == ".obj":
        from sandbox.formats.obj import read_obj

        return read_obj(path)
    if _is_gltf(path):
        from sandbox.formats.gltf import read_gltf

        return read_gltf(path, scene, animation)
    if suffix in SUFFIXES:
        from sandbox.formats.trimesh_files import read_with_trimesh

        return read_with_trimesh(path)
    raise InputError(f"{path}: unknown suffix {path.suffix!r}; scenes are read from {', '.join(SUFFIXES)}")
