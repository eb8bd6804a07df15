"""`python -m benchmarks.quality`: what the denoiser does to perceived error."""

import os
import sys
from pathlib import Path

import flip_evaluator
import numpy as np

import sandbox
from benchmarks.workloads import load_view


def mean_flip(truth: np.ndarray, test: np.ndarray) -> float:
    """Of two pictures as they are shown. FLIP misreads bytes."""
    return flip_evaluator.evaluate(np.float32(truth / 255), np.float32(test / 255), "LDR", applyMagma=False)[
        1
    ]


def flip_and_shift(
    scene: sandbox.Scene,
    camera: sandbox.Camera,
    lighting: sandbox.Lighting,
    size: tuple[int, int],
    reference_spp: int,
) -> tuple[float, float, float]:
    """At 4 spp: the mean FLIP without the denoiser and with it, and the share by which the mean changes."""

    def render(**settings: object) -> sandbox.Picture:
        return sandbox.trace(scene, camera, lighting=lighting, size=size, progress=False, **settings)

    truth = render(spp=reference_spp, denoise=False, seed=99)
    noisy, denoised = (render(spp=4, denoise=on, exposure=truth.exposure) for on in (False, True))
    scores = [mean_flip(truth.pixels, picture.pixels) for picture in (noisy, denoised)]
    return scores[0], scores[1], float(denoised.linear.mean() / noisy.linear.mean() - 1)


def own_view(assets: Path, name: str) -> tuple[sandbox.Scene, sandbox.Camera, sandbox.Lighting]:
    """With its own materials, and by its own light if it has enough."""
    glows = name in ("cornell", "staircase")
    lighting = sandbox.Lighting(sun_irradiance=0, sky=(0, 0, 0)) if glows else sandbox.Lighting()
    return *load_view(assets, name, made_plain=False), lighting


def main(names: list[str]) -> None:
    print("| scene | FLIP at 4 spp | denoised | ratio | change of the mean |\n|" + " --- |" * 5)
    for name in names or ("cornell", "staircase", "kitchen", "munich", "san_francisco", "courtyard"):
        scene, camera, lighting = own_view(Path(os.environ.get("SANDBOX_ASSETS", "")), name)
        noisy, denoised, shift = flip_and_shift(scene, camera, lighting, (960, 540), reference_spp=4096)
        print(f"| {name} | {noisy:.3f} | {denoised:.3f} | {denoised / noisy:.2f} | {shift:+.1%} |")


if __name__ == "__main__":
    main(sys.argv[1:])
