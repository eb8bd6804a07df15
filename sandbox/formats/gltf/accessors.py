"""Accessors as NumPy arrays: interleaved, normalised, quantised and sparse."""

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry

_UNSIGNED: dict[int, np.dtype] = {5121: np.dtype("u1"), 5123: np.dtype("<u2"), 5125: np.dtype("<u4")}
_COMPONENTS: dict[int, np.dtype] = {
    5120: np.dtype("i1"),
    5122: np.dtype("<i2"),
    5126: np.dtype("<f4"),
    **_UNSIGNED,
}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
# No bytes in the file vouch for the count of an accessor without a buffer view.
_MOST_IMPLICIT_ROWS = 2**25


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
        if rows is not None and accessor.integer("count") != rows:
            raise accessor.wrong("count", f"{rows} for {owner.place}.{key}")
        if index not in self._decoded:
            self._decoded[index] = self._decode(accessor, f"{owner.place}.{key}")
        return self._decoded[index]

    def indices(self, owner: Entry, key: str, type: str, below: int, rows: int | None = None) -> np.ndarray:
        values = self.read(owner, key, type, rows=rows)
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
        if "bufferView" in accessor:
            values = self._stored(accessor, component, count, width)
        elif count <= _MOST_IMPLICIT_ROWS:
            values = np.zeros((count, width), component)
        else:
            raise accessor.wrong("count", f"at most {_MOST_IMPLICIT_ROWS} without a bufferView")
        if "sparse" in accessor:
            values = self._patched(values, accessor.child("sparse"))
        if component.kind == "f":
            if not np.isfinite(values).all():
                row = np.argwhere(~np.isfinite(values))[0, 0]
                raise InputError(f"{accessor.place} ({use}) has NaN or infinity in element {row}")
        elif accessor.flag("normalized"):
            values = np.maximum(values / np.iinfo(component).max, -1)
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
        rows = self._stored(indices, indices.choice("componentType", _UNSIGNED), count, 1)[:, 0]
        if count and rows.max() >= len(values):
            raise InputError(
                f"{indices.place} holds the index {rows.max()}, but there are only {len(values)}"
            )
        values = values.copy()
        values[rows] = self._stored(sparse.child("values"), values.dtype, count, values.shape[1])
        return values
