"""The GBuffer, as a recipe draws it."""

from functools import partial

from kernels.core.features import EVERYTHING, Features
from kernels.raster.gbuffer import GBuffer
from kernels.raster.impostors import Impostors
from sandbox.device.view import Lens, wandering_jitter
from sandbox.frames.passes.base import checked_result, frame_pass, scaled_size
from sandbox.frames.passes.visibility.ground import Terrain
from sandbox.frames.shot import Shot


@frame_pass
def gbuffer(
    shot: Shot,
    *,
    jitter: bool = False,
    scale: float = 1.0,
    glass: bool = True,
    occlusion: bool | None = None,
    impostors: Impostors | None = None,
    terrain: Terrain | None = None,
    features: Features = EVERYTHING,
) -> GBuffer:
    """The surface at each pixel, good until the next call. `shot.view` is then the view that drew it.

    For `taa`, `jitter` moves the samples from frame to frame. A `scale` under 1 draws fewer pixels.
    Without `glass`, it holds what lies behind glass, for a forward pass to draw that over.
    `occlusion` culling, with its prepass, changes no pixel. By default only large scenes have it.
    `impostors` and `terrain` are what those passes give, and `features` what `material_features` does.
    """
    if impostors is not None:
        checked_result(impostors, Impostors, "impostors")
    if terrain is not None:
        checked_result(terrain, Terrain, "terrain")
    checked_result(features, Features, "material_features")
    size = scaled_size(shot.size, scale, "the GBuffer's scale")
    lens, previous = (
        Lens(whole.camera, size, shot.scene, whole.error) for whole in (shot.lens, shot.previous)
    )
    if jitter and shot.repeats == 1:
        shot.jitter = wandering_jitter(shot.number)
    shot.view = lens.view(shot.jitter, shot.repeats)
    choice = None if glass else shot.keep("no glass", lambda: shot.scene.choose(glass=False))
    prepass = None
    if terrain:
        choice, prepass = (
            terrain.rest[bool(glass)],
            partial(terrain.patches.draw, shot.scene.draw_list, terrain.pixels),
        )
    draw, before = shot.kept.gbuffer(shot.scene), previous.projection(shot.jitter)
    return draw(
        shot.view, before, shot.seed, shot.scene.past, choice, False, occlusion, impostors, prepass, features
    )
