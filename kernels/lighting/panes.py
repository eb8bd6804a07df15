"""Shadow rays through clear glass, which dims and tints them without bending them.

For a sheet that is exact. Behind a solid, the BRDF's ray finds emitters and the sky as they are refracted. It
can never find the sun or a lamp, so those alone shine straight through.
"""

from kernels.arrays import Array
from kernels.bvh.rays import MISS
from kernels.core.glass import FROSTED, transmittance
from kernels.core.lanes import as_int
from kernels.core.surface import surface_at
from kernels.launch import long_kernel
from kernels.lighting import lights as kinds
from kernels.lighting.batch import Paths, Stage, Step, slot_kind
from kernels.runtime import vec3, vec4


@long_kernel
def cross_panes(stage: Stage, paths: Paths, step: Step, footprint: float, is_last: int, live: Array) -> None:
    """Dim each offer by the pane that `trace_panes` found. Only rays that have more to cross are left."""
    live[0] = 0
    for place in range(step.slots * step.count):
        if paths.shadow_rays.origins[place][3] > 0:
            hit, more = paths.panes.places[place], False
            if not paths.blocked[place] and as_int(hit[3]) != MISS:
                corners, instance = stage.geometry.triangles[as_int(hit[3])], paths.panes.instances[place]
                to, width = paths.shadow_rays.directions[place].xyz, paths.widths[place % step.count]
                width += abs(hit[0]) * footprint
                s = surface_at(stage.geometry, stage.materials, instance, corners, hit[1], hit[2], to, width)
                kind, offer = slot_kind(step, place // step.count), vec3(0.0)
                crosses = s.roughness <= FROSTED and (kind == kinds.SUN or kind == kinds.LAMP or not s.solid)
                if crosses and not (is_last and hit[0] > 0):
                    offer = paths.offers[place] * transmittance(s, to)
                paths.offers[place], more = offer, hit[0] > 0 and offer.max() > 0
            if more:
                live[0] = 1
            else:
                paths.shadow_rays.origins[place] = vec4(0.0)
