"""A study while it runs: taking its folder, and measuring what is missing."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from sandbox.frames.progress import Progress
from sandbox.study import resume
from sandbox.study.keeping import folder as files
from sandbox.study.keeping.folder import OtherStudy
from sandbox.study.keeping.manifest import Manifest
from sandbox.study.keeping.rows import Failure
from sandbox.study.keeping.store import Store
from sandbox.study.measuring.local import Crew, Machine, Task
from sandbox.study.plan import Plan
from sandbox.study.study import Study


@dataclass
class Session:
    plan: Plan
    manifest: Manifest
    crew: Crew
    status: Progress
    store: Store
    folder: Path | None

    def take_over(self, old: Manifest | None) -> None:
        """Keep what the folder holds of this study. If it holds another, nothing is changed."""
        stale = [] if old is None else resume.stale_runs(old, self.manifest, self.plan, self.store)
        kept = {row for row in self.store.done() if row[0] not in stale}
        machine = old.get("machine") if old and kept else None
        if len(kept) < len(self.plan.runs) * sum(map(len, self.plan.paths)):
            machine = resume.joined_machines(machine, self.crew.machine())
        self.store.forget(stale)
        self._note(machine)

    def _note(self, machine: Machine | None) -> None:
        self.manifest = self.manifest | {"machine": machine}
        if self.folder:
            files.write_manifest(self.folder, self.manifest)

    def finish(self) -> Study:
        plan, store, done = self.plan, self.store, self.store.done()
        failed: set[str] = set()
        places = [(path, frame) for path, cameras in enumerate(plan.paths) for frame in range(len(cameras))]
        missing = [place for place in places if any((name, *place) not in done for name in plan.runs)]

        def tasks() -> Iterator[Task]:
            for place in missing:
                if names := [name for name in plan.runs if name not in failed and (name, *place) not in done]:
                    yield *place, names

        if missing:
            self.status.stage(f"comparing on {', '.join(self.manifest['machine']['devices'])}")
            with closing(self.crew.measure(plan, tasks())) as outcomes:
                for number, (machine, results) in enumerate(outcomes, len(places) - len(missing) + 1):
                    joined = resume.joined_machines(self.manifest["machine"], machine)
                    if joined != self.manifest["machine"]:
                        self._note(joined)
                    store.add(results, plan.scene.instance_names)
                    failed.update(result.run for result in results if isinstance(result, Failure))
                    self.status.count(number, len(places), "frames")
        store.add([*filter(None, (resume.broken_chain(store.measurements(name)) for name in plan.runs))], ())
        return Study(self.manifest, store.copy(), self.folder)


@contextmanager
def started(
    plan: Plan, manifest: Manifest, crew: Crew, first: Path | None, numbered: bool, status: Progress
) -> Iterator[Session]:
    for number in count(1):
        folder = first.with_name(f"{first.name}-{number}") if first and number > 1 else first
        with ExitStack() as stack:
            try:
                old = stack.enter_context(files.held(folder)) if folder else None
                if old:
                    status.stage(f"checking the study in {folder}")
                elif folder:  # first, so that results are never found without it
                    files.write_manifest(folder, manifest)
                store = stack.enter_context(closing(Store(folder and folder / files.RESULTS)))
                session = Session(plan, manifest, crew, status, store, folder)
                session.take_over(old)
            except OtherStudy as error:
                if numbered:
                    continue
                raise OtherStudy(f"{folder} is left as it is, since {error}. Name another folder.") from None
            yield session
            return
