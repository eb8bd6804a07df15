"""Small operations on scalars and whole vectors that also work in a `simd_kernel`."""

from typing import Any

from kernels.arrays import Array
from kernels.launch import func
from kernels.runtime import Static, Wide, ti


def as_int(value: Wide) -> Wide:
    return ti.bit_cast(value, ti.i32)


def as_float(value: Wide) -> Wide:
    return ti.bit_cast(value, ti.f32)


def assign(variable: Wide, value: Wide) -> None:
    """Write to a kernel's variable that a list holds."""
    variable._assign(value)


def dot(a: Wide, b: Wide) -> Wide:
    """Of two lists of three."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def top_bit(bits: Wide) -> Wide:
    return 31 - ti.lang.ops.clz(bits)


@func
def lane_bits(flags: Wide, lanes: Static) -> int:
    """Bit i is set where lane i is true. One lane is a plain scalar."""
    if ti.static(lanes == 1):
        return ti.select(flags, 1, 0)
    else:
        bits = ti.select(flags, ti.Vector([1 << i for i in ti.static(range(lanes))]), 0)
        if ti.static(lanes == 8):  # folding halves onto each other stays in vector registers
            half = ti.Vector([bits[0], bits[1], bits[2], bits[3]]) | ti.Vector(
                [bits[4], bits[5], bits[6], bits[7]]
            )
            return (half[0] | half[2]) | (half[1] | half[3])
        else:
            return bits.sum()


@func
def last_not_above(ascending: Array, count: int, value: Wide, first: int = 0) -> int:
    """The last of `count` places whose element is at most `value`."""
    place, span = first, count
    while span > 1:
        half = span >> 1
        place += ti.select(ascending[place + half] <= value, half, 0)
        span -= half
    return place


class LocalArray:
    """A thread's own array, `at`. Unlike a Taichi vector, it is not cleared each time it comes into scope."""

    _data_oriented = True  # so that assignment in a kernel does not copy it

    def __init__(self, length: int, kind: Any = ti.i32) -> None:
        self.at: Any = ti.lang.impl.expr_init(None)
        _give_type(self.at, length, kind)


@func
def _give_type(variable: Static, length: Static, kind: Static) -> None:
    # A variable takes its type from its first assignment, even one that is then compiled away.
    if ti.cast(0, ti.i32):
        assign(variable, ti.lang.impl.Expr(ti.lang.impl.expr_init_shared_array((length,), kind)))


def element(array: Wide, index: Wide) -> Wide:
    """`array[index]`, for functions that run at compile time."""
    return ti.lang.impl.subscript(None, array, index)


def load_lanes(array: LocalArray, place: Wide) -> Wide:
    """Eight numbers from any place on, which the compiler loads at once."""
    return ti.Vector([element(array.at, place + lane) for lane in range(8)])


def store_lanes(array: LocalArray, place: Wide, lanes: Wide) -> None:
    for lane in range(8):
        assign(element(array.at, place + lane), element(lanes, lane))
