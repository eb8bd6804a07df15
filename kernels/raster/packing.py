"""A surface in eight words.

| word | holds |
| 0 | albedo: the roots of red, green and blue, 10 bits each |
| 1 | specular colour, the same way |
| 2 | normal: an octahedral map, 2 x 16 bits |
| 3 | roughness 10 bits, metallic 8, baked occlusion 7, subsurface mask 7 |
| 4, 5 | emission: 3 x 16 bits and their shared exponent, 8; then the material mask, 8 |
| 6 | motion in pixels: 2 half floats |
| 7 | linear depth, a float |
"""

from kernels.core.lanes import as_float, as_int
from kernels.core.surface import Surface
from kernels.launch import func
from kernels.runtime import Vec2, Vec3, Wide, ti, vec2, vec3

# The material mask. A pixel that shows the sky has none of these.
SURFACE, CUT_OUT, GLOSSY, EMISSIVE, GLASS, UNLIT = 1, 2, 4, 8, 16, 32
MOTION = 6


def _quantise(value: Wide, bits: int) -> Wide:
    return ti.cast(ti.min(ti.max(value, 0.0), 1.0) * ((1 << bits) - 1) + 0.5, ti.i32)


def _field(word: Wide, shift: int, bits: int) -> Wide:
    return ((word >> shift) & ((1 << bits) - 1)) * (1 / ((1 << bits) - 1))


@func
def _pack_colour(colour: Vec3) -> int:
    roots = _quantise(ti.sqrt(ti.max(colour, 0.0)), 10)
    return roots[0] | roots[1] << 10 | roots[2] << 20


@func
def _unpack_colour(word: int) -> Vec3:
    roots = vec3(_field(word, 0, 10), _field(word, 10, 10), _field(word, 20, 10))
    return roots * roots


@func
def _fold(p: Vec2) -> Vec2:
    return (1 - ti.abs(p.yx)) * ti.select(p >= 0, 1.0, -1.0)


@func
def pack_direction(direction: Vec3) -> int:
    p = direction.xy / (ti.abs(direction[0]) + ti.abs(direction[1]) + ti.abs(direction[2]))
    if direction[2] < 0:
        p = _fold(p)
    steps = ti.cast(p * 32767 + 32767.5, ti.i32)  # an odd count of steps keeps the axes exact
    return steps[0] | steps[1] << 16


@func
def unpack_direction(word: int) -> Vec3:
    p = vec2((word & 65535) - 32767, ((word >> 16) & 65535) - 32767) / 32767
    z = 1 - ti.abs(p[0]) - ti.abs(p[1])
    if z < 0:
        p = _fold(p)
    return vec3(p, z).normalized()


@func
def _pack_half(value: float) -> int:
    """Rounded to 11 significant bits. Under 2^-14 it is 0."""
    size = ti.max(((as_int(ti.min(ti.abs(value), 65504.0)) + 4096) >> 13) - (112 << 10), 0)
    return ti.select(size < 1024, 0, size | ti.select(value < 0, 32768, 0))


@func
def _unpack_half(bits: int) -> float:
    size = bits & 32767
    return ti.select(size, as_float((size + (112 << 10)) << 13), 0.0) * ti.select(bits & 32768, -1.0, 1.0)


@func
def pack(s: Wide, mask: int, depth: float) -> Wide:
    """All but the motion, which the sky has too."""
    finish = _quantise(s.roughness, 10) | _quantise(s.metallic, 8) << 10
    finish |= _quantise(s.occlusion, 7) << 18 | _quantise(s.subsurface, 7) << 25
    exponent = ti.max(as_int(ti.max(s.emission[0], s.emission[1], s.emission[2])) >> 23, 16)
    glow = ti.min(int(s.emission * as_float((269 - exponent) << 23) + 0.5), 65535)
    return ti.Vector(
        [
            _pack_colour(s.albedo),
            _pack_colour(s.specular),
            pack_direction(s.normal),
            finish,
            glow[0] | glow[1] << 16,
            glow[2] | exponent << 16 | mask << 24,
            0,
            as_int(depth),
        ]
    )


@func
def pack_motion(motion: Vec2) -> int:
    return _pack_half(motion[0]) | _pack_half(motion[1]) << 16


@func
def unpack_surface(words: Wide) -> Wide:
    """All but its origin, its face and its glass."""
    glow = vec3(words[4] & 65535, (words[4] >> 16) & 65535, words[5] & 65535)
    return Surface(
        albedo=_unpack_colour(words[0]),
        specular=_unpack_colour(words[1]),
        normal=unpack_direction(words[2]),
        roughness=_field(words[3], 0, 10),
        metallic=_field(words[3], 10, 8),
        occlusion=_field(words[3], 18, 7),
        subsurface=_field(words[3], 25, 7),
        emission=glow * as_float((((words[5] >> 16) & 255) - 15) << 23),
        unlit=(unpack_mask(words) & UNLIT) != 0,
    )


@func
def unpack_mask(words: Wide) -> int:
    return (words[5] >> 24) & 255


@func
def unpack_motion(words: Wide) -> Vec2:
    return vec2(_unpack_half(words[MOTION]), _unpack_half(words[MOTION] >> 16))


@func
def unpack_depth(words: Wide) -> float:
    return as_float(words[7])
