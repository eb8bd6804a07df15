"""Measures whichever frames of a plan it is asked for. It is quickest if they come in order."""

import platform
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

import numpy as np

from kernels import cuda
from kernels.runtime import device, ti
from sandbox.device.backend import use_backend
from sandbox.study.keeping.manifest import software
from sandbox.study.keeping.rows import Failure, Measurement
from sandbox.study.measuring.bench import Bench
from sandbox.study.measuring.player import Player, RunFailed
from sandbox.study.measuring.snapshots import Photographer
from sandbox.study.measuring.timing import compiles
from sandbox.study.plan import Plan, Run

_TIMED_EVERY = 16  # frames: timing the light takes a pass of its own


def describe_machine(backend: str) -> dict[str, Any]:
    use_backend(backend)
    name = cuda.device_name() if device.gpu else f"{platform.machine()} {device}"
    taichi = ".".join(map(str, ti.__version__))
    return {"backend": device.backend, "devices": [name], "taichi": taichi, **software()}


class Worker:
    def __init__(self, plan: Plan) -> None:
        size = next(iter(plan.runs.values())).settings.size
        self._plan, self._bench = plan, Bench(plan, size)
        self._photographer = Photographer(plan, self._bench, size)
        self._players: dict[str, Player] = {}

    def close(self) -> None:
        self._photographer.close()
        self._bench.close()

    def measure(self, path: int, frame: int, names: Sequence[str]) -> list[Measurement | Failure]:
        self._players = {name: p for name, p in self._players.items() if p.path == path and p.frame <= frame}
        results: list[Measurement | Failure] = []
        # Runs that cut the scene alike, and light it alike, come together to share a reference.
        runs = sorted((self._plan.runs[name] for name in names), key=sharing)
        for run, following in zip_longest(runs, runs[1:]):
            try:
                if run.name not in self._players:
                    self._players[run.name] = Player(self._plan, run, path)
                self._players[run.name].go_to(frame)
                after = self._players.get(following.name) if following else None
                results.append(self._measure(run, self._players[run.name], after))
            except RunFailed as failure:
                self._players.pop(run.name, None)
                results.append(Failure(run.name, path, failure.frame, failure.message))
        self._photographer.finish()
        return results

    def _measure(self, run: Run, player: Player, following: Player | None) -> Measurement:
        bench, meter, streamer = self._bench, self._bench.meter, player.streamer
        path, frame = player.path, player.frame
        has_before, changes = player.decide()
        bench.show(run, streamer, path, frame)
        if has_before and changes:
            meter.trace_before(bench.resident_of(streamer))
        with compiles() as compiled:
            facts = player.apply()
        if compiled:
            facts["build_seconds"] = None
        resident = bench.resident_of(streamer)
        meter.trace_now(resident)
        if following and following.frame == frame > 0:  # the next policy thinks while a GPU traces
            with suppress(RunFailed):
                following.decide()
        sums = np.column_stack([meter.sums(has_before and changes), bench.light[:, :2]])
        blame = bench.blame(streamer)
        camera = self._plan.paths[path][frame]
        facts |= dict(zip(("rays", "nodes", "triangles_tested"), meter.work(resident.world), strict=True)) | {
            "pixels": int(bench.light[0, 2]),
            "has_before": has_before,
            "flip": bench.flip(bench.picture("now")),
            "light_seconds": bench.plain_seconds(resident) if frame % _TIMED_EVERY == 0 else None,
            "camera": vars(camera),
        }
        measured = Measurement(run.name, path, frame, facts, sums, blame)
        self._photographer.take(measured, streamer)
        return measured


def sharing(run: Run) -> tuple[float, int, str]:
    return run.streaming.tile_size, run.streaming.piece_triangles, repr(run.settings)
