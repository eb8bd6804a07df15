"""What the denoiser does to perceived error."""

import flip_evaluator
import numpy as np

import sandbox


def flip_and_shift(
    scene: sandbox.Scene,
    camera: sandbox.Camera,
    lighting: sandbox.Lighting,
    size: tuple[int, int],
    reference_spp: int,
) -> tuple[float, float, float]:
    """At 4 spp: the mean FLIP without the denoiser and with it, and the share by which it changes the mean."""

    def render(**settings: object) -> sandbox.Picture:
        return sandbox.trace(scene, camera, lighting=lighting, size=size, progress=False, **settings)

    truth = render(spp=reference_spp, denoise=False, seed=99)
    noisy, denoised = (render(spp=4, denoise=on, exposure=truth.exposure) for on in (False, True))
    shown = [np.float32(picture.pixels / 255) for picture in (truth, noisy, denoised)]  # FLIP misreads bytes
    scores = [flip_evaluator.evaluate(shown[0], test, "LDR", applyMagma=False)[1] for test in shown[1:]]
    return scores[0], scores[1], float(denoised.linear.mean() / noisy.linear.mean() - 1)
