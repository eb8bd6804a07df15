"""`python -m benchmarks.sampling`: what resampling does to perceived error, at equal time."""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np

import sandbox
from benchmarks.quality import mean_flip, own_view
from benchmarks.timing import best_times
from kernels.runtime import start
from sandbox.frames.display import show_radiance

size, truth_spp = start().pick(cpu=((320, 180), 768), gpu=((960, 540), 4096))
print(
    "| scene | FLIP, plain | resampled | denoised: plain | resampled | change of the mean |\n|" + " --- |" * 6
)
for name in sys.argv[1:] or ("kitchen", "cornell"):
    scene, camera, lighting = own_view(Path(os.environ.get("SANDBOX_ASSETS", "")), name)
    renderer = partial(sandbox.Renderer, scene, lighting, size=size, history=1)
    truth, cells = renderer(spp=truth_spp, denoise=False, seed=99).render(camera), []
    for denoise in (False, True):
        # Resampling at 4 spp, and plain sampling interpolated to the same time.
        contenders = [renderer(spp=spp, denoise=denoise, resample=on) for spp, on in ((4, 1), (4, 0), (8, 0))]
        times = np.log(best_times(*(partial(each.render, camera) for each in contenders)))
        shown = [
            [show_radiance(each.render(camera).linear, truth.exposure) for _ in range(3)]
            for each in contenders
        ]
        errors = np.array([np.mean([mean_flip(truth.pixels, image) for image in images]) for images in shown])
        cells += [np.exp(np.interp(times[0], times[1:], np.log(errors[1:]))), errors[0]]
    means = [
        renderer(spp=32, denoise=False, resample=on).render(camera).linear.mean() for on in (True, False)
    ]
    print(
        f"| {name} |", *(f"{cell:.3f} |" for cell in cells), f"{means[0] / means[1] - 1:+.2%} |", flush=True
    )
