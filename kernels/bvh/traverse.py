"""The one traversal, through both levels, for the closest hit or for any."""

from kernels.arrays import Array
from kernels.bvh import steps
from kernels.bvh.layout import NOTHING, leaf_count
from kernels.bvh.rays import MISS, NO_RAY, Hits, Rays, World, blocker
from kernels.core.lanes import as_float
from kernels.launch import func, simd_kernel
from kernels.runtime import Static, ti, vec4


@func
def _trace(world: World, rays: Rays, i: int, from_camera: int, any_hit: Static) -> Static:
    """A ray's final state. Counts that the caller does not read are compiled away."""
    ray = steps.new_ray(any_hit, False)
    _walk(world, rays, i, ray, from_camera, any_hit)
    return ray


@func
def _walk(world: World, rays: Rays, i: int, ray: Static, from_camera: int, any_hit: Static) -> None:
    steps.start(world, ray, rays.origins[i], rays.directions[i], any_hit)
    while ray.link != NOTHING:
        while ray.link >= 0:
            steps.visit_node(world, ray, any_hit)
        while (ray.link < 0) & (leaf_count(ray.link) > 0):
            steps.visit_leaf(world, rays, i, ray, from_camera, any_hit)
        if (ray.link < 0) & (ray.link != NOTHING):
            steps.change_space(world, ray, rays.origins[i], rays.directions[i], any_hit)


@func
def _list_live(rays: Rays, count: int, clears: int, blocked: Array) -> None:
    if ti.static(rays.is_sparse):
        rays.live[0] = 0
        for i in range(count):
            if rays.origins[i][3] > 0:
                rays.live[1 + ti.atomic_add(rays.live[0], 1)] = i
            elif clears:
                blocked[i] = NO_RAY


@func
def _turns(rays: Rays, count: int) -> int:
    return rays.live[0] if ti.static(rays.is_sparse) else count


@func
def _place(rays: Rays, turn: int) -> int:
    return rays.live[1 + turn] if ti.static(rays.is_sparse) else turn


@simd_kernel
def trace_closest(world: World, rays: Rays, count: int, from_camera: int, hits: Hits) -> None:
    """A camera's rays pass through the backs of one-sided surfaces. With no ray, nothing is written."""
    ti.loop_config(block_dim=128)
    for i in range(count):
        if rays.origins[i][3] > 0:
            ray = _trace(world, rays, i, from_camera, False)
            hits.places[i] = vec4(ray.distance, ray.u, ray.v, as_float(ray.triangle))
            hits.instances[i] = ray.hit_instance


@simd_kernel
def trace_any(world: World, rays: Rays, count: int, blocked: Array) -> None:
    """0 for a ray that gets through, NO_RAY where there is none, and else what blocked it: see `blocker`."""
    _list_live(rays, count, True, blocked)
    ti.loop_config(block_dim=128)
    for turn in range(_turns(rays, count)):
        i, met = _place(rays, turn), NO_RAY
        if rays.origins[i][3] > 0:
            ray = _trace(world, rays, i, 0, True)
            met = ti.select(ray.triangle != MISS, blocker(ray.hit_instance, ray.triangle), 0)
        blocked[i] = met


@simd_kernel
def trace_panes(world: World, rays: Rays, count: int, crossed: int, blocked: Array, panes: Hits) -> None:
    """As `trace_any`, but glass blocks nothing. Each call puts a ray's next face of glass in `panes`.

    The distance of the last is negated. Once some have been `crossed`, `blocked` keeps what it has.
    """
    _list_live(rays, count, not crossed, blocked)
    ti.loop_config(block_dim=128)
    for turn in range(_turns(rays, count)):
        i = _place(rays, turn)
        if rays.origins[i][3] > 0:
            ray = steps.new_ray(True, True)
            if crossed:
                ray.pane.after = panes.places[i][0]
            _walk(world, rays, i, ray, 0, True)
            blocked[i] = ti.select(ray.triangle != MISS, blocker(ray.hit_instance, ray.triangle), 0)
            distance = ti.select(ray.pane.more, ray.pane.distance, -ray.pane.distance)
            panes.places[i] = vec4(distance, ray.pane.u, ray.pane.v, as_float(ray.pane.triangle))
            panes.instances[i] = ray.pane.instance
        elif not crossed:
            blocked[i] = NO_RAY


@simd_kernel
def count_work(world: World, rays: Rays, count: int, work: Array) -> None:
    """For each ray's closest hit: the nodes visited and the triangles tested. With no ray, -1."""
    for i in range(count):
        work[i] = ti.Vector([-1, -1])
        if rays.origins[i][3] > 0:
            ray = _trace(world, rays, i, 0, False)
            work[i] = ti.Vector([ray.nodes, ray.triangles])
