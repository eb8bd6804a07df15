"""The window under Xvfb, with real keys and a real mouse; and what is said where there can be none."""

import os
import re
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import ImageGrab
from view_scenes import ROOT, environment, street

import sandbox
from sandbox import InputError
from sandbox.viewer import screens

COMMAND = [sys.executable, "-m", "sandbox", "view"]
# It writes down what it is shown, and fails once the player has risen.
POLICY = """
def spy(view, radius=4):
    with open("seen.txt", "a") as file:
        print(radius, *view.eye, *view.forward, *view.size, file=file)
    assert view.eye[1] < 3, "too high"
    return 0
"""
FLOOR = "v -40 0 40\nv 40 0 40\nv 40 0 -40\nv -40 0 -40\nf 1 2 3 4\n"


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


@pytest.fixture
def display():
    pytest.importorskip("tkinter")
    if missing := [name for name in ("Xvfb", "xdotool") if not shutil.which(name)]:
        pytest.skip(f"{missing[0]} is not on the PATH")
    options = "-displayfd 1 -nolisten tcp -noreset -screen 0 1200x900x24"
    with subprocess.Popen(["Xvfb", *options.split()], stdout=subprocess.PIPE, text=True) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


@pytest.fixture
def program(display, tmp_path):
    (tmp_path / "spy.py").write_text(POLICY)
    (tmp_path / "floor.obj").write_text(FLOOR)
    options = "--eye 0 2 0 --target 0 1 -2 --size 320 180 --spp 2 --bounces 1 --sky 1 1 1 --linger 0"
    with (tmp_path / "errors.txt").open("w") as errors:
        process = subprocess.Popen(
            [*COMMAND, "floor.obj", "--policy", "spy.py:spy", *options.split()],
            cwd=tmp_path,
            env=environment(DISPLAY=display),
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )
    with process:
        yield process
        process.kill()


def test_walking_through_a_scene_in_a_window(display, program, tmp_path):
    def do(words):
        command = ["xdotool", *words.split()]
        return subprocess.run(command, env=os.environ | {"DISPLAY": display}, capture_output=True).stdout

    def seen():
        """The policy's last radius, eye, direction and size."""
        return np.array((tmp_path / "seen.txt").read_text().split("\n")[-2].split(), float)

    def ground():
        """Where normals point up."""
        shot = np.array(ImageGrab.grab(xdisplay=display)).astype(int)
        return np.argwhere(np.abs(shot - (128, 255, 128)).max(axis=2) < 3)

    def errors():
        return (tmp_path / "errors.txt").read_text()

    until(lambda: program.poll() is not None or do("search --onlyvisible --name floor.*gi-sandbox"), 300)
    assert program.poll() is None, errors()
    window = int(do("search --onlyvisible --name floor.*gi-sandbox"))
    width = int(re.search(rb"WIDTH=(\d+)", do(f"getwindowgeometry --shell {window}"))[1])
    do(f"mousemove {width // 2} 120 click 1 keydown w")
    until(lambda: seen()[3] < -3)
    do("keyup w mousedown 1 mousemove_relative 36 0 mouseup 1")
    until(lambda: abs(np.degrees(np.arctan2(seen()[4], -seen()[6])) - 15) < 0.01)
    assert seen()[[0, 1, 2, 7, 8]].tolist() == [4, 0, 2, 320, 180]

    assert len(ground()) == 0
    do("key c c c c c")
    until(lambda: len(ground()) > 30_000)
    do("key bracketright")
    until(lambda: seen()[0] == 5)
    # The middle button takes the slider to the pointer. Where it lies depends on the system's fonts.
    do(" ".join(f"mousemove {x} 15 click --delay 0 2" for x in range(width // 2, width * 5 // 6, 10)))
    until(lambda: seen()[0] > 50)

    # Frozen, the camera rises until the floor shrinks, and the player stays. Thawed, the policy fails.
    player, floor = seen()[1:], len(ground())
    do(f"mousemove {width // 2} 120 click 1 key f keydown shift keydown e")
    until(lambda: len(ground()) < floor / 2)
    do("keyup shift keyup e")
    assert (seen()[1:] == player).all() and "too high" not in errors()
    do("key f")
    until(lambda: "spy.py, line 5: AssertionError: too high" in errors())
    do("key r")
    until(lambda: len(ground()) > floor * 0.6)

    do("mousemove 100 15 click 1 key ctrl+slash type spy.py:spy&radios")
    do("key Return")
    until(lambda: "no policy named 'radios'" in errors())
    do("mousemove 100 15 click 1 key ctrl+slash type spy.py:spy&level")
    do("key Return")
    until(lambda: seen()[:4].tolist() == [4, 0, 2, 0])
    until(lambda: len(ground()) > floor * 0.9)

    do(f"windowsize {window} 1100 800")
    until(lambda: len(ground()) > 3 * floor)
    do("key ctrl+q")
    assert program.wait(60) == 0 and "Traceback" not in errors()
    assert program.stdout.read() == "The last view was --eye 0 2 0 --target 0 1 -2 --fov 50\n"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_the_command_says_what_to_use_instead():
    variables = {name: value for name, value in environment().items() if name != "DISPLAY"}
    done = subprocess.run(
        [*COMMAND, ROOT / "data/cornell.obj"], env=variables, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "sandbox.view(scene) in a Jupyter notebook" in done.stderr and "trace" in done.stderr


@pytest.mark.parametrize(
    ("module", "window", "advice"),
    [("tkinter", True, "python3-tk"), ("jupyter_rfb", None, r"pip install 'gi-sandbox\[view\]'")],
)
def test_a_missing_toolkit_is_named(monkeypatch, module, window, advice):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setattr(screens, "notebook_kernel", object)
    with pytest.raises(InputError, match=advice):
        sandbox.view(street(), window=window)
