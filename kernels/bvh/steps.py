"""The steps of a ray's traversal: boxes, triangles, and going into and out of an instance.

The triangle test is after Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection"
(https://jcgt.org/published/0002/01/05/). Equal distances go to the lower triangle, then the lower instance.
"""

from collections.abc import Callable
from types import SimpleNamespace

from kernels.bvh.layout import (
    ALWAYS,
    AS_SECOND,
    FIRST_ENTRY,
    LEAVE_INSTANCE,
    NOTHING,
    SLACK,
    leaf_count,
    leaf_lanes,
    leaf_link,
    leaf_slot,
    load_corners,
    load_number,
    node_width,
    turn_axes,
)
from kernels.bvh.rays import MISS, Query, Rays, World
from kernels.core.geometry import BAKED
from kernels.core.lanes import as_float, as_int, assign, dot, lane_bits
from kernels.core.levels import takes_second
from kernels.core.materials import GLASS, MASKED, MAX_TRIANGLES, ONE_SIDED, flags_of, is_solid
from kernels.launch import func
from kernels.runtime import FAR, Static, Wide, device, ti


def new_ray(query: Query, real: Callable[[], Wide], whole: Callable[[], Wide], **more: Wide) -> Wide:
    """Names for all that a ray carries, in the places that `real` and `whole` give.

    Taichi's own structs do not survive in a `simd_kernel`. The schedule adds `push` and `pop`.
    """
    triples = ("inverse", "near_shift", "far_shift", "origin", "shear")
    numbers = ("link", "top", "axis", "instance", "seed", "triangle", "hit_instance", "nodes", "triangles")
    return SimpleNamespace(
        **{name: [real() for _ in range(3)] for name in triples},
        **{name: real() for name in ("distance", "u", "v")},
        near_row=[whole() for _ in range(3)],
        **{name: whole() for name in numbers},
        # The nearest glass beyond the distance `after`, and whether there is `more` beyond that.
        pane=SimpleNamespace(
            **{name: real() for name in ("after", "distance", "u", "v")},
            **{name: whole() for name in ("triangle", "instance", "more")},
        ),
        query=query,
        **more,
        _data_oriented=True,  # so that assignment in a kernel does not copy it
    )


def most_of(a: Wide, b: Wide) -> Wide:
    # x86 has a one-instruction maximum only for this form.
    return ti.max(a, b) if device.gpu else ti.select(a > b, a, b)


def least_of(a: Wide, b: Wide) -> Wide:
    return ti.min(a, b) if device.gpu else ti.select(a < b, a, b)


def _is_earlier(triangle: Wide, instance: Wide, other_triangle: Wide, other_instance: Wide) -> Wide:
    return (triangle < other_triangle) | ((triangle == other_triangle) & (instance < other_instance))


@func
def start(world: World, ray: Static, i: int, origin: Wide, direction: Wide) -> None:
    ray.distance, ray.u, ray.v, ray.triangle, ray.hit_instance = origin[3], 0.0, 0.0, MISS, BAKED
    ray.link, ray.instance, ray.seed = world.bvh.root, BAKED, as_int(direction[3])
    if ti.static(ray.query.counts):
        ray.nodes, ray.triangles = 0, 0
    clear_pane(ray)
    if ti.static(ray.query.crosses_glass):
        if ray.query.crossed:
            ray.pane.after = ray.query.panes.places[i][0]
    _aim(ray, [origin[k] for k in ti.static(range(3))], [direction[k] for k in ti.static(range(3))])


@func
def clear_pane(ray: Static) -> None:
    if ti.static(ray.query.crosses_glass):
        ray.pane.after, ray.pane.distance, ray.pane.u, ray.pane.v = 0.0, FAR, 0.0, 0.0
        ray.pane.triangle, ray.pane.instance, ray.pane.more = MISS, BAKED, 0


@func
def _aim(ray: Static, o: Static, d: Static) -> None:
    """Work out once what every box and triangle test of this ray needs."""
    # On the bits of floats: x86 would choose between floats by branching, and guess wrong half the time.
    size = [as_int(d[k]) & 0x7FFFFFFF for k in ti.static(range(3))]
    longest = ti.max(size[0], size[1], size[2])
    least = as_int(as_float(longest) * 1e-18)
    slack = SLACK * most_of(most_of(ti.abs(o[0]), ti.abs(o[1])), ti.abs(o[2]))
    for k in ti.static(range(3)):
        sign = as_int(d[k]) ^ size[k]
        inverse = 1 / as_float(ti.max(size[k], least) | sign)
        assign(ray.inverse[k], inverse)
        assign(ray.near_shift[k], -o[k] * inverse - slack * ti.abs(inverse))
        assign(ray.far_shift[k], -o[k] * inverse + slack * ti.abs(inverse))
        assign(ray.near_row[k], 2 * k - (sign >> 31))
    # Triangles are tested with the axes turned so that the ray's longest is last, and sheared along the ray.
    ray.axis = ti.select(size[0] == longest, 0, ti.select(size[1] == longest, 1, 2))
    origin, direction = turn_axes(o, ray.axis), turn_axes(d, ray.axis)
    scale = turn_axes(ray.inverse, ray.axis)[2]
    for k in ti.static(range(3)):
        assign(ray.origin[k], origin[k])
        assign(ray.shear[k], scale if ti.static(k == 2) else scale * direction[k])


@func
def meet_boxes(world: World, ray: Static) -> tuple[Wide, Wide]:
    """Where the ray enters and leaves each child of its node."""
    nodes, row = world.bvh.nodes, ray.link
    if ti.static(ray.query.counts):
        ray.nodes += 1
    near = [nodes[row + ray.near_row[k]] * ray.inverse[k] + ray.near_shift[k] for k in ti.static(range(3))]
    far = [
        nodes[row + (ray.near_row[k] ^ 1)] * ray.inverse[k] + ray.far_shift[k] for k in ti.static(range(3))
    ]
    enter = most_of(most_of(near[0], near[1]), most_of(near[2], ti.Vector([0.0] * node_width())))
    leave = least_of(least_of(far[0], far[1]), least_of(far[2], ti.Vector([ray.distance] * node_width())))
    return enter, leave


def pack_size(link: Wide) -> Wide:
    return ti.min(leaf_count(link), leaf_lanes())


def has_more_packs(link: Wide) -> Wide:
    return leaf_count(link) > leaf_lanes()


def next_pack(link: Wide) -> Wide:
    return leaf_link(leaf_slot(link) + leaf_lanes(), leaf_count(link) - leaf_lanes())


@func
def meet_pack(world: World, ray: Static) -> Static:
    """For a leaf's first pack: a bit for each triangle that the ray's line may meet, and x, y and z.

    These are the corners' coordinates as the ray sees them.
    """
    packed = pack_size(ray.link)
    if ti.static(ray.query.counts):
        ray.triangles += packed
    p = load_corners(world.bvh.triangles, leaf_slot(ray.link), packed, ray.axis)
    z = [p[k][2] - ray.origin[2] for k in ti.static(range(3))]
    x = [(p[k][0] - ray.origin[0]) - ray.shear[0] * z[k] for k in ti.static(range(3))]
    y = [(p[k][1] - ray.origin[1]) - ray.shear[1] * z[k] for k in ti.static(range(3))]
    # Products are compared, not subtracted: a fused multiply-add would round the two sides of a
    # shared edge differently, and open a crack. If all three are equal the triangle is edge-on.
    a0, a1, b0, b1, c0, c1 = x[1] * y[2], y[1] * x[2], x[2] * y[0], y[2] * x[0], x[0] * y[1], y[0] * x[1]
    inside = ((a0 >= a1) & (b0 >= b1) & (c0 >= c1)) ^ ((a0 <= a1) & (b0 <= b1) & (c0 <= c1))
    return lane_bits(inside, ti.static(leaf_lanes())) & ((1 << packed) - 1), x, y, z


@func
def meet_triangle(ray: Static, xs: Static, ys: Static, z: Static) -> Static:
    """For one lane of a pack: whether the ray meets it soon enough, then t, u, v and its signed area."""
    # In double precision the products are exact, which slivers and edge-on triangles need.
    x, y = [ti.f64(xs[k]) for k in ti.static(range(3))], [ti.f64(ys[k]) for k in ti.static(range(3))]
    areas = [ti.f32(x[k - 2] * y[k - 1] - y[k - 2] * x[k - 1]) for k in ti.static(range(3))]
    whole = areas[0] + areas[1] + areas[2]
    scale = 1 / most_of(ti.abs(whole), 1e-37)
    u, v = ti.abs(areas[1]) * scale, ti.abs(areas[2]) * scale
    t = (z[0] + u * (z[1] - z[0]) + v * (z[2] - z[0])) * ray.shear[2]
    within = (least_of(least_of(areas[0], areas[1]), areas[2]) >= 0) | (
        most_of(most_of(areas[0], areas[1]), areas[2]) <= 0
    )
    return within & (t > 0) & (t <= ray.distance), [t, u, v, whole]


@func
def number_in_pack(world: World, ray: Static, lane: int) -> int:
    return load_number(world.bvh.triangles, leaf_slot(ray.link), pack_size(ray.link), lane)


@func
def offer(world: World, rays: Rays, i: int, ray: Static, number: int, place: Static) -> None:
    """Take a triangle that is met as the hit, unless something rules it out. See `meet_triangle`."""
    t, u, v, whole = place
    triangle = number & (MAX_TRIANGLES - 1)
    accept = (t < ray.distance) | _is_earlier(triangle, ray.instance, ray.triangle, ray.hit_instance)
    if (number & ONE_SIDED) * ray.query.from_camera:
        accept &= (whole < 0) ^ (ray.shear[2] < 0)  # its front is seen
    if rays.has_skips:
        skip = rays.skips[i]
        accept &= (
            (ray.instance != skip[0]) | (triangle < skip[1]) | (triangle >= skip[2]) | (as_int(t) > skip[3])
        )
    if number & MASKED:
        if accept:
            accept = is_solid(world.geometry, world.materials, triangle, u, v, ray.seed + ray.instance)
    if ti.static(ray.query.crosses_glass):
        if accept and flags_of(world.materials, world.geometry.triangles[triangle][3]) & GLASS:
            accept = False
            _offer_pane(ray, t, u, v, triangle)
    if accept:
        ray.distance, ray.u, ray.v = t, u, v
        ray.triangle, ray.hit_instance = triangle, ray.instance


@func
def _offer_pane(ray: Static, t: float, u: float, v: float, triangle: int) -> None:
    """Of faces at one distance, as at a shared edge, only one counts."""
    if t > ray.pane.after:
        if (ray.pane.triangle != MISS) & (t != ray.pane.distance):
            ray.pane.more = 1
        earlier = _is_earlier(triangle, ray.instance, ray.pane.triangle, ray.pane.instance)
        if (t < ray.pane.distance) | ((t == ray.pane.distance) & earlier):
            ray.pane.distance, ray.pane.u, ray.pane.v = t, u, v
            ray.pane.triangle, ray.pane.instance = triangle, ray.instance


@func
def change_space(world: World, ray: Static, origin: Wide, direction: Wide) -> None:
    """Follow an entry, or the marker that one left. `origin` and `direction` are the ray's in the world."""
    o, d = [origin[k] for k in ti.static(range(3))], [direction[k] for k in ti.static(range(3))]
    if ray.link == LEAVE_INSTANCE:
        ray.pop(world, ray)
        ray.instance = BAKED
    if ray.link != NOTHING:
        if (ray.link < 0) & (leaf_count(ray.link) == 0):
            rows = [
                world.bvh.entries[2 * (leaf_slot(ray.link) - FIRST_ENTRY) + k] for k in ti.static(range(4))
            ]
            from_centre = [origin[k] - rows[k][3] for k in ti.static(range(3))]
            along = [direction[k] for k in ti.static(range(3))]
            for k in ti.static(range(3)):
                row = [rows[k][j] for j in ti.static(range(3))]
                assign(o[k], dot(row, from_centre))
                assign(d[k], dot(row, along))
            ray.link, ray.instance = as_int(rows[3][0]), as_int(rows[3][1])
            ray.push(ray, LEAVE_INSTANCE)
            role = as_int(rows[3][3])
            if role != ALWAYS:
                if takes_second(world.residency, as_int(rows[3][2]), ray.seed) != (role == AS_SECOND):
                    ray.pop(world, ray)  # straight out again
        _aim(ray, o, d)
