"""`python -m sandbox compare`."""

import json
from pathlib import Path

import pandas as pd
import pytest
from command_line import CORNELL, run
from PIL import Image

TINY = "--size 16 12 --frames 3"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_writes_the_report_and_the_tables():
    done = run("compare", CORNELL, TINY, "--policy all --policy random:share=0.5,seed=1 --budget-mb 4 -o out")
    assert done.status == 0 and "Within 4 MB, “all” has the least GI error: 0%" in done.out
    summary, frames = pd.read_csv("out/summary.csv"), pd.read_csv("out/frames.csv")
    assert summary["policy"].tolist() == ["all", "random:share=0.5,seed=1"] and len(frames) == 6
    assert summary.loc[0, ["error", "error_low", "error_high", "flicker"]].tolist() == [0] * 4
    assert summary["error_low"][1] <= summary["error"][1] < summary["error_high"][1]
    assert summary["mean_bytes"][1] <= summary["peak_bytes"][1] < summary["peak_bytes"][0]
    assert "random:share=0.5,seed=1" in Path("out/report.html").read_text("utf-8")


def test_sweeps_paths_and_the_question():
    Path("a.json").write_text(json.dumps({"path": [[0, 1, 3], [0, 1, 2]]}))
    words = "--policy radius --sweep radius=0.5,9 --sweep budget-mb=none,1 --path a.json --path walk:2"
    done = run("compare", CORNELL, TINY, words, "--max-error 0 --speed 3 --seeds 4 -o out")
    summary, frames = pd.read_csv("out/summary.csv"), pd.read_csv("out/frames.csv")
    assert summary["policy"][3] == "radius=9, budget_mb=1" and summary["radius"].tolist() == [0.5, 0.5, 9, 9]
    assert "“radius=9, budget_mb=None” needs the least memory for a GI error within 0%" in done.out
    assert frames["z"][:3].tolist() == pytest.approx([3, 2.9, 2.8]) and frames["path"].max() == 1


def test_with_no_folder_named_it_resumes_its_own_and_passes_over_others():
    for policy, folder in (
        ("all", "cornell-study"),
        ("radius", "cornell-study-2"),
        ("radius", "cornell-study-2"),
    ):
        assert f"Wrote {Path(folder, 'report.html')}" in run("compare", CORNELL, TINY, "--policy", policy).out
    done = run("compare", CORNELL, TINY, "--policy all --spp 2 -o cornell-study")
    assert done.status == 2 and "spp was 1 and is now 2. Name another folder." in done.err


def test_a_failing_policy_is_an_error_once_the_rest_are_written():
    Path("mine.py").write_text("def late(view):\n    return [0][view.frame]\n")
    done = run("compare", CORNELL, TINY, "--policy mine.py:late --policy all -o out")
    assert (
        done.status == 2
        and "error: policy 'mine.py:late' failed at frame 1: mine.py, line 2: IndexError" in done.err
    )
    assert pd.read_csv("out/summary.csv")["error"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "--policy"),
        ("--policy nothing", "no policy named 'nothing'"),
        ("--policy all --policy all", "two policies"),
        ("--policy radius --sweep radius", "a name and values"),
        ("--policy radius --sweep radius=1,x", "must be a number"),
        ("--policy radius --sweep radius=1 --sweep radius=2", "swept twice"),
        ("--policy all --sweep latency=0.5", "latency must be a whole number"),
        ("--policy all --frames 0", "frames must be"),
        ("--policy all --max-error -1", "max_error must be"),
        ("--policy all --path missing.json", "missing.json"),
    ],
)
def test_bad_input_gets_a_message_and_leaves_nothing(words, cause):
    done = run("compare", CORNELL, words)
    assert done.status == 2 and cause in done.err and not list(Path().iterdir())


RECIPES = """
from sandbox import passes

def grey(shot, level=0.25):
    surfaces = passes.gbuffer(shot)
    light = passes.combine(shot, surfaces, ambient=passes.flat_ambient(shot, surfaces, light=level))
    red = passes.Buffer.of([[[1.0, 0, 0]] * shot.size[0]] * shot.size[1])
    return light, red

def broken(shot):
    return {}["key"]

number = 3
"""


def test_recipes_by_name_and_from_a_file_are_set_side_by_side():
    Path("mine.py").write_text(RECIPES)
    words = "--frame hybrid --frame mine.py:grey --sweep level=0.1,0.2 --seeds 3 --final -o out"
    done = run("compare", CORNELL, TINY, words)
    summary = pd.read_csv("out/summary.csv")
    assert done.status == 0 and "One frame's GI error" in done.out
    assert summary["policy"].tolist() == ["hybrid", "mine.py:grey (level=0.1)", "mine.py:grey (level=0.2)"]
    assert summary["error"][0] == 0 and summary["mean_error"][1] < summary["mean_error"][2]
    Path("mine.py").write_text("# a comment\n" + RECIPES)
    assert run("compare", CORNELL, TINY, words).status == 0
    Path("mine.py").write_text(RECIPES.replace("1.0, 0, 0", "0, 1.0, 0"))
    assert "was edited" in run("compare", CORNELL, TINY, words).err


def test_other_commands_show_a_files_frame():
    Path("mine.py").write_text(RECIPES)
    assert (
        "mine.py:grey frame"
        in run("trace", CORNELL, "--size 16 12 --spp 1 --frame mine.py:grey -o a.png").out
    )
    assert run("fly", CORNELL, TINY, "--no-map --frame mine.py:grey -o a.gif").status == 0
    for name in ("a.png", "a.gif"):
        with Image.open(name) as picture:
            assert picture.convert("RGB").getpixel((8, 6)) == pytest.approx((255, 0, 0), abs=4)


@pytest.mark.parametrize("command", ["trace", "compare"])
@pytest.mark.parametrize(
    ("frame", "words"),
    [
        ("mine.py:broken", "mine.py, line 11: KeyError"),
        ("mine.py:gray", "it has grey, broken"),
        ("mine.py:number", "must be a function"),
        ("mine.py", "file.py:function"),
        ("other.py:grey", "cannot read the recipe file"),
    ],
)
def test_a_bad_frame_is_explained(command, frame, words):
    Path("mine.py").write_text(RECIPES)
    done = run(command, CORNELL, "--size 16 12 --frame", frame, "--frames 1" * (command == "compare"))
    assert done.status == 2 and words in done.err and "Traceback" not in done.err
