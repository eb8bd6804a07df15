"""`python -m benchmarks.passes`: each showcase's frame, and each of its recipe's passes, on a short walk."""

import argparse
import time
from itertools import count

import numpy as np

import sandbox
from kernels import runtime
from sandbox.inspector.capturing.recorder import Recorder
from sandbox.worlds.showcases import NAMES, showcase

_STEP = 1.4 / 60  # metres a frame


def time_frame(scene, frame, size, frames):
    """Median seconds: of a whole frame to a NumPy image, and of each pass, waited for."""
    renderer = sandbox.Renderer(scene, scene.lighting, frame=frame, size=size, spp=1, bounces=1)
    first, recorder, wholes = scene.cameras[0], Recorder(), []
    ahead = _STEP * first.axes()[2]
    walk = (sandbox.Camera(first.eye + n * ahead, first.target + n * ahead, first.fov) for n in count())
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
    parser.add_argument("names", nargs="*", default=NAMES, help=", ".join(NAMES))
    options, device = parser.parse_args(), runtime.start()
    size, frames = device.pick(cpu=((480, 270), 5), gpu=((1920, 1080), 30))
    print(f"On {device}, at {size[0]} x {size[1]}, in {'ms' if device.gpu else '% of a hybrid frame'}\n")
    print("| showcase | recipe | frame | passes |\n| --- | --- | --- | --- |")
    for name in options.names:
        scene = showcase(name)
        unit = 1e-3 if device.gpu else time_frame(scene, "hybrid", size, frames)[0] / 100
        whole, calls = time_frame(scene, scene.settings["frame"], size, frames)
        cells = ", ".join(f"{name} {seconds / unit:.2f}" for name, seconds in calls if seconds > 0.03 * unit)
        print(f"| {name} | `{scene.settings['frame']}` | {whole / unit:.1f} | {cells} |", flush=True)
