"""Directions and colours."""

from kernels.core.lanes import element
from kernels.launch import func
from kernels.runtime import Vec2, Vec3, Wide, ti, vec2, vec3

PI = 3.14159265358979


def luminance(colour: Wide, first: int = 0) -> float:
    """Of a variable's three lanes from `first` on."""
    red, green, blue = (element(colour, first + lane) for lane in range(3))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@func
def unit_or(vector: Vec3, fallback: Vec3) -> Vec3:
    """The vector's direction, whatever its scale, or the fallback if it has none."""
    longest = ti.max(ti.abs(vector[0]), ti.abs(vector[1]), ti.abs(vector[2]))
    if longest > 1e-35:
        vector *= 1 / longest
        fallback = vector * ti.rsqrt(vector.dot(vector))
    return fallback


@func
def tangents(normal: Vec3) -> tuple[Vec3, Vec3]:
    """Two axes that complete a unit vector to a frame (Duff et al., https://jcgt.org/published/0006/01/01/)."""
    sign = ti.select(normal[2] >= 0, 1.0, -1.0)
    a = -1 / (sign + normal[2])
    b = normal[0] * normal[1] * a
    first = vec3(1 + sign * normal[0] * normal[0] * a, sign * b, -sign * normal[0])
    return first, vec3(b, sign + normal[1] * normal[1] * a, -normal[1])


@func
def on_circle(turn: float) -> Vec2:
    """A point on the unit circle for a number in [0, 1]. A series, as library sines are slow on the CPU."""
    half = PI * (turn - 0.5)
    x = half * half
    sine = half * (1 + x * (-1 / 6 + x * (1 / 120 + x * (-1 / 5040 + x * (1 / 362880 - x / 39916800)))))
    cosine = 1 + x * (-1 / 2 + x * (1 / 24 + x * (-1 / 720 + x * (1 / 40320 - x / 3628800))))
    return vec2(1 - 2 * sine * sine, 2 * sine * cosine)
