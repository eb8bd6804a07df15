"""What rays find that fall straight down on a grid: the makings of a height field."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.bvh.rays import MISS, Hits, Rays, World
from kernels.core.geometry import world_corners
from kernels.core.lanes import as_float, as_int
from kernels.core.surface import surface_at
from kernels.launch import kernel, long_kernel
from kernels.runtime import FAR, vec3, vec4


@dataclass
class Grid:
    xs: Array
    zs: Array
    columns: int
    count: int


@kernel
def drop_rays(grid: Grid, top: float, rays: Rays) -> None:
    for i in range(grid.count):
        rays.origins[i] = vec4(grid.xs[i % grid.columns], top, grid.zs[i // grid.columns], FAR)
        rays.directions[i] = vec4(0.0, -1.0, 0.0, as_float(i))


@long_kernel
def note_landings(world: World, hits: Hits, count: int, width: float, found: Array) -> None:
    """The albedo, filtered over `width`, and the height."""
    for i in range(count):
        hit, instance = hits.places[i], hits.instances[i]
        if as_int(hit[3]) != MISS:
            corners, down = world.geometry.triangles[as_int(hit[3])], vec3(0.0, -1.0, 0.0)
            s = surface_at(world.geometry, world.materials, instance, corners, hit[1], hit[2], down, width)
            a, b, c = world_corners(world.geometry, instance, corners)
            found[i] = vec4(s.albedo, (a + hit[1] * (b - a) + hit[2] * (c - a))[1])
