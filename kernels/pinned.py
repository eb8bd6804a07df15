"""Host memory that is locked in place, which a GPU fills several times as fast.

Locking is slow, so a block is used again once nothing refers to it. Only so much is locked, since callers
may keep any number of pictures.
"""

import ctypes
import mmap
import weakref

import numpy as np

from kernels import cuda

_LEAST, _MOST_IN_ALL = 2**18, 2**28
_locked: dict[int, np.ndarray] = {}  # by address
_spare: list[int] = []


def block(size: int) -> np.ndarray:
    """So many bytes, with anything in them."""
    address = _find(1 << (size - 1).bit_length()) if _LEAST <= size <= _MOST_IN_ALL // 2 else None
    if address is None:
        return np.empty(size, np.uint8)
    lease = (ctypes.c_uint8 * size).from_address(address)  # every view of the result keeps this alive
    weakref.finalize(lease, _spare.append, address).atexit = False
    return np.ctypeslib.as_array(lease)


def _find(size: int) -> int | None:
    for address in _spare:
        if len(_locked[address]) == size:
            _spare.remove(address)
            return address
    while size + sum(map(len, _locked.values())) > _MOST_IN_ALL:
        if not _spare:
            return None
        cuda.unpin(address := _spare.pop(0))
        del _locked[address]
    raw = np.empty(size + mmap.PAGESIZE, np.uint8)
    pages = raw[-raw.ctypes.data % mmap.PAGESIZE :][:size]
    if not cuda.pin(pages.ctypes.data, size):
        return None
    _locked[pages.ctypes.data] = pages
    return pages.ctypes.data
