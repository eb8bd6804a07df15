"""A study's frames, spread over the workers of a Dask cluster. Only the caller's process writes results."""

import os
import pickle
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from typing import Any

from sandbox.errors import InputError
from sandbox.study.measuring.gpus import take_gpu
from sandbox.study.measuring.local import Machine, Outcome, Task, worker_for
from sandbox.study.measuring.worker import describe_machine
from sandbox.study.plan import Plan

try:
    import distributed
except ModuleNotFoundError:
    raise InputError('a cluster needs the dask extra: in the clone, pip install -e ".[dask]"') from None

_CONNECT_SECONDS, _PATIENCE = 10, 120  # to wait for the scheduler, and for a first worker
_THIS_PROCESS = uuid.uuid4().hex


@contextmanager
def connected(cluster: Any, backend: str) -> Iterator["Cluster"]:
    """`cluster` is a client, which is left open; or a scheduler's address, or a cluster object."""
    if isinstance(cluster, distributed.Client):
        yield Cluster(cluster, backend)
        return
    try:
        client = distributed.Client(cluster, set_as_default=False, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {cluster!r}: {error}") from error
    with client:
        yield Cluster(client, backend)


class Cluster:
    def __init__(self, client: Any, backend: str) -> None:
        self._client, self._backend = client, backend

    def machine(self) -> Machine:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise InputError(f"no worker has joined the Dask cluster in {_PATIENCE} s") from None
        return self._client.submit(
            _describe, self._backend, (_THIS_PROCESS, os.getpid()), pure=False
        ).result()

    def measure(self, plan: Plan, tasks: Iterable[Task]) -> Generator[Outcome, None, None]:
        client, name, numbered = self._client, f"sandbox-{uuid.uuid4().hex}", enumerate(tasks)
        # The scheduler hands a plugin to workers that join later too, such as one that replaces a dead one.
        client.register_plugin(_Study(pickle.dumps(plan, 5), self._backend), name=name)
        pending = distributed.as_completed(loop=client.loop)
        try:
            while True:
                room = 2 * max(len(client.nthreads()), 1) - pending.count()
                for number, task in islice(numbered, max(room, 0)):
                    pending.add(client.submit(_measure, name, task, key=f"{name}-{number}", priority=-number))
                if pending.is_empty():
                    return
                yield next(pending).result()
        except distributed.KilledWorker as error:
            raise InputError(
                f"one frame has brought down several workers; their logs say why: {error}"
            ) from error
        finally:
            with suppress(OSError, RuntimeError):  # the scheduler may be gone
                client.cancel(list(pending.futures))
                client.unregister_worker_plugin(name)


@cache
def _thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "taichi", initializer=take_gpu)


def _on_own_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    """Taichi stays with the thread that started it, however many threads the worker has."""
    return _thread().submit(function, *arguments).result()


def _describe(backend: str, caller: tuple[str, int]) -> Machine:
    if caller == (_THIS_PROCESS, os.getpid()):
        raise InputError(
            "Dask's workers must be processes of their own; make the cluster with processes=True"
        )
    return _on_own_thread(describe_machine, backend)


def _measure(name: str, task: Task) -> Outcome:
    study: Any = distributed.get_worker().plugins[name]
    return _on_own_thread(study.measure, task)


class _Study(distributed.WorkerPlugin):
    def __init__(self, plan: bytes, backend: str) -> None:
        self._plan, self._backend = plan, backend
        self._started: tuple[Machine, Any] | None = None

    def measure(self, task: Task) -> Outcome:
        self._started = self._started or (
            describe_machine(self._backend),
            worker_for(pickle.loads(self._plan)),
        )
        return self._started[0], self._started[1].measure(*task)

    def teardown(self, worker: object) -> None:
        _thread().submit(setattr, self, "_started", None)  # device memory is freed by the thread that took it
