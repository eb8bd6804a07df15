"""EXT_meshopt_compression and KHR_meshopt_compression, which pack a buffer view."""

from sandbox.errors import InputError
from sandbox.formats.gltf.entry import Entry

NAMES = ("KHR_meshopt_compression", "EXT_meshopt_compression")


def unpacked_size(packing: Entry) -> int:
    return packing.integer("count") * packing.integer("byteStride")


def unpack(packing: Entry, data: memoryview) -> memoryview:
    try:
        import meshopt
    except ImportError:
        raise InputError(
            f"{packing.place} needs the meshopt package, which comes with gi-sandbox on Python 3.11 and later"
        ) from None
    layout = packing.integer("count"), packing.integer("byteStride")
    method: tuple = packing.text("mode"), packing.text("filter", "NONE")
    try:
        return memoryview(meshopt.decode_gltf_buffer(bytes(data), *layout, *method).tobytes())
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{packing.place} cannot be decoded: {error}") from error
