"""`python -m benchmarks.passes`: each recipe's frame, and each of its passes, along a short walk."""

import argparse
import os
import time
from pathlib import Path

import numpy as np

import sandbox
from benchmarks.workloads import load_view
from kernels import runtime
from sandbox.frames.names import GAMES
from sandbox.inspector.capturing.recorder import Recorder

_STEP = 1.4 / 60  # metres a frame


def time_recipe(scene, camera, frame, size, frames):
    """Median seconds: of a whole frame to a NumPy image, and of each pass, waited for."""
    renderer, recorder = sandbox.Renderer(scene, frame=frame, size=size, spp=1, bounces=1), Recorder()
    ahead, wholes = _STEP * camera.axes()[2], []
    walk = (
        sandbox.Camera(camera.eye + n * ahead, camera.target + n * ahead, camera.fov) for n in range(9999)
    )
    for _ in range(3 + frames):
        began = time.perf_counter()
        renderer.render(next(walk))
        wholes.append(time.perf_counter() - began)
    renderer.watcher = recorder
    for _ in range(frames):
        with recorder.frame():
            renderer.render(next(walk), recorder.next_sample)
    return np.median(wholes[3:]), [(c.name, np.median(c.seconds)) for c in recorder.calls if c.depth == 0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", default="courtyard", help="a benchmark's, or showcases")
    parser.add_argument("--frames", nargs="+", default=GAMES, metavar="NAME")
    options, device = parser.parse_args(), runtime.start()
    size, frames = device.pick(cpu=((480, 270), 5), gpu=((1920, 1080), 30))
    view = load_view(Path(os.environ.get("SANDBOX_ASSETS", "")), options.scene, made_plain=False)
    unit = 1e-3 if device.gpu else time_recipe(*view, "hybrid", size, frames)[0] / 100
    print(
        f"On {device}, at {size[0]} x {size[1]}, in {'ms' if device.gpu else '% of a 1 spp hybrid frame'}\n"
    )
    print("| recipe | frame | passes |\n| --- | --- | --- |")
    for frame in options.frames:
        whole, calls = time_recipe(*view, frame, size, frames)
        cells = ", ".join(f"{name} {seconds / unit:.2f}" for name, seconds in calls if seconds > 0.03 * unit)
        print(f"| `{frame}` | {whole / unit:.1f} | {cells} |", flush=True)
