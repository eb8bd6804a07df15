"""Arrays, and kernels with plain annotations and bundles."""

import gc
import weakref
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import sandbox
from kernels import host, launch
from kernels.arrays import Array
from kernels.launch import func, kernel, simd_kernel
from kernels.runtime import BackendError, Static, Vec3, start, ti


@dataclass
class Line:
    start: Vec3
    step: float


@dataclass
class Job:
    line: Line
    points: Array
    count: int


@func
def _point(line: Line, i: int) -> Vec3:
    i += 1  # by value: the caller's stays as it was
    return line.start + (i - 1) * line.step


@kernel
def _walk(job: Job, negate: Static) -> None:
    for i in range(job.count):
        points, point = job.points, _point(job.line, i)
        points[i] = point
        if ti.static(negate):
            points[i] = -point


@kernel
def _reverse_twice_over(values: Array, spare: Array, count: int) -> None:
    for i in range(count):
        spare[count - 1 - i] = values[i]
    for i in range(count):
        values[i] = spare[i] + spare[i]


@simd_kernel
def _least(first: Array, second: Array, count: int) -> None:
    for i in range(count):
        first[i] = ti.min(first[i], second[i])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.uint32, np.int64])
@pytest.mark.parametrize("shape", [(0,), (7,), (7, 3), (7, 8)])
def test_an_array_gives_back_what_it_was_given(dtype, shape):
    values = np.arange(np.prod(shape)).reshape(shape)
    array = Array.of(values, dtype)
    np.testing.assert_array_equal(array.read(), values.astype(dtype), strict=True)
    assert array.nbytes == values.size * np.dtype(dtype).itemsize


def test_parts_of_an_array():
    array = Array(6, np.int32, 2)
    array.write(np.arange(8).reshape(2, 4)[:, ::2], first=3)
    array.read()[:] = 9  # a copy
    assert array.read(2, 4).tolist() == [[0, 0], [0, 2], [4, 6], [0, 0]]


def test_a_new_array_is_zero_where_an_old_one_lay():
    for _ in range(3):
        array = Array(100_000)
        assert not array.read().any()
        array.write(np.ones(100_000))


def test_transfers_that_do_not_fit_are_refused():
    array = Array(4, width=2)
    for values, first in ((np.ones((5, 2)), 0), (np.ones((2, 2)), 3), (np.ones((1, 2)), -1), (np.ones(4), 0)):
        with pytest.raises(IndexError):
            array.write(values, first)
    with pytest.raises(IndexError):
        array.read(3, 2)
    with pytest.raises(TypeError):
        array.read_into(np.empty((4, 2), np.float64))
    with pytest.raises(TypeError, match="read"):
        array[0]
    with pytest.raises(MemoryError):
        Array(2**30, width=4)
    assert not array.read().any()


def test_bundles_carry_new_values_to_a_kernel_compiled_once(monkeypatch):
    _walk(Job(Line((0, 0, 0), 0), Array(0, width=3), 0), False)
    compiled = []
    monkeypatch.setattr(launch, "compile_listeners", [compiled.append])
    for first, step, count in (((1, 2, 3), 0.5, 1000), (np.array([-4.0, 0, 9]), -2, np.int64(3))):
        job = Job(Line(first, step), Array(count + 1, width=3), count)
        _walk(job, False)
        np.testing.assert_array_equal(job.points.read(0, count), first + step * np.arange(count)[:, None])
        assert not job.points.read(count).any()
    assert compiled == []
    _walk(job, True)
    assert compiled == ["_walk"]
    assert job.points.read(0, 1).tolist() == [[4, 0, -9]]


@pytest.mark.parametrize("dtype, width", [(np.int32, None), (np.float64, None), (np.float32, 3)])
def test_loops_run_in_order_for_each_kind_of_array(dtype, width):
    values = np.arange(30_000).reshape(-1, width) if width else np.arange(30_000)
    array = Array.of(values, dtype)
    _reverse_twice_over(array, Array(len(values), dtype, width), len(values))
    np.testing.assert_array_equal(array.read(), 2 * values[::-1])


@pytest.mark.parametrize("width", [4, 8])
def test_whole_vectors(width):
    first, second = np.random.default_rng(0).normal(size=(2, 1001, width)).astype(np.float32)
    array = Array.of(first)
    _least(array, Array.of(second), 1001)
    np.testing.assert_array_equal(array.read(), np.minimum(first, second))


def test_a_compiled_kernel_does_not_keep_its_first_arguments():
    arrays = [Array(4, np.uint32), Array(4, np.uint32)]  # a kind that no other test compiles it for
    _reverse_twice_over(*arrays, 4)
    storage = weakref.ref(arrays[0].storage)
    del arrays
    gc.collect()
    assert storage() is None


def test_a_missing_argument_is_refused():
    with pytest.raises(TypeError):
        _least(Array(1, width=4), Array(1, width=4))


def test_a_process_keeps_its_back_end():
    array, running = Array.of([1, 2, 3]), start().backend
    with pytest.raises(BackendError, match="already runs"):
        start("cpu" if running == "cuda" else "cuda")
    assert start(running).backend == running
    assert array.read().tolist() == [1, 2, 3]


def test_more_than_the_machine_has_is_refused_with_the_sizes_until_some_is_freed(monkeypatch):
    gc.collect()
    room = sum(host._held.values()) + 100 * 2**20
    monkeypatch.setattr(host, "capacity", lambda: room)
    first = host.zeros(60 * 2**20)[8:]
    with pytest.raises(MemoryError, match=r"no room for 50 MB more: kernels hold [\d,]+ of this machine's"):
        host.zeros(50 * 2**20)
    del first
    assert host.zeros(50 * 2**20).nbytes == 50 * 2**20


def test_a_second_scene_size_or_policy_compiles_nothing_again():
    data = Path(__file__).parents[1] / "data"
    box, courtyard = (sandbox.load(data / name) for name in ("cornell.obj", "courtyard.glb"))
    sandbox.trace(box, size=(16, 16), spp=1, policy="radius:5")
    again = []

    def listen(name):
        kernels = (kernel for kernel in gc.get_objects() if type(kernel) is launch._Kernel)
        again.extend(name for kernel in kernels if kernel.name == name and kernel.variants)

    launch.compile_listeners.append(listen)
    try:
        for policy, size in (("tiles:20", (40, 30)), ("level:1", (24, 24)), (None, (7, 5))):
            sandbox.trace(courtyard, size=size, spp=2, policy=policy)
    finally:
        launch.compile_listeners.remove(listen)
    assert again == []


@dataclass
class Inner:
    scale: float
    idle: Array


@dataclass
class Outer:
    idle: int
    inner: Inner
    shift: Vec3
    values: Array


@kernel
def _use_some(outer: Outer) -> None:
    for i in range(2):
        outer.values[i] = outer.inner.scale * i + outer.shift[2]


def test_a_launch_passes_only_the_members_that_its_kernel_reads():
    values = Array(2)
    for scale in (3, 5):
        _use_some(Outer(7, Inner(scale, Array(1)), (0, 0, 10), values))
        assert values.read().tolist() == [10, 10 + scale]
    ((_, _, slots),) = _use_some.variants.values()
    assert len(slots) == 5
