"""`fly`, read back with other people's readers."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from command_line import CORNELL, run
from PIL import Image, ImageSequence

import sandbox

QUICK = "--size 96 64 --spp 1 --bounces 1"
STREET = f"street.obj --path street.json --frames 5 {QUICK}"


@pytest.fixture(autouse=True)
def _beside_a_street(tmp_path, monkeypatch):
    """Five walls, 10 m apart along -Z, and a path that passes each."""
    monkeypatch.chdir(tmp_path)
    walls = (
        f"o w{z}\nv 1 0 {z}\nv 4 0 {z}\nv 4 3 {z}\nv 1 3 {z}\nf -4 -3 -2 -1\n" for z in range(0, -50, -10)
    )
    Path("street.obj").write_text("".join(walls))
    Path("street.json").write_text(json.dumps({"path": [[0, 1.5, 4], [0, 1.5, -36]]}))


def read_gif(path):
    with Image.open(path) as image:
        frames = [(np.array(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(image)]
    return np.array([pixels for pixels, _ in frames], int), sum(duration for _, duration in frames)


def read_columns(path):
    rows = list(csv.DictReader(Path(path).read_text().splitlines()))
    return {name: [float(row[name]) for row in rows] for name in rows[0]}


def test_a_gif_and_a_row_for_each_frame():
    result = run("fly", STREET, "--policy radius:15 --hysteresis 0 --fps 10 --csv frames.csv")
    assert (
        result.status == 0 and "Wrote street-fly.gif: 5 frames" in result.out and "budget" not in result.out
    )
    frames, milliseconds = read_gif("street-fly.gif")
    assert frames.shape == (5, 64, 96, 3) and milliseconds == 500
    table = read_columns("frames.csv")
    assert (table["frame"], table["instances"]) == ([0, 1, 2, 3, 4], [2, 3, 3, 3, 2])
    assert (table["builds"], table["evictions"]) == ([2, 1, 1, 1, 0], [0, 0, 1, 1, 1])
    assert table["blas_bytes"] == [160 * count for count in table["instances"]]
    assert {f"{stage}_seconds" for stage in ("policy", "plan", "build", "gbuffer", "light", "denoise")} < {
        *table
    }


def test_the_map_covers_one_corner_only():
    for options in ("-o with.gif", "-o without.gif --no-map"):
        assert run("fly", STREET, "--size 240 160", options).status == 0
    changed = np.abs(read_gif("with.gif")[0] - read_gif("without.gif")[0]).max(axis=3) > 40
    assert changed[:, :70, -70:].mean() > 0.5 and changed[:, :, :100].mean() < 0.01


def test_an_mp4():
    av = pytest.importorskip("av")
    assert run("fly", STREET, "-o out.mp4 --fps 12").status == 0
    with av.open("out.mp4") as video:
        assert video.streams.video[0].average_rate == 12
        frames = np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)])
    assert frames.shape == (5, 64, 96, 3) and frames.std() > 10


def test_a_cut_is_reported():
    result = run("fly", STREET, "--budget-mb 0.0012 --csv frames.csv")
    table = read_columns("frames.csv")
    # Two walls fit if they share a tile, and the first stands in one of its own.
    assert table["cut"] == [4, 4, 3, 3, 3] and max(table["peak_bytes"]) <= 0.0012 * 2**20
    assert result.status == 0 and "5 frames were over budget" in result.out and "cut 4 " in result.out


@pytest.mark.parametrize("path", ["walk", "orbit", "spin", "pace", "teleport"])
def test_each_named_path(path):
    assert run("fly", CORNELL, QUICK, "--frames 4 --csv frames.csv --path", path).status == 0
    assert len(read_columns("frames.csv")["frame"]) == 4 and read_gif("cornell-fly.gif")[0].std() > 10


def test_the_world_flies_within_its_budgets():
    budgets = "--policy radius:20 --budget-mb 4 --build-triangles 20000"
    assert run("fly world:seed=1,size=128 --frames 3 --csv frames.csv", QUICK, budgets).status == 0
    table = read_columns("frames.csv")
    assert 0 < max(table["triangles_built"]) <= 20_000 and max(table["peak_bytes"]) <= 4 * 2**20
    assert read_gif("world-fly.gif")[0].shape == (3, 64, 96, 3)


def test_python_gives_the_records_and_takes_any_size():
    scene, path = sandbox.load("street.obj"), sandbox.paths.read("street.json", frames=3)
    records = sandbox.fly(scene, "out.gif", path, policy="radius:6", size=(5, 2), spp=1)
    assert [record.instances for record in records] == [1, 1, 1]
    with pytest.raises(sandbox.InputError, match="Path"):
        sandbox.fly(scene, "out.gif", "street.json")
