"""The container: the JSON, its buffers, and the files that it names."""

import base64
import json
import os
import re
import struct
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from sandbox.errors import InputError
from sandbox.formats.gltf import meshopt
from sandbox.formats.gltf.entry import Entry
from sandbox.formats.images import read_file
from sandbox.limits import LimitError

# A scheme, or a host as in //host/share. One letter before the colon is a Windows drive.
_REMOTE = re.compile(r"\s*([a-z][a-z0-9+.-]+:|[/\\]{2})", re.IGNORECASE)
# Compression, accessors without data, and parts that are used many times let a few bytes stand for very many.
_FREE_BYTES = 2**27
_MOST_GROWTH = 256


class Document:
    """Its errors do not name the file; `read_gltf` adds that."""

    def __init__(self, data: bytes, folder: Path) -> None:
        text, self._binary_chunk = _split_glb(data) if data.startswith(b"glTF") else (data, None)
        self.root = Entry(_parse_json(text), "")
        _check_version(self.root.child("asset"))
        self.required = self.root.texts("extensionsRequired")
        self.accessors = self.root.children("accessors")
        self.views = self.root.children("bufferViews")
        self.nodes = self.root.children("nodes")
        self.meshes = self.root.children("meshes")
        self.notes: dict[str, str] = {}  # what is not shown as the file asks -> what is shown in its place
        self._folder = folder
        self._buffers = self.root.children("buffers")
        self._loaded: dict[Entry, memoryview] = {}  # buffers, and views that were packed
        self._files: dict[str, bytes] = {}
        self._stored_bytes, self._unpacked_bytes = len(data), 0
        for entry in self._buffers + self.root.children("images"):
            _refuse_remote(entry)

    def unpacking(self, size: int, entry: Entry) -> None:
        """Counts bytes that are about to be made or gone through, against those that were read."""
        total = self._unpacked_bytes + size
        if total > _FREE_BYTES + _MOST_GROWTH * self._stored_bytes:
            raise LimitError(
                f"with {entry.place}, {self._stored_bytes:,} bytes unpack to {total:,}, "
                f"and the limit is {_FREE_BYTES >> 20} MB and {_MOST_GROWTH} times their number"
            )
        self._unpacked_bytes = total

    def view_bytes(self, view: Entry) -> memoryview:
        packing = self._packing(view)
        if packing is None:
            return self._range(view)
        if view not in self._loaded:
            data, size = self._range(packing), meshopt.unpacked_size(packing)
            if size != view.integer("byteLength"):
                raise view.wrong("byteLength", f"the {size} bytes that it unpacks to")
            self.unpacking(size, view)
            self._loaded[view] = meshopt.unpack(packing, data)
        return self._loaded[view]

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
            return self._file(name, f"{entry.place} ({name})")
        except InputError as error:
            try:  # some exporters do not encode a percent sign
                return self._file(uri, uri)
            except InputError:
                raise error from None

    def _file(self, name: str, label: str) -> bytes:
        """Read once, however it is spelled."""
        path = self._folder / name
        key = name if "\0" in name else os.path.realpath(path)
        if key not in self._files:
            self._files[key] = read_file(path, label)
            self._stored_bytes += len(self._files[key])
        return self._files[key]

    def _packing(self, view: Entry) -> Entry | None:
        """None if the view is plain, or the file holds a plain copy too."""
        for name in meshopt.NAMES:
            if view.has_extension(name):
                buffer = view.follow("buffer", self._buffers)
                if name in self.required or not ("uri" in buffer or self._is_chunk(buffer)):
                    return view.extension(name)
        return None

    def _range(self, view: Entry) -> memoryview:
        buffer = view.follow("buffer", self._buffers)
        if buffer not in self._loaded:
            self._loaded[buffer] = self._load_buffer(buffer)
        data = self._loaded[buffer]
        start = view.integer("byteOffset", 0)
        end = start + view.integer("byteLength")
        if end > len(data):
            raise InputError(f"{view.place} ends at byte {end}, past the {len(data)} bytes of its buffer")
        return data[start:end]

    def _is_chunk(self, buffer: Entry) -> bool:
        return buffer is self._buffers[0] and "uri" not in buffer and self._binary_chunk is not None

    def _load_buffer(self, buffer: Entry) -> memoryview:
        data = memoryview((self._binary_chunk or b"") if self._is_chunk(buffer) else self.uri_bytes(buffer))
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
