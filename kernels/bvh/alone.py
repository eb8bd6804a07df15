"""The GPU's schedule for the steps of a traversal: a thread takes one ray from start to end."""

from kernels.bvh import steps
from kernels.bvh.layout import LINK_ROW, NOTHING, leaf_count, stack_depth
from kernels.bvh.rays import MISS, Query, Rays, World
from kernels.core.lanes import LocalArray, as_int, assign
from kernels.launch import func
from kernels.runtime import FAR, Static, Wide, ti


@func
def trace(world: World, rays: Rays, count: int, query: Query) -> None:
    if ti.static(rays.is_sparse):
        rays.live[0] = 0
        for i in range(count):
            if rays.origins[i][3] > 0:
                rays.live[1 + ti.atomic_add(rays.live[0], 1)] = i
            else:
                query.report_none(query, i)
    ti.loop_config(block_dim=128)
    for turn in range(rays.live[0] if ti.static(rays.is_sparse) else count):
        i = rays.live[1 + turn] if ti.static(rays.is_sparse) else turn
        if rays.origins[i][3] > 0:
            ray = _new_ray(query)
            _walk(world, rays, i, ray)
            query.report(query, i, ray)
        else:
            query.report_none(query, i)


def _new_ray(query: Query) -> Wide:
    variable = ti.lang.impl.expr_init
    return steps.new_ray(
        query,
        lambda: variable(0.0),
        lambda: variable(0),
        links=LocalArray(stack_depth()),
        distances=LocalArray(1 if query.any_hit else stack_depth(), ti.f32),
        push=_push,
        pop=_pop,
    )


@func
def _walk(world: World, rays: Rays, i: int, ray: Static) -> None:
    _push(ray, NOTHING)
    steps.start(world, ray, i, rays.origins[i], rays.directions[i])
    while ray.link != NOTHING:
        while ray.link >= 0:
            _visit_node(world, ray)
        while (ray.link < 0) & (leaf_count(ray.link) > 0):
            _visit_leaf(world, rays, i, ray)
        if (ray.link < 0) & (ray.link != NOTHING):
            steps.change_space(world, ray, rays.origins[i], rays.directions[i])


@func
def _push(ray: Static, link: int, distance: float = 0.0) -> None:
    ray.links.at[ray.top] = link
    if ti.static(not ray.query.any_hit):
        ray.distances.at[ray.top] = distance
    ray.top += 1


@func
def _pop(world: World, ray: Static) -> None:
    """Take the next link that is not beyond the best hit. NOTHING lies at the bottom, at distance 0."""
    ray.top -= 1
    if ti.static(not ray.query.any_hit):
        while ray.distances.at[ray.top] > ray.distance:
            ray.top -= 1
    ray.link = ray.links.at[ray.top]


@func
def _visit_node(world: World, ray: Static) -> None:
    """Stack the children that the ray meets, far ones first. A network keeps a warp's threads in step."""
    enter, leave = steps.meet_boxes(world, ray)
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
