"""The GBuffer's time with and without occlusion culling and impostors: `python -m benchmarks.culling`."""

import argparse
import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

import sandbox
from benchmarks.timing import best_times, wait_for_device
from benchmarks.workloads import SCENES, load_view
from kernels.raster.gbuffer import GBufferPass
from kernels.raster.impostors import no_impostors
from kernels.runtime import start
from sandbox.device.scene import on_device
from sandbox.device.view import Lens, wandering_jitter
from sandbox.frames.settings import Settings


class _Walker:
    """Draws a new frame at each call: another jitter, `pace` metres on and as many times 20 degrees round.

    With 1 for `savings` it culls, and with 2 it also has impostors.
    """

    def __init__(
        self, scene: sandbox.Scene, camera: sandbox.Camera, size: tuple[int, int], pace: float, savings: int
    ) -> None:
        on, error = on_device(scene), Settings().raster_error_for(scene.triangle_count)
        if error:
            on.add_levels()
        self.draw = GBufferPass(on.geometry, on.materials, on.draw_list, size[0] * size[1])
        self._options: dict[str, Any] = {
            "occlusion": savings > 0,
            "impostors": None if savings > 1 else no_impostors(),
        }
        (right, _, forward), self._frames, self._views = camera.axes(), count(), []
        for frame in range(64):
            eye, angle = camera.eye + frame * pace * forward, np.radians(20 * frame * pace)
            moved = sandbox.Camera(eye, eye + np.cos(angle) * forward + np.sin(angle) * right, camera.fov)
            self._views.append(Lens(moved, size, on, error).view(wandering_jitter(frame)))

    def __call__(self) -> None:
        view = self._views[next(self._frames)]
        self.gbuffer = self.draw(view, view.projection, 0, **self._options)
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
    print("| view | plain, ms | culled | with impostors too | clusters drawn by each | culling changes |")
    print("| --- " * 6 + "|")
    for name, scene, camera, pace in _views(options.scenes):
        walkers = [_Walker(scene, camera, tuple(options.size), pace, savings) for savings in range(3)]
        slow, *others = best_times(*walkers, repeats=options.repeats)
        times = " | ".join(f"{fast * 1e3:.2f} ({slow / fast:.2f} times as fast)" for fast in others)
        counts = ", ".join(str(walker.draw.drawn_clusters()) for walker in walkers)
        changed = (walkers[0].gbuffer.words.read() != walkers[1].gbuffer.words.read()).any(axis=1).sum()
        print(f"| {name} | {slow * 1e3:.2f} | {times} | {counts} | {changed} pixels |", flush=True)


if __name__ == "__main__":
    main()
