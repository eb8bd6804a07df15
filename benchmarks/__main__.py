"""`python -m benchmarks`: the project beside Mitsuba on this machine, as a Markdown table."""

import argparse
import os
from pathlib import Path

import mitsuba as mi
import numpy as np

from benchmarks.workloads import SCENES, load_view
from kernels.runtime import start

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("scenes", nargs="*", help=f"of {', '.join(SCENES)} in SANDBOX_ASSETS, and courtyard")
parser.add_argument("--backend", default="auto", choices=("auto", "cpu", "cuda"))
options = parser.parse_args()
assets, device = os.environ.get("SANDBOX_ASSETS"), start(options.backend)
names = options.scenes or [*(name for name in SCENES if assets and name != "cornell"), "courtyard"]
mi.set_variant("cuda_ad_rgb" if device.gpu else "llvm_ad_rgb")

import drjit  # noqa: E402

from benchmarks.frames import time_frame  # noqa: E402
from benchmarks.rays import time_rays  # noqa: E402

drjit.set_thread_count(device.threads)
size = (1920, 1080) if device.gpu else (800, 450)
peer = "OptiX" if device.gpu else "Embree"
print(f"On {device}, at {size[0]} x {size[1]}: how many times as fast as {peer} and Mitsuba.\n")
ratios = []
for name in names:
    scene, camera = load_view(Path(assets or ""), name)
    rows = [*time_rays(scene, camera, size), *(time_frame(scene, camera, size, spp) for spp in (1, 16))]
    if not ratios:
        print("| scene |", " | ".join(row.work for row in rows), "|\n|" + " --- |" * (len(rows) + 1))
    ratios.append([row.peer / row.ours for row in rows])
    print(f"| {name} |", " | ".join(row.cell(absolute=device.gpu) for row in rows), "|", flush=True)
print("| geometric mean |", " | ".join(f"{ratio:.2f}" for ratio in np.exp(np.log(ratios).mean(axis=0))), "|")
