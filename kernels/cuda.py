"""Device memory straight from the CUDA driver, in the order of the stream that Taichi launches on.

Taichi's own arrays take twenty times as long to make. Their transfers compile a kernel for each type, copy
both ways, and cannot take a part.
"""

import ctypes
import sys
import weakref
from functools import cache

_OUT_OF_MEMORY = 2


@cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


def _call(name: str, *arguments: int) -> int:
    status = getattr(_driver(), name)(*[ctypes.c_void_p(int(argument)) for argument in arguments])
    if status not in (0, _OUT_OF_MEMORY):
        raise RuntimeError(f"CUDA error {status} in {name}")
    return status


class Allocation:
    """Zeroed memory, freed with this object."""

    def __init__(self, size: int) -> None:
        address, free, total = ctypes.c_uint64(), ctypes.c_size_t(), ctypes.c_size_t()
        if _call("cuMemAllocAsync", ctypes.addressof(address), size, 0):
            _call("cuMemGetInfo_v2", ctypes.addressof(free), ctypes.addressof(total))
            sizes = [f"{value / 2**20:,.0f}" for value in (size, free.value, total.value)]
            raise MemoryError("the GPU has no room for {} MB more: {} of its {} MB are free".format(*sizes))
        self.address = address.value
        weakref.finalize(self, _driver().cuMemFreeAsync, ctypes.c_void_p(self.address), None).atexit = False
        _call("cuMemsetD8Async", self.address, 0, size, 0)


def copy(direction: str, target: int, source: int, size: int) -> None:
    """The direction is HtoD, DtoH or DtoD. Only DtoH waits for the kernels launched so far."""
    if size and direction == "DtoH":
        _call("cuMemcpyDtoH_v2", target, source, size)
    elif size:  # the driver has taken its own copy of ordinary host memory by the time that this returns
        _call(f"cuMemcpy{direction}Async_v2", target, source, size, 0)


def pin(address: int, size: int) -> bool:
    """Lock the host's memory in place, if the system allows it."""
    return _driver().cuMemHostRegister_v2(ctypes.c_void_p(address), ctypes.c_size_t(size), 0) == 0


def unpin(address: int) -> None:
    _call("cuMemHostUnregister", address)


def device_name() -> str:
    name = ctypes.create_string_buffer(256)
    _call("cuDeviceGetName", ctypes.addressof(name), len(name), 0)
    return name.value.decode()
