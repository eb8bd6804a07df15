"""The hybrid frame: a rasterised GBuffer, lit by rays."""

from kernels.core.buffers import Buffer
from kernels.core.view import Projection, View
from kernels.lighting.film import Film
from kernels.raster.gbuffer import GBuffer
from sandbox.device.view import jitters
from sandbox.frames.drawn import Drawn, from_film
from sandbox.frames.shot import Shot


def hybrid(shot: Shot) -> Drawn:
    spp, film = shot.settings.spp, shot.kept.film
    film.is_guided = shot.settings.denoise
    for sample, jitter in zip(shot.samples(), jitters(spp, shot.seed), strict=True):
        view, before = shot.lens.view(jitter, spp), shot.previous.projection(jitter)
        gbuffer = shot.stage("gbuffer", _draw, shot, view, before, sample)
        shot.stage("light", trace_paths, shot, view, gbuffer, sample)
    return from_film(film, spp, shot.stage("denoise", _denoise, shot, gbuffer) if film.is_guided else None)


def _draw(shot: Shot, view: View, before: Projection, sample: int) -> GBuffer:
    return shot.kept.gbuffer(shot.scene)(view, before, shot.seed ^ sample, shot.scene.past)


def trace_paths(shot: Shot, view: View, gbuffer: GBuffer | None, sample: int) -> Film:
    film = shot.kept.film
    shot.kept.tracer(shot.world, shot.lights, view, gbuffer, film, shot.settings.bounces, shot.seed, sample)
    return film


def _denoise(shot: Shot, gbuffer: GBuffer) -> Buffer:
    motion = shot.lens.eye - shot.previous.eye
    return Buffer(*shot.size, shot.kept.denoiser(shot.kept.film, shot.settings.spp, gbuffer, motion))
