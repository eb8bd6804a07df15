"""KHR_draco_mesh_compression, which packs a primitive's indices and attributes."""

import io

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry

_NAME = "KHR_draco_mesh_compression"
_MESH_OF_VERSION_2_2 = b"DRACO\2\2\1"  # the one that the extension specifies
_HAS_METADATA = 0x80
_BYTES_FOR_A_TRIANGLE = 128  # roughly, in the decoder's tables


def is_packed(primitive: Entry, document: Document) -> bool:
    """A file may hold a plain copy too, which is exact, and quicker to read."""
    if not primitive.has_extension(_NAME):
        return False
    return "bufferView" not in primitive.child("attributes").follow("POSITION", document.accessors)


def packed_size(primitive: Entry, document: Document) -> tuple[int, int]:
    """Triangles and vertices, as the stream claims them: the decoder allocates by these, not by accessors."""
    stream = io.BytesIO(_stream(primitive, document))
    header = stream.read(11)
    if len(header) < 11 or not header.startswith(_MESH_OF_VERSION_2_2):
        raise InputError(f"{primitive.extension(_NAME).place} does not hold a Draco 2.2 mesh")
    try:
        if header[10] & _HAS_METADATA:
            _skip_metadata(stream)
        if header[8] == 0:  # sequential
            triangles, vertices = _number(stream), _number(stream)
        else:  # Edgebreaker, after the kind of its traversal
            _, vertices, triangles = stream.read(1), _number(stream), _number(stream)
    except IndexError:
        raise InputError(f"{primitive.extension(_NAME).place} is damaged or cut short") from None
    return triangles, vertices


def unpack(primitive: Entry, document: Document, accessors: Accessors) -> np.ndarray:
    """The triangles. The attributes are handed to their accessors."""
    import DracoPy

    packing = primitive.extension(_NAME)
    document.unpacking(_BYTES_FOR_A_TRIANGLE * max(packed_size(primitive, document)), packing)
    try:
        mesh = DracoPy.decode(bytes(_stream(primitive, document)))
        triangles = np.array(mesh.faces, np.int64).reshape(-1, 3)
    except MemoryError:
        raise
    except Exception as error:  # the binding has types of its own, and passes on NumPy's
        raise InputError(f"{packing.place} cannot be decoded: {error}") from error
    decoded = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
    attributes, ids = primitive.child("attributes"), packing.child("attributes")
    for key in dict.fromkeys(["POSITION", *ids.fields]):
        values = decoded.get(ids.integer(key))
        if values is None:
            raise ids.wrong(key, "an attribute of the Draco mesh")
        if triangles.max(initial=0) >= len(values):
            raise InputError(f"{packing.place} has triangles whose vertices it lacks")
        if key in attributes:
            accessors.supply(attributes, key, values)
    return triangles.astype(np.int32)


def _stream(primitive: Entry, document: Document) -> memoryview:
    return document.view_bytes(primitive.extension(_NAME).follow("bufferView", document.views))


def _number(stream: io.BytesIO) -> int:
    """Seven bits a byte, the lowest first."""
    value = 0
    for shift in range(0, 35, 7):
        byte = stream.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise IndexError


def _skip_metadata(stream: io.BytesIO) -> None:
    """A tree of named values for each of some attributes, after its number, and then one for the mesh."""
    for attributes_left in range(_number(stream), -1, -1):
        if attributes_left:
            _number(stream)
        branches = _skip_values(stream)
        while branches:
            stream.read(stream.read(1)[0])
            branches += _skip_values(stream) - 1


def _skip_values(stream: io.BytesIO) -> int:
    """Gives the count of the branches that follow them."""
    for _ in range(_number(stream)):
        stream.read(stream.read(1)[0])
        stream.read(_number(stream))
    return _number(stream)
