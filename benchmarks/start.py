"""The time to a first picture, in starts of bare Taichi."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import best_times
from kernels.runtime import device

_SCENE = str(Path(__file__).parents[1] / "data/cornell.obj")


def print_start() -> None:
    with tempfile.TemporaryDirectory() as folder:
        kept = {"SANDBOX_BACKEND": device.backend, "TI_SKIP_VERSION_CHECK": "ON"}

        def run(*arguments: str, cache: str = folder) -> None:
            variables = os.environ | kept | {"TI_OFFLINE_CACHE_FILE_PATH": cache}
            subprocess.run([sys.executable, *arguments], env=variables, check=True, capture_output=True)

        tiny = ("-m", "sandbox", "trace", _SCENE, "--size", "64", "64", "--spp", "1", "-o", f"{folder}/a.png")
        runs = {
            "bare": lambda: run("-c", f"import taichi as ti; ti.init(arch=ti.{device.backend})"),
            "tiny `trace`, warm cache": lambda: run(*tiny),
            "cold cache": lambda: run(*tiny, cache=tempfile.mkdtemp(dir=folder)),
            "`info`": lambda: run("-m", "sandbox", "info", _SCENE),
            "`--help`": lambda: run("-m", "sandbox", "--help"),
        }
        bare, *others = best_times(*runs.values(), repeats=3)
    print("|", " | ".join(list(runs)[1:]), "|\n|" + " --- |" * len(others))
    print("|", " | ".join(f"{seconds / bare:.1f}" for seconds in others), "|\n")
