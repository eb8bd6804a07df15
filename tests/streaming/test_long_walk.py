"""Ten thousand frames on tight budgets."""

import gc
import sys
from pathlib import Path

import numpy as np
import pytest
from stream_scenes import MB, assert_record_is_true, assert_within_budgets, at, ball

from sandbox import Scene, Streamer, policies
from tests.oracles import affine, loose_mesh, random_corners


def process_bytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's memory from /proc")
def test_budgets_hold_nothing_starves_and_memory_is_flat():
    rng = np.random.default_rng(0)
    meshes = [ball(cells) for cells in (3, 4, 5) * 6]
    meshes += [loose_mesh(random_corners(rng, count)) for count in rng.integers(1, 47, 30)]
    uses = np.append(np.arange(len(meshes)), rng.integers(len(meshes), size=12))
    scene = Scene(meshes, uses, [affine(1, rng.uniform(-30, 30, 3) * (1, 0, 1)) for _ in uses])
    policy = policies.parse("distance_lod:10,16 & radius:22")
    streamer = Streamer(
        scene, policy, budget_mb=0.04, build_triangles=300, latency=1, tile_size=16, hysteresis=2
    )
    totals, waits, memory = np.zeros(3, int), np.zeros(len(uses), int), []
    for frame in range(10_000):
        turn = frame / 150 + frame // 250  # with a jump now and then
        record = streamer.step(at(25 * np.sin(turn), 0, 25 * np.cos(0.7 * turn)))
        assert_within_budgets(streamer.settings, record)
        totals += (record.builds, record.bytes_moved > 0, record.cut > 0)
        waits = (waits + 1) * np.isin(np.arange(len(uses)), streamer.waiting)
        assert waits.max() <= 10
        if frame % 1000 == 999:
            assert_record_is_true(streamer, record)
            memory.append((process_bytes(), sys.getallocatedblocks()))
    assert (totals > (1000, 50, 500)).all(), totals
    grown_bytes, grown_objects = np.subtract(memory[-1], memory[1])
    assert grown_bytes < 2 * MB and grown_objects < 2000
