"""`python -m benchmarks.feedback`: what gathering feedback, and choosing by it, add to a frame."""

import argparse
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

import sandbox
from benchmarks.pareto import BUDGETS, TITLES, add_scenes, scene_and_walk, scenes_of
from benchmarks.timing import wait_for_device
from kernels.runtime import start
from sandbox.policies import Feedback, Lookout, Request, View


@dataclass
class Timed:
    policy: Feedback
    seconds: list[tuple[float, float]] = field(default_factory=list)  # gathering, then choosing

    def __call__(self, view: View) -> Request:
        wait_for_device()
        began = perf_counter()
        view.traffic(Lookout(self.policy.ahead, self.policy.margin))  # the policy is then given the same
        gathered = perf_counter()
        request = self.policy(view)
        self.seconds.append((gathered - began, perf_counter() - gathered))
        return request


parser = argparse.ArgumentParser(description=__doc__)
add_scenes(parser)
parser.add_argument("--frames", type=int, help="that are streamed; default: 240 on a GPU, else 48")
parser.add_argument("--speed", type=float, default=15.0, help="in metres a second, at 30 frames a second")
options = parser.parse_args()
names, device = scenes_of(parser, options), start()
frames, drawn_every = options.frames or device.pick(cpu=48, gpu=240), device.pick(cpu=24, gpu=1)
settings = device.pick(cpu={}, gpu={"size": (1920, 1080), "spp": 1, "bounces": 1})
what = device.pick(cpu="the default frame", gpu="a 1080p frame of 1 spp and one bounce")
print(f"On {device}: means over {frames} frames, as shares of the GBuffer, light and denoiser of {what}.\n")
print("| scene | policy | gathering | choosing | planning and building |" + " frame |" * device.gpu)
print("|" + " --- |" * (5 + device.gpu))
for name in names:
    scene, walk = scene_and_walk(name, False, speed=options.speed)
    timed = Timed(Feedback(BUDGETS[name][2]))
    renderer = sandbox.Renderer(scene, policy=timed, **timed.policy.defaults, **settings)
    assert renderer.streamer is not None
    rows = []
    for number, camera in enumerate(walk[len(walk) // 3 :][: 24 + frames]):  # the first settle, and compile
        is_drawn = number % drawn_every == 0
        record = renderer.render(camera).record if is_drawn else renderer.streamer.step(camera)
        assert record is not None
        rows.append(record.seconds)
    rows = rows[24:]
    frame = np.median([row["gbuffer"] + row["light"] + row["denoise"] for row in rows if "light" in row])
    parts = [*np.mean(timed.seconds[-len(rows) :], axis=0), np.mean([r["plan"] + r["build"] for r in rows])]
    cells = [f"{part / frame:.2%}" + f" ({part * 1e3:.2f} ms)" * device.gpu for part in parts]
    cells += [f"{frame * 1e3:.1f} ms"] * device.gpu
    print(f"| {TITLES[name]} | `feedback:{timed.policy.mb:g}` |", " | ".join(cells), "|", flush=True)
