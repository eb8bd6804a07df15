"""A study's folder: its files, and the lock that keeps a second writer out."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from sandbox.errors import InputError
from sandbox.formats.output import write_atomically
from sandbox.study.keeping.manifest import FORMAT, Manifest

MANIFEST, RESULTS = "manifest.json", "results.sqlite"
REPORT, SUMMARY, FRAMES, BLAME = "report.html", "summary.csv", "frames.csv", "blame.csv"
_KEYS = {"format", "scene", "notes", "conditions", "runs"}


class OtherStudy(InputError):
    """The folder is taken, by files that this study may neither add to nor replace. The message says why."""


def folder_path(folder: str | os.PathLike[str]) -> Path:
    if not isinstance(folder, str | os.PathLike) or not os.fspath(folder) or "\0" in os.fspath(folder):
        raise InputError(f"expected the name of a folder, not {folder!r}")
    return Path(os.path.expanduser(folder))  # noqa: PTH111 (Path's raises on an unknown user)


@contextmanager
def held(folder: Path) -> Iterator[Manifest | None]:
    """Make the folder and keep it for this process. Gives its manifest, if it has one."""
    try:
        if folder.exists() and not folder.is_dir():
            raise OtherStudy(f"{folder} is a file")
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / ".lock", timeout=0)  # the system frees it if the process is killed
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another process is working on the study in {folder}") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
    try:
        if (folder / MANIFEST).exists():
            yield read_manifest(folder)
        elif taken := [
            name for name in (RESULTS, REPORT, SUMMARY, FRAMES, BLAME) if (folder / name).exists()
        ]:
            raise OtherStudy(f"there is a {folder / taken[0]}, and no {MANIFEST} beside it")
        else:
            yield None
    finally:
        lock.release()


def read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST
    try:
        manifest = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"there is no study in {folder}: cannot read {file}: {error.strerror}") from None
    except ValueError as error:
        raise OtherStudy(f"{file} is not a study's manifest: {error}") from None
    if isinstance(manifest, dict) and isinstance(manifest.get("format"), int) and manifest["format"] > FORMAT:
        raise OtherStudy(f"{file} is of format {manifest['format']}, which needs a later version")
    if not isinstance(manifest, dict) or not _KEYS <= manifest.keys():
        raise OtherStudy(f"{file} is not a study's manifest")
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    text = json.dumps(manifest, indent=2) + "\n"
    write_atomically(folder / MANIFEST, lambda file: file.write_text(text, "utf-8"))
