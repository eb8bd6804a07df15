"""Files that ask for too much are refused, in a process that has little memory to spare."""

import json
import os
import re
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from kernels import host
from sandbox import InputError, load
from sandbox.errors import SceneWarning
from sandbox.limits import LIMITS, LimitError

CAPPED = """
import json, resource, sys
from pathlib import Path
import sandbox.formats.obj, sandbox.formats.trimesh_files
from sandbox import InputError, load, paths

cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + (200 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for name in sys.argv[1:]:
    try:
        outcome = repr((paths.read if name.endswith(".json") else load)(name))
    except (InputError, MemoryError) as error:
        outcome = f"{type(error).__name__}: {error}"
    print(json.dumps(outcome))
"""
POINTS = b"v 0 0 0\nv 1 0 0\nv 0 1 0\n"
FACE = POINTS + b"f 1 2 3\n"
ROWS = b"0 0 0\n1 0 0\n0 1 0\n"
HUGE = 6 << 30


def ply(kind, vertices, faces):
    header = f"ply\nformat {kind} 1.0\nelement vertex {vertices}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    return f"{header}element face {faces}\nproperty list int int vertex_indices\nend_header\n".encode()


def stl(triangles):
    return bytes(80) + struct.pack("<I", triangles), 84 + 50 * triangles


def textured(*sides):
    """An OBJ file, its library, and images that are only headers."""
    files = {"scene.obj": b"mtllib scene.mtl\n", "scene.mtl": b""}
    for index, side in enumerate(sides):
        files["scene.obj"] += b"usemtl %d\n" % index + FACE
        files["scene.mtl"] += b"newmtl %d\nmap_Kd %d.ppm\n" % (index, index)
        files[f"{index}.ppm"] = b"P6 %d %d 255\n" % (side, side)
    return files


# The first file is loaded. A pair is the start of a file, and the size that zeros bring it to.
CASES = {
    "line 5: longer than the limit of 4,194,304": {"a.obj": FACE + b"#" * (5 << 20)},
    "longer than the limit": {"a.obj": POINTS + b"f" + b" 1 2 3      \\\n" * 400_000},
    "a.mtl, line 1: longer": {"a.obj": b"mtllib a.mtl\n" + FACE, "a.mtl": b"Kd" + b" 1" * (3 << 20)},
    "line 4 has 1,000,000 corners in a polygon": {"a.obj": POINTS + b"f" + b" 1 2" * 500_000},
    r"line 1: '1+\.\.\.' is not a number": {"a.obj": b"v 0 0 " + b"1" * 500_000 + b"x\n" + FACE},
    "line 5: not UTF-8 text": {"a.obj": (FACE, HUGE)},
    "LimitError.*0.ppm has 50,000 pixels along a side": textured(50_000),
    "LimitError.*scene.obj has 1,342,177,280 texels": textured(*[16_384] * 5),
    "MemoryError.*0.ppm: no room to decode 16,384 x 16,384 pixels": textured(16_384),
    "LimitError.*1.ppm has 20,000 pixels": {
        "a.ply": ply("ascii", 3, 1)
        .replace(b"element vertex", b"comment TextureFile 1.ppm\nelement vertex")
        .replace(b"float z\n", b"float z\nproperty float s\nproperty float t\n")
        + ROWS.replace(b"\n", b" 0 0\n")
        + b"3 0 1 2\n",
        "1.ppm": b"P6 20000 1 255\n",
    },
    "a.ply: the header has 4,000,000,000 vertices": {"a.ply": (ply("ascii", 4 * 10**9, 1), HUGE)},
    "a.ply: the header has 2,000,000,000 triangles": {"a.ply": ply("binary_big_endian", 3, 2 * 10**9)},
    "a.ply: cut short, or a binary": {"a.ply": ply("binary_little_endian", 2 * 10**8, 10**8) + bytes(99)},
    "a.ply: cut short: the header declares": {"a.ply": ply("ascii", 2 * 10**8, 10**8) + ROWS},
    "a.ply: face 0 has 200,000 corners": {"a.ply": ply("ascii", 3, 1) + ROWS + b"200000" + b" 1" * 200_000},
    "not a PLY file": {"a.ply": (b"ply\n", HUGE)},
    "a.off: the header has 3,000,000,000 triangles": {"a.off": b"OFF\n3 3000000000 0\n" + ROWS},
    "a.off: face 0 has 200,000 corners": {"a.off": b"OFF\n3 1 0\n" + ROWS + b"200000" + b" 1" * 200_000},
    "not an OFF file": {"a.off": (b"x", HUGE)},
    "a binary STL of 4,000,000,000 triangles": {"a.stl": stl(4 * 10**9)[0]},
    "a.stl: the header has 120,000,000 triangles": {"a.stl": stl(120_000_000)},
    "MemoryError.*a.stl: too little memory to load this file of 476.8 MB": {"a.stl": stl(10**7)},
    "a.json has 6,442,450,944 bytes of path": {"a.json": (b'{"path": [', HUGE)},
    "MemoryError.*a.json: too little memory .* 11.4 MB": {"a.json": b'{"path": [' + b"[]," * 4_000_000},
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("needs Linux's cap on memory, and sparse files")
    folders = [tmp_path_factory.mktemp("large") for _ in CASES]
    for folder, files in zip(folders, CASES.values(), strict=True):
        for name, content in files.items():
            data, size = content if isinstance(content, tuple) else (content, len(content))
            (folder / name).write_bytes(data)
            os.truncate(folder / name, size)
    names = [folder / next(iter(files)) for folder, files in zip(folders, CASES.values(), strict=True)]
    command = [sys.executable, "-c", CAPPED, *names]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    for name in names:
        name.unlink()
    assert (done.returncode, done.stderr) == (0, "")
    return dict(zip(CASES, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.parametrize("cause", CASES)
def test_the_refusal_names_the_cause(outcomes, cause):
    assert re.search(cause, outcomes[cause])


@pytest.mark.parametrize("what, count", [("triangles", 3), ("vertices", 6), ("instances", 2)])
def test_an_obj_may_reach_a_limit_but_not_pass_it(what, count, tmp_path, monkeypatch):
    (tmp_path / "a.obj").write_bytes(FACE + b"o quad\n" + POINTS + b"f 1 2 3 4\n")
    monkeypatch.setitem(LIMITS, what, count)
    assert load(tmp_path / "a.obj").triangle_count == 3
    monkeypatch.setitem(LIMITS, what, count - 1)
    with pytest.raises(LimitError, match=f"up to line 9, has {count} {what}, and the limit is {count - 1}"):
        load(tmp_path / "a.obj")


@pytest.mark.parametrize(
    "files",
    [{"a.obj": POINTS + b"f 1 2 3\n" * 30_000}, {"a.stl": stl(10**4)[0] + bytes(500_000)}, textured(700)],
)
def test_what_cannot_fit_in_the_machine_is_refused_with_the_sizes(files, tmp_path, monkeypatch):
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    monkeypatch.setattr(host, "capacity", lambda: 2**20)
    with pytest.raises(MemoryError, match=r"too little memory .* at least 2 MB, and this machine has 1 MB"):
        load(tmp_path / next(iter(files)))


def test_only_images_that_are_read_count_and_each_once(tmp_path, monkeypatch):
    for name in "ab":
        Image.new("RGB", (4, 4)).save(tmp_path / f"{name}.png")
    library = "newmtl m\nmap_Kd a.png\nmap_Ke ./a.png\nmap_Ka b.png\nnewmtl unused\nmap_Kd b.png\n"
    (tmp_path / "a.mtl").write_text(library)
    (tmp_path / "a.obj").write_bytes(b"mtllib a.mtl\nusemtl m\n" + FACE)
    monkeypatch.setitem(LIMITS, "texels", 16)
    assert load(tmp_path / "a.obj").materials[0].emission_texture.pixels.shape == (4, 4, 4)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_no_url_and_no_pipe_is_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe.obj")
    with pytest.raises(InputError, match="not a regular file"):
        load(tmp_path / "pipe.obj")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        (tmp_path / "a.mtl").write_text(f"newmtl m\nmap_Kd {url}/wood.png\nmap_d pipe.obj\n")
        libraries = "".join(f"mtllib {name}\n" for name in (f"{url}/b.mtl", "pipe.obj", "a.mtl"))
        (tmp_path / "a.obj").write_bytes(f"{libraries}usemtl m\n".encode() + FACE)
        with pytest.warns(SceneWarning) as caught:
            load(tmp_path / "a.obj")
        assert sum(str(warning.message).count("not found") for warning in caught) == 4
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
