"""An inspection's folder. A list of hashes tells its own files from those that a user put or changed."""

import hashlib
import json
import os
import tempfile
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from sandbox.errors import InputError
from sandbox.formats.output import check_output_path, write_atomically
from sandbox.study.keeping.folder import folder_path

if TYPE_CHECKING:
    from sandbox.inspector.inspection import Inspection

PAGE, MANIFEST = "inspection.html", "inspection.json"
TABLES = {
    "instances.csv": "table",
    "findings.csv": "findings",
    "groups.csv": "groups",
    "flagged.csv": "flagged",
}
_KIND = "gi-sandbox inspection"


def chosen(folder: str | os.PathLike[str], numbered: bool) -> Path:
    """The folder to write, refused now if it plainly could not be. Leaves nothing on disk."""
    folder = first = folder_path(folder)
    try:
        for number in count(2) if numbered else ():
            if not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir())):
                break
            folder = Path(f"{first if first.name else first.absolute()}-{number}")
        there = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        if not there.is_dir():
            raise InputError(f"cannot write to {folder}: {there} is not a folder")
        check_output_path(there / f"{os.urandom(8).hex()}.html", (".html",))
        known = _known(folder)
        _check(folder, known, [PAGE, *TABLES])
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
    return folder


def save(inspection: "Inspection", folder: str | os.PathLike[str], numbered: bool) -> Path:
    folder, files = chosen(folder, numbered), _contents(inspection)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        known, hashes = _known(folder), {name: [_hash(content)] for name, content in files.items()}
        _check(folder, known, list(files))
        # While files are being replaced, both versions are this folder's own.
        _write_manifest(folder, known | {name: known.get(name, []) + own for name, own in hashes.items()})
        for name, content in files.items():
            _write(folder / name, content)
        for path in list(folder.iterdir()):
            if path.name in known and path.name not in files and _is_own(path, known):
                path.unlink()
        _write_manifest(folder, hashes)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
    return folder / PAGE


def _contents(inspection: "Inspection") -> dict[str, bytes]:
    from sandbox.formats.output import encode_png
    from sandbox.inspector.page import page, plates_of
    from sandbox.study.showing.spreadsheets import write_csv

    plates = plates_of(inspection)
    files = {f"{name}.png": encode_png(plate.pixels) for name, plate in plates.items()}
    with tempfile.TemporaryDirectory() as scratch:
        for name, member in TABLES.items():
            write_csv(Path(scratch, name), getattr(inspection, member))
            files[name] = Path(scratch, name).read_bytes()
    return files | {PAGE: page(inspection, plates).encode("utf-8", "backslashreplace")}


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _known(folder: Path) -> dict[str, list[str]]:
    """The hashes that each of an earlier inspection's files may have."""
    if not os.path.lexists(file := folder / MANIFEST):
        return {}
    try:
        manifest = json.loads(file.read_bytes()) if file.is_file() else {}
        if manifest["kind"] == _KIND:
            return {name: [*hashes] for name, hashes in manifest["files"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise InputError(f"{file} is not an inspection's list of files; choose another folder")


def _is_own(path: Path, known: dict[str, list[str]]) -> bool:
    return path.is_file() and not path.is_symlink() and _hash(path.read_bytes()) in known.get(path.name, [])


def _check(folder: Path, known: dict[str, list[str]], names: list[str]) -> None:
    for name in names:
        if os.path.lexists(folder / name) and not _is_own(folder / name, known):
            why = "has been changed" if name in known else "was not written by an inspection"
            raise InputError(f"{folder / name} {why}; move it, or choose another folder")


def _write(path: Path, content: bytes) -> None:
    write_atomically(path, lambda file: file.write_bytes(content))


def _write_manifest(folder: Path, hashes: dict[str, list[str]]) -> None:
    _write(folder / MANIFEST, json.dumps({"kind": _KIND, "files": hashes}, indent=2).encode() + b"\n")
