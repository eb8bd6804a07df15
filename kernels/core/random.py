"""Random numbers as hashes, so that a run repeats: Owen-scrambled Sobol pairs, shuffled for each dimension.

The method is Burley's "Practical Hash-based Owen Scrambling" (https://jcgt.org/published/0009/04/01/).
"""

from kernels.launch import func
from kernels.runtime import Vec2, Word, ti, vec2


@func
def mix(a: Word, b: Word) -> Word:
    """A well-stirred hash of two integers."""
    x = ti.u32(a) * ti.u32(0x9E3779B1) + ti.u32(b)
    x = (x ^ (x >> 16)) * ti.u32(0x7FEB352D)
    x = (x ^ (x >> 15)) * ti.u32(0x846CA68B)
    return x ^ (x >> 16)


def unit(bits: Word) -> float:
    """A number in [0, 1) from the high bits of a word."""
    return ti.cast(ti.cast(bits >> 8, ti.i32), ti.f32) * 2.0**-24


@func
def _reverse(x: Word) -> Word:
    x = ((x >> 1) & ti.u32(0x55555555)) | ((x & ti.u32(0x55555555)) << 1)
    x = ((x >> 2) & ti.u32(0x33333333)) | ((x & ti.u32(0x33333333)) << 2)
    x = ((x >> 4) & ti.u32(0x0F0F0F0F)) | ((x & ti.u32(0x0F0F0F0F)) << 4)
    x = ((x >> 8) & ti.u32(0x00FF00FF)) | ((x & ti.u32(0x00FF00FF)) << 8)
    return (x >> 16) | (x << 16)


@func
def _scramble(x: Word, key: Word) -> Word:
    """A random permutation in which each bit depends only on those below it."""
    x ^= x * ti.u32(0x3D20ADEA)
    x = (x + key) * ((key >> 16) | 1)
    x ^= x * ti.u32(0x05526C56)
    return x ^ (x * ti.u32(0x53A22864))


def reversed_index(sample: int) -> int:
    """A sample's number as `sample_pair` takes it: the bits in reverse, as a signed word."""
    bits = int(f"{sample:032b}"[::-1], 2)
    return bits - (bits >> 31 << 32)


@func
def sample_pair(key: Word, dimension: int, index: int) -> Vec2:
    """A point of the unit square. For one key and dimension, any first 2^k samples are stratified."""
    key = mix(key, dimension)
    x = _reverse(_scramble(ti.u32(index), key))
    y = x  # Sobol's second dimension is Pascal's triangle modulo 2
    y ^= (y >> 1) & ti.u32(0x55555555)
    y ^= (y >> 2) & ti.u32(0x33333333)
    y ^= (y >> 4) & ti.u32(0x0F0F0F0F)
    y ^= (y >> 8) & ti.u32(0x00FF00FF)
    y ^= y >> 16
    key = mix(key, 1)
    return vec2(
        unit(_reverse(_scramble(x, key))),
        unit(_reverse(_scramble(y, key * ti.u32(0x9E3779B1) ^ (key >> 15)))),
    )
