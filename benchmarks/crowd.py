"""`python -m benchmarks.crowd`: what the swarm adds to a frame."""

import argparse
import time

import numpy as np

import sandbox
from kernels.runtime import start

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--world", type=float, default=512, help="its size in metres")
parser.add_argument("--animals", type=int, default=5000)
options = parser.parse_args()
device = start()
size, frames = device.pick(cpu=(480, 270), gpu=(1920, 1080)), device.pick(cpu=20, gpu=200)
worlds = [
    sandbox.worlds.open_world(seed=1, size=options.world, swarm=count) for count in (0, options.animals)
]
walk = sandbox.paths.waypoints(worlds[1].swarm_walk)
path = walk[(len(walk) - frames) // 2 :][:frames]  # in the thick of it
settings = {"policy": "radius:150", "size": size, "spp": 1, "bounces": 1, "raster_error": 1}
renderers = [sandbox.Renderer(world, **settings) for world in worlds]

seconds: list[list[dict[str, float]]] = [[], []]
for camera in path:
    for renderer, rows in zip(renderers, seconds, strict=True):
        began = time.perf_counter()
        record = renderer.render(camera).record
        assert record is not None
        rows.append(record.seconds | {"frame": time.perf_counter() - began})
stages = list(seconds[1][0])
without, with_it = (
    np.median([[row.get(stage, 0) for stage in stages] for row in rows], axis=0) for rows in seconds
)

unit, name = (1e-3, "milliseconds") if device.gpu else (without[-1] / 100, "percent of the frame without it")
print(f"On {device}, at {size[0]} x {size[1]}, with {options.animals:,} animals: medians, in {name}.\n")
print("| |", " | ".join(stages), "|\n|" + " --- |" * (len(stages) + 1))
for label, row in (("without the swarm", without), ("with it", with_it), ("added", with_it - without)):
    print(f"| {label} |", " | ".join(f"{value / unit:.2f}" for value in row), "|")
