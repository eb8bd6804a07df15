"""Rays and hits in the form that callers from outside have them."""

from kernels.arrays import Array
from kernels.bvh.rays import MISS, Hits, Rays
from kernels.core.geometry import BAKED
from kernels.core.lanes import as_float, as_int, last_not_above
from kernels.launch import kernel
from kernels.runtime import FAR, ti, vec2, vec3, vec4


@kernel
def prepare_rays(
    origins: Array,
    directions: Array,
    lengths: Array,
    frame: Array,
    count: int,
    first: int,
    rays: Rays,
    scales: Array,
) -> None:
    """Move rays to the device's origin, frame[0], and make their directions about a unit long.

    One that starts far outside the scene, of radius frame[1][0], is first brought near in double precision.
    """
    for i in range(count):
        origin = ti.cast(origins[i], ti.f64) - frame[0]
        given = ti.cast(directions[i], ti.f64)
        scale = 1 / ti.abs(given).max()
        direction = given * scale
        size = direction.norm()
        skipped = ti.max((-origin.dot(direction) / size - 2 * frame[1][0]) / size, 0.0)
        length = ti.min(lengths[i] / scale - skipped, FAR)
        rays.origins[i] = vec4(vec3(origin + skipped * direction), ti.f32(ti.max(length, 1e-30)))
        rays.directions[i] = vec4(vec3(direction), as_float(first + i))
        scales[i] = vec2(skipped * scale, scale)


@kernel
def describe_hits(
    hits: Hits,
    scales: Array,
    first_triangles: Array,
    owners: Array,
    shapes: int,
    count: int,
    numbers: Array,
    reals: Array,
) -> None:
    """Give each hit's instance and its mesh's triangle, and its distance and barycentrics."""
    for i in range(count):
        place = hits.places[i]
        triangle, instance, real = as_int(place[3]), -1, vec3(FAR, 0.0, 0.0)
        if triangle != MISS:
            shape = last_not_above(first_triangles, shapes, triangle)
            triangle -= first_triangles[shape]
            instance = ti.select(hits.instances[i] == BAKED, owners[shape][0], hits.instances[i])
            flipped = owners[shape][1]
            real = vec3(scales[i][0] + place[0] * scales[i][1], ti.select(flipped, place.zy, place.yz))
        numbers[i], reals[i] = ti.Vector([instance, triangle]), real
