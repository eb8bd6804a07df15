"""Policies, budgets and the generated world in `trace`, and what `trace` and `fly` refuse."""

import re
from pathlib import Path

import numpy as np
import pytest
from command_line import CORNELL, SMALL, read_exr, read_png, run, run_process, write_floor

import sandbox
from sandbox import policies

UNDER_THE_ROOF = (
    "--eye 0 0.5 0 --target 0 0 0 --sun 0 1 0 --sun-irradiance 3.14159265 --sky 0 0 0 --bounces 0"
)
POLICY_FILE = """
import numpy as np
from sandbox import ABSENT

def near(view): return np.where(view.distance < 5, 0, ABSENT)
def mask(view): return view.distance < 5
def broken(view): return 1 / 0
def misspelt(view): return 0
misspelt.defaults = {"budget": 3}
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(POLICY_FILE)
    with write_floor("Kd 0.5 0.5 0.5", "roofed.obj").open("a") as file:
        file.write("o roof\nv -4 20 4\nv 4 20 4\nv 4 20 -4\nv -4 20 -4\nf 5 6 7 8\n")


@pytest.mark.parametrize(
    ("options", "light", "said"),
    [
        ("--policy all", 0, "Wrote"),
        ("--policy radius:30", 0, "2 instances"),
        ("--policy radius:10", 0.5, "1 instances"),
        ("--policy mine.py:near", 0.5, "1 instances"),
        ("--policy mine.py:near|solid_angle:1", 0, "2 instances"),
        ("--budget-mb 1", 0, "2 instances"),
        ("--budget-mb 0.001", 0.5, "budget cut 1 "),
        ("--budget-mb 0", 0.5, "budget cut 2 "),
        ("--ray-length 5 --miss 1 1 1", 0.5, "Wrote"),
    ],
)
def test_the_roof_shades_only_if_rays_meet_it(options, light, said):
    result = run("trace roofed.obj -o out.exr", SMALL, UNDER_THE_ROOF, options)
    assert result.status == 0 and said in result.out and ("cut" in result.out) == ("cut" in said)
    np.testing.assert_allclose(read_exr("out.exr"), light, atol=0.005)


def test_the_world_is_a_scene():
    result = run("trace world:seed=1,size=128 --policy tiles:size=32,radius=20", SMALL)
    assert result.status == 0 and re.search(r"[\d.]+ MB resident", result.out)
    assert read_png("world-trace.png").std() > 20


def test_a_policy_object_and_a_function_as_in_the_design():
    def near_and_coarse(view):
        return np.select([view.distance < 40, view.distance < 200], [0, 2], sandbox.ABSENT)

    scene, camera = sandbox.load("roofed.obj"), sandbox.Camera(eye=(0, 1.7, 0), target=(0, 1.7, -10))
    for policy in (policies.Tiles(radius=150), near_and_coarse):
        picture = sandbox.trace(scene, camera, policy=policy, budget_mb=64, size=(24, 16), spp=2)
        picture.save("out.exr")
        assert picture.record.instances == 2 and picture._repr_png_().startswith(b"\x89PNG")
        np.testing.assert_array_equal(read_exr("out.exr"), picture.linear)


def assert_refused(*arguments, naming):
    result = run(*arguments)
    message = result.err.splitlines()[-1]
    assert result.status == 2 and "Traceback" not in result.err and "Wrote" not in result.out
    assert message.startswith("error: ") and all(word in message for word in naming.split()), message
    assert {file.name for file in Path().iterdir()} <= {"mine.py", "roofed.obj", "floor.mtl"}


@pytest.mark.parametrize("command", ["trace --eye 0 1 3", "fly --path orbit --frames 2"])
@pytest.mark.parametrize(
    ("options", "naming"),
    [
        ("--policy nearest", "nearest radius"),
        ("--policy radius:far", "far"),
        ("--policy radius:-1", "radius"),
        ("--policy tiles:side=3", "side size"),
        ("--policy without:folage", "folage foliage"),
        ("--policy gone.py:near", "gone.py"),
        ("--policy mine.py:far", "far near"),
        ("--policy mine.py:mask", "np.where"),
        ("--policy mine.py:broken", "mine.py ZeroDivisionError"),
        ("--policy mine.py:misspelt", "budget budget_mb"),
        ("--policy radius:5 --frame reference", "reference"),
        ("--budget-mb -1", "budget_mb"),
        ("--budget-mb nan", "budget_mb"),
        ("--budget-mb 1e308", "budget_mb"),
        ("--budget-mb lots", "--budget-mb"),
        ("--build-triangles 0", "build_triangles"),
        ("--latency -1", "latency"),
        ("--bandwidth-mb 0", "bandwidth_mb"),
        ("--bandwidth-mb 1e308", "bandwidth_mb"),
        ("--tile-size 0", "tile_size"),
        ("--hysteresis -1", "hysteresis"),
        ("--linger 1.5", "--linger"),
        ("--fps 0", "fps"),
        ("--ray-length 0", "ray_length"),
        ("--miss 0 -1 0", "miss"),
        ("--raster-error -1", "raster_error"),
    ],
)
def test_a_bad_streaming_option(command, options, naming):
    name, rest = command.split(" ", 1)
    assert_refused(name, "roofed.obj", SMALL, rest, options, naming=naming)


@pytest.mark.parametrize(
    ("scene", "naming"),
    [
        ("world:size=-5", "size"),
        ("world:seed=x", "seed"),
        ("world:width=3", "size"),
        ("world:size=128 --up z", "--up"),
    ],
)
def test_a_bad_world(scene, naming):
    assert_refused("trace", scene, naming=naming)


@pytest.mark.parametrize(
    ("options", "naming"),
    [
        ("-o out.avi", ".gif .mp4"),
        ("-o gone/out.gif", "gone"),
        ("--csv out.txt", ".csv"),
        ("--csv gone/out.csv", "gone"),
        ("--frames 0", "frames"),
        ("--speed 0", "speed"),
        ("--frames 2 --speed 1", "--speed"),
        ("--path stroll", "stroll orbit"),
        ("--path gone.json", "gone.json"),
        ("--path mine.py", "mine.py"),
        ("--fov 200", "200"),
        ("--frame reference", "fly reference"),
    ],
)
def test_a_bad_flight(options, naming):
    assert_refused("fly", CORNELL, SMALL, options, naming=naming)


@pytest.mark.parametrize("arguments", ["fly --help", "info world:size=128"])
def test_taichi_is_still_not_imported(arguments):
    result = run_process(arguments, python=["-X", "importtime"])
    assert result.status == 0 and result.out
    assert "sandbox.cli.main" in result.err and "taichi" not in result.err
