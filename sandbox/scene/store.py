"""Keeps the results of long work on disk, each under a hash of what it was made from."""

import hashlib
import os
import uuid
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs

_CHECKSUM_BYTES = 32


def folder(kind: str) -> Path:
    return Path(os.environ.get("SANDBOX_CACHE") or platformdirs.user_cache_dir("gi-sandbox", False)) / kind


def hashed(text: str, arrays: Iterable[np.ndarray | None] = ()) -> str:
    digest = hashlib.sha256(text.encode())
    for array in arrays:
        digest.update(repr(None if array is None else array.shape).encode())
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()


@cache
def source_hash(*folders: str) -> str:
    """Of the project's own code in these folders."""
    root = Path(__file__).parents[2]
    files = sorted(file for folder in folders for file in (root / folder).rglob("*.py"))
    return hashed("\0".join(file.read_text("utf-8") for file in files))


def read(kind: str, key: str) -> bytes | None:
    """None if the file is missing or damaged."""
    try:
        content = (folder(kind) / key).read_bytes()
    except (OSError, ValueError):
        return None
    body = content[_CHECKSUM_BYTES:]
    return body if content[:_CHECKSUM_BYTES] == _checksum(key, body) else None


def write(kind: str, key: str, body: bytes) -> None:
    """Readers see the whole file or none. Where nothing can be written, the work is done again."""
    draft = folder(kind) / f"{uuid.uuid4().hex}.part"
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(_checksum(key, body) + body)
        draft.replace(draft.with_name(key))
    except OSError:
        with suppress(OSError):
            draft.unlink()


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).digest()
