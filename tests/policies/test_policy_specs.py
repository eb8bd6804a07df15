import math
import pickle
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from policy_views import STREAMED, ahead, levels, view_of

from sandbox import InputError, policies
from sandbox.policies import All, Coarsest, Radius, Tiles, base, defaults_of, parse, reach_of
from sandbox.policies.base import NAMES

VIEW = view_of(ahead([10, 100]))
NEAR = "import numpy as np\n\ndef near(view):\n    return np.where(view.distance < 50, 1, -1)\n"
MANUAL = Path(__file__).parents[2] / "docs" / "policies.md"


@pytest.mark.parametrize(
    ("spec", "policy"),
    [
        ("all", All()),
        ("radius:100", Radius(100)),
        ("radius:inf", Radius(math.inf)),
        ("tiles:size=64,radius=150", Tiles(150, 64)),
        (" tiles : 1e2 , size = 32.5 ", Tiles(100, 32.5)),
        ("without:foliage,2024", policies.Without(("foliage", "2024"))),
        ("stochastic_lod:band=0.2,distances=10,20", policies.StochasticLod((10, 20), 0.2)),
        ("capped:1e3", policies.Capped(1000)),
        ("radius:5|coarsest&tiles", Radius(5) | (Coarsest() & Tiles())),
        ("((radius:5) | coarsest) & tiles & all", (Radius(5) | Coarsest()) & Tiles() & All()),
    ],
)
def test_a_spec_gives_its_policy(spec, policy):
    assert parse(spec) == policy and repr(parse(spec)) == repr(policy)
    assert parse(policy) is policy


@pytest.mark.parametrize("name", sorted(NAMES))
def test_every_built_in_is_exported_documented_and_can_be_rebuilt(name):
    policy = parse(name)
    assert eval(repr(policy), {**vars(policies), "inf": math.inf}) == policy
    copy = pickle.loads(pickle.dumps(policy))
    assert copy == policy if name in STREAMED else levels(policy, VIEW) == levels(copy, VIEW)
    assert re.search(rf"^\| `{name}[:`]", MANUAL.read_text(encoding="utf-8"), re.MULTILINE)


def test_the_manuals_examples_run(monkeypatch):
    monkeypatch.setattr(base, "NAMES", dict(NAMES))
    scope = {"__name__": __name__}
    for code in re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL):
        exec(code, scope)
        assert len(levels(scope.pop("policy"), VIEW)) == 2


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("raduis:100", "no policy named 'raduis'.*all, battlefield.*radius"),
        ("raduis:100 & mine.py:near", "no policy named 'raduis'"),
        ("", "a name is missing"),
        ("all &", "a name is missing"),
        ("(all", "not closed"),
        ("all)", "unexpected"),
        ("all:3", "takes no parameters"),
        ("tiles:width=3", "takes radius, size, not 'width=3'"),
        ("tiles:1,2", "radius is given twice"),
        ("radius:", "a value is missing"),
        ("radius:far", "radius must be a number, not 'far'"),
        ("radius:nan", "must be finite"),
        ("mine.py", "name a function"),
        (r"C:\Program Files (x86)\mine.py:near", r"cannot read the policy file C:\\Program Files \(x86\)"),
        (Radius, r"is a class.*Radius\(\)"),
        (100, "must be a function"),
    ],
)
def test_a_mistake_is_named(spec, message):
    with pytest.raises(InputError, match=message):
        parse(spec)


def test_a_new_class_gets_a_spec(monkeypatch):
    monkeypatch.setitem(NAMES, "fixed", None)
    del NAMES["fixed"]

    @dataclass(frozen=True)
    class Fixed(policies.Policy, spec="fixed"):
        level: int

        def __call__(self, view):
            return self.level

    assert levels(parse("fixed:2 & radius:50"), VIEW) == [2, -1]
    with pytest.raises(InputError, match="fixed takes level"):
        parse("fixed")
    with pytest.raises(InputError, match="already a policy named 'radius'"):
        type("Mine", (policies.Policy,), {}, spec="radius")


@pytest.mark.parametrize("folder", ["plain", "R&D (old)"])
def test_a_file_joins_like_any_other_policy(tmp_path, folder):
    path = tmp_path / folder / "mine.py"
    path.parent.mkdir()
    path.write_text(NEAR + "near.reach = 50\nnear.defaults = {'budget_mb': 8}\n")
    policy = parse(f"all & ({path}:near | {path}:near) & radius:500")
    assert (levels(policy, VIEW), reach_of(policy), defaults_of(policy)) == ([1, -1], 50, {"budget_mb": 8})
    path.write_text(NEAR.replace("50, 1", "50, 2"))
    assert levels(parse(f"{path}:near"), VIEW) == [2, -1]


def test_a_file_may_import_its_neighbours_and_define_dataclasses(tmp_path):
    (tmp_path / "policy_neighbour.py").write_text("LEVEL = 3\n")
    (tmp_path / "mine.py").write_text(
        "from __future__ import annotations\nimport dataclasses, policy_neighbour\n"
        "@dataclasses.dataclass\nclass Mine:\n    level: int\n"
        "    def __call__(self, view): return self.level\n"
        "mine = Mine(policy_neighbour.LEVEL)\n"
    )
    before = list(sys.path)
    assert levels(parse(f"{tmp_path / 'mine.py'}:mine"), VIEW) == [3, 3]
    assert sys.path == before


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\ndef mine(view:\n", r"mine.py, line 2: SyntaxError"),
        ("\n\nimport no_such_module\n", r"mine.py, line 3: ModuleNotFoundError"),
        ("raise SystemExit(1)\n", r"mine.py, line 1: SystemExit"),
        ("\0", r"mine.py.*null bytes"),
        ("def mine(view):\n    return view.distnce\n", r"mine.py, line 2: AttributeError.*distnce"),
        ("def mine(view):\n    view.distance[0] = 1\n", r"mine.py, line 2: .*read-only"),
        ("def mine():\n    return 0\n", r"mine.py:mine: TypeError.*0 positional arguments"),
        ("def mine(view):\n    pass\n", r"mine.py:mine: expected as level.*None"),
        (NEAR, "has no 'mine'; it has near$"),
        ("mine = 3\n", "mine.py:mine: a policy must be a function"),
    ],
)
def test_a_broken_file_gives_file_line_and_cause(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=message):
        levels(parse(f"{tmp_path / 'mine.py'}:mine"), VIEW)


def test_a_files_own_exception_stays_in_the_traceback(tmp_path):
    (tmp_path / "mine.py").write_text("def mine(view):\n    return 1 // 0\n")
    with pytest.raises(InputError) as caught:
        levels(parse(f"{tmp_path / 'mine.py'}:mine"), VIEW)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_brackets_nested_too_deeply_are_refused():
    with pytest.raises(InputError, match="nested too deeply"):
        parse("(" * 5000 + "all" + ")" * 5000)
