"""The most that a file may ask for. Readers refuse more before they allocate it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kernels import host
from sandbox.errors import InputError

LIMITS = {
    "triangles": 100_000_000,  # of all meshes, each counted once
    "vertices": 300_000_000,
    "instances": 10_000_000,
    "levels of nodes": 10_000,
    "pixels along a side of a texture": 16_384,
    "texels": 2**30,  # of all a scene's images
    "lights": 100_000,
    "corners in a polygon": 100_000,  # splitting a concave one takes quadratic time
    "characters in a line": 2**22,
    "bytes of path": 2**26,
}
LARGEST_NUMBER = 1e30  # in a vertex or a material; float32 has little room beyond


class LimitError(InputError):
    """It ends the loading, where a damaged texture would only be left out."""


def check_limit(what: str, count: int, where: str) -> None:
    if count > LIMITS[what]:
        many = f"{count:,}" if count < 10**30 else "over 10^30"
        raise LimitError(f"{where} has {many} {what}, and the limit is {LIMITS[what]:,}")


def check_memory(least: int, what: str) -> None:
    """Linux would grant so many bytes, and kill the process when it uses them."""
    if least > host.capacity():
        sizes = f"{least / 2**20:,.0f} MB, and this machine has {host.capacity() / 2**20:,.0f} MB"
        raise MemoryError(f"{what} would take at least {sizes}")


@contextmanager
def memory_for(path: Path) -> Iterator[None]:
    """Adds the file and its size to a MemoryError. NumPy's tell how much was asked for; Python's nothing."""
    try:
        yield
    except MemoryError as error:
        size, detail = path.stat().st_size / 2**20, f" ({error})" if str(error) else ""
        raise MemoryError(f"{path}: too little memory to load this file of {size:,.1f} MB{detail}") from None
