"""`python -m benchmarks.live_view`: the sizes that the live view chooses, and how long its frames take."""

import argparse
import time

import numpy as np

from kernels.runtime import start
from sandbox.cli.options import add_scene, load_scene
from sandbox.viewer.core import LiveView
from sandbox.viewer.live import prepare
from sandbox.viewer.settings import VIEW


def run_for(view: LiveView, seconds: float) -> str:
    """The last size, and the median and the longest frame of the second half, over the time aimed for."""
    marks = [time.perf_counter()]
    while marks[-1] < marks[0] + seconds and view.is_busy:
        view.frame()
        marks.append(time.perf_counter())
    assert view.renderer is not None, view.message
    times = np.diff(marks)[len(marks) // 2 - 1 :] * VIEW["fps"]
    return "{} x {} | {:.2f} | {:.2f}".format(*view.renderer.settings.size, np.median(times), times.max())


parser = argparse.ArgumentParser(description=__doc__)
add_scene(parser)
parser.add_argument("--policy", default="radius:100")
options = parser.parse_args()
view = prepare(load_scene(options), policy=options.policy)
print(f"On {start()}, with no toolkit. Times are over 1/{VIEW['fps']:g} s.\n")
print("| | size | median frame | longest frame |\n| --- | --- | --- | --- |")
for key in ("w", "arrowright"):
    view.press(key)
print(f"| walking in a circle | {run_for(view, 10)} |")
view.release_keys()
print(f"| still | {run_for(view, 15)} |")
