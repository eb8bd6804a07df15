"""The hybrid frame: a rasterised GBuffer, lit by rays."""

from kernels.arrays import Array
from kernels.lighting.film import mean_light
from sandbox.device.view import jitters
from sandbox.frames.shot import Passes, Shot


def hybrid(shot: Shot, passes: Passes) -> Array:
    spp, bounces = shot.settings.spp, shot.settings.bounces
    passes.film.is_guided = shot.settings.denoise
    for sample, jitter in zip(shot.samples(), jitters(spp, shot.seed), strict=True):
        view = shot.lens.view(jitter, spp)
        with shot.stage("gbuffer"):
            before = shot.previous.projection(jitter)
            gbuffer = passes.gbuffer(shot.scene)(view, before, shot.seed ^ sample, shot.scene.past)
        with shot.stage("light"):
            passes.tracer(shot.world, shot.lights, view, gbuffer, passes.film, bounces, shot.seed, sample)
    if shot.settings.denoise:
        with shot.stage("denoise"):
            return passes.denoiser(passes.film, spp, gbuffer, shot.lens.eye - shot.previous.eye)
    return mean_light(passes.film, spp)
