"""Finds and parses the MTL files of an OBJ file."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from sandbox.errors import InputError, SceneWarning
from sandbox.formats.images import read_file
from sandbox.formats.mtl_definition import Definition
from sandbox.formats.mtl_material import to_material
from sandbox.formats.mtl_textures import Images
from sandbox.formats.obj_text import JOINT, blocks, plain_name, quoted, split_statement
from sandbox.formats.references import find_file
from sandbox.scene.material import Material

_KEYWORD = re.compile(r"[a-z][\w.-]*")


def read_materials(obj: Path, libraries: Sequence[str], names: Sequence[str]) -> list[Material | None]:
    """The material of each name, or None. Only the textures that these need are read."""
    paths, lost = _find_libraries(obj, libraries)
    definitions: dict[str, Definition] = {}
    for path in paths:
        definitions = _parse(path) | definitions  # the format searches libraries in order
    messages = [f"material library {quoted(name)} was not found" for name in lost[:10]]

    missing = [name for name in names if name and name not in definitions]
    namesake = find_file(obj.stem + ".mtl", [obj.parent]) if missing else None
    if namesake and namesake not in paths:  # both files were renamed, but not the mtllib line
        definitions = _parse(namesake) | definitions
        if taken := [name for name in missing if name in definitions]:
            messages.append(f"{_listed(taken)} taken from {namesake.name}, which no mtllib line names")
    if missing := [name for name in missing if name not in definitions]:
        messages.append(f"{_listed(missing)} not defined; the default material is used")
    if messages:
        warnings.warn(f"{obj}: {'; '.join(messages)}", SceneWarning, stacklevel=2)
    images = Images(obj, [definitions[name] for name in names if name in definitions])
    return [to_material(definitions[name], images) if name in definitions else None for name in names]


def _listed(names: list[str]) -> str:
    if len(names) == 1:
        return f"material {quoted(names[0])} is"
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return f"materials {', '.join(map(quoted, names[:10]))}{more} are"


def _find_libraries(obj: Path, libraries: Sequence[str]) -> tuple[list[Path], list[str]]:
    """A line holds one name, perhaps with spaces in it, or several."""
    paths, lost = [], []
    for line in libraries:
        for name in re.split(r'(?<=\.mtl)"?\s+', line.replace("\\ ", " "), flags=re.IGNORECASE):
            if path := find_file(name, [obj.parent]):
                paths.append(path)
            else:
                lost.append(name)
    return list(dict.fromkeys(paths)), lost


def _parse(path: Path) -> dict[str, Definition]:
    if path.stat().st_size == 0:
        return {}
    header = read_file(path, str(path), limit=200)
    from_blender = re.search(rb"# Blender.* MTL File", header) is not None
    definitions: dict[str, Definition] = {}
    statements: dict[str, tuple[int, str]] = {}
    for line, text in blocks(path):
        for statement in text.split("\n"):
            keyword, rest = split_statement(statement)
            if keyword == "newmtl":
                name, statements = plain_name(rest), {}
                definitions.setdefault(name, Definition(name, path, from_blender, statements))
            elif _KEYWORD.fullmatch(keyword) and not re.match(r"k[dse][\d.-]", keyword):
                statements[keyword] = (line, rest)
            elif keyword.strip("\x1a"):  # DOS's end-of-file mark
                raise InputError(f"{path}, line {line}: {quoted(statement.strip())} is not an MTL statement")
            line += 1 + statement.count(JOINT)
    return definitions
