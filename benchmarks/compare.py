"""`python -m benchmarks.compare`: what a study costs, beside plain runs of the same path."""

import argparse
import contextlib
import time

import sandbox
from kernels.runtime import start

PRESENCE = [
    *(f"radius:{radius}" for radius in (25, 50, 100, 150, 250, 400)),
    *(f"tiles:radius={radius}" for radius in (50, 150, 300)),
    *("four_tiles", "solid_angle:1", "battlefield", "frustum & radius:300", "metro", "metro:distance"),
]
LEVELS = ["unreal", "unity", "coarsest", "distance_lod & radius:400", "stochastic_lod & radius:400"]
MORE_PRESENCE = ["all", "random", "without:foliage", "without:terrain", "radius:100 | linger"]
SETS = {"mixed": PRESENCE + LEVELS, "presence": PRESENCE + MORE_PRESENCE, "levels": LEVELS}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sets", nargs="*", default=list(SETS), help=f"of policies: {', '.join(SETS)}")
parser.add_argument("--world", type=float, help="its size in metres (default: 2000 on a GPU, else 500)")
options = parser.parse_args()
device = start()
size, frames, seeds = device.pick(cpu=(240, 135), gpu=(960, 540)), device.pick(cpu=12, gpu=100), 8
world = sandbox.worlds.open_world(seed=1, size=options.world or device.pick(cpu=500, gpu=2000))
path, lighting = sandbox.paths.walk(world, frames=frames), sandbox.Lighting()


def study_seconds(policies: list[str], cameras: sandbox.paths.Path) -> float:
    began = time.perf_counter()
    with contextlib.redirect_stdout(None):  # its notes
        study = sandbox.compare(
            world, policies, cameras, lighting=lighting, size=size, seeds=seeds, progress=False
        )
    assert (study.table["status"] == "done").all()
    return time.perf_counter() - began


def plain_seconds() -> float:
    """The path under one seed with everything resident, at the study's settings: the mean of two."""
    renderer = sandbox.Renderer(world, lighting, size=size, spp=1, bounces=2)
    renderer.render(path[0])
    began = time.perf_counter()
    for camera in path + path:
        renderer.render(camera)
    return (time.perf_counter() - began) / 2


study_seconds(
    ["radius:50", "stochastic_lod & radius:50"], path[:3]
)  # compiles, and makes the levels of detail
plain = plain_seconds()
print(f"On {device}: {frames} frames x {seeds} seeds at {size[0]} x {size[1]} in {world.name}.\n")
print("| policies | N | plain runs for each seed | 2N + 1 |" + " seconds |" * device.gpu)
print("|" + " --- |" * (4 + device.gpu))
for name in options.sets:
    count, seconds = len(SETS[name]), study_seconds(SETS[name], path)
    cells = [name, count, f"{seconds / seeds / plain:.1f}", 2 * count + 1, *[f"{seconds:.1f}"] * device.gpu]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
