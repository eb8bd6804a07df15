"""The GBuffer's time with and without occlusion culling: `python -m benchmarks.culling`."""

import argparse
import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

import sandbox
from benchmarks.timing import best_times, wait_for_device
from benchmarks.workloads import SCENES, load_view
from kernels.raster.gbuffer import GBufferPass
from kernels.runtime import start
from sandbox.device.scene import on_device
from sandbox.device.view import Lens, wandering_jitter
from sandbox.frames.settings import Settings


class _Walker:
    """Draws a new frame at each call: another jitter, `pace` metres on and as many times 20 degrees round."""

    def __init__(
        self, scene: sandbox.Scene, camera: sandbox.Camera, size: tuple[int, int], pace: float, culls: bool
    ) -> None:
        on, error = on_device(scene), Settings().raster_error_for(scene.triangle_count)
        if error:
            on.add_levels()
        self.draw = GBufferPass(on.geometry, on.materials, on.draw_list, size[0] * size[1])
        self._culls = culls
        (right, _, forward), self._frames, self._views = camera.axes(), count(), []
        for frame in range(64):
            eye, angle = camera.eye + frame * pace * forward, np.radians(20 * frame * pace)
            moved = sandbox.Camera(eye, eye + np.cos(angle) * forward + np.sin(angle) * right, camera.fov)
            self._views.append(Lens(moved, size, on, error).view(wandering_jitter(frame)))

    def __call__(self) -> None:
        view = self._views[next(self._frames)]
        self.gbuffer = self.draw(view, view.projection, 0, occlusion=self._culls)
        wait_for_device()


def _views(names: list[str]) -> Iterator[tuple[str, sandbox.Scene, sandbox.Camera, float]]:
    for name in names:
        if name == "world":
            world = sandbox.worlds.open_world(seed=1)
            path = sandbox.paths.walk(world, frames=9)
            for place, camera in (("street", path[0]), ("square", path[8]), ("lane", path[4])):
                yield f"world, {place}", world, camera, 1.4 / 30
            yield "world, from the air", world, world.cameras[1], 1.4 / 30
        else:
            yield name, *load_view(Path(os.environ.get("SANDBOX_ASSETS", "")), name, made_plain=False), 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=["world"], help=f"world, courtyard, {', '.join(SCENES)}")
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1080))
    parser.add_argument("--repeats", type=int, default=9, choices=range(1, 60), metavar="N")
    options = parser.parse_args()
    print(f"On {start()}; the least of {options.repeats} frames.\n")
    print("| view | without, ms | with, ms | times as fast | clusters without | with | same GBuffer |")
    print("| --- " * 7 + "|")
    for name, scene, camera, pace in _views(options.scenes):
        plain, culled = (_Walker(scene, camera, tuple(options.size), pace, culls) for culls in (False, True))
        slow, fast = best_times(plain, culled, repeats=options.repeats)
        counts = " | ".join(f"{walker.draw.drawn_clusters():,}" for walker in (plain, culled))
        same = np.array_equal(plain.gbuffer.words.read(), culled.gbuffer.words.read())
        times = f"{slow * 1e3:.2f} | {fast * 1e3:.2f} | {slow / fast:.2f}"
        print(f"| {name} | {times} | {counts} | {'yes' if same else 'NO'} |", flush=True)


if __name__ == "__main__":
    main()
