"""How far each fill-in lowers the error of traced light, and what it holds.

python benchmarks/fill_ins.py world:size=500 --radii 10 40
python benchmarks/fill_ins.py scenes/outdoor/munich/munich.glb --radii 10 40

The error is that of docs/metrics.md, of `traced_light` against itself with all resident and no fill-in.
The views are those of a `view.json` beside the scene, or else the scene's first camera.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import sandbox
from sandbox import passes
from sandbox.frames.shot import Shot

SIZE, SEEDS, BOUNCES = (240, 135), 8, 2
PARTS: dict[str, Callable[[Shot], dict[str, Any]]] = {
    "none": lambda shot: {},
    "screen": lambda shot: {"screen": True},
    "terrain": lambda shot: {"heights": passes.height_field(shot)},
    "tops": lambda shot: {"heights": passes.height_field(shot, tags=None, cell=2)},
    "probes": lambda shot: {"probes": passes.probes(shot)},
}
FILL_INS = [*PARTS, "screen + tops", "screen + probes"]


def cameras_of(name: str, scene: sandbox.Scene) -> list[sandbox.Camera]:
    file = Path(name).with_name("view.json")
    if not file.is_file():
        return list(scene.cameras[:1])
    view = json.loads(file.read_text())
    path = view.get("path", [])
    pairs = [(view["eye"], view["target"]), *zip(path[2::3], path[3::3], strict=False)]
    return [sandbox.Camera(eye, target, fov=view["fov"]) for eye, target in pairs]


def measure(
    scene: sandbox.Scene, cameras: list[sandbox.Camera], policy: str, fill_in: str
) -> tuple[np.ndarray, dict[str, float]]:
    """The luminance of each seed and surface pixel, and what it cost."""
    count, lights, held, trees = passes.RayCount(), [], [], []

    def recipe(shot: Shot) -> passes.Buffer:
        options = {key: value for part in fill_in.split(" + ") for key, value in PARTS[part](shot).items()}
        surfaces = passes.gbuffer(shot)
        light = passes.traced_light(shot, surfaces, count=count, **options)
        held.append(sum(shot.kept.scene_bytes.values()))
        lights[-1].append(light.read()[passes.depth(shot, surfaces).read() < 1e29] @ (0.2126, 0.7152, 0.0722))
        return light

    for camera in cameras:
        lights.append([])
        renderer = sandbox.Renderer(
            scene,
            policy=policy,
            frame=recipe,
            size=SIZE,
            spp=1,
            bounces=BOUNCES,
            denoise=False,
            raster_error=0,
        )
        trees += [renderer.render(camera, time=0).record.bytes for _ in range(SEEDS)]
    costs = {"BVH MB": np.mean(trees) / 2**20, "fill-in MB": np.mean(held) / 2**20, "queries": count.queries}
    return np.hstack(lights), costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene")
    parser.add_argument("--radii", type=float, nargs="+", default=[10, 40])
    options = parser.parse_args()
    scene = sandbox.worlds.from_spec(options.scene) or sandbox.load(options.scene)
    cameras, rows = cameras_of(options.scene, scene), []
    reference, whole = measure(scene, cameras, "all", "none")
    runs = [(f"radius:{radius:g}", fill_in) for radius in options.radii for fill_in in FILL_INS]
    for policy, fill_in in [("all", "screen"), *runs]:
        light, costs = measure(scene, cameras, policy, fill_in)
        apart = light - reference
        square = (apart.sum(axis=0) ** 2 - (apart**2).sum(axis=0)).mean() / (SEEDS * (SEEDS - 1))
        errors = {
            "error": np.sqrt(max(square, 0)) / reference.mean(),
            "mean": apart.mean() / reference.mean(),
        }
        costs["queries"] /= whole["queries"]
        rows.append({"policy": policy, "fill-in": fill_in, **errors, **costs})
    print(pd.DataFrame(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
