"""The container: the JSON, its buffers, and the files that it names."""

import base64
import json
import re
import struct
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from sandbox.errors import InputError
from sandbox.formats.gltf.entry import Entry
from sandbox.formats.images import read_file

# A scheme, or a host as in //host/share. One letter before the colon is a Windows drive.
_REMOTE = re.compile(r"\s*([a-z][a-z0-9+.-]+:|[/\\]{2})", re.IGNORECASE)


class Document:
    """Its errors do not name the file; `read_gltf` adds that."""

    def __init__(self, data: bytes, folder: Path) -> None:
        text, self._binary_chunk = _split_glb(data) if data.startswith(b"glTF") else (data, None)
        self.root = Entry(_parse_json(text), "")
        _check_version(self.root.child("asset"))
        self.accessors = self.root.children("accessors")
        self.views = self.root.children("bufferViews")
        self.nodes = self.root.children("nodes")
        self.meshes = self.root.children("meshes")
        self.notes: dict[str, str] = {}  # what is not shown as the file asks -> what is shown in its place
        self._folder = folder
        self._buffers = self.root.children("buffers")
        self._loaded: dict[int, memoryview] = {}
        for entry in self._buffers + self.root.children("images"):
            _refuse_remote(entry)

    def view_bytes(self, view: Entry) -> memoryview:
        index = view.index("buffer", self._buffers)
        if index not in self._loaded:
            self._loaded[index] = self._load_buffer(index)
        buffer = self._loaded[index]
        start = view.integer("byteOffset", 0)
        end = start + view.integer("byteLength")
        if end > len(buffer):
            raise InputError(f"{view.place} ends at byte {end}, past the {len(buffer)} bytes of its buffer")
        return buffer[start:end]

    def uri_bytes(self, entry: Entry) -> bytes:
        """The contents of a buffer's or an image's `uri`."""
        uri = entry.text("uri")
        if is_data(uri):
            header, _, payload = uri.partition(",")
            data = unquote_to_bytes(payload)
            try:
                return base64.b64decode(data + b"==") if header.lower().endswith(";base64") else data
            except ValueError as error:
                raise InputError(f"{entry.place}.uri is not valid base64") from error
        name = unquote(uri).replace("\\", "/")
        try:
            return read_file(self._folder / name, f"{entry.place} ({name})")
        except InputError as error:
            try:  # some exporters do not encode a percent sign
                return read_file(self._folder / uri, uri)
            except InputError:
                raise error from None

    def _load_buffer(self, index: int) -> memoryview:
        buffer = self._buffers[index]
        if index == 0 and "uri" not in buffer and self._binary_chunk is not None:
            data = self._binary_chunk
        else:
            data = memoryview(self.uri_bytes(buffer))
        length = buffer.integer("byteLength")
        if len(data) < length:
            raise InputError(f"{buffer.place} is cut short: it has {len(data)} of its {length} bytes")
        return data[:length]


def is_data(uri: str) -> bool:
    return uri[:5].lower() == "data:"


def _refuse_remote(entry: Entry) -> None:
    uri = entry.text("uri", "")
    if not is_data(uri) and (_REMOTE.match(uri) or re.match(r"[/\\]{2}", unquote(uri))):
        raise entry.wrong("uri", "a file path or a data URI (nothing is downloaded)")


def _split_glb(data: bytes) -> tuple[bytes, memoryview | None]:
    """The JSON chunk, and the binary chunk if there is one."""
    if len(data) < 20:
        raise InputError("the file is cut short inside its GLB header")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise InputError(f"GLB version {version} is not supported, only version 2")
    if length > len(data):
        raise InputError(f"the file is cut short: it has {len(data)} of its {length} bytes")
    chunks: dict[bytes, memoryview] = {}
    at = 12
    while at + 8 <= length and b"BIN\0" not in chunks:
        size, kind = struct.unpack_from("<I4s", data, at)
        if at + 8 + size > length:
            raise InputError(f"the GLB chunk at byte {at} runs past the end of the file")
        chunks.setdefault(kind, memoryview(data)[at + 8 : at + 8 + size])
        at += 8 + size
    if b"JSON" not in chunks:
        raise InputError("the GLB file has no JSON chunk")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")


def _parse_json(text: bytes) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: bad JSON: {error.msg}") from error
    except UnicodeDecodeError as error:
        line = text.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: neither GLB nor JSON in UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise InputError("bad JSON: a number is too long, or the nesting too deep") from error


def _check_version(asset: Entry) -> None:
    version = asset.text("version")
    needed = asset.text("minVersion", "2.0" if version.partition(".")[0] == "2" else version)
    if needed != "2.0":
        raise InputError(f"glTF version {needed} is not supported, only 2.0")
