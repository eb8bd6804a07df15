"""Deciding whether the results in a folder belong to the study at hand."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from sandbox.study.keeping.folder import OtherStudy
from sandbox.study.keeping.manifest import Manifest, first_difference
from sandbox.study.keeping.rows import Failure, Measurement
from sandbox.study.keeping.store import Store
from sandbox.study.measuring.local import Machine
from sandbox.study.measuring.player import Player, RunFailed
from sandbox.study.plan import Plan, Run


def stale_runs(old: Manifest, new: Manifest, plan: Plan, store: Store) -> list[str]:
    """Runs that failed or never began, and are now changed or dropped. Other changes raise OtherStudy."""
    if difference := first_difference(old["conditions"], new["conditions"]):
        raise OtherStudy(f"it holds another study: {difference}")
    failures, stale = store.failures(), []
    for name in old["runs"]:
        if change := _change(name, old, new, plan, store):
            if name not in failures and store.measurements(name):
                raise OtherStudy(f"it holds another study: {change}")
            stale.append(name)
    return stale


def _change(name: str, old: Manifest, new: Manifest, plan: Plan, store: Store) -> str | None:
    if name not in new["runs"]:
        return f"that one also has the policy {name!r}"
    before, now = old["runs"][name], new["runs"][name]
    if difference := first_difference(_settings(before), _settings(now)):
        return f"for {name!r}, {difference}"
    # A user's code may depend on anything, so it is judged by what it does.
    unchanged = before["built_in"] and now["built_in"] and before["source"] == now["source"]
    if not unchanged and (found := next(_departures(plan, plan.runs[name], store.measurements(name)), None)):
        return f"policy {name!r} was edited, or does not repeat: frame {found.frame} now streams otherwise"
    recipe = now.get("recipe")
    if recipe and not (recipe["built_in"] and recipe == before["recipe"]):
        from sandbox.study.measuring.recipe_worker import first_departure

        if found := first_departure(plan, plan.runs[name], store.measurements(name)):
            return f"the recipe of {name!r} was edited: frame {found.frame} now comes out otherwise"
    return None


def _settings(run: dict[str, Any]) -> dict[str, Any]:
    recipe = run.get("recipe", {})
    return run["settings"] | run["streaming"] | {"recipe": recipe.get("name"), "final": recipe.get("final")}


def _departures(plan: Plan, run: Run, measurements: list[Measurement]) -> Iterator[Measurement]:
    player = None
    for measured in measurements:
        try:
            if player is None or player.path != measured.path:
                player = Player(plan, run, measured.path)
            player.go_to(measured.frame + 1)
            if player.history != measured.facts["history"][1]:
                yield measured
        except RunFailed:
            yield measured


def joined_machines(old: Machine | None, new: Machine) -> Machine:
    """Other code, or the other back end, would give other figures. Another device gives only other times."""
    if old is None:
        return new
    if old["backend"] != new["backend"]:
        raise OtherStudy(
            f"the study was begun on {old['backend']}, and cannot be continued on {new['backend']}"
        )
    if old["code"] != new["code"]:
        raise OtherStudy("the study was begun with another version of the sandbox's code")
    return old | {"devices": sorted({*old["devices"], *new["devices"]})}


def broken_chain(measurements: list[Measurement]) -> Failure | None:
    """Each worker streams the path for itself, so frames fit only if the policy does the same each time."""
    for last, measured in pairwise(measurements):
        follows = (last.path, last.frame + 1) == (measured.path, measured.frame)
        if follows and last.facts["history"][1] != measured.facts["history"][0]:
            message = "it does not answer alike each time that it is run; give its random numbers a seed"
            return Failure(measured.run, measured.path, measured.frame, message)
    return None
