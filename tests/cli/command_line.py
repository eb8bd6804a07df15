"""Running the command line, and reading what it wrote with other people's readers."""

import contextlib
import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import OpenEXR
from PIL import Image

from sandbox.cli.main import main

ROOT = Path(__file__).parents[2]
CORNELL, COURTYARD = ROOT / "data/cornell.obj", ROOT / "data/courtyard.glb"
SMALL = "--size 24 16 --spp 2"


def _words(arguments):
    """Text is split at spaces; paths are not."""
    return [word for item in arguments for word in (item.split() if isinstance(item, str) else [str(item)])]


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main(_words(arguments))
        except SystemExit as stop:
            status = stop.code
    return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue())


def run_process(*arguments, python=(), stdout=subprocess.PIPE, **environment):
    done = subprocess.run(
        [sys.executable, *python, "-m", "sandbox", *_words(arguments)],
        env=os.environ
        | {"PYTHONPATH": os.pathsep.join([str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])])}
        | environment,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )
    return SimpleNamespace(status=done.returncode, out=done.stdout, err=done.stderr)


def read_png(path):
    with Image.open(path) as image:
        assert (image.format, image.mode) == ("PNG", "RGB")
        return np.array(image)


def read_exr(path):
    with OpenEXR.File(str(path), separate_channels=True) as file:
        assert sorted(file.channels()) == ["B", "G", "R"]
        return np.dstack([file.channels()[name].pixels for name in "RGB"])


def write_floor(material="Kd 0.8 0.5 0.2", name="floor.obj"):
    """An 8 m square at y = 0, in the current folder."""
    Path("floor.mtl").write_text(f"newmtl paint\n{material}\n")
    corners = "v -4 0 4\nv 4 0 4\nv 4 0 -4\nv -4 0 -4\n"
    Path(name).write_text(f"mtllib floor.mtl\nusemtl paint\n{corners}f 1 2 3 4\n")
    return Path(name)
