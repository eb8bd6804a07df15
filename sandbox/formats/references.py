"""Finds the files that a scene names, often with paths from its author's computer."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

_LONGEST = 4096  # characters; no system has longer paths


def find_file(reference: str, folders: Sequence[Path]) -> Path | None:
    """Tries the path as written, then ever shorter ends of it, then its name in `textures`, in any case."""
    if len(reference) > _LONGEST:
        return None
    written = PureWindowsPath(reference.strip('"'))  # takes both kinds of slash
    parts = written.parts[1:] if written.anchor else written.parts
    tries = [(folder, parts[start:]) for start in range(len(parts)) for folder in folders]
    tries += [(folder, ("textures", written.name)) for folder in folders]
    if written.anchor and not written.drive.startswith("\\\\"):  # never a network share
        root = Path(written.anchor.replace("\\", "/"))
        if root.is_absolute():
            tries.insert(0, (root, parts))
    for folder, names in tries:
        try:
            path = _descend(folder, names)
            if path and path.is_file():
                return path
        except (OSError, ValueError):  # no permission, or not a valid name here
            continue
    return None


def _descend(path: Path, names: Sequence[str]) -> Path | None:
    for name in names:
        if not (path / name).exists():
            matches = [entry.name for entry in path.iterdir() if entry.name.casefold() == name.casefold()]
            if not matches:
                return None
            name = min(matches)
        path = path / name
    return path
