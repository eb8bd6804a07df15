"""PLY, STL and OFF files through trimesh's parsers, with the checks that those leave out."""

import io
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image
from trimesh.exchange.off import load_off
from trimesh.exchange.ply import load_ply
from trimesh.exchange.stl import load_stl

from sandbox.errors import InputError, SceneWarning
from sandbox.formats.images import read_file, read_pixels
from sandbox.formats.references import find_file
from sandbox.formats.trimesh_objects import from_trimesh
from sandbox.scene.scene import Scene


def read_with_trimesh(path: Path) -> Scene:
    data = read_file(path, str(path))
    kind = path.suffix[1:].upper()
    try:
        with np.errstate(all="ignore"):  # what is not finite is refused by name afterwards
            source = _ply(data, path) if kind == "PLY" else _stl(data) if kind == "STL" else _off(data)
            return from_trimesh(source, path.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:  # the parsers raise whatever the damage happens to cause
        raise InputError(f"{path}: a broken {kind} file ({type(error).__name__}: {error})") from error


def _text(data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="backslashreplace").read()


def _off(data: bytes) -> trimesh.Trimesh:
    text = re.sub("#.*", "", _text(data))
    header = re.match(r"\s*C?OFF\s*(\d+)\s+(\d+).*", text)
    if not header:
        raise InputError("not an OFF file: it must start with OFF and the numbers of vertices and faces")
    rows = len(re.findall(r"\S.*", text[header.end() :]))
    if rows < int(header[1]) + int(header[2]):
        raise InputError(f"cut short: {rows} lines for {header[1]} vertices and {header[2]} faces")
    return trimesh.Trimesh(**load_off(io.StringIO(text)), process=False)


def _stl(data: bytes) -> trimesh.Scene:
    """STL's normals belong to faces, so shading is flat."""
    count = int.from_bytes(data[80:84], "little")
    if len(data) != 84 + 50 * count:
        if b"\0" in data:
            raise InputError(
                f"a binary STL of {count:,} triangles has {84 + 50 * count:,} bytes, not {len(data):,}"
            )
        text = _text(data)
        if text.lower().rfind("endsolid") <= text.lower().rfind("vertex"):
            raise InputError("cut short, or not an STL file: it does not end with endsolid")
        data = text.encode()
    loaded = load_stl(io.BytesIO(data))
    solids = loaded.get("geometry", {loaded.get("metadata", {}).get("name") or "solid": loaded})
    scene = trimesh.Scene()
    for name, solid in solids.items():
        scene.add_geometry(trimesh.Trimesh(solid["vertices"], solid["faces"], process=False), geom_name=name)
    return scene


def _ply(data: bytes, path: Path) -> trimesh.Trimesh:
    def parse(fix_texture: bool) -> dict[str, Any]:
        # skip_materials, because trimesh would open whatever the header names.
        return load_ply(io.BytesIO(data), fix_texture=fix_texture, skip_materials=True)

    header, end, body = data.partition(b"end_header")
    if not end:
        raise InputError("cut short, or not a PLY file: it has no end_header")
    text = _text(header)
    data = text.encode() + end + body
    if re.search(r"format\s+ascii", text):
        rows = sum(map(int, re.findall(r"^element\s+\S+\s+(\d+)", text, re.MULTILINE)))
        lines = [line for line in body.splitlines() if line.strip()]
        if len(lines) < rows:
            raise InputError(
                f"cut short: the header declares {rows} lines of data, but there are {len(lines)}"
            )
        data = b"\n".join([text.encode() + end, *lines, b""])
    loaded = parse(fix_texture=False)
    if loaded.get("faces") is None:
        if re.search(r"element\s+face\s+0*[1-9]", text):
            raise InputError("cut short or damaged: the faces that the header declares cannot be read")
        raise InputError("no faces: point clouds are not read")
    elements = loaded["metadata"]["_ply_raw"]
    if len(loaded["faces"]) < elements["face"]["length"]:
        raise InputError("cut short or damaged: a face has fewer than 3 vertices")
    if "texcoord" in elements["face"]["properties"]:
        # Texture coordinates belong to corners. trimesh splits the vertices, but not their other attributes.
        whole, loaded = loaded, parse(fix_texture=True)
        origins = np.zeros(len(loaded["vertices"]), np.int64)
        origins[loaded["faces"]] = whole["faces"]
        for key in ("vertex_normals", "vertex_colors"):
            if whole.get(key) is not None:
                loaded[key] = whole[key][origins]

    normals = loaded.get("vertex_normals")
    mesh = trimesh.Trimesh(loaded["vertices"], loaded["faces"], vertex_normals=normals, process=False)
    image = _ply_image(text, path) if "visual" in loaded else None
    if image is None and loaded.get("vertex_colors") is not None:
        mesh.visual = trimesh.visual.ColorVisuals(mesh, vertex_colors=loaded["vertex_colors"])
    elif image is None and loaded.get("face_colors") is not None:
        mesh.visual = trimesh.visual.ColorVisuals(mesh, face_colors=loaded["face_colors"])
    elif "visual" in loaded:
        mesh.visual = trimesh.visual.TextureVisuals(uv=loaded["visual"].uv, image=image)
    return mesh


def _ply_image(header: str, path: Path) -> Image.Image | None:
    references = re.findall(r"^comment\s+TextureFile\s+(.*\S)", header, re.MULTILINE | re.IGNORECASE)
    if not references:
        return None
    try:
        if len(references) > 1:
            raise InputError(f"{len(references)} textures on one mesh are not supported")
        found = find_file(references[0], [path.parent])
        if found is None:
            raise InputError(f"texture '{references[0]}' was not found")
        image = Image.fromarray(read_pixels(found, str(found)))
    except InputError as error:
        warnings.warn(f"{path}: {error}; the mesh has no texture", SceneWarning, stacklevel=2)
        return None
    image.info["file_path"] = found.as_posix()
    return image
