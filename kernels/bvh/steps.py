"""The steps of a ray's traversal: boxes, triangles, and going into and out of an instance.

The triangle test is after Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection"
(https://jcgt.org/published/0002/01/05/). Equal distances go to the lower triangle, then the lower instance.
"""

from types import SimpleNamespace

from kernels.bvh.layout import (
    ALWAYS,
    AS_SECOND,
    FIRST_ENTRY,
    LEAVE_INSTANCE,
    LINK_ROW,
    NOTHING,
    SLACK,
    leaf_count,
    leaf_lanes,
    leaf_link,
    leaf_slot,
    load_corners,
    load_number,
    node_width,
    stack_share,
    turn_axes,
)
from kernels.bvh.rays import MISS, Rays, World
from kernels.core.geometry import BAKED
from kernels.core.lanes import LocalArray, as_float, as_int, assign, lane_bits, lane_of, top_bit
from kernels.core.levels import takes_second
from kernels.core.materials import GLASS, MASKED, MAX_TRIANGLES, ONE_SIDED, flags_of, is_solid
from kernels.launch import func
from kernels.runtime import FAR, Static, Wide, device, ti


def new_ray(any_hit: bool, crosses_glass: bool) -> Wide:
    """Names for all that a ray carries. Taichi's own structs do not survive in a `simd_kernel`."""
    variable = ti.lang.impl.expr_init
    triples = ("origin", "shear", "inverse", "near_shift", "far_shift")
    numbers = ("link", "top", "axis", "instance", "seed", "triangle", "hit_instance", "nodes", "triangles")
    depth = 3 * stack_share() + 2  # for the tree of tiles, a tile's and a mesh's, and two markers
    return SimpleNamespace(
        **{name: [variable(0.0) for _ in range(3)] for name in triples},
        **{name: variable(0.0) for name in ("distance", "u", "v")},
        **{name: variable(0) for name in numbers},
        near_row=[variable(0) for _ in range(3)],
        links=LocalArray(depth),
        distances=LocalArray(1 if any_hit else depth, ti.f32),
        crosses_glass=crosses_glass,
        pane=_new_pane() if crosses_glass else None,
        _data_oriented=True,  # so that assignment in a kernel does not copy it
    )


def _new_pane() -> Wide:
    """The nearest glass beyond the distance `after`, and whether there is `more` beyond that."""
    starts = {
        "after": 0.0,
        "distance": FAR,
        "u": 0.0,
        "v": 0.0,
        "triangle": MISS,
        "instance": BAKED,
        "more": 0,
    }
    return SimpleNamespace(**{name: ti.lang.impl.expr_init(value) for name, value in starts.items()})


def _dot(a: Wide, b: Wide) -> Wide:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _most(a: Wide, b: Wide) -> Wide:
    # x86 has a one-instruction maximum only for this form.
    return ti.max(a, b) if device.gpu else ti.select(a > b, a, b)


def _least(a: Wide, b: Wide) -> Wide:
    return ti.min(a, b) if device.gpu else ti.select(a < b, a, b)


def _is_earlier(triangle: Wide, instance: Wide, other_triangle: Wide, other_instance: Wide) -> Wide:
    return (triangle < other_triangle) | ((triangle == other_triangle) & (instance < other_instance))


@func
def start(world: World, ray: Static, origin: Wide, direction: Wide, any_hit: Static) -> None:
    ray.distance, ray.triangle, ray.hit_instance = origin[3], MISS, BAKED
    ray.link, ray.instance, ray.seed = world.bvh.root, BAKED, as_int(direction[3])
    _push(ray, NOTHING, 0.0, any_hit)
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
def _push(ray: Static, link: int, distance: float, any_hit: Static) -> None:
    ray.links.at[ray.top] = link
    if ti.static(not any_hit):
        ray.distances.at[ray.top] = distance
    ray.top += 1


@func
def pop(ray: Static, any_hit: Static) -> None:
    """Take the next link that is not beyond the best hit. NOTHING lies at the bottom, at distance 0."""
    ray.top -= 1
    if ti.static(not any_hit):
        while ray.distances.at[ray.top] > ray.distance:
            ray.top -= 1
    ray.link = ray.links.at[ray.top]


@func
def visit_node(world: World, ray: Static, any_hit: Static) -> None:
    """Stack the children that the ray meets, far ones first, and take the next link."""
    nodes, row = world.bvh.nodes, ray.link
    ray.nodes += 1
    near = [nodes[row + ray.near_row[k]] * ray.inverse[k] + ray.near_shift[k] for k in ti.static(range(3))]
    far = [
        nodes[row + (ray.near_row[k] ^ 1)] * ray.inverse[k] + ray.far_shift[k] for k in ti.static(range(3))
    ]
    enter = _most(_most(near[0], near[1]), _most(near[2], ti.Vector([0.0] * node_width())))
    leave = _least(_least(far[0], far[1]), _least(far[2], ti.Vector([ray.distance] * node_width())))
    if ti.static(device.gpu):
        _stack_by_network(world, ray, enter, leave, any_hit)
    else:
        _stack_by_insertion(world, ray, enter, leave, any_hit)


@func
def _stack_by_network(world: World, ray: Static, enter: Wide, leave: Wide, any_hit: Static) -> None:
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
            _push(ray, links[k], keys[k], any_hit)
    ray.link = links[0]
    if keys[0] > FAR:
        pop(ray, any_hit)


@func
def _stack_by_insertion(world: World, ray: Static, enter: Wide, leave: Wide, any_hit: Static) -> None:
    """Take the children one by one: most nodes have only one or two that the ray meets."""
    nodes, row, floor = world.bvh.nodes, ray.link + LINK_ROW, ray.top
    met = lane_bits(enter <= leave, node_width())
    if met == 0:
        pop(ray, any_hit)
    else:
        # The nearest is found within the vector, so that the next node need not wait for the loop.
        bits = ti.Vector([as_int(enter[k]) for k in ti.static(range(8))])
        keys = ti.select(enter <= leave, bits & -8 | ti.Vector([0, 1, 2, 3, 4, 5, 6, 7]), 0x7FFFFFFF)
        for partner in ti.static((4, 2, 1)):
            keys = ti.min(keys, ti.Vector([keys[k ^ partner] for k in ti.static(range(8))]))
        ray.link, met = as_int(nodes[row][keys[0] & 7]), met ^ (1 << (keys[0] & 7))
        while met:
            lane = top_bit(met)
            other, distance, met = as_int(nodes[row][lane]), enter[lane], met ^ (1 << lane)
            place = ray.top
            if ti.static(not any_hit):
                while place > floor:
                    if ray.distances.at[place - 1] >= distance:
                        break
                    ray.links.at[place] = ray.links.at[place - 1]
                    ray.distances.at[place] = ray.distances.at[place - 1]
                    place -= 1
                ray.distances.at[place] = distance
            ray.links.at[place] = other
            ray.top += 1


@func
def visit_leaf(world: World, rays: Rays, i: int, ray: Static, from_camera: int, any_hit: Static) -> None:
    """Test a leaf's first pack of triangles, and take the next link, which may be the rest of the leaf."""
    lanes = ti.static(leaf_lanes())
    slot, count = leaf_slot(ray.link), leaf_count(ray.link)
    packed = ti.min(count, lanes)
    p = load_corners(world.bvh.triangles, slot, packed, ray.axis)
    z = [p[k][2] - ray.origin[2] for k in ti.static(range(3))]
    x = [(p[k][0] - ray.origin[0]) - ray.shear[0] * z[k] for k in ti.static(range(3))]
    y = [(p[k][1] - ray.origin[1]) - ray.shear[1] * z[k] for k in ti.static(range(3))]
    # Products are compared, not subtracted: a fused multiply-add would round the two sides of a
    # shared edge differently, and open a crack. If all three are equal the triangle is edge-on.
    a0, a1, b0, b1, c0, c1 = x[1] * y[2], y[1] * x[2], x[2] * y[0], y[2] * x[0], x[0] * y[1], y[0] * x[1]
    met = lane_bits(((a0 >= a1) & (b0 >= b1) & (c0 >= c1)) ^ ((a0 <= a1) & (b0 <= b1) & (c0 <= c1)), lanes)
    met &= (1 << packed) - 1
    while met:
        lane = top_bit(met)
        met ^= 1 << lane
        _offer(
            world,
            rays,
            i,
            ray,
            [ti.f64(lane_of(x[k], lane, lanes)) for k in ti.static(range(3))],
            [ti.f64(lane_of(y[k], lane, lanes)) for k in ti.static(range(3))],
            [lane_of(z[k], lane, lanes) for k in ti.static(range(3))],
            load_number(world.bvh.triangles, slot, packed, lane),
            from_camera,
        )
    ray.triangles += packed
    if ti.static(any_hit) and ray.triangle != MISS:
        ray.link = NOTHING
    elif count > lanes:
        ray.link = leaf_link(slot + lanes, count - lanes)
    else:
        pop(ray, any_hit)


@func
def _offer(
    world: World,
    rays: Rays,
    i: int,
    ray: Static,
    x: Static,
    y: Static,
    z: Static,
    number: int,
    from_camera: int,
) -> None:
    """Take a triangle as the hit, if it is. Its corners are given as the ray sees them."""
    # In double precision the products are exact, which slivers and edge-on triangles need.
    areas = [ti.f32(x[k - 2] * y[k - 1] - y[k - 2] * x[k - 1]) for k in ti.static(range(3))]
    whole = areas[0] + areas[1] + areas[2]
    scale = 1 / _most(ti.abs(whole), 1e-37)
    u, v = ti.abs(areas[1]) * scale, ti.abs(areas[2]) * scale
    t = (z[0] + u * (z[1] - z[0]) + v * (z[2] - z[0])) * ray.shear[2]
    within = (_least(_least(areas[0], areas[1]), areas[2]) >= 0) | (
        _most(_most(areas[0], areas[1]), areas[2]) <= 0
    )
    if within & (t > 0) & (t <= ray.distance):
        triangle = number & (MAX_TRIANGLES - 1)
        accept = (t < ray.distance) | _is_earlier(triangle, ray.instance, ray.triangle, ray.hit_instance)
        if (number & ONE_SIDED) * from_camera:
            accept &= (whole < 0) ^ (ray.shear[2] < 0)  # its front is seen
        if rays.has_skips:
            skip = rays.skips[i]
            accept &= (
                (ray.instance != skip[0])
                | (triangle < skip[1])
                | (triangle >= skip[2])
                | (as_int(t) > skip[3])
            )
        if number & MASKED:
            if accept:
                accept = is_solid(world.geometry, world.materials, triangle, u, v, ray.seed + ray.instance)
        if ti.static(ray.crosses_glass):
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
def change_space(world: World, ray: Static, origin: Wide, direction: Wide, any_hit: Static) -> None:
    """Follow an entry, or the marker that one left. `origin` and `direction` are the ray's in the world."""
    o, d = [origin[k] for k in ti.static(range(3))], [direction[k] for k in ti.static(range(3))]
    if ray.link == LEAVE_INSTANCE:
        pop(ray, any_hit)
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
                assign(o[k], _dot(row, from_centre))
                assign(d[k], _dot(row, along))
            ray.link, ray.instance = as_int(rows[3][0]), as_int(rows[3][1])
            _push(ray, LEAVE_INSTANCE, 0.0, any_hit)
            role = as_int(rows[3][3])
            if role != ALWAYS:
                if takes_second(world.residency, as_int(rows[3][2]), ray.seed) != (role == AS_SECOND):
                    pop(ray, any_hit)  # straight out again
        _aim(ray, o, d)
