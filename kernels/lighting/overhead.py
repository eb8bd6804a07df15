"""What rays find of a scene, for a height field."""

from kernels.arrays import Array
from kernels.bvh.rays import MISS, Hits, Rays, World
from kernels.core.geometry import world_corners
from kernels.core.lanes import as_int
from kernels.core.surface import surface_at
from kernels.launch import kernel, long_kernel
from kernels.runtime import ti, vec4


@kernel
def load_rays(origins: Array, directions: Array, last_direction: int, count: int, rays: Rays) -> None:
    """An origin's fourth lane is the ray's length. Rays after `last_direction` all have that one."""
    for i in range(count):
        rays.origins[i], rays.directions[i] = origins[i], vec4(directions[ti.min(i, last_direction)], 0.0)


@long_kernel
def note_landings(world: World, rays: Rays, hits: Hits, count: int, width: float, found: Array) -> None:
    """The albedo, filtered over `width`, and the height."""
    for i in range(count):
        hit, instance, to = hits.places[i], hits.instances[i], rays.directions[i].xyz
        if as_int(hit[3]) != MISS:
            corners = world.geometry.triangles[as_int(hit[3])]
            s = surface_at(world.geometry, world.materials, instance, corners, hit[1], hit[2], to, width)
            a, b, c = world_corners(world.geometry, instance, corners)
            found[i] = vec4(s.albedo, (a + hit[1] * (b - a) + hit[2] * (c - a))[1])
