import time
from pathlib import Path

import numpy as np
import pytest

import sandbox
from sandbox import passes
from sandbox.cli.main import main

BOX = Path(__file__).parents[2] / "data/cornell.obj"
VIEW = {"eye": (0, 1, 4), "sky": 1, "size": (32, 24)}


@passes.frame_pass
def hoard(shot, surfaces):
    shot.keep("hoard", lambda: passes.Buffer.of_size(100, 10, 1))
    time.sleep(0.2)
    return passes.depth(shot, surfaces)


def mine(shot):
    surfaces = passes.gbuffer(shot)
    hoard(shot, surfaces)
    passes.depth(shot, surfaces)
    light = passes.combine(shot, surfaces)
    return light, passes.tone_map(shot, light)


def test_a_users_recipe_is_captured_in_order_with_its_time_memory_and_pictures():
    scene = sandbox.load(BOX).replaced(name="<b>box</b>")
    captured = sandbox.capture(scene, frame=mine, spp=2, **VIEW)
    table = captured.table
    outer = table[table["depth"] == 0].set_index("pass")
    assert list(outer.index) == ["gbuffer", "hoard", "depth", "combine", "tone_map"]
    assert tuple(table.loc[2, ["pass", "depth"]]) == ("depth", 1)
    assert outer["seconds"]["hoard"] >= 0.2
    assert (outer["kept_bytes"]["hoard"], outer["kept_bytes"]["depth"]) == (4000, 0)
    assert outer["new_bytes"]["depth"] == 32 * 24 * 4
    assert "normal" in captured.pictures[0] and all(captured.pictures[:5])
    assert np.array_equal(captured.picture.linear, sandbox.trace(scene, frame=mine, spp=2, **VIEW).linear)
    assert "<b>box" not in captured.page() and "&lt;b&gt;box" in captured.page()


@pytest.mark.parametrize(("frame", "names"), [("hybrid", "gbuffer light denoise"), ("reference", "light")])
def test_samples_count_as_one_pass(frame, names):
    captured = sandbox.capture(sandbox.load(BOX), frame=frame, spp=3, **VIEW)
    assert list(captured.table["pass"]) == names.split() and all(captured.pictures)


def test_the_flag_writes_a_page_and_refuses_another_ending(tmp_path, capsys):
    command = [
        "trace",
        str(BOX),
        "--size",
        "16",
        "16",
        "--spp",
        "1",
        "-o",
        str(tmp_path / "a.png"),
        "--capture",
    ]
    assert main([*command, str(tmp_path / "a.png")]) == 2 and not any(tmp_path.iterdir())
    assert main([*command, str(tmp_path / "a.html")]) == 0
    assert (tmp_path / "a.html").read_text().count("<section") == 3 and (tmp_path / "a.png").exists()
