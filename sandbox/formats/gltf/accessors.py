"""Accessors as NumPy arrays: interleaved, normalised, quantised and sparse."""

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry
from sandbox.limits import LARGEST_NUMBER

_UNSIGNED: dict[int, np.dtype] = {5121: np.dtype("u1"), 5123: np.dtype("<u2"), 5125: np.dtype("<u4")}
_COMPONENTS: dict[int, np.dtype] = {
    5120: np.dtype("i1"),
    5122: np.dtype("<i2"),
    5126: np.dtype("<f4"),
    **_UNSIGNED,
}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Accessors:
    """Decodes each accessor once. The arrays are shared and may be views of the file: copy to keep one."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._decoded: dict[int, np.ndarray] = {}

    def count(self, owner: Entry, key: str) -> int:
        """Of elements, without reading them."""
        return owner.follow(key, self._document.accessors).integer("count")

    def read(self, owner: Entry, key: str, *types: str, rows: int | None = None) -> np.ndarray:
        """The accessor that `owner` names under `key`, as (rows, components) finite numbers."""
        index = owner.index(key, self._document.accessors)
        accessor = self._document.accessors[index]
        if accessor.text("type") not in types:
            raise accessor.wrong("type", f"{' or '.join(types)} for {owner.place}.{key}")
        known = self._decoded.get(index)
        if rows not in (None, accessor.integer("count") if known is None else len(known)):
            raise accessor.wrong("count", f"{rows} for {owner.place}.{key}")
        if known is None:
            self._decoded[index] = self._decode(accessor, f"{owner.place}.{key}")
        return self._decoded[index]

    def supply(self, owner: Entry, key: str, values: np.ndarray) -> None:
        """Gives an accessor what a decoder made. Encoders may change the count and leave the accessor's."""
        index = owner.index(key, self._document.accessors)
        accessor = self._document.accessors[index]
        if values.shape[1] != accessor.choice("type", _WIDTHS):
            raise accessor.wrong("type", f"one of the {values.shape[1]} components that were decoded")
        # The decoder gives signed integers as floats, which it has scaled if its own stream said so.
        scaled = values.dtype.kind == "f" and accessor.flag("normalized") and (np.abs(values) < 2).all()
        if not scaled:
            values = values.astype(accessor.choice("componentType", _COMPONENTS), copy=False)
        self._decoded[index] = self._finished(accessor, values, f"{owner.place}.{key}")

    def indices(self, owner: Entry, key: str, below: int) -> np.ndarray:
        values = self.read(owner, key, "SCALAR")[:, 0]
        if values.dtype.kind != "u":
            raise InputError(f"{owner.place}.{key} must hold unsigned integers")
        if values.size and values.max() >= below:
            raise InputError(
                f"{owner.place}.{key} holds the index {values.max()}, but there are only {below}"
            )
        return values

    def _decode(self, accessor: Entry, use: str) -> np.ndarray:
        component = accessor.choice("componentType", _COMPONENTS)
        count, width = accessor.integer("count"), accessor.choice("type", _WIDTHS)
        stored = self._stored(accessor, component, count, width) if "bufferView" in accessor else None
        self._document.unpacking(count * width * (8 if accessor.flag("normalized") else 4), accessor)
        return self._finished(
            accessor, np.zeros((count, width), component) if stored is None else stored, use
        )

    def _finished(self, accessor: Entry, values: np.ndarray, use: str) -> np.ndarray:
        if "sparse" in accessor:
            values = self._patched(values, accessor.child("sparse"))
        if values.dtype.kind == "f":
            usable = np.abs(values) <= LARGEST_NUMBER
            if not usable.all():
                raise InputError(
                    f"{accessor.place} ({use}) has NaN or infinity in element {np.argwhere(~usable)[0, 0]}, "
                    f"or a number beyond {LARGEST_NUMBER:g}"
                )
        elif accessor.flag("normalized"):
            values = np.maximum(values / np.iinfo(values.dtype).max, -1)
        return values

    def _stored(self, owner: Entry, component: np.dtype, count: int, width: int) -> np.ndarray:
        view = owner.follow("bufferView", self._document.views)
        data = self._document.view_bytes(view)
        size = width * component.itemsize
        offset, stride = owner.integer("byteOffset", 0), view.integer("byteStride", 0) or size
        if stride < size:
            raise view.wrong("byteStride", f"at least the {size} bytes of an element of {owner.place}")
        if not count:
            return np.zeros((0, width), component)
        end = offset + (count - 1) * stride + size
        if end > len(data):
            raise InputError(f"{owner.place} ends at byte {end}, past the {len(data)} bytes of {view.place}")
        return np.ndarray((count, width), component, data, offset, (stride, component.itemsize))

    def _patched(self, values: np.ndarray, sparse: Entry) -> np.ndarray:
        count, indices = sparse.integer("count"), sparse.child("indices")
        if count > len(values):
            raise sparse.wrong("count", f"at most the accessor's {len(values)}")
        rows = self._stored(indices, indices.choice("componentType", _UNSIGNED), count, 1)[:, 0]
        if count and rows.max() >= len(values):
            raise InputError(
                f"{indices.place} holds the index {rows.max()}, but there are only {len(values)}"
            )
        values = values.copy()
        values[rows] = self._stored(sparse.child("values"), values.dtype, count, values.shape[1])
        return values
