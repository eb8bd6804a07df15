"""Gathers an OBJ file's statements into arrays, and checks its indices."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sandbox.errors import InputError, SceneWarning
from sandbox.formats.obj_block import FACE, NORMAL, POSITION, UV, Block
from sandbox.formats.obj_text import blocks, plain_name, quoted, split_statement
from sandbox.limits import LARGEST_NUMBER, check_limit, check_memory

_TRIANGLE_BYTES = 70  # the least that one costs while a scene is made of it
_NAMES = ("vertex", "texture coordinate", "normal")
_KEYWORD = re.compile(r"[a-z_]+")
# Points, lines, display settings and common extensions: none of them describes a surface.
_IGNORED = re.compile(r"l|p|t|vp|vw|vc|mg|lod|bevel|[cd]_interp|usemap|maplib|(shadow|trace)_obj|[cs]tech")
_FREE_FORM = re.compile(r"cstype|deg|bmat|step|curv2?|surf|parm|trim|hole|scrv|sp|end|con")


@dataclass
class ObjData:
    """Indices count from 0, and -1 is none. An array that the file does not need is None."""

    positions: np.ndarray
    colours: np.ndarray | None  # as written; NaN for a vertex without one
    uvs: np.ndarray
    normals: np.ndarray
    sizes: np.ndarray  # corners of each face
    position_ids: np.ndarray  # these three: for each corner
    uv_ids: np.ndarray | None
    normal_ids: np.ndarray | None
    mesh_ids: np.ndarray  # these three: for each face
    material_ids: np.ndarray
    smoothing_ids: np.ndarray
    mesh_names: list[str]
    material_names: list[str]  # "" before any usemtl
    libraries: list[str]


def parse_obj(path: Path) -> ObjData:
    geometry, state = _Geometry(path), _State(path)
    for first_line, text in blocks(path):
        block = Block(path, first_line, text)
        for line, faces_before, statement in block.others():
            state.read(line, geometry.face_count + faces_before, statement)
        geometry.read(block)
        state.close_run(geometry.face_count)
        so_far = f"{path}, up to line {block.lines[-1]},"
        check_limit("triangles", geometry.triangle_count, so_far)
        check_limit("vertices", max(geometry.totals), so_far)
        check_limit("instances", len(state.meshes), so_far)
        check_memory(_TRIANGLE_BYTES * geometry.triangle_count, "its triangles")
    if geometry.face_count == 0:
        raise InputError(f"{path}: the file has no faces (points, lines and free-form surfaces are not read)")
    for message in state.skipped.values():
        warnings.warn(message, SceneWarning, stacklevel=2)

    sizes, lines = _join(geometry.sizes), _join(geometry.lines)
    position_ids, uv_ids, normal_ids = (geometry.indices(k, sizes, lines) for k in (POSITION, UV, NORMAL))
    assert position_ids is not None
    positions, uvs, normals = map(_join, geometry.values)
    colours = None
    if geometry.colours:
        colours = np.full((len(positions), 3), np.nan, np.float32)
        for start, values in geometry.colours:
            colours[start : start + len(values)] = values
    runs = np.array(state.runs, np.int32)
    mesh_ids, material_ids, smoothing_ids = (np.repeat(runs[:, k], runs[:, 0]) for k in (1, 2, 3))
    return ObjData(
        positions=positions,
        colours=colours,
        uvs=uvs,
        normals=normals,
        sizes=sizes,
        position_ids=position_ids,
        uv_ids=uv_ids,
        normal_ids=normal_ids,
        mesh_ids=mesh_ids,
        material_ids=material_ids,
        smoothing_ids=smoothing_ids,
        mesh_names=[group or name or path.stem for name, group in state.meshes],
        material_names=list(state.materials),
        libraries=list(dict.fromkeys(state.libraries)),
    )


def _join(pieces: list[np.ndarray]) -> np.ndarray:
    """Empties the list, so that the pieces are freed."""
    whole = np.concatenate(pieces)
    pieces.clear()
    return whole


class _Geometry:
    """The v, vt, vn and f statements. Lists of three are indexed by POSITION, UV and NORMAL."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values: list[list[np.ndarray]] = [[], [], []]
        self.corners: list[list[np.ndarray]] = [[], [], []]
        self.totals = [0, 0, 0]
        self.colours: list[tuple[int, np.ndarray]] = []
        self.sizes: list[np.ndarray] = []
        self.lines: list[np.ndarray] = []
        self.face_count = self.triangle_count = 0

    def read(self, block: Block) -> None:
        rows = block.numbers(POSITION, 3, "a vertex")
        positions = rows.columns(0, 3, 0)
        usable = np.abs(positions) <= LARGEST_NUMBER
        if not usable.all():
            line = rows.lines[usable.all(axis=1).argmin()]
            raise block.error(line, f"a vertex is not finite (NaN or infinity), or beyond {LARGEST_NUMBER:g}")
        if (rows.counts >= 6).any():
            colours = np.where(rows.counts[:, None] >= 6, rows.columns(3, 6, 0), np.nan)
            self.colours.append((self.totals[POSITION], colours.clip(0, 255).astype(np.float32)))
        uvs = block.numbers(UV, 1, "a texture coordinate").columns(0, 2, 0)
        normals = block.numbers(NORMAL, 3, "a normal").columns(0, 3, 0)
        self._read_faces(block)
        for kind, values in enumerate((positions, _float32(uvs), _float32(normals))):
            self.values[kind].append(values)
            self.totals[kind] += len(values)

    def _read_faces(self, block: Block) -> None:
        faces = block.faces()
        for kind, written in enumerate(faces.values):
            if kind != POSITION and not written.any():
                self.corners[kind].append(np.broadcast_to(np.int32(-1), len(written)))
                continue
            ids = written - 1
            if (written < 0).any():  # counted back from the last one before the face
                before = self.totals[kind] + np.cumsum(block.kinds == kind)[block.kinds == FACE]
                ids = np.where(written < 0, written + np.repeat(before, faces.counts), ids)
            wrong = (ids < 0) | (ids >= 2**31 - 1)
            if kind != POSITION:
                wrong &= written != 0
            if wrong.any():
                corner = wrong.argmax()
                line = faces.lines[np.searchsorted(np.cumsum(faces.counts), corner, "right")]
                why = ": indices count from 1" if written[corner] == 0 else ""
                raise block.error(line, f"{_NAMES[kind]} index {written[corner]} is out of range{why}")
            self.corners[kind].append(ids.astype(np.int32))
        self.sizes.append(faces.counts.astype(np.int32))
        self.lines.append(faces.lines.astype(np.uint32))
        self.face_count += len(faces.counts)
        self.triangle_count += int((faces.counts - 2).sum())

    def indices(self, kind: int, sizes: np.ndarray, lines: np.ndarray) -> np.ndarray | None:
        """Checked at the end, because a face may come before its vertices."""
        highest, total = max(ids.max(initial=-1) for ids in self.corners[kind]), self.totals[kind]
        if highest < 0:
            return None
        ids = _join(self.corners[kind])
        if highest < total:
            return ids
        corner = np.argmax(ids >= total)
        place = f"{self.path}, line {lines[np.searchsorted(np.cumsum(sizes), corner, 'right')]}"
        fault = f"{place}: {_NAMES[kind]} index {ids[corner] + 1} is out of range: the file has {total}"
        if kind == POSITION or total:
            raise InputError(fault)
        warnings.warn(f"{fault}; these indices are ignored", SceneWarning, stacklevel=2)
        return None


def _float32(values: np.ndarray) -> np.ndarray:
    """Exporters write NaN for the normals and texture coordinates of collapsed faces. Those become zero."""
    usable = np.abs(values) <= np.finfo(np.float32).max
    if not usable.all():
        values = np.where(usable.all(axis=1, keepdims=True), values, 0)
    return values.astype(np.float32)


class _State:
    """The statements that apply to the faces after them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.object = self.group = self.material = self.smoothing = ""
        self.meshes: dict[tuple[str, str], int] = {}
        self.materials: dict[str, int] = {}
        self.smoothing_groups = {"": -1}
        self.runs: list[tuple[int, int, int, int]] = []  # faces, mesh, material, smoothing group
        self.faces_done = 0
        self.libraries: list[str] = []
        self.skipped: dict[str, str] = {}

    def close_run(self, face_count: int) -> None:
        if face_count > self.faces_done:
            mesh = self.meshes.setdefault((self.object, self.group), len(self.meshes))
            material = self.materials.setdefault(self.material, len(self.materials))
            smoothing = self.smoothing_groups.setdefault(self.smoothing, len(self.smoothing_groups))
            self.runs.append((face_count - self.faces_done, mesh, material, smoothing))
            self.faces_done = face_count

    def read(self, line: int, face_count: int, statement: str) -> None:
        self.close_run(face_count)
        keyword, rest = split_statement(statement)
        if keyword == "o":
            self.object, self.group = plain_name(rest), ""
        elif keyword == "g":
            self.group = plain_name(rest)
        elif keyword == "usemtl":
            self.material = plain_name(rest)
        elif keyword == "s":
            self.smoothing = "" if rest.lower() in ("0", "off") else rest
        elif keyword == "mtllib":
            self.libraries += [rest] if rest else []
        elif _FREE_FORM.fullmatch(keyword):
            self._skip("surf", line, "free-form curves and surfaces are not read")
        elif not _KEYWORD.fullmatch(keyword):
            # Possibly a damaged vertex, and to skip one would shift every later index.
            raise InputError(f"{self.path}, line {line}: {quoted(statement.strip())} is not an OBJ statement")
        elif not _IGNORED.fullmatch(keyword):
            self._skip("unknown", line, f"unknown statements, first {quoted(keyword)}, are ignored")

    def _skip(self, kind: str, line: int, message: str) -> None:
        self.skipped.setdefault(kind, f"{self.path}, line {line}: {message}")
