"""Measures whichever frames of a study of recipes it is asked for. It is quickest if they come in order."""

from collections.abc import Sequence
from contextlib import closing

from sandbox.study.keeping.rows import Failure, Measurement
from sandbox.study.measuring.player import RunFailed
from sandbox.study.measuring.recipe_bench import RecipeBench
from sandbox.study.measuring.recipe_player import RecipePlayer
from sandbox.study.measuring.snapshots import Photographer
from sandbox.study.measuring.worker import sharing
from sandbox.study.plan import Plan, Run


class RecipeWorker:
    def __init__(self, plan: Plan) -> None:
        size = next(iter(plan.runs.values())).settings.size
        self._plan, self._bench = plan, RecipeBench(plan, size)
        self._photographer = Photographer(plan, self._bench, size)
        self._players: dict[str, RecipePlayer] = {}

    def close(self) -> None:
        self._photographer.close()
        self._bench.close()

    def measure(self, path: int, frame: int, names: Sequence[str]) -> list[Measurement | Failure]:
        self._players = {name: p for name, p in self._players.items() if p.path == path and p.frame <= frame}
        runs = sorted((self._plan.runs[name] for name in names), key=sharing)
        results: dict[str, Measurement | Failure] = {}
        first = min(self._players[name].frame if name in self._players else 0 for name in names)
        for step in range(first, frame + 1):  # all together, since they share an animation's reference
            for run in (run for run in runs if run.name not in results):
                try:
                    if run.name not in self._players:
                        self._players[run.name] = RecipePlayer(self._plan, run, path, self._bench)
                    player = self._players[run.name]
                    if step == frame:
                        results[run.name] = measured = player.measure()
                        self._photographer.take(measured, player.player.streamer)
                    elif step == player.frame:
                        player.pass_over()
                except RunFailed as failure:
                    self._players.pop(run.name, None)
                    results[run.name] = Failure(run.name, path, failure.frame, failure.message)
        self._photographer.finish()
        return list(results.values())


def first_departure(plan: Plan, run: Run, measurements: list[Measurement]) -> Measurement | None:
    """The first of these frames that the run's recipe does not make as it was kept."""
    player = None
    with closing(RecipeBench(plan, run.settings.size)) as bench:
        for measured in measurements:
            try:
                if player is None or player.path != measured.path:
                    player = RecipePlayer(plan, run, measured.path, bench)
                while player.frame < measured.frame:
                    player.pass_over()
                if player.pass_over() != measured.facts["fingerprint"]:
                    return measured
            except RunFailed:
                return measured
    return None
