"""`python -m benchmarks`: the project beside its peers on this machine, as Markdown tables."""

import argparse
import os
from pathlib import Path

import mitsuba as mi

from benchmarks.timing import print_table
from benchmarks.workloads import HELD_OUT, TUNED, load_view
from kernels import runtime

PARTS = ("rays", "frames", "gbuffer", "builds", "convergence", "start", "walk")
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("scenes", nargs="*", help=f"of {', '.join(TUNED + HELD_OUT)} and courtyard")
parser.add_argument("--only", nargs="+", default=PARTS, choices=PARTS)
parser.add_argument("--backend", default="auto", choices=("auto", "cpu", "cuda"))
options = parser.parse_args()
assets, device = os.environ.get("SANDBOX_ASSETS"), runtime.start(options.backend)
names = options.scenes or (TUNED + HELD_OUT if assets else ("world", "courtyard"))
mi.set_variant("cuda_ad_rgb" if device.gpu else "llvm_ad_rgb")
os.environ["LP_NUM_THREADS"] = str(device.threads)  # llvmpipe's

import drjit  # noqa: E402

from benchmarks import builds, convergence, frames, gbuffer, rays, start  # noqa: E402

drjit.set_thread_count(device.threads)
size, folder = device.pick(cpu=(800, 450), gpu=(1920, 1080)), Path(assets or "")
print(f"On {device}, at {size[0]} x {size[1]}: how many times as fast as the peer.\n")
works = {
    "rays": lambda *view: rays.time_rays(*view, size),
    "frames": lambda *view: frames.time_frames(*view, size),
    "gbuffer": lambda *view: [gbuffer.time_gbuffer(*view, size)],
}
if chosen := [work for part, work in works.items() if part in options.only]:
    views = (load_view(folder, name) for name in names)
    table = {
        name: [row for work in chosen for row in work(*view)] for name, view in zip(names, views, strict=True)
    }
    print_table("scene", table, device.gpu, [name for name in names if name in TUNED])
if "builds" in options.only and assets:
    print_table("trees over", builds.time_builds(folder, size), device.gpu)
if "convergence" in options.only:
    small, names = (
        device.pick(cpu=(480, 270), gpu=size),
        ("staircase", "san_francisco") if assets else ("courtyard",),
    )
    table = {name: convergence.time_to_flip(*load_view(folder, name), small) for name in names}
    print_table(f"time to the same FLIP, at {small[0]} x {small[1]}", table, device.gpu)
if "start" in options.only:
    start.print_start()
if "walk" in options.only and device.gpu:
    frames.print_walk(size)
