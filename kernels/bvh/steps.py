"""The steps of a ray's traversal: boxes, triangles, and going into and out of an instance.

The triangle test is after Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection"
(https://jcgt.org/published/0002/01/05/). Equal distances go to the lower triangle, then the lower instance.
"""

from collections.abc import Callable
from types import SimpleNamespace

from kernels.bvh.layout import (
    FIRST_ENTRY,
    LEAVE_INSTANCE,
    LINK_ROW,
    NOTHING,
    SLACK,
    leaf_count,
    leaf_lanes,
    leaf_slot,
    load_corners,
    load_number,
    node_width,
    stack_share,
)
from kernels.bvh.rays import MISS, World
from kernels.core.geometry import BAKED
from kernels.core.lanes import as_float, as_int, assign, lane_bits, lane_of, top_bit
from kernels.core.materials import MASKED, MAX_TRIANGLES, ONE_SIDED, is_solid
from kernels.launch import func
from kernels.runtime import FAR, Static, Wide, device, ti

REALS, INTEGERS = 32, 16  # room for a ray's state; powers of two make the addresses cheap


def ray_state(real: Callable[[], Wide], integer: Callable[[], Wide], links: Wide, distances: Wide, base: Wide) -> Wide:
    """Names for all that a ray carries. The caller says where each of the REALS and INTEGERS is kept.

    Its stack lies in `links` and `distances`, from `base` on.
    """
    triples = ("origin", "direction", "across", "up", "inverse", "near_shift", "far_shift")
    numbers = ("link", "top", "instance", "seed", "triangle", "hit_instance", "nodes", "triangles")
    return SimpleNamespace(
        **{name: [real() for _ in range(3)] for name in triples},
        **{name: real() for name in ("distance", "u", "v")},
        **{name: integer() for name in numbers},
        near_row=[integer() for _ in range(3)],
        links=links,
        distances=distances,
        base=base,
        _data_oriented=True,  # so that assignment in a kernel does not copy it
    )


def stack_depth() -> int:
    """For the tree of tiles, a tile's and a mesh's, two markers, and the lanes that a node writes to no purpose."""
    return 3 * stack_share() + 2 + node_width()


def keeps_distances(any_hit: bool) -> bool:
    return not (any_hit and device.gpu)


def _dot(a: Wide, b: Wide) -> Wide:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _most(a: Wide, b: Wide) -> Wide:
    # x86 has a one-instruction maximum only for this form.
    return ti.max(a, b) if device.gpu else ti.select(a > b, a, b)


def _least(a: Wide, b: Wide) -> Wide:
    return ti.min(a, b) if device.gpu else ti.select(a < b, a, b)


@func
def start(world: World, ray: Static, origin: Wide, direction: Wide, any_hit: Static) -> None:
    ray.distance, ray.u, ray.v, ray.triangle, ray.hit_instance = origin[3], 0.0, 0.0, MISS, BAKED
    ray.link, ray.top, ray.instance, ray.seed = world.bvh.root, ray.base, BAKED, as_int(direction[3])
    ray.nodes, ray.triangles = 0, 0
    _push(ray, NOTHING, 0, any_hit)
    _aim(ray, [origin[k] for k in ti.static(range(3))], [direction[k] for k in ti.static(range(3))])


@func
def _aim(ray: Static, o: Static, d: Static) -> None:
    """Work out once what every box and triangle test of this ray needs."""
    # On the bits of floats: x86 would choose between floats by branching, and guess wrong half the time.
    size = [as_int(d[k]) & 0x7FFFFFFF for k in ti.static(range(3))]
    longest = ti.max(size[0], size[1], size[2])
    least = as_int(as_float(longest) * 1e-18)
    slack = SLACK * _most(_most(ti.abs(o[0]), ti.abs(o[1])), ti.abs(o[2]))
    for k in ti.static(range(3)):
        sign = as_int(d[k]) ^ size[k]
        inverse = 1 / as_float(ti.max(size[k], least) | sign)
        assign(ray.origin[k], o[k])
        assign(ray.direction[k], d[k])
        assign(ray.inverse[k], inverse)
        assign(ray.near_shift[k], -o[k] * inverse - slack * ti.abs(inverse))
        assign(ray.far_shift[k], -o[k] * inverse + slack * ti.abs(inverse))
        assign(ray.near_row[k], 2 * k - (sign >> 31))
    # Two axes along which the ray has no extent: a shear of those other than its longest.
    on_x, on_z = ~((size[0] - longest) >> 31), (ti.max(size[0], size[1]) - longest) >> 31
    on_y, one = ~(on_x | on_z), as_int(1.0)
    shear = -as_float(as_int(ray.inverse[0]) & on_x | as_int(ray.inverse[1]) & on_y | as_int(ray.inverse[2]) & on_z)
    first = as_int(shear * as_float(as_int(d[1]) & on_x | as_int(d[0]) & ~on_x))
    second = as_int(shear * as_float(as_int(d[1]) & on_z | as_int(d[2]) & ~on_z))
    assign(ray.across[0], as_float(first & on_x | one & ~on_x))
    assign(ray.across[1], as_float(first & on_y | one & on_x))
    assign(ray.across[2], as_float(first & on_z))
    assign(ray.up[0], as_float(second & on_x))
    assign(ray.up[1], as_float(second & on_y | one & on_z))
    assign(ray.up[2], as_float(second & on_z | one & ~on_z))


@func
def _push(ray: Static, link: int, distance_bits: int, any_hit: Static) -> None:
    ray.links.at[ray.top] = link
    if ti.static(keeps_distances(any_hit)):
        ray.distances.at[ray.top] = distance_bits
    ray.top = ray.top + 1


@func
def pop(world: World, ray: Static, any_hit: Static) -> None:
    """Take the next link that is not beyond the best hit. NOTHING lies at the bottom, at distance 0."""
    top = ray.top - 1
    if ti.static(not any_hit):
        while ray.distances.at[top] > as_int(ray.distance) | 7:
            top -= 1
    link = ray.links.at[top]
    if ti.static(not device.gpu):  # see `_stack_in_lanes`
        child = as_int(world.bvh.nodes[ti.max(link, 0) + LINK_ROW][ray.distances.at[top] & 7])
        link = ti.select(link < 0, link, child)
    ray.link, ray.top = link, top


@func
def visit_node(world: World, ray: Static, any_hit: Static) -> None:
    """Stack the children that the ray meets, far ones first, and take the next link."""
    nodes, row = world.bvh.nodes, ray.link
    near = [nodes[row + ray.near_row[k]] * ray.inverse[k] + ray.near_shift[k] for k in ti.static(range(3))]
    far = [nodes[row + (ray.near_row[k] ^ 1)] * ray.inverse[k] + ray.far_shift[k] for k in ti.static(range(3))]
    enter = _most(_most(near[0], near[1]), _most(near[2], ti.Vector([0.0] * node_width())))
    leave = _least(_least(far[0], far[1]), _least(far[2], ti.Vector([ray.distance] * node_width())))
    if ti.static(device.gpu):
        _stack_in_registers(world, ray, enter, leave, any_hit)
    else:
        _stack_in_lanes(world, ray, enter, leave, any_hit)


@func
def _stack_in_registers(world: World, ray: Static, enter: Wide, leave: Wide, any_hit: Static) -> None:
    """Sort four children by a network, so that the threads of a warp take the same steps."""
    link_row = world.bvh.nodes[ray.link + LINK_ROW]
    links = [as_int(link_row[k]) for k in ti.static(range(4))]
    keys = [ti.select(enter[k] <= leave[k], enter[k], 2 * FAR) for k in ti.static(range(4))]
    for i, j in ti.static(((0, 1), (2, 3), (0, 2), (1, 3), (1, 2))):
        swap, key, link = keys[j] < keys[i], keys[i], links[i]
        assign(keys[i], ti.min(key, keys[j]))
        assign(keys[j], ti.max(key, keys[j]))
        assign(links[i], ti.select(swap, links[j], link))
        assign(links[j], ti.select(swap, link, links[j]))
    for k in ti.static((3, 2, 1)):
        if keys[k] <= FAR:
            _push(ray, links[k], as_int(keys[k]), any_hit)
    ray.link = links[0]
    if keys[0] > FAR:
        pop(world, ray, any_hit)


# A bitonic network, as the mask that gives each lane its partner's number.
_PARTNERS = (1, 3, 1, 7, 2, 1)


@func
def _stack_in_lanes(world: World, ray: Static, enter: Wide, leave: Wide, any_hit: Static) -> None:
    """Sort eight children inside a vector and stack them all, with those that were missed above the top.

    What is stacked is the node's own link, and the child's lane in the low bits of its distance.
    """
    met, top = enter <= leave, ray.top & 0xFFFFFF  # seeing that it cannot wrap, the compiler merges the stores
    bits = ti.Vector([as_int(enter[k]) for k in ti.static(range(8))])
    keys = ti.select(met, bits & 0x7FFFFFF8 | ti.Vector([0, 1, 2, 3, 4, 5, 6, 7]), -1)
    for partner in ti.static(_PARTNERS):
        others = ti.Vector([keys[k ^ partner] for k in ti.static(range(8))])
        far, near = ti.max(keys, others), ti.min(keys, others)
        keys = ti.Vector([far[k] if ti.static(k < k ^ partner) else near[k] for k in ti.static(range(8))])
    rows = ti.Vector([ray.link] * 8)
    for k in ti.static(range(8)):
        ray.distances.at[top + k] = keys[k]
    for k in ti.static(range(8)):
        ray.links.at[top + k] = rows[k]
    ray.top = top + ti.math.popcnt(lane_bits(met, 8))
    pop(world, ray, any_hit)


@func
def visit_leaf(world: World, ray: Static, from_camera: int) -> None:
    lanes = ti.static(leaf_lanes())
    slot, count, first = leaf_slot(ray.link), leaf_count(ray.link), 0
    while first < count:
        p = load_corners(world.bvh.triangles, slot, count, first)
        a = [p[k] - ray.origin[k] for k in ti.static(range(3))]
        b = [p[3 + k] - ray.origin[k] for k in ti.static(range(3))]
        c = [p[6 + k] - ray.origin[k] for k in ti.static(range(3))]
        ax, bx, cx = _dot(a, ray.across), _dot(b, ray.across), _dot(c, ray.across)
        ay, by, cy = _dot(a, ray.up), _dot(b, ray.up), _dot(c, ray.up)
        # Products are compared, not subtracted: a fused multiply-add would round the two sides of a
        # shared edge differently, and open a crack. If all three are equal the triangle is edge-on.
        a0, a1, b0, b1, c0, c1 = bx * cy, by * cx, cx * ay, cy * ax, ax * by, ay * bx
        inside = ((a0 >= a1) & (b0 >= b1) & (c0 >= c1)) ^ ((a0 <= a1) & (b0 <= b1) & (c0 <= c1))
        met = lane_bits(inside, lanes)
        if ti.static(lanes > 1):
            met &= (1 << (count - first)) - 1
        if met:
            depths = [_dot(a, ray.direction), _dot(b, ray.direction), _dot(c, ray.direction)]
            while met:
                lane = top_bit(met)
                met ^= 1 << lane
                x = [ti.f64(lane_of(corner, lane, lanes)) for corner in ti.static((ax, bx, cx))]
                y = [ti.f64(lane_of(corner, lane, lanes)) for corner in ti.static((ay, by, cy))]
                z = [lane_of(depths[k], lane, lanes) for k in ti.static(range(3))]
                _offer(world, ray, x, y, z, load_number(world.bvh.triangles, slot, count, first + lane), from_camera)
        first += lanes


@func
def _offer(world: World, ray: Static, x: Static, y: Static, z: Static, number: int, from_camera: int) -> None:
    """Take a triangle as the hit, if it is. Its corners are given as the ray sees them."""
    # In double precision the products are exact, which slivers and edge-on triangles need.
    areas = [ti.f32(x[k - 2] * y[k - 1] - y[k - 2] * x[k - 1]) for k in ti.static(range(3))]
    whole = areas[0] + areas[1] + areas[2]
    scale = 1 / _most(ti.abs(areas[0]) + ti.abs(areas[1]) + ti.abs(areas[2]), 1e-37)
    u, v = ti.abs(areas[1]) * scale, ti.abs(areas[2]) * scale
    t = (z[0] + u * (z[1] - z[0]) + v * (z[2] - z[0])) / _dot(ray.direction, ray.direction)
    within = (_least(_least(areas[0], areas[1]), areas[2]) >= 0) | (_most(_most(areas[0], areas[1]), areas[2]) <= 0)
    if within & (t > 0) & (t <= ray.distance):
        triangle = number & (MAX_TRIANGLES - 1)
        earlier = (triangle < ray.triangle) | ((triangle == ray.triangle) & (ray.instance < ray.hit_instance))
        accept = (t < ray.distance) | earlier
        if (number & ONE_SIDED) * from_camera:
            accept &= _faces(ray, whole)
        if number & MASKED:
            if accept:
                accept = is_solid(world.geometry, world.materials, triangle, u, v, ray.seed + ray.instance)
        if accept:
            ray.distance, ray.u, ray.v = t, u, v
            ray.triangle, ray.hit_instance = triangle, ray.instance


@func
def _faces(ray: Static, area: float) -> int:
    """Whether a triangle of this signed area, as the ray sees it, shows its front."""
    x, y = ray.across, ray.up
    normal = (x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0])
    return area * _dot(normal, ray.direction) < 0


@func
def change_space(world: World, ray: Static, origin: Wide, direction: Wide, any_hit: Static) -> None:
    """Follow an entry, or the marker that one left. `origin` and `direction` are the ray's in the world."""
    o, d = [origin[k] for k in ti.static(range(3))], [direction[k] for k in ti.static(range(3))]
    if ray.link == LEAVE_INSTANCE:
        pop(world, ray, any_hit)
        ray.instance = BAKED
    if ray.link != NOTHING:
        if (ray.link < 0) & (leaf_count(ray.link) == 0):
            rows = [world.bvh.entries[2 * (leaf_slot(ray.link) - FIRST_ENTRY) + k] for k in ti.static(range(4))]
            from_centre = [origin[k] - rows[k][3] for k in ti.static(range(3))]
            along = [direction[k] for k in ti.static(range(3))]
            for k in ti.static(range(3)):
                row = [rows[k][j] for j in ti.static(range(3))]
                assign(o[k], _dot(row, from_centre))
                assign(d[k], _dot(row, along))
            ray.link, ray.instance = as_int(rows[3][0]), as_int(rows[3][1])
            _push(ray, LEAVE_INSTANCE, 0, any_hit)
        _aim(ray, o, d)
