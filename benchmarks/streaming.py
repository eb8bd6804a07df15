"""`python -m benchmarks.streaming`: what policy, builds and top level cost in a walk through the world."""

import argparse

import numpy as np

import sandbox
from kernels.runtime import start

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sizes", type=float, nargs="+", default=[2000, 6400], help="of the worlds, in metres")
parser.add_argument(
    "--policies", nargs="+", default=["tiles:size=64,radius=150", "radius:150"], metavar="SPEC"
)
parser.add_argument("--frames", type=int, default=3000)
parser.add_argument("--speed", type=float, default=1.4, help="in metres a second, at 30 frames a second")
options = parser.parse_args()

print(f"On {start()}: milliseconds a frame, over {options.frames:,} frames at {options.speed:g} m/s.\n")
print(
    "| world | policy | resident MB | frames that build | median | 99th percentile | worst |\n|"
    + " --- |" * 7
)
for size in options.sizes:
    world = sandbox.worlds.open_world(seed=1, size=size)
    path = sandbox.paths.walk(world, frames=options.frames + 1, speed=options.speed)
    for spec in options.policies:
        streamer = sandbox.Streamer(world, spec)
        records = [streamer.step(camera) for camera in path][1:]  # the first settles, and compiles
        times = np.array([sum(record.seconds.values()) for record in records]) * 1e3
        cells = [
            f"{size:,.0f} m, {len(world.transforms):,} instances",
            f"`{spec}`",
            f"{np.mean([record.bytes for record in records]) / 2**20:.1f}",
            f"{np.mean([record.tiles_built + record.builds > 0 for record in records]):.1%}",
            *(f"{time:.2f}" for time in np.percentile(times, [50, 99, 100])),
        ]
        print("|", " | ".join(cells), "|", flush=True)
