"""Naming policies, sweeping parameters, and the two questions."""

import threading
from dataclasses import dataclass

import numpy as np
import pytest
from study_scenes import STILL, compare, down_the_street, only, roofed, without_times

import sandbox
from sandbox import ABSENT, InputError, PolicyWarning, paths, policies

MB = 2**20


@pytest.fixture(scope="module")
def radii():
    return down_the_street({"near": policies.Radius(), "all": "all"}, sweep={"radius": np.array([4, 12, 30])})


def near(view, limit=10):
    return np.where(view.distance <= limit, 0, ABSENT)


near.reach = 10


def test_a_sweep_gives_what_the_policies_give_one_by_one(radii):
    table = radii.table
    assert table["policy"].tolist() == ["near (radius=4)", "near (radius=12)", "near (radius=30)", "all"]
    assert table["radius"].tolist()[:3] == [4, 12, 30] and table["family"].tolist() == ["near"] * 3 + ["all"]
    assert table["error"].is_monotonic_decreasing and table["mean_bytes"].is_monotonic_increasing
    assert down_the_street("radius:12").table["error"][0] == table["error"][1]
    assert (
        down_the_street(near, sweep={"limit": [4, 30]}).table["error"].tolist()
        == table["error"][[0, 2]].tolist()
    )
    joined = down_the_street("radius & without:foliage", sweep={"radius": [12]})
    assert joined.table["error"][0] == table["error"][1]


@pytest.mark.parametrize(
    ("name", "values"), [("tile_size", [20, 200]), ("bounces", [0, 2]), ("hysteresis", [0, 30])]
)
def test_a_sweep_of_a_setting_gives_what_separate_studies_give(name, values):
    swept = down_the_street(["radius:12", "all"], 20, sweep={name: values}).table
    for place, value in enumerate(values):
        alone = without_times(down_the_street("radius:12", 20, **{name: value}).table).iloc[0].drop("policy")
        assert swept.iloc[place][alone.index].equals(alone)
    assert not without_times(swept).iloc[0, 3:].equals(without_times(swept).iloc[1, 3:])
    assert (swept["error"][2:] == 0).all()


def test_several_budgets_are_a_sweep_and_none_is_passed():
    table = down_the_street(["all", "radius:30"], budget_mb=[0.003, 0.02]).table
    assert table["budget_mb"].tolist() == [0.003, 0.02] * 2
    assert (table["peak_bytes"] <= table["budget_mb"] * MB).all()
    assert (table["frames_cut"] > 0).tolist() == [True, False] * 2


def test_the_two_questions(radii):
    table = radii.table.set_index("policy")
    middle = table.loc["near (radius=12)"]
    assert radii.least_memory(1.01 * middle["error_high"]).policy == middle.name
    assert "reaches past" in radii.least_memory(middle["error"]).sentence
    doubt = radii.least_memory(0.999 * middle["error"])
    assert (doubt.policy, doubt.ties) == ("near (radius=30)", (middle.name,))
    assert radii.least_memory(0).policy in table[table["error"] == 0].index
    assert radii.best(middle["peak_bytes"] / MB).policy == middle.name
    assert radii.best((table["peak_bytes"].iloc[2] - 1) / MB).policy == middle.name
    assert radii.best(1e-6).policy is None and "No policy fits" in repr(radii.best(1e-6))


def test_twins_tie_and_the_verdict_follows_the_budget():
    study = compare(roofed(), {"a": only(0), "b": only(0), "none": only()}, budget_mb=1)
    assert study.tie("a", "b") and study.verdict().sentence.startswith("Within 1 MB")
    assert study.verdict().policy == "none" and study.verdict().ties == ("a", "b")
    assert study.verdict(0.01).policy is None and "comes closest" in study.verdict(0.01).sentence


def test_several_paths_widen_the_interval_and_are_kept_apart():
    first, second = (paths.waypoints([(x, 1.6, 4), (x, 1.6, 2)], frames=2) for x in (0, 30))
    both, alone = (down_the_street("radius:4", path=path) for path in ([first, second], first))
    assert both.frames[["path", "frame"]].to_numpy().tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert both.frames["error"][:2].tolist() == alone.frames["error"].tolist()
    assert both.frames["flicker"][2] == 0 and both.camera(1, path=1) == second[1]
    widths = [(study.table["error_high"] - study.table["error_low"])[0] for study in (both, alone)]
    assert widths[0] > 3 * widths[1]


def test_a_policy_with_state_starts_afresh_for_each_path_and_budget():
    calls = []

    def tires(view):
        calls.append(view.frame)
        return 0 if len(calls) == 1 else ABSENT

    frames = compare(
        roofed(), tires, [STILL + STILL, STILL + STILL + STILL], budget_mb=[1, 2], hysteresis=0
    ).frames
    assert ((frames["error"] == 0) == (frames["frame"] == 0)).all() and calls == []


@pytest.mark.parametrize("fault", [ZeroDivisionError("no luck"), SystemExit(3), "nonsense"], ids=repr)
def test_a_failing_policy_loses_no_other(fault, radii, tmp_path):
    def frail(view):
        if view.frame == 3 and isinstance(fault, BaseException):
            raise fault
        return fault if view.frame == 3 else 0

    with pytest.warns(PolicyWarning, match="'frail' failed at frame 3"):
        study = down_the_street(["radius:4", frail, "radius:12"], folder=tmp_path)
    assert list(study.failures) == ["frail"] and ("frail, line" in study.failures["frail"]) == (
        fault != "nonsense"
    )
    assert study.finished["error"].tolist() == radii.table["error"][:2].tolist()
    assert study.table.iloc[1][["error", "mean_bytes"]].isna().all()
    assert (study.frames["policy"] == "frail").sum() == 3
    assert "failed at frame 3" in (tmp_path / "report.html").read_text("utf-8")


def test_a_study_in_which_all_fail_still_has_its_files(tmp_path):
    with pytest.warns(PolicyWarning):
        study = compare(roofed(), {"none": lambda view: None}, folder=tmp_path)
    assert study.verdict().sentence == "No policy has finished." and study.frames.empty
    assert "`return` missing" in (tmp_path / "summary.csv").read_text()


@dataclass
class Locked:
    lock: object

    def __call__(self, view):
        return 0


@pytest.mark.parametrize(
    ("policy", "options", "cause"),
    [
        ([], {}, "no policy"),
        (["all", "all"], {}, "two policies are called 'all'"),
        ([lambda view: 0, lambda view: 1], {}, "name them in a dict"),
        (policies.Radius, {}, "is a class"),
        (7, {}, "must be a function"),
        (Locked(threading.Lock()), {}, "cannot be copied"),
        ("radius", {"sweep": {"reach": [1]}}, "nothing called 'reach' to sweep; there are radius,"),
        ("radius", {"sweep": {"radius": 5}}, "needs a list"),
        ("radius", {"sweep": {"radius": [5, 5.0]}}, "two policies"),
        ("radius", {"sweep": {"radius": [-5]}}, "at least 0"),
        ("radius", {"sweep": {"radius": range(10**6)}}, "at most 1,000"),
        ("radius", {"sweep": [1]}, "dict of lists"),
        ("all", {"seeds": 2}, "seeds must be"),
        ("all", {"size": (4096, 4096)}, "over the limit"),
        ("all", {"frame": "reference"}, "everything resident"),
        ("all", {"frames": 5}, "has its own frames"),
        ("all", {"path": [STILL, STILL]}, "are the same"),
        ("all", {"path": STILL[:0]}, "no frame"),
        ("all", {"path": [(0, 0, 0), (1, 0, 0)]}, "expected a Path"),
        ("all", {"fps": 60}, "60 fps"),
        ("all", {"budget": 1}, "no setting called 'budget'"),
        ("all", {"folder": 3}, "name of a folder"),
    ],
)
def test_bad_input_is_refused_by_its_cause(policy, options, cause):
    with pytest.raises(InputError, match=cause):
        compare(roofed(), policy, **options)


def test_with_no_path_or_light_it_walks_and_chooses(capsys):
    study = sandbox.compare(
        sandbox.worlds.open_world(size=100), ["radius:20", policies.Radius(5)], frames=3, size=(16, 9)
    )
    assert study.table["policy"].tolist() == ["radius:20", "Radius(radius=5.0)"] and len(study.frames) == 6
    assert 0 < study.table["error"][0] < study.table["error"][1]
    assert "m a frame, and flicker" in capsys.readouterr().out
