"""Rays and hits in the form that callers from outside have them."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.bvh.rays import MISS, Hits, Rays
from kernels.core.geometry import BAKED
from kernels.core.lanes import as_float, as_int, last_not_above
from kernels.launch import func, kernel
from kernels.runtime import FAR, Wide, ti, vec2, vec3, vec4

NOT_FINITE, NO_DIRECTION = range(2)  # faults
_INFINITY = 0x7F800000


@dataclass
class Given:
    """Each has a row for every ray, or one for all."""

    origins: Array
    directions: Array
    lengths: Array
    last_origin: int
    last_direction: int
    last_length: int


@dataclass
class Described:
    distances: Array  # as bits, since a miss is at infinity
    instances: Array
    triangles: Array
    barycentrics: Array


@func
def _is_finite(point: Wide) -> int:
    """By the bits, which fast maths leaves alone."""
    exponents = ti.Vector([int(ti.bit_cast(point[k], ti.i64) >> 52) & 2047 for k in ti.static(range(3))])
    return exponents.max() < 2047


@kernel
def prepare_rays(
    given: Given, frame: Array, count: int, first: int, rays: Rays, scales: Array, faults: Array
) -> None:
    """Move rays to the device's origin, frame[0], and make their directions about a unit long.

    One that starts far outside the scene, of radius frame[1][0], is first brought near in double precision.
    For each kind of fault, `faults` is lowered to the number of the first ray that has it.
    """
    for i in range(count):
        start = ti.cast(given.origins[ti.min(i, given.last_origin)], ti.f64)
        step = ti.cast(given.directions[ti.min(i, given.last_direction)], ti.f64)
        longest, is_finite = ti.abs(step).max(), _is_finite(start) & _is_finite(step)
        rays.origins[i] = vec4(0.0)
        if is_finite and longest > 0:
            origin, scale = start - frame[0], 1 / longest
            direction = step * scale
            square = direction.norm_sqr()
            skipped = ti.max((-origin.dot(direction) - 2 * frame[1][0] * ti.sqrt(square)) / square, 0.0)
            length = given.lengths[ti.min(i, given.last_length)]
            length = ti.select(length < FAR, ti.min(length * longest - skipped, FAR), FAR)
            rays.origins[i] = vec4(vec3(origin + skipped * direction), ti.f32(ti.max(length, 1e-30)))
            rays.directions[i] = vec4(vec3(direction), as_float(first + i))
            scales[i] = vec2(skipped * scale, scale)
        else:
            ti.atomic_min(faults[ti.select(is_finite, NO_DIRECTION, NOT_FINITE)], first + i)


@kernel
def describe_hits(
    hits: Hits, scales: Array, first_triangles: Array, owners: Array, shapes: int, count: int, out: Described
) -> None:
    """Give each hit's instance and its mesh's triangle, and its distance and barycentrics."""
    for i in range(count):
        place = hits.places[i]
        triangle, instance, distance, weights = as_int(place[3]), -1, _INFINITY, vec2(0.0)
        if triangle != MISS:
            shape = last_not_above(first_triangles, shapes, triangle)
            triangle -= first_triangles[shape]
            instance = ti.select(hits.instances[i] == BAKED, owners[shape][0], hits.instances[i])
            distance = as_int(scales[i][0] + place[0] * scales[i][1])
            weights = ti.select(owners[shape][1], place.zy, place.yz)
        out.distances[i], out.instances[i], out.triangles[i] = distance, instance, triangle
        out.barycentrics[i] = weights
