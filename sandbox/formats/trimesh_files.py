"""PLY, STL and OFF files by way of trimesh, with the checks that its parsers leave out."""

import io
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image
from trimesh.exchange.ply import load_ply
from trimesh.exchange.stl import load_stl

from sandbox.errors import InputError, SceneWarning
from sandbox.formats.images import read_file, read_pixels
from sandbox.formats.polygons import triangulate
from sandbox.formats.references import find_file
from sandbox.formats.trimesh_objects import from_trimesh
from sandbox.limits import LimitError, check_limit, check_memory, memory_for
from sandbox.scene import checks
from sandbox.scene.scene import Scene

_MIXED = "a binary PLY with faces of different sizes, which is not read: export triangles, or ASCII"
_HEAD = 1 << 20  # bytes, within which a header must end
_COPIES = 4  # parsing takes at least so many times the file's size
_OFF_HEADER = re.compile(r"\s*C?OFF\s*(\d+)\s+(\d+).*")


def read_with_trimesh(path: Path) -> Scene:
    head = read_file(path, str(path), _HEAD)
    kind = path.suffix[1:].upper()
    try:
        _check_header(kind, head, path.stat().st_size)
        with memory_for(path), np.errstate(all="ignore"):  # what is not finite is refused by name afterwards
            check_memory(_COPIES * path.stat().st_size, "it")
            data = path.read_bytes()
            source = _ply(data, path) if kind == "PLY" else _stl(data) if kind == "STL" else _off(data)
            scene = from_trimesh(source, path.stem)
        check_limit("triangles", scene.triangle_count, "the file")  # a text STL has no header to say so
        return scene
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:  # the parsers raise whatever the damage happens to cause
        raise InputError(f"{path}: a broken {kind} file ({type(error).__name__}: {error!s:.200})") from error


def _check_header(kind: str, head: bytes, size: int) -> None:
    """Before the rest of the file is read."""
    vertices = faces = 0
    if kind == "PLY":
        header, end, _ = head.partition(b"end_header")
        if not end:
            raise InputError("cut short, or not a PLY file: it has no end_header")
        counts = dict(re.findall(rb"element\s+(vertex|face)\s+(\d+)", header))
        vertices, faces = int(counts.get(b"vertex", 0)), int(counts.get(b"face", 0))
    elif kind == "OFF":
        found = _OFF_HEADER.match(re.sub("#.*", "", _text(head)))
        if not found:
            raise InputError("not an OFF file: it must start with OFF and the numbers of vertices and faces")
        vertices, faces = int(found[1]), int(found[2])
    elif b"\0" in head:
        faces = int.from_bytes(head[80:84], "little")
        if size != 84 + 50 * faces:
            raise InputError(
                f"a binary STL of {faces:,} triangles has {84 + 50 * faces:,} bytes, not {size:,}"
            )
    elif b"solid" not in head.lower():
        raise InputError("not an STL file: it is not binary, and does not start with solid")
    check_limit("vertices", vertices, "the header")
    check_limit("triangles", faces, "the header")


def _text(data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="backslashreplace").read()


def _check_last_face(line: str) -> None:
    size, *indices = line.split()
    if len(indices) < int(size):
        raise InputError(f"cut short: the last face has {len(indices)} of its {size} vertices")


def _triangles(positions: np.ndarray, vertices: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Indices into `vertices`. trimesh's own fans are wrong for concave polygons."""
    if sizes.min() < 3:
        raise InputError(f"face {sizes.argmin()} has fewer than 3 vertices")
    check_limit("corners in a polygon", sizes.max(), f"face {sizes.argmax()}")
    check_limit("triangles", (sizes - 2).sum(), "the file")
    if sizes.max() == 3:
        return np.arange(len(vertices)).reshape(-1, 3)
    checks.indices(vertices, "the faces' corners", (None,), len(positions), "vertices")
    return triangulate(positions.astype(np.float64), vertices, sizes)


def _off(data: bytes) -> trimesh.Trimesh:
    """trimesh's parser fails on a mix of triangles and pentagons."""
    text = re.sub("#.*", "", _text(data))
    header = _OFF_HEADER.match(text)
    assert header
    lines, rows = re.findall(r"\S.*", text[header.end() :]), int(header[1]) + int(header[2])
    if len(lines) < rows:
        raise InputError(f"cut short: {len(lines)} lines for {header[1]} vertices and {header[2]} faces")
    if int(header[2]) == 0:
        raise InputError("no faces: point clouds are not read")
    _check_last_face(lines[rows - 1])
    positions = np.array([line.split()[:3] for line in lines[: int(header[1])]], np.float64)
    vertices, sizes = list[int](), list[int]()
    for line in lines[int(header[1]) : rows]:
        size, *words = line.split()
        if not 0 <= int(size) <= len(words):
            raise InputError(f"face {len(sizes)} has {len(words)} of its {size:.20} vertices")
        vertices += map(int, words[: int(size)])
        sizes.append(int(size))
    corners = np.array(vertices)
    return trimesh.Trimesh(positions, corners[_triangles(positions, corners, np.array(sizes))], process=False)


def _stl(data: bytes) -> trimesh.Scene:
    """STL's normals belong to faces, so shading is flat."""
    count = int.from_bytes(data[80:84], "little")
    if len(data) != 84 + 50 * count:
        text = _text(data)
        if text.lower().rfind("endsolid") <= text.lower().rfind("vertex"):
            raise InputError("cut short, or not an STL file: it does not end with endsolid")
        # trimesh prints a traceback for normals that it cannot read, such as -1.#IND.
        data = re.sub(r"(?i)normal(?=[ \t]+\S+[ \t]+\S)", "", text).encode()
    loaded = load_stl(io.BytesIO(data))
    solids = loaded.get("geometry", {loaded.get("metadata", {}).get("name") or "solid": loaded})
    scene = trimesh.Scene()
    for name, solid in solids.items():
        scene.add_geometry(trimesh.Trimesh(solid["vertices"], solid["faces"], process=False), geom_name=name)
    return scene


def _parse_ply(header: str, body: bytes) -> dict[str, Any]:
    if re.search(r"format\s+ascii", header):
        rows = sum(map(int, re.findall(r"^element\s+\S+\s+(\d+)", header, re.MULTILINE)))
        lines = [line for line in body.splitlines() if line.strip()]
        if len(lines) < rows:
            raise InputError(f"cut short: the header declares {rows} lines of data, not {len(lines)}")
        if re.match(r"\s+face\s+[1-9]\d*\s+property\s+list", header.rpartition("\nelement")[2]):
            _check_last_face(lines[rows - 1].decode())
        body = b"\n".join([b"", *lines, b""])
    try:
        # skip_materials, because trimesh would open whatever the header names.
        file = io.BytesIO(header.encode() + b"end_header" + body)
        return load_ply(file, fix_texture=False, skip_materials=True)
    except ValueError as error:
        if "unexpected length" in str(error):
            raise InputError(f"cut short, or {_MIXED}") from None
        raise


def _ply_lists(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A list property's values end to end, and the lists' lengths, from any of trimesh's three layouts."""
    if column.dtype == object:
        return np.concatenate(list(column)), np.array([len(row) for row in column])
    if column.dtype.names:
        if (column["f0"] != column["f0"][0]).any():
            raise InputError(_MIXED)
        column = column["f1"]
    column = np.atleast_2d(column)
    return column.ravel(), np.full(len(column), column.shape[1])


def _ply(data: bytes, path: Path) -> trimesh.Trimesh:
    start, _, body = data.partition(b"end_header")
    header = _text(start)
    loaded = _parse_ply(header, body)
    if loaded.get("faces") is None:
        if re.search(r"element\s+face\s+[1-9]", header):
            raise InputError("cut short or damaged: the faces that the header declares cannot be read")
        raise InputError("no faces: point clouds are not read")
    element = loaded["metadata"]["_ply_raw"]["face"]
    names, columns = list(element["properties"]), element["data"]
    vertices, sizes = _ply_lists(columns[next((n for n in names if n.startswith("vertex_ind")), names[0])])
    corners = _triangles(loaded["vertices"], vertices, sizes)

    own: slice | np.ndarray = slice(None)  # the file's vertex for each of ours
    uvs = loaded["visual"].uv if "visual" in loaded else None
    if "texcoord" in names:  # one for each corner, so vertices are split along seams
        uvs = _ply_lists(columns["texcoord"])[0].reshape(len(vertices), 2)
        distinct, inverse = np.unique(np.c_[vertices, uvs], axis=0, return_inverse=True)
        own, uvs, vertices = distinct[:, 0].astype(int), distinct[:, 1:], inverse.ravel()
    normals = loaded["vertex_normals"][own] if "vertex_normals" in loaded else None
    mesh = trimesh.Trimesh(loaded["vertices"][own], vertices[corners], vertex_normals=normals, process=False)
    image = None if uvs is None else _ply_image(header, path)
    if image is None and loaded.get("vertex_colors") is not None:
        mesh.visual = trimesh.visual.ColorVisuals(mesh, vertex_colors=loaded["vertex_colors"][own])
    elif image is None and "red" in names:
        colours = np.column_stack([columns[n] for n in ("red", "green", "blue", "alpha") if n in names])
        mesh.visual = trimesh.visual.ColorVisuals(mesh, face_colors=np.repeat(colours, sizes - 2, axis=0))
    elif uvs is not None:
        mesh.visual = trimesh.visual.TextureVisuals(uv=uvs, image=image)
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
    except LimitError:
        raise
    except InputError as error:
        warnings.warn(f"{path}: {error}; the mesh has no texture", SceneWarning, stacklevel=2)
        return None
    image.info["file_path"] = found.as_posix()
    return image
