"""The one traversal: closest or any hit, through both levels, for any node width.

The triangle test is after Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection"
(https://jcgt.org/published/0002/01/05/). Equal distances go to the lower triangle, then the lower instance.
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.layout import (
    FIRST_ENTRY,
    LEAVE_INSTANCE,
    LINK_ROW,
    NOTHING,
    SLACK,
    Bvh,
    leaf_count,
    leaf_lanes,
    leaf_slot,
    load_corners,
    load_number,
    node_width,
    stack_share,
)
from kernels.core.geometry import BAKED, Geometry
from kernels.core.lanes import LocalArray, as_float, as_int, declare, lane_bits, lane_of, top_bit
from kernels.core.materials import MASKED, MAX_TRIANGLES, ONE_SIDED, Materials, is_solid
from kernels.launch import func, simd_kernel
from kernels.runtime import FAR, Static, Wide, device, ti, vec4

MISS = -1  # in place of a triangle


@dataclass
class World:
    """What rays meet."""

    bvh: Bvh
    geometry: Geometry
    materials: Materials


@dataclass
class Rays:
    origins: Array  # and in the fourth lane the ray's length, in directions; 0 for no ray
    directions: Array  # and in the fourth lane the bits of a seed, for blended surfaces

    @classmethod
    def of_size(cls, count: int) -> "Rays":
        return cls(Array(count, width=4), Array(count, width=4))


@dataclass
class Hits:
    places: Array  # the distance, two barycentrics, and the bits of the triangle or MISS
    instances: Array  # or BAKED

    @classmethod
    def of_size(cls, count: int) -> "Hits":
        return cls(Array(count, width=4), Array(count, np.int32))


class _Variables:
    """Named variables of a kernel. Taichi's own structs do not survive in a `simd_kernel`."""

    _data_oriented = True

    def __init__(self, **values: Wide) -> None:
        self.__dict__.update({name: ti.lang.impl.expr_init(value) for name, value in values.items()})


def _new_ray() -> Wide:
    triples = ("origin", "direction", "across", "up", "inverse", "near_shift", "far_shift")
    return _Variables(**{name: [0.0] * 3 for name in triples}, near_row=[0] * 3, instance=BAKED)


@func
def _aim(ray: Static, o: Static, d: Static) -> None:
    """Work out once what every box and triangle test of this ray needs."""
    size = [ti.abs(d[k]) for k in ti.static(range(3))]
    longest = ti.max(size[0], size[1], size[2])
    slack = SLACK * ti.max(ti.abs(o[0]), ti.abs(o[1]), ti.abs(o[2]))
    for k in ti.static(range(3)):
        sign = ti.select(d[k] < 0, -1.0, 1.0)
        inverse = sign / ti.max(size[k], longest * 1e-18)
        _set(ray.origin[k], o[k])
        _set(ray.direction[k], d[k])
        _set(ray.inverse[k], inverse)
        _set(ray.near_shift[k], -(o[k] + sign * slack) * inverse)
        _set(ray.far_shift[k], -(o[k] - sign * slack) * inverse)
        _set(ray.near_row[k], 2 * k + ti.select(d[k] < 0, 1, 0))
    # Two axes along which the ray has no extent: a shear of those other than its longest.
    on_x, on_y = size[0] == longest, (size[0] != longest) & (size[1] == longest)
    on_z = (size[0] != longest) & (size[1] != longest)
    shear = -ti.select(on_x, ray.inverse[0], ti.select(on_y, ray.inverse[1], ray.inverse[2]))
    first, second = shear * ti.select(on_x, d[1], d[0]), shear * ti.select(on_z, d[1], d[2])
    _set(ray.across[0], ti.select(on_x, first, 1.0))
    _set(ray.across[1], ti.select(on_x, 1.0, ti.select(on_y, first, 0.0)))
    _set(ray.across[2], ti.select(on_z, first, 0.0))
    _set(ray.up[0], ti.select(on_x, second, 0.0))
    _set(ray.up[1], ti.select(on_z, 1.0, ti.select(on_y, second, 0.0)))
    _set(ray.up[2], ti.select(on_z, second, 1.0))


@func
def _set(variable: Static, value: Wide) -> None:
    variable = value  # noqa: F841


def _dot(a: Wide, b: Wide) -> Wide:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _most(a: Wide, b: Wide) -> Wide:
    # x86 has a one-instruction maximum only for this form.
    return ti.max(a, b) if device.gpu else ti.select(a > b, a, b)


def _least(a: Wide, b: Wide) -> Wide:
    return ti.min(a, b) if device.gpu else ti.select(a < b, a, b)


@func
def _push(stack: Static, link: int, distance: float, any_hit: Static) -> None:
    stack.links.at[stack.size] = link
    if ti.static(not any_hit):
        stack.distances.at[stack.size] = as_int(distance)
    stack.size += 1


@func
def _pop(stack: Static, limit: float, any_hit: Static) -> int:
    """The next link that is not beyond the best hit. NOTHING lies at the bottom, at distance 0."""
    stack.size -= 1
    if ti.static(not any_hit):
        while as_float(stack.distances.at[stack.size]) > limit:
            stack.size -= 1
    return stack.links.at[stack.size]


@func
def _visit_node(nodes: Array, row: int, ray: Static, limit: float, stack: Static, any_hit: Static) -> int:
    """Stack the children that the ray meets, far ones first, and give the next link."""
    width = ti.static(node_width())
    near = [nodes[row + ray.near_row[k]] * ray.inverse[k] + ray.near_shift[k] for k in ti.static(range(3))]
    far = [
        nodes[row + (ray.near_row[k] ^ 1)] * ray.inverse[k] + ray.far_shift[k] for k in ti.static(range(3))
    ]
    enter = _most(_most(near[0], near[1]), _most(near[2], ti.Vector([0.0] * width)))
    leave = _least(_least(far[0], far[1]), _least(far[2], ti.Vector([limit] * width)))
    link = NOTHING
    if ti.static(device.gpu):  # a sorting network: threads of a warp take the same steps
        link_row = nodes[row + LINK_ROW]
        links = [as_int(link_row[k]) for k in ti.static(range(width))]
        keys = [ti.select(enter[k] <= leave[k], enter[k], 2 * FAR) for k in ti.static(range(width))]
        for i, j in ti.static(((0, 1), (2, 3), (0, 2), (1, 3), (1, 2))):
            swap, key, other = keys[j] < keys[i], keys[i], links[i]
            _set(keys[i], ti.min(key, keys[j]))
            _set(keys[j], ti.max(key, keys[j]))
            _set(links[i], ti.select(swap, links[j], other))
            _set(links[j], ti.select(swap, other, links[j]))
        for k in ti.static(range(width - 1, 0, -1)):
            if keys[k] <= FAR:
                _push(stack, links[k], keys[k], any_hit)
        link = links[0]
        if keys[0] > FAR:
            link = _pop(stack, limit, any_hit)
    else:  # an insertion sort: most nodes have one or two children met
        met = lane_bits(enter <= leave, width)
        if met == 0:
            link = _pop(stack, limit, any_hit)
        else:
            lane, floor = top_bit(met), stack.size
            link, met = as_int(nodes[row + LINK_ROW][lane]), met ^ (1 << lane)
            nearest = enter[lane]
            while met:
                lane = top_bit(met)
                other, distance, met = as_int(nodes[row + LINK_ROW][lane]), enter[lane], met ^ (1 << lane)
                swap = distance < nearest
                link, other = ti.select(swap, other, link), ti.select(swap, link, other)
                nearest, distance = _least(distance, nearest), _most(distance, nearest)
                place = stack.size
                if ti.static(not any_hit):
                    while place > floor:
                        if as_float(stack.distances.at[place - 1]) >= distance:
                            break
                        stack.links.at[place] = stack.links.at[place - 1]
                        stack.distances.at[place] = stack.distances.at[place - 1]
                        place -= 1
                    stack.distances.at[place] = as_int(distance)
                stack.links.at[place] = other
                stack.size += 1
    return link


@func
def _visit_leaf(world: World, link: int, ray: Static, seed: int, from_camera: int, hit: Static) -> None:
    lanes = ti.static(leaf_lanes())
    slot, count, first = leaf_slot(link), leaf_count(link), 0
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
            weights = [a0 - a1, b0 - b1, c0 - c1]
            depths = [_dot(a, ray.direction), _dot(b, ray.direction), _dot(c, ray.direction)]
            while met:
                lane = top_bit(met)
                met ^= 1 << lane
                w = [ti.abs(lane_of(weights[k], lane, lanes)) for k in ti.static(range(3))]
                scale = 1 / ti.max(w[0] + w[1] + w[2], 1e-37)
                u, v = w[1] * scale, w[2] * scale
                z = [lane_of(depths[k], lane, lanes) for k in ti.static(range(3))]
                t = (z[0] + u * (z[1] - z[0]) + v * (z[2] - z[0])) / _dot(ray.direction, ray.direction)
                if (t > 0) & (t <= hit.distance):
                    number = load_number(world.bvh.triangles, slot, count, first + lane)
                    triangle = number & (MAX_TRIANGLES - 1)
                    earlier = (triangle < hit.triangle) | (
                        (triangle == hit.triangle) & (ray.instance < hit.instance)
                    )
                    accept = (t < hit.distance) | earlier
                    if (number & ONE_SIDED) * from_camera:
                        accept &= _faces(ray, lane_of(weights[0] + weights[1] + weights[2], lane, lanes))
                    if accept & ((number & MASKED) != 0):
                        accept = is_solid(
                            world.geometry, world.materials, triangle, u, v, seed + ray.instance
                        )
                    if accept:
                        hit.distance, hit.u, hit.v, hit.triangle, hit.instance = (
                            t,
                            u,
                            v,
                            triangle,
                            ray.instance,
                        )
        first += lanes


@func
def _faces(ray: Static, area: float) -> int:
    """Whether a triangle of this signed area, as the ray sees it, shows its front."""
    x, y = ray.across, ray.up
    normal = (x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0])
    return area * _dot(normal, ray.direction) < 0


@func
def trace(world: World, origin: Wide, direction: Wide, from_camera: int, any_hit: Static) -> Static:
    """The hit nearer than the ray's length. A camera's rays pass through the backs of one-sided surfaces."""
    hit = _Variables(distance=origin[3], u=0.0, v=0.0, triangle=MISS, instance=BAKED)
    stack = _Variables(links=LocalArray(), distances=LocalArray(), size=0)
    depth = ti.static(3 * stack_share() + 2)  # the tree of tiles, a tile's, a mesh's, and two markers
    declare(stack.links, depth, origin[3] < -FAR)
    if ti.static(not any_hit):
        declare(stack.distances, depth, origin[3] < -FAR)
    _push(stack, NOTHING, 0.0, any_hit)
    ray = _new_ray()
    _aim(ray, [origin[k] for k in ti.static(range(3))], [direction[k] for k in ti.static(range(3))])
    link = world.bvh.root
    while link != NOTHING:
        while link >= 0:
            link = _visit_node(world.bvh.nodes, link, ray, hit.distance, stack, any_hit)
        if leaf_count(link) > 0:
            _visit_leaf(world, link, ray, as_int(direction[3]), from_camera, hit)
            if ti.static(any_hit):
                if hit.triangle != MISS:
                    break
            link = _pop(stack, hit.distance, any_hit)
        elif link != NOTHING:
            o, d = [origin[k] for k in ti.static(range(3))], [direction[k] for k in ti.static(range(3))]
            if link == LEAVE_INSTANCE:
                link, ray.instance = _pop(stack, hit.distance, any_hit), BAKED
            else:
                entry = 4 * (leaf_slot(link) - FIRST_ENTRY)
                rows = [world.bvh.entries[entry + k] for k in ti.static(range(4))]
                from_centre = [origin[k] - rows[k][3] for k in ti.static(range(3))]
                along = [direction[k] for k in ti.static(range(3))]
                for k in ti.static(range(3)):
                    row = [rows[k][j] for j in ti.static(range(3))]
                    _set(o[k], _dot(row, from_centre))
                    _set(d[k], _dot(row, along))
                link, ray.instance = as_int(rows[3][0]), as_int(rows[3][1])
                _push(stack, LEAVE_INSTANCE, 0.0, any_hit)
            _aim(ray, o, d)
    return hit


@simd_kernel
def trace_closest(world: World, rays: Rays, count: int, from_camera: int, hits: Hits) -> None:
    ti.loop_config(block_dim=device.pick(cpu=128, gpu=128))
    for i in range(count):
        if rays.origins[i][3] > 0:
            hit = trace(world, rays.origins[i], rays.directions[i], from_camera, False)
            hits.places[i] = vec4(hit.distance, hit.u, hit.v, as_float(hit.triangle))
            hits.instances[i] = hit.instance


@simd_kernel
def trace_any(world: World, rays: Rays, count: int, blocked: Array) -> None:
    ti.loop_config(block_dim=device.pick(cpu=128, gpu=128))
    for i in range(count):
        if rays.origins[i][3] > 0:
            hit = trace(world, rays.origins[i], rays.directions[i], 0, True)
            blocked[i] = ti.select(hit.triangle != MISS, 1, 0)
        else:
            blocked[i] = 1
