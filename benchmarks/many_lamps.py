"""The figures of docs/passes/lights.md: `python -m benchmarks.many_lamps [WIDTH HEIGHT]`."""

import sys
import time
from dataclasses import replace

import numpy as np

import sandbox
from kernels.runtime import ti
from sandbox import passes
from sandbox.frames.shot import Shot

_HALF, _FRAMES = 40, 4


def lit_floor(count: int, ranged: bool) -> sandbox.Scene:
    """Points and spots, scattered over a floor."""
    rng = np.random.default_rng(0)
    lights = [
        sandbox.Light(
            "point" if rng.random() < 0.7 else "spot",
            tuple(rng.uniform(0.2, 2, 3)),
            tuple(rng.uniform((-_HALF, 0.5, -_HALF), (_HALF, 3, _HALF))),
            tuple(rng.normal(size=3) - (0, 1, 0)),
            rng.uniform(2, 6) if ranged else None,
            outer_angle=rng.uniform(10, 70),
        )
        for _ in range(count)
    ]
    corners = _HALF * np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)])
    return sandbox.Scene(sandbox.Mesh(corners, [(0, 1, 2), (0, 2, 3)]), lights=lights)


def measure(scene: sandbox.Scene, size: tuple[int, int]) -> dict[str, float]:
    figures: dict[str, float] = {}

    def recipe(shot: Shot) -> passes.Buffer:
        surfaces = passes.gbuffer(shot)
        ti.sync()
        began = time.perf_counter()
        table = passes.light_table(shot)
        light = passes.lamplight(shot, surfaces, None, table)
        ti.sync()
        between = time.perf_counter()
        whole = passes.lamplight(shot, surfaces, None, replace(table, slices=0))
        ti.sync()
        for name, seconds in (("table ms", between - began), ("all ms", time.perf_counter() - between)):
            figures[name] = min(figures.get(name, np.inf), 1e3 * seconds)
        truth = whole.read().sum(axis=2)
        errors = 100 * np.abs(light.read() - whole.read()).sum(axis=2)[truth > 0] / truth[truth > 0]
        figures["in a cell"] = table.counts.read().sum(axis=1).mean()
        figures.update(
            {"mean %": errors.mean(), "99th %": np.quantile(errors, 0.99), "worst %": errors.max()}
        )
        return light

    renderer = sandbox.Renderer(scene, frame=recipe, size=size, spp=1)
    for frame in range(_FRAMES):  # a still camera's table would be kept
        renderer.render(sandbox.Camera((10 + 0.01 * frame, 7, 30), (0, 0, 0)))
    return figures


if __name__ == "__main__":
    width, height = map(int, sys.argv[1:] or (640, 360))
    for ranged in (True, False):
        found = measure(lit_floor(1000, ranged), (width, height))
        print("with ranges" if ranged else "no range", *(f"{k} {v:.3g}" for k, v in found.items()), sep=", ")
