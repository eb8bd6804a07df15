"""`python -m benchmarks.interfaces`: every command and public function, on a small and on a large input."""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import sandbox
from benchmarks.workloads import SCENES
from kernels.runtime import start

QUICK = {"size": (160, 90), "spp": 1, "progress": False}


def jobs(file: Path, folder: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each has the scene anew, so it pays for all that it needs but kernels and cached levels of detail."""

    def command(*arguments: str) -> Callable[[], object]:
        line = [sys.executable, "-m", "sandbox", arguments[0], file, *arguments[1:]]
        return lambda: subprocess.run(line, cwd=tempfile.mkdtemp(dir=folder), check=True, capture_output=True)

    scene, small = sandbox.load(file), ("--size", "160", "90", "--frames", "10", "--policy", "radius:10")
    camera = sandbox.trace(scene, **QUICK).camera
    path, rays = sandbox.paths.walk(scene, frames=10), np.random.default_rng(0).normal(size=(10**6, 3))
    yield "load", lambda: sandbox.load(file)
    yield "trace, tiny", lambda: sandbox.trace(scene.replaced(), **QUICK)
    yield (
        "trace, tiny, with levels",
        lambda: sandbox.trace(scene.replaced(), camera, policy="level:1", **QUICK),
    )
    yield (
        "trace, 960 x 540 at 1 spp",
        lambda: sandbox.trace(scene.replaced(), camera, spp=1).save(folder / "a.png"),
    )
    yield "RayCaster, 1M rays", lambda: sandbox.RayCaster(scene.replaced()).intersect(camera.eye, rays)
    yield "paths.walk", lambda: sandbox.paths.walk(scene.replaced(), frames=10)
    yield "Streamer, 10 steps", lambda: list(map(sandbox.Streamer(scene.replaced(), "radius:10").step, path))
    yield (
        "fly, 10 frames",
        lambda: sandbox.fly(scene.replaced(), folder / "a.gif", path, policy="radius:10", **QUICK),
    )
    yield "compare, 10 frames", lambda: sandbox.compare(scene.replaced(), ["radius:10"], path=path, **QUICK)
    study = sandbox.compare(scene, ["radius:10"], path=path, **QUICK)
    yield "Study.report", lambda: study.report(folder / "a.html")
    yield "command: info", command("info")
    yield "command: trace, 1 spp", command("trace", "--spp", "1")
    yield "command: fly", command("fly", *small)
    yield "command: compare", command("compare", *small)


def main() -> None:
    device, files = start(), [Path(__file__).parents[1] / "data/courtyard.glb"]
    if assets := os.environ.get("SANDBOX_ASSETS"):
        files += [Path(assets, "scenes", SCENES[name]).resolve() for name in ("lost_empire", "kitchen")]
    rows: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        for turn, file in enumerate([files[0], *files]):  # the first turn compiles
            for name, job in jobs(file, Path(folder)):
                if turn or not name.startswith("command"):
                    if "levels" in name:
                        job()
                    began, _ = time.perf_counter(), job()
                    rows.setdefault(name, []).extend([time.perf_counter() - began] * (turn > 0))
    unit, name = (
        (1, "seconds") if device.gpu else (rows["command: info"][0], "runs of `info` on the courtyard")
    )
    print(f"On {device}, in {name}.\n\n| |", " | ".join(file.stem for file in files), "|")
    print("|" + " --- |" * (len(files) + 1))
    for job_name, times in rows.items():
        print(f"| {job_name} |", *(f"{seconds / unit:.2f} |" for seconds in times))


if __name__ == "__main__":
    main()
