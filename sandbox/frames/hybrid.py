"""The hybrid frame: a rasterised GBuffer, lit by rays."""

from kernels.core.buffers import Buffer
from sandbox.device.view import jitters
from sandbox.frames.drawn import Drawn, from_film
from sandbox.frames.shot import Shot


def hybrid(shot: Shot) -> Drawn:
    passes, spp, bounces = shot.kept, shot.settings.spp, shot.settings.bounces
    passes.film.is_guided = shot.settings.denoise
    for sample, jitter in zip(shot.samples(), jitters(spp, shot.seed), strict=True):
        view = shot.lens.view(jitter, spp)
        with shot.stage("gbuffer"):
            before = shot.previous.projection(jitter)
            gbuffer = passes.gbuffer(shot.scene)(view, before, shot.seed ^ sample, shot.scene.past)
        with shot.stage("light"):
            passes.tracer(shot.world, shot.lights, view, gbuffer, passes.film, bounces, shot.seed, sample)
    if not shot.settings.denoise:
        return from_film(passes.film, spp)
    with shot.stage("denoise"):
        filtered = passes.denoiser(passes.film, spp, gbuffer, shot.lens.eye - shot.previous.eye)
    return from_film(passes.film, spp, Buffer(*shot.size, filtered))
