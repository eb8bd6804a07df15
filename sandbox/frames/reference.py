"""The reference frame: a plain path tracer, with no rasteriser and no filter."""

from kernels.arrays import Array
from kernels.lighting.film import mean_light
from sandbox.frames.shot import Passes, Shot


def reference(shot: Shot, passes: Passes) -> Array:
    view = shot.lens.view(samples=shot.settings.spp)
    passes.film.is_guided = False
    for sample in shot.samples():
        passes.tracer(
            shot.world, shot.lights, view, None, passes.film, shot.settings.bounces, shot.seed, sample
        )
    return mean_light(passes.film, shot.settings.spp)
