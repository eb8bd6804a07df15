"""A study's results: tables, answers, plots and the report. None of it renders anything."""

import os
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sandbox.errors import InputError
from sandbox.formats.output import check_output_path, write_atomically
from sandbox.scene import checks
from sandbox.scene.camera import Camera
from sandbox.study import answers
from sandbox.study.answers import Answer
from sandbox.study.keeping import folder as files
from sandbox.study.keeping.manifest import Manifest
from sandbox.study.keeping.rows import FIGURES, Snapshot
from sandbox.study.keeping.store import Store
from sandbox.study.recipe_tables import RecipeFigures, summary_columns
from sandbox.study.showing.spreadsheets import write_csv
from sandbox.study.tables import SUMMARY_COLUMNS, Figures

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_ERROR = 0.05  # what the verdict asks for, if no budget or error was named


def open_study(folder: str | os.PathLike[str]) -> "Study":
    """The study in this folder, as far as it has got."""
    path = files.folder_path(folder)
    return Study(files.read_manifest(path), Store.read(path / files.RESULTS), path)


class Study:
    """`sandbox.compare` and `sandbox.open_study` give these. `folder` is None if it is only in memory."""

    def __init__(self, manifest: Manifest, store: Store, folder: Path | None) -> None:
        self.manifest, self.folder, self._store = manifest, folder, store
        self._figures: dict[str, Figures] = {}
        self._status: dict[str, str] = {}
        paths, failures = manifest["conditions"]["paths"], store.failures()
        recipes = [run["recipe"] for run in manifest["runs"].values() if "recipe" in run]
        self.has_recipes = bool(recipes)
        self._columns = summary_columns(recipes[0]["final"]) if recipes else SUMMARY_COLUMNS
        self.failures: dict[str, str] = {}
        self.frame_count: int = sum(path["frames"] for path in paths)
        for name in manifest["runs"]:
            measured = store.measurements(name)
            complete = len(measured) == self.frame_count
            self._status[name] = (
                "done" if complete else f"unfinished: {len(measured)} of {self.frame_count} frames"
            )
            if failure := failures.get(name):
                measured = [m for m in measured if (m.path, m.frame) < (failure.path, failure.frame)]
                place = f"frame {failure.frame}" + f" of path {failure.path}" * (len(paths) > 1)
                self.failures[name] = self._status[name] = f"failed at {place}: {failure.message}"
            if measured:
                self._figures[name] = (RecipeFigures if recipes else Figures)(measured)

    def __repr__(self) -> str:
        counts = (
            f"{len(self._status):,} {'rows' if self.has_recipes else 'policies'}, {self.frame_count:,} frames"
        )
        return f"<Study of {self.manifest['scene']['name']!r}: {counts}. {self.verdict()}>"

    @property
    def complaints(self) -> list[str]:
        """A sentence for each of the `failures`."""
        kind = "recipe" if self.has_recipes else "policy"
        return [f"{kind} {name!r} {failure}" for name, failure in self.failures.items()]

    @cached_property
    def parameters(self) -> dict[str, str]:
        """For each swept parameter, its column of `table`."""
        taken = {"policy", "family", "status", *self._columns, *["recipe"] * self.has_recipes}
        names = (name for run in self.manifest["runs"].values() for name in run["parameters"])
        return {name: f"swept_{name}" if name in taken else name for name in names}

    @cached_property
    def _table(self) -> pd.DataFrame:
        rows = []
        for name, run in self.manifest["runs"].items():
            row = {"policy": name, "family": run["family"], "status": self._status[name]}
            row["recipe"] = run.get("recipe", {}).get("name")
            row |= {self.parameters[key]: value for key, value in run["parameters"].items()}
            rows.append(row | (self._figures[name].summary() if self._status[name] == "done" else {}))
        swept = ["family", *self.parameters.values()] if self.parameters else []
        names = ["policy", *["recipe"] * self.has_recipes, *swept, *self._columns, "status"]
        return pd.DataFrame(rows).reindex(columns=names)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each policy. One that failed or is unfinished has a `status` and no figures."""
        return self._table.copy()

    @property
    def finished(self) -> pd.DataFrame:
        """The rows of `table` that have figures."""
        return self._table[self._table["status"] == "done"].copy()

    @property
    def frames(self) -> pd.DataFrame:
        """A row for each policy and frame."""
        return _by_policy({name: figures.frames() for name, figures in self._figures.items()})

    @property
    def memory(self) -> pd.DataFrame:
        """Of a study of recipes: each row's mean bytes, with a column for each thing that holds some."""
        figures = {name: self._figures[name] for name in self.finished["policy"]}
        rows = {name: one.memory() for name, one in figures.items() if isinstance(one, RecipeFigures)}
        return pd.DataFrame(list(rows.values()), pd.Index(rows, name="policy")).fillna(0)

    def blame(self, policy: str | None = None, count: int = 10) -> pd.DataFrame:
        """The instances that cause most of a policy's squared error, or of each policy's."""
        count, tables = checks.whole(count, "count", 1, 2**31), {}
        for name in self.finished["policy"] if policy is None else [policy]:
            tables[name] = table = self._finished(name).blame(count)
            table.insert(1, "name", [self._store.instance_name(int(number)) for number in table["instance"]])
        return _by_policy(tables)

    def _finished(self, policy: str) -> Figures:
        if policy not in self._status:
            raise InputError(
                f"the study has no policy {policy!r}; it has {', '.join(map(repr, self._status))}"
            )
        if self._status[policy] != "done":
            raise InputError(f"policy {policy!r} has no figures: {self._status[policy]}")
        return self._figures[policy]

    def camera(self, frame: int, path: int = 0) -> Camera:
        for figures in self._figures.values():
            if camera := figures.camera(path, frame):
                return Camera(**camera)
        raise InputError(f"the study has no frame {frame} of path {path}")

    def snapshots(self, policy: str) -> dict[str, Snapshot]:
        """Its worst frame by `error`, and by `flicker` if it has any."""
        self._finished(policy)
        return self._store.snapshots(policy)

    def tie(self, first: str, second: str, figure: str = "error") -> bool:
        """Whether the interval of their difference, on the same seeds and paths, holds 0."""
        if figure not in (known := (*FIGURES, *["total_error"] * self.has_recipes)):
            raise InputError(f"ties are of {', '.join(known)}, not {figure!r}")
        figure = answers.ranking_error(self.finished) if figure == "error" else figure
        gap = self._finished(first).estimate(figure) - self._finished(second).estimate(figure)
        return not abs(gap.value) > gap.margin

    def least_memory(self, error: float) -> Answer:
        """The policy with the lowest peak among those whose `error` is at most this, such as 0.05."""
        error = checks.number(error, "the error", 0)
        return self._nothing() or answers.least_memory(self.finished, error)

    def best(self, budget_mb: float) -> Answer:
        """The policy with the least `error` among those whose peak is at most this."""
        budget_mb = checks.number(budget_mb, "budget_mb", 0)
        return self._nothing() or answers.best(self.finished, budget_mb, self.tie)

    def _nothing(self) -> Answer | None:
        return Answer(None, (), "No policy has finished.") if self.finished.empty else None

    def verdict(self, max_error: float | None = None) -> Answer:
        """`least_memory` for this error; without one, `best` if all policies had one budget."""
        budgets = {run["streaming"]["budget_mb"] for run in self.manifest["runs"].values()}
        if max_error is None and len(budgets) == 1 and None not in budgets:
            return self.best(*budgets)
        return self.least_memory(DEFAULT_ERROR if max_error is None else max_error)

    def plot(self, y: str = "error", x: str = "mean_bytes", *, axes: Any = None) -> "Figure":
        """Two columns of `table`, with intervals; against memory, with the Pareto front."""
        from sandbox.study.showing import plots

        return plots.trade_off(self, x, y, axes)

    def plot_timeline(self, *columns: str, policies: list[str] | None = None) -> "Figure":
        """Columns of `frames` along the paths: by default error, flicker and bytes."""
        from sandbox.study.showing import plots

        return plots.timeline(self, columns or ("error", "flicker", "bytes"), policies)

    def plot_worst(self, policy: str, by: str = "error") -> "Figure":
        """The worst frame by `error` or `flicker`: two pictures, and their signed difference."""
        from sandbox.study.showing import plots

        if by not in (snapshots := self.snapshots(policy)):
            raise InputError(
                f"policy {policy!r} has a worst frame by {' and '.join(snapshots)}, not by {by!r}"
            )
        return plots.worst_frame(self, policy, snapshots[by])

    def report(self, file: str | os.PathLike[str] = files.REPORT, *, max_error: float | None = None) -> Path:
        """Write one HTML page that needs no other file."""
        from sandbox.study.showing.report import page

        path = check_output_path(file, (".html", ".htm"))
        text = page(self, self.verdict(max_error))
        write_atomically(path, lambda temporary: temporary.write_text(text, "utf-8", "backslashreplace"))
        return path

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Keep it in a folder that holds no study yet."""
        path = files.folder_path(folder)
        with files.held(path) as manifest:
            if manifest is not None:
                raise files.OtherStudy(f"{path} already holds a study")
            files.write_manifest(path, self.manifest)
            with closing(self._store.copy(path / files.RESULTS)):
                self.folder = path
            self.write_outputs(path)

    def write_outputs(self, folder: Path, max_error: float | None = None) -> None:
        for name, table in (
            (files.SUMMARY, self.table),
            (files.FRAMES, self.frames),
            (files.BLAME, self.blame()),
        ):
            write_csv(folder / name, table)
        self.report(folder / files.REPORT, max_error=max_error)


def _by_policy(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    if not tables:
        return pd.DataFrame({"policy": []})
    return pd.concat(tables, names=["policy"]).reset_index("policy").reset_index(drop=True)
