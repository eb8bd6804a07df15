"""A study's folder: reopening, resuming, and keeping other studies out."""

import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from study_scenes import STILL, assert_same_figures, compare, down_the_street, only, roofed

import sandbox
from sandbox import ABSENT, InputError, Lighting, Material, PolicyWarning, Scene
from sandbox.study.keeping import folder as files
from sandbox.study.measuring.worker import Worker
from tests.cli.command_line import ROOT
from tests.lighting.light_scenes import floor

POLICIES = ["radius:12", "radius:30 | linger"]
LAGGING = {"latency": 1, "hysteresis": 3}  # so that a frame depends on those before it


def contents(folder):
    return {file.name: hashlib.sha256(file.read_bytes()).digest() for file in folder.iterdir()}


@pytest.fixture
def measured(monkeypatch):
    """The tasks that were measured. Setting `stop` to a count interrupts the study there."""

    class Tasks(list):
        stop = None

    tasks, measure = Tasks(), Worker.measure

    def noting(self, *task):
        if len(tasks) == tasks.stop:
            tasks.stop = None
            raise KeyboardInterrupt
        tasks.append(task)
        return measure(self, *task)

    monkeypatch.setattr(Worker, "measure", noting)
    return tasks


@pytest.fixture(scope="module")
def whole():
    return down_the_street(POLICIES, **LAGGING)


def test_a_study_reopens_whole_and_without_taichi(tmp_path, whole):
    down_the_street(POLICIES, folder=tmp_path / "a" / "b", **LAGGING)
    whole.save(tmp_path / "saved")
    for folder in ("a/b", "saved"):
        assert_same_figures(sandbox.open_study(tmp_path / folder), whole)
    code = "import sandbox, sys; sandbox.open_study(sys.argv[1]).report(sys.argv[2])"
    code += "; assert 'taichi' not in sys.modules"
    subprocess.run(
        [sys.executable, "-c", code, tmp_path / "saved", tmp_path / "r.html"], check=True, cwd=ROOT
    )
    assert (tmp_path / "r.html").read_bytes() == (tmp_path / "saved/report.html").read_bytes()
    with pytest.raises(InputError, match="already holds a study"):
        whole.save(tmp_path / "saved")


def test_the_manifest_says_what_was_measured_and_how(tmp_path):
    def halves(view):
        return view.instances % 2 - 1

    compare(roofed(), [halves, "radius:3"], folder=tmp_path, seed=5, budget_mb=2)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert (
        manifest["format"] == 1
        and manifest["conditions"]["seeds"] == 8
        and len(manifest["conditions"]["scene"]) == 64
    )
    assert "view.instances % 2" in manifest["runs"]["halves"]["source"]
    run = manifest["runs"]["radius:3"]
    assert (run["source"], run["settings"]["seed"], run["streaming"]["budget_mb"]) == (
        "Radius(radius=3.0)",
        5,
        2,
    )
    assert manifest["machine"].keys() >= {
        "backend",
        "devices",
        "code",
        "sandbox",
        "taichi",
        "numpy",
        "python",
    }


@pytest.mark.parametrize("stop", [0, 1, 4])
def test_an_interrupted_study_measures_only_the_rest(tmp_path, measured, whole, stop):
    measured.stop = stop
    with pytest.raises(KeyboardInterrupt):
        down_the_street(POLICIES, folder=tmp_path, **LAGGING)
    partial = sandbox.open_study(tmp_path)
    assert (
        partial.table["status"].tolist() == [f"unfinished: {stop} of 6 frames"] * 2
        and len(partial.frames) == 2 * stop
    )
    assert partial.table["error"].isna().all() and partial.report(tmp_path / "partial.html").exists()
    for _ in range(2):
        assert_same_figures(down_the_street(POLICIES, folder=tmp_path, **LAGGING), whole)
        assert [frame for _, frame, _ in measured] == list(range(6))


def test_a_study_that_is_killed_resumes_with_nothing_lost(tmp_path, measured):
    call = f"down_the_street({POLICIES}, 150, folder={str(tmp_path)!r}, **{LAGGING})"
    paths = os.pathsep.join([str(ROOT), str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    process = subprocess.Popen(
        [sys.executable, "-c", f"from study_scenes import *; {call}"], env=os.environ | {"PYTHONPATH": paths}
    )

    def stored():
        try:
            with closing(
                sqlite3.connect(f"{(tmp_path / 'results.sqlite').as_uri()}?mode=ro", uri=True)
            ) as database:
                return database.execute("SELECT COUNT(*) FROM frames").fetchone()[0] // 2
        except sqlite3.OperationalError:
            return 0

    try:
        while (seen := stored()) < 10:
            assert process.poll() is None
            time.sleep(0.02)
        with pytest.raises(InputError, match="another process is working"):
            down_the_street(POLICIES, 150, folder=tmp_path, **LAGGING)
    finally:
        process.kill()
        process.wait()
    resumed = down_the_street(POLICIES, 150, folder=tmp_path, **LAGGING)
    assert 0 < len(measured) <= 150 - seen
    assert_same_figures(resumed, down_the_street(POLICIES, 150, **LAGGING))


def test_a_policy_can_be_added_and_only_that_is_measured(tmp_path, measured, whole):
    down_the_street(POLICIES[1], folder=tmp_path, **LAGGING)
    assert_same_figures(down_the_street(POLICIES, folder=tmp_path, **LAGGING), whole)
    assert [names for *_, names in measured[6:]] == [POLICIES[:1]] * 6


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scene": Scene([floor(Material(diffuse=0.1)), roofed().meshes[1]])}, "scene has changed"),
        ({"scene": roofed().transformed(np.diag([1, 1.01, 1, 1]))}, "scene has changed"),
        ({"path": STILL + STILL}, "paths.0.frames was 1 and is now 2"),
        ({"path": sandbox.paths.Path(sandbox.Camera((0, 0.5, 0), (0, 0, 0.01)))}, "cameras has changed"),
        ({"lighting": Lighting(sun_irradiance=0, sky=2)}, "lighting.sky"),
        ({"seeds": 9}, "seeds was 8 and is now 9"),
        ({"seed": 1}, "seed was 0"),
        ({"spp": 2}, "spp was 1"),
        ({"budget_mb": 1}, "budget_mb was null"),
        ({"tags": {"foliage": "roof"}}, "tags"),
        ({"policies": {"mine": only(0), "r": "radius:0.1"}}, "policy 'r' was edited"),
        ({"policies": {"mine": only(0, 1), "r": "radius:3"}}, "policy 'mine' was edited"),
        ({"policies": {"mine": only(0)}}, "also has the policy 'r'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_study_is_refused_and_the_folder_left_as_it_is(tmp_path, change, cause):
    call = {"scene": roofed(), "policies": {"mine": only(0), "r": "radius:3"}, "folder": tmp_path / "study"}
    compare(**call)
    before = contents(call["folder"])
    with pytest.raises(InputError, match=cause):
        compare(**call | change)
    assert compare(**call | change, numbered=True).folder == tmp_path / "study-2"
    assert contents(call["folder"]) == before


def test_an_edit_beyond_the_policys_own_text_is_noticed(tmp_path):
    (tmp_path / "limit.txt").write_text("5")

    def from_a_file(view):
        return np.where(view.distance < float((tmp_path / "limit.txt").read_text()), 0, ABSENT)

    down_the_street(from_a_file, folder=tmp_path)
    (tmp_path / "limit.txt").write_text("25")
    with pytest.raises(InputError, match="was edited"):
        down_the_street(from_a_file, folder=tmp_path)


def test_a_failed_policy_can_be_mended_in_the_file_that_it_shares(tmp_path, measured):
    text = "def good(view):\n    return view.instances % 2 - 1\n\ndef bad(view):\n    return {}\n"
    specs = [f"{tmp_path / 'mine.py'}:{name}" for name in ("good", "bad")]
    (tmp_path / "mine.py").write_text(text.format("0 // (2 - view.frame)"))
    with pytest.warns(PolicyWarning, match="mine.py, line 5: ZeroDivisionError"):
        down_the_street(specs, folder=tmp_path)
    (tmp_path / "mine.py").write_text(text.format("-(view.instances % 3 // 2)"))
    mended = down_the_street(specs, folder=tmp_path)
    assert [names for *_, names in measured[6:]] == [specs[1:]] * 6
    assert_same_figures(mended, down_the_street(specs))


@pytest.mark.parametrize(("key", "cause"), [("code", "another version"), ("backend", "was begun on other")])
def test_other_code_or_another_back_end_may_read_a_study_but_not_add_to_it(tmp_path, key, cause):
    compare(roofed(), "all", folder=tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    manifest["machine"][key] = "other"
    files.write_manifest(tmp_path, manifest)
    assert compare(roofed(), "all", folder=tmp_path).manifest["machine"][key] == "other"
    with pytest.raises(InputError, match=cause):
        compare(roofed(), ["all", "radius"], folder=tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("report.html", "mine", "no manifest.json beside it"),
        ("manifest.json", '{"name": "an app"}', "not a study's manifest"),
        ("manifest.json", "{", "not a study's manifest"),
        ("manifest.json", '{"format": 99}', "later version"),
    ],
)
def test_other_files_are_never_overwritten(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        compare(roofed(), "all", folder=tmp_path)
    with pytest.raises(InputError, match="is a file"):
        compare(roofed(), "all", folder=tmp_path / name)
    with pytest.raises(InputError):
        sandbox.open_study(tmp_path)
    assert (tmp_path / name).read_text() == text


def test_damaged_results_are_named_and_left(tmp_path):
    compare(roofed(), "all", folder=tmp_path)
    results = tmp_path / "results.sqlite"
    results.write_bytes(results.read_bytes()[:5000])
    before = contents(tmp_path)
    for action in (lambda: sandbox.open_study(tmp_path), lambda: compare(roofed(), "all", folder=tmp_path)):
        with pytest.raises(InputError, match=r"cannot use .*results\.sqlite"):
            action()
    assert contents(tmp_path) == before


def test_a_stored_study_of_format_1_opens_whole(tmp_path):
    """Its CSV files were written with it. Never make it anew: it stands for what users have kept."""
    folder = shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "study")
    study = sandbox.open_study(folder)
    for name, table in (("summary", study.table), ("frames", study.frames), ("blame", study.blame())):
        kept = pd.read_csv(folder / f"{name}.csv")
        pd.testing.assert_frame_equal(table[kept.columns], kept, check_dtype=False, rtol=1e-9)
    assert study.report(tmp_path / "report.html").read_text("utf-8").count("data:image/jpeg") == 12
