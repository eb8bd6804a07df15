"""`python -m benchmarks.loading`: reading a large OBJ file beside trimesh, each time in a fresh process."""

import argparse
import math
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TextIO

import numpy as np


def write_terrain(path: Path, triangles: int, attributes: bool) -> int:
    """Hills as Blender would export them: six decimals, and each corner with its own three indices."""
    side = round(math.sqrt(triangles / 2)) + 1
    v, u = np.indices((side, side)).reshape(2, -1) / (side - 1)
    normals = np.c_[-np.cos(40 * u), np.ones_like(u), np.sin(40 * v)]
    first = np.arange(1, side * side + 1).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = (first + np.array([0, side, 1, 1, side, side + 1])).reshape(-1, 3)
    with path.open("w") as file:
        file.write("o Terrain\n")
        heights = 2.5 * (np.sin(40 * u) + np.cos(40 * v))
        _write(file, "v %.6f %.6f %.6f\n", np.c_[100 * u - 50, heights, 100 * v - 50])
        if attributes:
            _write(file, "vn %.4f %.4f %.4f\n", normals / np.linalg.norm(normals, axis=1, keepdims=True))
            _write(file, "vt %.6f %.6f\n", np.c_[u, v])
            file.write("s 1\n")
            _write(file, "f %d/%d/%d %d/%d/%d %d/%d/%d\n", faces.repeat(3, axis=1))
        else:
            _write(file, "f %d %d %d\n", faces)
    return len(faces)


def _write(file: TextIO, line: str, rows: np.ndarray) -> None:
    for batch in np.array_split(rows, len(rows) // 50_000 + 1):
        file.write(line * len(batch) % tuple(batch.ravel().tolist()))


def _load(reader: str, path: Path) -> tuple[int, float, int]:
    """Triangles, seconds without the import, and the peak memory of the whole process."""
    if reader == "trimesh":
        import trimesh

        start = time.perf_counter()
        count = len(trimesh.load_mesh(path, process=False).faces)  # its quickest way
    else:
        from sandbox import load

        start = time.perf_counter()
        count = load(path).triangle_count
    return count, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _afresh(function: Callable[..., Any], *arguments: object) -> Any:
    """Files are written this way too, because a process starts with its parent's peak of memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _least(reader: str, path: Path, triangles: int, repeats: int) -> np.ndarray:
    runs = np.array([_afresh(_load, reader, path) for _ in range(repeats)])
    assert (runs[:, 0] == triangles).all(), f"{reader} lost triangles"
    return runs[:, 1:].min(axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triangles", type=int, default=1_000_000)
    parser.add_argument("--growth", type=int, default=10, help="how many times as large a second file is")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    larger = f"time for {options.growth} times the triangles"
    print(f"| {options.triangles:,} triangles | times as fast as trimesh | share of its memory | {larger} |")
    print("|" + " --- |" * 4)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "terrain.obj"
        for name, attributes in (("with vt and vn", True), ("positions only", False)):
            count = _afresh(write_terrain, path, options.triangles, attributes)
            ours, peer = (_least(reader, path, count, options.repeats) for reader in ("sandbox", "trimesh"))
            growth = "-"
            if options.growth > 1:
                count = _afresh(write_terrain, path, options.growth * options.triangles, attributes)
                growth = f"{_least('sandbox', path, count, options.repeats)[0] / ours[0]:.1f}"
            print(f"| {name} | {peer[0] / ours[0]:.1f} | {ours[1] / peer[1]:.2f} | {growth} |", flush=True)


if __name__ == "__main__":
    main()
