"""The one traversal, through both levels, for the closest hit or for any.

Its steps are in `steps`. The order in which rays take them suits the back end: `flock` or `alone`.
"""

from kernels.arrays import Array
from kernels.bvh import alone, flock
from kernels.bvh.rays import MISS, NO_RAY, Hits, Query, Rays, World, blocker
from kernels.core.lanes import as_float
from kernels.launch import func, long_simd_kernel
from kernels.runtime import Static, Wide, device, ti, vec4


def _schedule() -> Wide:
    return device.pick(cpu=flock, gpu=alone)


@long_simd_kernel
def trace_closest(world: World, rays: Rays, count: int, from_camera: int, hits: Hits) -> None:
    """A camera's rays pass through the backs of one-sided surfaces. With no ray, nothing is written."""
    _schedule().trace(world, rays, count, Query(hits, _report_hit, _report_nothing, from_camera=from_camera))


@long_simd_kernel
def trace_any(world: World, rays: Rays, count: int, blocked: Array) -> None:
    """0 for a ray that gets through, NO_RAY where there is none, and else what blocked it: see `blocker`."""
    _schedule().trace(world, rays, count, Query(blocked, _report_blocker, _report_no_ray, any_hit=True))


@long_simd_kernel
def trace_panes(world: World, rays: Rays, count: int, crossed: int, blocked: Array, panes: Hits) -> None:
    """As `trace_any`, but glass blocks nothing. Each call puts a ray's next face of glass in `panes`.

    The distance of the last is negated. Once some have been `crossed`, `blocked` keeps what it has.
    """
    query = Query(
        blocked,
        _report_blocker,
        _report_no_ray,
        any_hit=True,
        crosses_glass=True,
        panes=panes,
        crossed=crossed,
    )
    _schedule().trace(world, rays, count, query)


@long_simd_kernel
def count_work(world: World, rays: Rays, count: int, work: Array) -> None:
    """For each ray's closest hit: the nodes visited and the triangles tested. With no ray, -1."""
    _schedule().trace(world, rays, count, Query(work, _report_work, _report_no_work, counts=True))


@func
def _report_hit(query: Query, i: int, ray: Static) -> None:
    query.results.places[i] = vec4(ray.distance, ray.u, ray.v, as_float(ray.triangle))
    query.results.instances[i] = ray.hit_instance


@func
def _report_nothing(query: Query, i: int) -> None:
    pass


@func
def _report_blocker(query: Query, i: int, ray: Static) -> None:
    query.results[i] = ti.select(ray.triangle != MISS, blocker(ray.hit_instance, ray.triangle), 0)
    if ti.static(query.crosses_glass):
        distance = ti.select(ray.pane.more, ray.pane.distance, -ray.pane.distance)
        query.panes.places[i] = vec4(distance, ray.pane.u, ray.pane.v, as_float(ray.pane.triangle))
        query.panes.instances[i] = ray.pane.instance


@func
def _report_no_ray(query: Query, i: int) -> None:
    if not query.crossed:
        query.results[i] = NO_RAY


@func
def _report_work(query: Query, i: int, ray: Static) -> None:
    query.results[i] = ti.Vector([ray.nodes, ray.triangles])


@func
def _report_no_work(query: Query, i: int) -> None:
    query.results[i] = ti.Vector([-1, -1])
