"""`info` and `--help`."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import CORNELL, COURTYARD, run, run_process, write_floor


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_json_has_the_documented_facts():
    result = run("info", write_floor("Kd 0.8 0.5 0.2\nKe 1 2 3"), "--json")
    paint = {"diffuse": [0.8, 0.5, 0.2], "emission": [1, 2, 3], "area": 64, "diffuse_texture": None}
    counts = {"triangles": 2, "area": 64, "meshes": 1, "instances": 1}
    assert result.status == 0
    assert json.loads(result.out) == counts | {
        "bounds": [[-4, 0, -4], [4, 0, 4]],
        "materials": {"paint": paint},
        **{name: [] for name in ("lights", "animations", "scenes")},
    }


def test_up_and_scale_apply():
    facts = json.loads(run("info", CORNELL, "--json --up z --scale 10").out)
    np.testing.assert_allclose(facts["bounds"], [[-10, -10, -20], [10, 10, 0]])


def test_warnings_stay_out_of_the_json():
    result = run("info", write_floor("map_Kd gone.png"), "--json")
    assert json.loads(result.out)["triangles"] == 2 and "gone.png" in result.err


def test_the_text_agrees_with_the_json():
    facts, text = json.loads(run("info", COURTYARD, "--json").out), run("info", COURTYARD).out
    assert f"triangles  {facts['triangles']:,}\n" in text
    assert all(repr(name) in text for name in facts["materials"])


@pytest.mark.parametrize("arguments", [["--help"], ["trace --help"], ["info", COURTYARD]], ids=str)
def test_taichi_is_not_imported(arguments):
    result = run_process(*arguments, python=["-X", "importtime"])
    assert result.status == 0 and result.out
    assert "sandbox.cli.main" in result.err and "taichi" not in result.err


def test_help_shows_defaults_as_they_are_typed():
    assert "(default: 960 540)" in " ".join(run("trace --help").out.split())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe as an invalid argument")
def test_a_closed_pipe_is_no_error_to_report():
    reader, writer = os.pipe()
    os.close(reader)
    result = run_process("info", CORNELL, "--json", stdout=writer)
    os.close(writer)
    assert (result.status, result.err) == (141, "")


def test_a_name_beyond_the_consoles_encoding_is_escaped():
    Path("a.mtl").write_text("newmtl 床\nKd 1 1 1\n", "utf-8")
    Path("a.obj").write_text("mtllib a.mtl\nusemtl 床\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "utf-8")
    result = run_process("info a.obj", PYTHONIOENCODING="cp1252")
    assert result.status == 0 and "\\u5e8a" in result.out
