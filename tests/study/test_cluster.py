"""Studies on a real Dask cluster of two processes, on loopback."""

import os
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
from study_scenes import assert_same_figures, down_the_street

from sandbox import ABSENT, InputError, PolicyWarning, passes
from sandbox.study.keeping.store import Store
from tests.cli.command_line import CORNELL, ROOT, run

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50, "memory_limit": 0}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **LOOPBACK) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def as_in_a_notebook():
    """A policy with state and a global, which no worker can import."""
    names = {"__name__": "__main__", "np": np, "ABSENT": ABSENT}
    code = """
LIMIT = 8
class Growing:
    calls = 0
    def __call__(self, view):
        self.calls += 1
        return np.where(view.distance < LIMIT + self.calls, 0, ABSENT)
"""
    exec(code, names)
    return names["Growing"]()


def frail(view):
    return 0 // (9 - view.frame)


def test_with_a_worker_killed_the_figures_are_those_of_one_process(client, tmp_path, monkeypatch):
    policies = {"mine": as_in_a_notebook(), "radius": "radius:12", "frail": frail, "fed": "feedback:0.004"}
    options = {"frames": 40, "latency": 1, "hysteresis": 3}
    before, add, counts = client.run(os.getpid), Store.add, []

    def add_and_kill(self, *arguments):
        add(self, *arguments)
        counts.append(1)
        if len(counts) == 20:
            os.kill(min(before.values()), getattr(signal, "SIGKILL", signal.SIGTERM))

    with pytest.warns(PolicyWarning, match="frame 9: frail, line"):
        alone = down_the_street(policies, **options)
        monkeypatch.setattr(Store, "add", add_and_kill)
        spread = down_the_street(policies, cluster=client, folder=tmp_path, **options)
    assert_same_figures(spread, alone)
    client.wait_for_workers(2, timeout=60)
    assert set(client.run(os.getpid).values()) != set(before.values())
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
    assert not [name for names in plugins for name in names if name.startswith("sandbox")]


def test_the_command_takes_an_address_and_a_policy_file_with_a_neighbour(client, tmp_path):
    (tmp_path / "cluster_limits.py").write_text("def odd(numbers):\n    return numbers % 2\n")
    (tmp_path / "mine.py").write_text(
        "import cluster_limits\n\npolicy = lambda view: -cluster_limits.odd(view.instances)\n"
    )
    words = "compare", CORNELL, "--frames 3 --size 16 16 --policy", tmp_path / "mine.py:policy"
    outputs = [
        run(*words, "-o", tmp_path / name, more)
        for name, more in (("a", ""), ("b", f"--cluster {client.scheduler.address}"))
    ]
    assert [done.status for done in outputs] == [0, 0]
    assert outputs[0].out.partition("Wrote")[0] == outputs[1].out.partition("Wrote")[0]


def test_a_policy_that_does_not_repeat_is_not_pieced_together_from_two_workers(client):
    def moody(view):
        return np.random.default_rng().integers(ABSENT, 1, len(view))

    with pytest.warns(PolicyWarning, match="give its random numbers a seed"):
        study = down_the_street([moody, "all"], frames=60, cluster=client)
    assert study.finished["policy"].tolist() == ["all"]


def test_a_cluster_that_cannot_serve_is_named(monkeypatch):
    with (
        distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as threads,
        pytest.raises(InputError, match="processes of their own"),
    ):
        down_the_street("all", cluster=threads)
    monkeypatch.setattr("sandbox.study.measuring.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as silent, pytest.raises(InputError, match="cannot reach a Dask scheduler"):
        silent.bind(("127.0.0.1", 0))
        down_the_street("all", cluster=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


@pytest.mark.skipif(sys.platform != "linux", reason="the cache is moved by XDG_CACHE_HOME")
def test_workers_on_one_machine_share_out_its_gpus(tmp_path):
    code = "import os; from sandbox.study.measuring.gpus import take_gpu; take_gpu()"
    code += "; print(os.environ['CUDA_VISIBLE_DEVICES'], flush=True); input()"
    variables = os.environ | {"CUDA_VISIBLE_DEVICES": "2,5", "XDG_CACHE_HOME": str(tmp_path)}
    workers = []

    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        workers.append(subprocess.Popen([sys.executable, "-c", code], env=variables, cwd=ROOT, **pipes))
        return workers[-1].stdout.readline().strip()

    try:
        assert [start(), start(), start()] == ["2", "5", "2"]
        workers[1].kill()
        workers[1].wait()
        assert start() == "5"
    finally:
        for worker in workers:
            worker.kill()
            worker.communicate()


def test_recipes_with_history_have_the_figures_of_one_process(client):
    def smoothed(shot):
        surfaces = passes.gbuffer(shot, jitter=True)
        light = passes.combine(shot, surfaces, ambient=passes.traced_light(shot, surfaces))
        return passes.taa(shot, light, surfaces)

    options = {"recipes": smoothed, "final": True, "seeds": 3}
    spread = down_the_street("radius:8", cluster=client, **options)
    assert spread.table["final_flip"][0] > 0
    assert_same_figures(spread, down_the_street("radius:8", **options))
