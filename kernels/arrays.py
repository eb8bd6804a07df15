"""Arrays that kernels read and write: NumPy memory on the CPU, device memory on CUDA."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from kernels import cuda, host, pinned
from kernels.planes import WARP, to_rows
from kernels.runtime import start, ti

_CACHE_LINE = 64
allocation_listeners: list[Callable[["Array"], None]] = []  # each hears of every new array


class Array:
    """`length` elements, zero at first. Each is a scalar, or a vector if `width` is given."""

    def __init__(self, length: int, dtype: DTypeLike = np.float32, width: int | None = None) -> None:
        self.length, self.on_gpu = int(length), start().gpu
        self._describe(dtype, width)
        held = max(self.length, 1)  # so that it has an address
        if held * math.prod(self._row) >= 2**31:
            raise MemoryError(f"an array of {self.nbytes / 2**20:,.0f} MB is more than kernels can index")
        if self.on_gpu:
            self.storage: Any = cuda.Allocation(held * self._stride)
            self.address = self.storage.address
        else:
            # Whole vectors are loaded with instructions that need them aligned.
            raw = host.zeros(held * self._stride + _CACHE_LINE)
            aligned = raw[-raw.ctypes.data % _CACHE_LINE :][: held * self._stride]
            self.storage = aligned.view(self.dtype).reshape(held, *self._row)
            self.address = self.storage.ctypes.data
        for listener in allocation_listeners:
            listener(self)

    @classmethod
    def in_planes(cls, length: int, dtype: DTypeLike = np.float32, *, width: int) -> "Array":
        """For what ordinary kernels write for each pixel or ray: see `planes`. Only kernels write it."""
        if not start().gpu:
            return cls(length, dtype, width)
        array = cls(-(-length // WARP) * WARP, dtype, width)
        array.length, array.kind = length, (array.dtype.char, None, width)
        return array

    def _describe(self, dtype: DTypeLike, width: int | None) -> None:
        self.dtype = np.dtype(dtype)
        # What a kernel is compiled for: the type, the width of an element, and the width of one in planes.
        self.kind: tuple[str, int | None, int | None] = (self.dtype.char, width, None)
        self._row = () if width is None else (width,)
        self._stride = self.dtype.itemsize * math.prod(self._row)

    @property
    def nbytes(self) -> int:
        return self.length * self._stride

    @classmethod
    def of(cls, values: ArrayLike, dtype: DTypeLike = np.float32) -> "Array":
        """A copy of a list of scalars, or of a table with one vector in each row."""
        table = np.asarray(values)
        array = cls(len(table), dtype, table.shape[1] if table.ndim == 2 else None)
        array.write(table)
        return array

    @classmethod
    def over(cls, table: np.ndarray, fill: bool = True) -> "Array":
        """For a contiguous table, and not for a `simd_kernel`: on the CPU it is the very same memory.

        On a GPU it is a copy, if it is to be filled. Once kernels have written it, `read_into` the table.
        """
        array = cls(len(table) * start().gpu, table.dtype, table.shape[1] if table.ndim == 2 else None)
        if not array.on_gpu:
            array.length, array.storage, array.address = len(table), table, table.ctypes.data
        elif fill:
            array.write(table)
        return array

    def view(self, dtype: DTypeLike, width: int | None = None) -> "Array":
        """The same memory, as other elements."""
        other = copy.copy(self)
        other._describe(dtype, width)
        other.length = self.nbytes // other._stride
        if not self.on_gpu:
            raw = self.storage.reshape(-1).view(np.uint8)[: other.nbytes]
            other.storage = raw.view(other.dtype).reshape(-1, *other._row)
        return other

    def copy(self) -> "Array":
        other = Array(self.length, self.dtype, self.kind[1])
        other.copy_from(self, 0, 0, self.length)
        return other

    def copy_from(self, other: "Array", source: int, target: int, count: int) -> None:
        """Copy elements of another array of the same kind."""
        if other.kind != self.kind or not (
            0 <= source <= other.length - count and 0 <= target <= self.length - count
        ):
            raise IndexError(
                f"cannot copy {count} elements from {source} of {other.length} to {target} of {self.length}"
            )
        if self.on_gpu:
            cuda.copy(
                "DtoD",
                self.address + target * self._stride,
                other.address + source * self._stride,
                count * self._stride,
            )
        else:
            self.storage[target : target + count] = other.storage[source : source + count]

    def write(self, values: ArrayLike, first: int = 0) -> None:
        table = np.asarray(values)
        self._check(table, first := int(first))  # a NumPy int32 would overflow in an address
        if self.on_gpu:
            table = np.ascontiguousarray(table, self.dtype)
            cuda.copy("HtoD", self.address + first * self._stride, table.ctypes.data, table.nbytes)
        else:
            self.storage[first : first + len(table)] = table

    def read(self, first: int = 0, count: int | None = None) -> np.ndarray:
        """A copy on the host. Waits for the kernels launched so far."""
        if self.kind[2]:
            whole = copy.copy(self)
            whole.length, whole.kind = -(-self.length // WARP) * WARP, (self.kind[0], self.kind[2], None)
            return to_rows(whole.read())[: self.length][first:][:count]
        table = empty_table((self.length - first if count is None else count, *self._row), self.dtype)
        self.read_into(table, first)
        return table

    def read_into(self, table: np.ndarray, first: int = 0) -> None:
        self._check(table, first := int(first))
        if table.dtype != self.dtype or not table.flags.c_contiguous:
            raise TypeError(f"the target must be a contiguous array of {self.dtype}")
        if self.on_gpu:
            cuda.copy("DtoH", table.ctypes.data, self.address + first * self._stride, table.nbytes)
        elif table is not self.storage:
            table[:] = self.storage[first : first + len(table)]

    def _check(self, table: np.ndarray, first: int) -> None:
        if self.kind[2]:
            raise TypeError("an array in planes is written by kernels, and read whole")
        if table.shape[1:] != self._row or not 0 <= first <= self.length - len(table):
            raise IndexError(f"{table.shape} values at {first} do not fit {(self.length, *self._row)}")

    # In a kernel, Taichi's own array stands in for this class, and these are its operations.
    def __getitem__(self, index: Any) -> Any:
        raise TypeError("elements are for kernels; on the host, use read()")

    def __setitem__(self, index: Any, value: Any) -> None:
        raise TypeError("elements are for kernels; on the host, use write()")


def empty_table(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """As `np.empty`, for an array to be read into."""
    if not start().gpu:
        return np.empty(shape, dtype)
    return pinned.block(math.prod(shape) * np.dtype(dtype).itemsize).view(dtype).reshape(shape)


def element_type(kind: tuple[str, int | None, int | None]) -> Any:
    scalar = ti.lang.util.to_taichi_type(np.dtype(kind[0]))
    return scalar if kind[1] is None else ti.types.vector(kind[1], scalar)
