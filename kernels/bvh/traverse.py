"""The one traversal, through both levels, for the closest hit or for any.

Its steps are the same on both back ends, and so are its results. A GPU thread takes one ray through them.
A CPU thread takes a group of rays a step each in turn, so that it neither waits for one ray's memory nor
has to guess that ray's next step.
"""

from kernels.arrays import Array
from kernels.bvh import steps
from kernels.bvh.layout import NOTHING, leaf_count
from kernels.bvh.rays import MISS, Hits, Rays, World
from kernels.core.lanes import LocalArray, as_float, element
from kernels.launch import func, simd_kernel
from kernels.runtime import Static, Wide, device, ti, vec4

_GROUP = 32


@simd_kernel
def trace_closest(world: World, rays: Rays, count: int, from_camera: int, hits: Hits) -> None:
    """A camera's rays pass through the backs of one-sided surfaces. Where there is no ray, nothing is written."""
    _traverse(world, rays, count, from_camera, False, _store_hit, hits)


@simd_kernel
def trace_any(world: World, rays: Rays, count: int, blocked: Array) -> None:
    """Where there is no ray, nothing is written."""
    _traverse(world, rays, count, 0, True, _store_blocked, blocked)


@simd_kernel
def count_work(world: World, rays: Rays, count: int, work: Array) -> None:
    """For each ray's closest hit: the nodes visited and the triangles tested."""
    _traverse(world, rays, count, 0, False, _store_work, work)


@func
def _store_hit(hits: Hits, i: int, ray: Static) -> None:
    hits.places[i], hits.instances[i] = vec4(ray.distance, ray.u, ray.v, as_float(ray.triangle)), ray.hit_instance


@func
def _store_blocked(blocked: Array, i: int, ray: Static) -> None:
    blocked[i] = ti.select(ray.triangle != MISS, 1, 0)


@func
def _store_work(work: Array, i: int, ray: Static) -> None:
    work[i] = ti.Vector([ray.nodes, ray.triangles])


def _counts(store: object) -> bool:
    return store is _store_work


@func
def _traverse(world: World, rays: Rays, count: int, from_camera: int, any_hit: Static, store: Static, out: Static) -> None:
    if ti.static(device.gpu):
        ti.loop_config(block_dim=128)
        for i in range(count):
            if rays.origins[i][3] > 0:
                store(out, i, _walk_alone(world, rays, i, from_camera, any_hit, store))
    else:
        ti.loop_config(block_dim=1)
        for run in range((count + 255) >> 8):
            _walk_together(world, rays, run << 8, ti.min((run + 1) << 8, count), from_camera, any_hit, store, out)


@func
def _node_step(world: World, ray: Static, any_hit: Static, store: Static) -> None:
    if ti.static(_counts(store)):
        ray.nodes = ray.nodes + 1
    steps.visit_node(world, ray, any_hit)


@func
def _leaf_step(world: World, ray: Static, from_camera: int, any_hit: Static, store: Static) -> None:
    if ti.static(_counts(store)):
        ray.triangles = ray.triangles + leaf_count(ray.link)
    steps.visit_leaf(world, ray, from_camera)
    steps.pop(world, ray, any_hit)
    if ti.static(any_hit):
        ray.link = ti.select(ray.triangle != MISS, NOTHING, ray.link)


def _in_registers(any_hit: bool) -> Wide:
    variable, depth = ti.lang.impl.expr_init, steps.stack_depth()
    stack = LocalArray(depth), LocalArray(depth if steps.keeps_distances(any_hit) else 1)
    return steps.ray_state(lambda: variable(0.0), lambda: variable(0), *stack, 0)


@func
def _walk_alone(world: World, rays: Rays, i: int, from_camera: int, any_hit: Static, store: Static) -> Static:
    ray = _in_registers(any_hit)
    steps.start(world, ray, rays.origins[i], rays.directions[i], any_hit)
    while ray.link != NOTHING:
        while ray.link >= 0:
            _node_step(world, ray, any_hit, store)
        if leaf_count(ray.link) > 0:
            _leaf_step(world, ray, from_camera, any_hit, store)
        elif ray.link != NOTHING:
            steps.change_space(world, ray, rays.origins[i], rays.directions[i], any_hit)
    return ray


class _Group:
    """The states of a CPU thread's rays, and a queue of them for each kind of step."""

    _data_oriented = True

    def __init__(self) -> None:
        self.reals, self.integers = LocalArray(_GROUP * steps.REALS, ti.f32), LocalArray(_GROUP * steps.INTEGERS)
        self.links, self.distances = (LocalArray(_GROUP * steps.stack_depth()) for _ in range(2))
        self.ray_numbers, self.at_node, self.at_leaf, self.at_other = (LocalArray(_GROUP + 1) for _ in range(4))
        self.nodes, self.leaves, self.others = (ti.lang.impl.expr_init(0) for _ in range(3))

    def ray(self, member: Wide) -> Wide:
        reals = (element(self.reals.at, member * steps.REALS + k) for k in range(steps.REALS))
        integers = (element(self.integers.at, member * steps.INTEGERS + k) for k in range(steps.INTEGERS))
        return steps.ray_state(reals.__next__, integers.__next__, self.links, self.distances, member * steps.stack_depth())


@func
def _enqueue(group: Static, member: int, link: int) -> None:
    group.at_node.at[group.nodes], group.at_leaf.at[group.leaves], group.at_other.at[group.others] = member, member, member
    is_node, is_other = 1 + (link >> 31), ti.select((link < 0) & (leaf_count(link) == 0), 1, 0)
    group.nodes, group.leaves, group.others = group.nodes + is_node, group.leaves + 1 - is_node - is_other, group.others + is_other


@func
def _walk_together(
    world: World, rays: Rays, first: int, end: int, from_camera: int, any_hit: Static, store: Static, out: Static
) -> None:
    group = _Group()
    for member in range(_GROUP):
        group.ray_numbers.at[member], group.at_other.at[member] = -1, member
        group.ray(member).link = NOTHING
    group.others = _GROUP
    # A step takes a ray from a queue and puts at most that one back, so a queue is refilled in place.
    while group.nodes + group.leaves + group.others > 0:
        waiting, group.others = group.others, 0
        for place in range(waiting):
            member = group.at_other.at[place]
            ray, i = group.ray(member), group.ray_numbers.at[member]
            if ray.link != NOTHING:
                steps.change_space(world, ray, rays.origins[i], rays.directions[i], any_hit)
            else:
                if i >= 0:
                    store(out, i, ray)
                while first < end:
                    if rays.origins[first][3] > 0:
                        break
                    first += 1
                if first == end:
                    continue
                steps.start(world, ray, rays.origins[first], rays.directions[first], any_hit)
                group.ray_numbers.at[member], first = first, first + 1
            _enqueue(group, member, ray.link)

        waiting, group.nodes = group.nodes, 0
        for place in range(waiting):
            member = group.at_node.at[place]
            ray = group.ray(member)
            _node_step(world, ray, any_hit, store)
            _enqueue(group, member, ray.link)

        waiting, group.leaves = group.leaves, 0
        for place in range(waiting):
            member = group.at_leaf.at[place]
            ray = group.ray(member)
            _leaf_step(world, ray, from_camera, any_hit, store)
            _enqueue(group, member, ray.link)
