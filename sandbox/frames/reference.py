"""The reference frame: a plain path tracer, with no rasteriser and no filter."""

from sandbox.frames.drawn import Drawn, from_film
from sandbox.frames.shot import Shot


def reference(shot: Shot) -> Drawn:
    passes, view = shot.kept, shot.lens.view(samples=shot.settings.spp)
    passes.film.is_guided = False
    for sample in shot.samples():
        passes.tracer(
            shot.world, shot.lights, view, None, passes.film, shot.settings.bounces, shot.seed, sample
        )
    return from_film(passes.film, shot.settings.spp)
