"""Giving each of a machine's workers a GPU of its own."""

import os
import platform
import shutil
import subprocess

import filelock
import platformdirs

_held: list[filelock.BaseFileLock] = []  # until the process ends, however it ends


def take_gpu() -> None:
    """Before CUDA starts, narrow the visible GPUs to the one that the fewest other workers have taken."""
    gpus = _visible()
    if len(gpus) < 2:
        return
    folder = platformdirs.user_cache_path("gi-sandbox", False, ensure_exists=True)
    for place in range(64 * len(gpus)):
        gpu = gpus[place % len(gpus)]
        lock = filelock.FileLock(
            folder / f"{platform.node()}-{gpu.replace('/', '-')}-{place // len(gpus)}.lock"
        )
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            continue
        _held.append(lock)
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
        return


def _visible() -> list[str]:
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return os.environ["CUDA_VISIBLE_DEVICES"].replace(",", " ").split()
    if program := shutil.which("nvidia-smi"):  # asking the driver would start CUDA
        done = subprocess.run(
            [program, "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True
        )
        return done.stdout.split() if done.returncode == 0 else []
    return []
