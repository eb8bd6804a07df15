"""Small operations on scalars and whole vectors that also work in a `simd_kernel`."""

from typing import Any

from kernels.arrays import Array
from kernels.launch import func
from kernels.runtime import Static, Wide, ti


def as_int(value: Wide) -> Wide:
    return ti.bit_cast(value, ti.i32)


def as_float(value: Wide) -> Wide:
    return ti.bit_cast(value, ti.f32)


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
def lane_of(values: Static, lane: int, lanes: Static) -> Wide:
    if ti.static(lanes == 1):
        return values
    else:
        return values[lane]


@func
def last_not_above(ascending: Array, count: int, value: Wide) -> int:
    """The last of the first `count` places whose element is at most `value`."""
    place, span = 0, count
    while span > 1:
        half = span >> 1
        place += ti.select(ascending[place + half] <= value, half, 0)
        span -= half
    return place


class LocalArray:
    """A thread's own array, which unlike a Taichi vector is not cleared each time it comes into scope."""

    _data_oriented = True  # so that assignment in a kernel does not copy it

    def __init__(self) -> None:
        self.at: Any = ti.lang.impl.expr_init(None)


@func
def declare(array: Static, length: Static, never: int) -> None:
    """Give a LocalArray its length. `never` must be false, in a way that the compiler cannot see."""
    if never:
        array.at = ti.Vector([0] * length)
