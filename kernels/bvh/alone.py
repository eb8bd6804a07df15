"""The GPU's schedule for the steps of a traversal: a thread takes one ray from start to end.

Rays differ in length, so a warp that has grown idle takes new ones, after Aila and Laine, "Understanding the
Efficiency of Ray Traversal on GPUs".
"""

from kernels.bvh import steps
from kernels.bvh.layout import LINK_ROW, NOTHING, leaf_count, stack_depth
from kernels.bvh.rays import MISS, Query, Rays, World
from kernels.core.lanes import LocalArray, as_float, as_int, assign
from kernels.core.teams import busy_lanes
from kernels.launch import func
from kernels.runtime import FAR, Static, Wide, ti

_THREADS = 2**18  # more than any GPU runs at once
_BLOCK = 512  # Taichi makes two blocks fit a core, so this holds a thread to 64 registers
# Of a warp's 32 lanes: with fewer than these at work, the others get new rays, or their turn at the leaves.
_FEWEST_RAYS, _FEWEST_AT_NODES = 18, 10


@func
def trace(world: World, rays: Rays, count: int, query: Query) -> None:
    rays.taken[0] = 0
    ti.loop_config(block_dim=_BLOCK)
    for _ in range(_THREADS):
        ray, i = _new_ray(query), -1
        ray.link = NOTHING
        while True:
            if ray.link == NOTHING:
                if i >= 0:
                    query.report(query, i, ray)
                # One atomic serves the warp, so long as no loop is put around this.
                i = ti.atomic_add(rays.taken[0], 1)
                if i >= count:
                    break
                if rays.origins[i][3] > 0:
                    ray.top = 0
                    _push(ray, NOTHING)
                    steps.start(world, ray, i, rays.origins[i], rays.directions[i])
                else:
                    query.report_none(query, i)
                    i = -1
            _walk(world, rays, i, ray)


def _new_ray(query: Query) -> Wide:
    """The stack holds links, and for the closest hit the bits of their distances above them."""
    depth = stack_depth() + 1  # `_go_on_as_stored` also stacks the child that it takes next
    variable, stack = ti.lang.impl.expr_init, LocalArray(depth, ti.i32 if query.any_hit else ti.i64)
    return steps.new_ray(query, lambda: variable(0.0), lambda: variable(0), stack=stack, push=_push, pop=_pop)


@func
def _walk(world: World, rays: Rays, i: int, ray: Static) -> None:
    while ray.link != NOTHING:
        while ray.link >= 0:
            _visit_node(world, ray)
            if busy_lanes() < _FEWEST_AT_NODES:
                break
        while (ray.link < 0) & (leaf_count(ray.link) > 0):
            _visit_leaf(world, rays, i, ray)
        if (ray.link < 0) & (ray.link != NOTHING):
            steps.change_space(world, ray, rays.origins[i], rays.directions[i])
        if busy_lanes() < _FEWEST_RAYS:
            break


@func
def _push(ray: Static, link: int, distance: float = 0.0) -> None:
    if ti.static(ray.query.any_hit):
        ray.stack.at[ray.top] = link
    else:
        ray.stack.at[ray.top] = ti.i64(as_int(distance)) << 32 | ti.i64(ti.u32(link))
    ray.top += 1


@func
def _pop(world: World, ray: Static) -> None:
    """Take the next link that is not beyond the best hit. NOTHING lies at the bottom, at distance 0."""
    if ti.static(ray.query.any_hit):
        ray.top -= 1
        ray.link = ray.stack.at[ray.top]
    else:
        while True:
            ray.top -= 1
            word = ray.stack.at[ray.top]
            ray.link = int(word)
            if as_float(int(word >> 32)) <= ray.distance:
                break


@func
def _visit_node(world: World, ray: Static) -> None:
    link_row = world.bvh.nodes[ray.link + LINK_ROW]
    enter, leave = steps.meet_boxes(world, ray)
    links = [as_int(link_row[k]) for k in ti.static(range(4))]
    if ti.static(ray.query.any_hit):
        _go_on_as_stored(world, ray, links, enter, leave)
    else:
        _go_on_nearest_first(world, ray, links, enter, leave)


@func
def _go_on_as_stored(world: World, ray: Static, links: Static, enter: Static, leave: Static) -> None:
    """Any blocker will do, and rays that all take one order stay in step."""
    for k in ti.static(range(4)):
        if enter[k] <= leave[k]:
            _push(ray, links[k])
    _pop(world, ray)


@func
def _go_on_nearest_first(world: World, ray: Static, links: Static, enter: Static, leave: Static) -> None:
    """A sorting network keeps a warp's threads in step."""
    keys = [ti.select(enter[k] <= leave[k], enter[k], 2 * FAR) for k in ti.static(range(4))]
    for i, j in ti.static(((0, 1), (2, 3), (0, 2), (1, 3), (1, 2))):
        swap, key, link = keys[j] < keys[i], keys[i], links[i]
        assign(keys[i], ti.min(key, keys[j]))
        assign(keys[j], ti.max(key, keys[j]))
        assign(links[i], ti.select(swap, links[j], link))
        assign(links[j], ti.select(swap, link, links[j]))
    for k in ti.static((3, 2, 1)):
        if keys[k] <= FAR:
            _push(ray, links[k], keys[k])
    ray.link = links[0]
    if keys[0] > FAR:
        _pop(world, ray)


@func
def _visit_leaf(world: World, rays: Rays, i: int, ray: Static) -> None:
    met, x, y, z = steps.meet_pack(world, ray)
    if met:
        number = steps.number_in_pack(world, ray, 0)
        is_met, place = steps.meet_triangle(ray, x, y, z)
        if is_met:
            steps.offer(world, rays, i, ray, number, place)
    if ti.static(ray.query.any_hit) and ray.triangle != MISS:
        ray.link = NOTHING
    elif steps.has_more_packs(ray.link):
        ray.link = steps.next_pack(ray.link)
    else:
        _pop(world, ray)
