"""The reference frame: a plain path tracer, with no rasteriser and no filter."""

from sandbox.frames.drawn import Drawn, from_film
from sandbox.frames.hybrid import trace_paths
from sandbox.frames.shot import Shot


def reference(shot: Shot) -> Drawn:
    view, film = shot.lens.view(samples=shot.settings.spp), shot.kept.film
    film.is_guided = False
    for sample in shot.samples():
        shot.stage("light", trace_paths, shot, view, None, sample)
    return from_film(film, shot.settings.spp)
