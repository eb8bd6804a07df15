"""Eight large triangles that have blocked rays of one direction, such as a room's ceiling against the sun.

Each is kept as the four planes around its shadow. A ray that starts well inside one needs no traversal.
"""

from types import SimpleNamespace

from kernels.bvh.layout import SLACK, leaf_slot, load_corners
from kernels.bvh.rays import MISS, Rays, World
from kernels.bvh.steps import pack_size
from kernels.core.lanes import LocalArray, dot, lane_bits, load_lanes, top_bit
from kernels.launch import func
from kernels.runtime import FAR, Static, Wide, ti

_MARGIN = 8 * SLACK  # of the distance from the origin, by which a ray must be inside
_DECAY = 0.998  # of a kept triangle's area, each time that a smaller one has to do its work


def new_blockers() -> Wide:
    return SimpleNamespace(
        planes=LocalArray(16 * 8, ti.f32),  # rows of eight: x, y, z and the offset of each plane in turn
        areas=LocalArray(8, ti.f32),
        triangles=LocalArray(8),
        direction=LocalArray(3, ti.f32),
        _data_oriented=True,
    )


@func
def forget(blockers: Static, direction: Wide) -> None:
    for k in ti.static(range(3)):
        blockers.direction.at[k] = direction[k]
    for lane in range(8):
        blockers.areas.at[lane], blockers.triangles.at[lane] = 0.0, MISS
    for word in range(16 * 8):
        blockers.planes.at[word] = 0.0


@func
def is_served(blockers: Static, rays: Rays, i: int) -> int:
    """Whether a ray has their direction, no end, and nothing to skip."""
    direction, kept = rays.directions[i], blockers.direction.at
    served = (direction[0] == kept[0]) & (direction[1] == kept[1]) & (direction[2] == kept[2])
    served &= (rays.origins[i][3] >= FAR) & (rays.any_blocker != 0)
    if rays.has_skips:
        served &= rays.skips[i][1] == rays.skips[i][2]
    return served


@func
def find(blockers: Static, origin: Wide) -> int:
    """The lane of one whose shadow holds this point, or -1."""
    rows = [load_lanes(blockers.planes, 8 * row) for row in ti.static(range(16))]
    margin = _MARGIN * (ti.abs(origin[0]) + ti.abs(origin[1]) + ti.abs(origin[2]))
    inside = [
        rows[k] * origin[0] + rows[k + 1] * origin[1] + rows[k + 2] * origin[2] + rows[k + 3] > margin
        for k in ti.static(range(0, 16, 4))
    ]
    return top_bit(lane_bits(inside[0] & inside[1] & inside[2] & inside[3], 8))


@func
def learn(blockers: Static, world: World, ray: Static, lane: int, area: float) -> None:
    """Keep the triangle that has just blocked a ray, in place of the smallest, if it is larger."""
    least = 0
    for other in range(8):
        blockers.areas.at[other] *= _DECAY
        least = ti.select(blockers.areas.at[other] < blockers.areas.at[least], other, least)
    if (area > blockers.areas.at[least]) & (
        lane_bits(load_lanes(blockers.triangles, 0) == ray.triangle, 8) == 0
    ):
        blockers.areas.at[least], blockers.triangles.at[least] = area, ray.triangle
        rows = load_corners(world.bvh.triangles, leaf_slot(ray.link), pack_size(ray.link), 2)
        p = [[ti.f64(rows[corner][k][lane]) for k in ti.static(range(3))] for corner in ti.static(range(3))]
        along = [ti.f64(blockers.direction.at[k]) for k in ti.static(range(3))]
        size = ti.f64(0.0)
        for corner, k in ti.static(ti.ndrange(3, 3)):
            size += ti.abs(p[corner][k])
        for plane in ti.static(range(4)):
            a, b, c = p[plane % 3], p[plane % 3 - 1], p[plane % 3 - 2]
            # A side's plane faces the third corner, and the triangle's own faces the rays.
            normal = _cross(_minus(b, a), along if ti.static(plane < 3) else _minus(c, a))
            facing = dot(normal, _minus(c, a)) if ti.static(plane < 3) else -dot(normal, along)
            scale = ti.select(facing > 0, 1, ti.select(facing < 0, -1, 0)) / ti.sqrt(
                dot(normal, normal) + ti.f64(1e-150)
            )
            row = [normal[0], normal[1], normal[2], -dot(normal, a)]
            for k in ti.static(range(4)):
                value = row[k] * scale - (_MARGIN * size if ti.static(k == 3) else 0)
                blockers.planes.at[32 * plane + 8 * k + least] = ti.f32(value)


def _minus(a: Wide, b: Wide) -> Wide:
    return [a[k] - b[k] for k in range(3)]


def _cross(a: Wide, b: Wide) -> Wide:
    return [a[k - 2] * b[k - 1] - a[k - 1] * b[k - 2] for k in range(3)]
