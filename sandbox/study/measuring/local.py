"""Who measures a study's frames; and the default, this process."""

from collections.abc import Generator, Iterable
from typing import TYPE_CHECKING, Any, Protocol

from sandbox.study.keeping.rows import Failure, Measurement
from sandbox.study.measuring.worker import Worker, describe_machine
from sandbox.study.plan import Plan

if TYPE_CHECKING:
    from sandbox.study.measuring.recipe_worker import RecipeWorker

Task = tuple[int, int, list[str]]  # a path, a frame, and the runs to measure there
Machine = dict[str, Any]
Outcome = tuple[Machine, list[Measurement | Failure]]


def worker_for(plan: Plan) -> "Worker | RecipeWorker":
    if not plan.has_recipes:
        return Worker(plan)
    from sandbox.study.measuring.recipe_worker import RecipeWorker  # the passes take a while to import

    return RecipeWorker(plan)


class Crew(Protocol):
    def machine(self) -> Machine:
        """What it would measure with."""

    def measure(self, plan: Plan, tasks: Iterable[Task]) -> Generator[Outcome, None, None]:
        """An outcome for each task, in any order. Tasks are taken no sooner than they are needed."""


class ThisProcess:
    def __init__(self, backend: str) -> None:
        self._backend = backend

    def machine(self) -> Machine:
        return describe_machine(self._backend)

    def measure(self, plan: Plan, tasks: Iterable[Task]) -> Generator[Outcome, None, None]:
        machine, worker = self.machine(), worker_for(plan)
        try:
            for task in tasks:
                yield machine, worker.measure(*task)
        finally:
            worker.close()
