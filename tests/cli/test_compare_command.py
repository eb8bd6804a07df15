"""`python -m sandbox compare`."""

import json
from pathlib import Path

import pandas as pd
import pytest
from command_line import CORNELL, run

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
