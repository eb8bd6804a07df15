"""Whatever is done to a file, it loads or is refused with an InputError."""

import random
import re
import warnings

import numpy as np
import pytest
from PIL import Image

from sandbox import InputError, load, paths
from sandbox.errors import SceneWarning
from sandbox.scene.describe import describe

OBJ = b"""mtllib scene.mtl
o house
v 0 0 0 1 0 0
v 2 0 0
v 2 2 0
v 1 0.5 0
v 0 2 \\
 1e-1
vt 0 0
vt 1 0.5
vn 0 0 1
usemtl wood
s 1
f 1/1 2/2 3/1 4/2 5/1 # concave
g pane
usemtl glass
f -1//1 -2//1 -3//1 -4//1
f 1 2 3
"""
MTL = b"""# Blender MTL File
newmtl wood
Kd 0.5 0.4 0.3
Ka 1 1 1
Ks 0.2 0.2 0.2
Ke xyz 1 1 1
Ns 30
illum 3
map_Kd -s 2 2 -o 0.5 0.5 -clamp on wood.png
bump -bm 0.5 wood.png
map_d -imfchan r wood.png
newmtl glass
Ks 1
Tf 0.2 0.9 0.4
Ni 1.5
d 0.5
Tr 0.5
Pr 0.1
Pm 0
illum 7
"""
CORNERS = b"0 0 0\n2 0 0\n2 2 0\n1 0.5 0\n0 2 0\n"
PLY = b"ply\nformat %s 1.0\nelement vertex 5\nproperty float x\nproperty float y\nproperty float z\n"
PLY += b"element face 2\nproperty list uchar int vertex_indices\nend_header\n"
FACET = b"facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"
BINARY = np.array(CORNERS.split(), "<f4").tobytes() + 2 * (b"\3" + np.arange(3, dtype="<i4").tobytes())
SAMPLES = [
    ("scene.obj", OBJ),
    ("scene.mtl", MTL),
    ("scene.mtl", MTL.partition(b"\n")[2]),
    ("walk.json", b'{"name": "a [1]", "fov": 45,\n"path": [[0, 1, 0], [4, 1.5, -2e0], [4, 9, -2]]}'),
    ("scene.ply", PLY % b"ascii" + CORNERS + b"5 0 1 2 3 4\n3 0 1 2\n"),
    ("scene.ply", PLY % b"binary_little_endian" + BINARY),
    ("scene.off", b"OFF\n5 2 0\n" + CORNERS + b"5 0 1 2 3 4\n3 0 1 2\n"),
    ("scene.stl", b"solid a\n" + 2 * FACET + b"endsolid a\n"),
]
NUMBERS = b"0 -1 1 7 nan inf NaN 1e308 -1e308 1e160 1e39 1e-320 2147483648 -9223372036854775808".split()
NUMBERS += [b"9" * 30, b"9" * 5000]
SCRAPS = [
    *(bytes([c]) for c in b'\n\r\t\v\f\0\x1c /\\#.-+e"[]{},:\xff'),
    *map(str.encode, "\x85\u2028\u0663\ufeff"),
]


def mutated(data, rng):
    for _ in range(rng.randint(1, 3)):
        numbers, at = list(re.finditer(rb"-?[\d.]+", data)), rng.randrange(len(data) + 1)
        choice = rng.random()
        if choice < 0.4 and numbers:
            number = rng.choice(numbers)
            data = data[: number.start()] + rng.choice(NUMBERS) + data[number.end() :]
        elif choice < 0.7:
            data = data[:at] + rng.choice(SCRAPS) + data[at + rng.randrange(2) :]
        elif choice < 0.8:
            data = data[:at] + data[at + rng.choice([1, 5, 20, len(data)]) :]
        else:
            lines = data.split(b"\n")
            lines[rng.randrange(len(lines))] = rng.choice(lines)
            data = b"\n".join(lines)
    return data


def read(folder, name, data):
    (folder / "scene.obj").write_bytes(OBJ)
    (folder / "scene.mtl").write_bytes(MTL)
    (folder / name).write_bytes(data)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", SceneWarning)
        if name.endswith(".json"):
            return paths.read(folder / name, frames=3).rows
        summary = describe(load(folder / name.replace(".mtl", ".obj")))
        return np.append(summary["bounds"], summary["area"])


@pytest.fixture
def folder(tmp_path):
    Image.new("RGB", (2, 2), (200, 100, 50)).save(tmp_path / "wood.png")
    return tmp_path


@pytest.mark.parametrize("name, data", SAMPLES, ids=[name for name, _ in SAMPLES])
def test_a_damaged_file_gives_finite_numbers_or_a_message(folder, name, data):
    read(folder, name, data)
    rng = random.Random(1)
    for _ in range(60):
        try:
            assert np.isfinite(read(folder, name, mutated(data, rng))).all()
        except InputError as error:
            assert str(folder) in str(error) and len(str(error)) < 1000


@pytest.mark.parametrize(
    "sample, old, new, cause",
    [
        (0, b"v 2 2 0", b"v -1e308 2 0", "line 5: a vertex .* beyond"),
        (7, b"vertex 0 0 0", b"vertex 1e160 0 0", "a vertex beyond"),
        (4, b"vertex 5", b"vertex " + b"9" * 4000, r"over 10\^30 vertices"),
        (6, b"5 2 0", b"5 " + b"9" * 4000, r"over 10\^30 triangles"),
        (6, b"5 0 1 2 3 4", b"5 0 1 2", "face 0 has 3 of its 5 vertices"),
    ],
    ids=range(5),
)
def test_findings_that_are_refused(folder, sample, old, new, cause):
    name, data = SAMPLES[sample]
    with pytest.raises(InputError, match=cause):
        read(folder, name, data.replace(old, new))


@pytest.mark.parametrize(
    "sample, old, new",
    [
        (1, b"xyz 1", b"xyz 1e308"),
        (1, b"wood.png", b"a/" * 50_000 + b"lost.png"),
        (7, b"normal 0 0 1", b"normal -1.#IND00e+000 0 0"),
    ],
    ids=range(3),
)
def test_findings_that_change_no_geometry(folder, sample, old, new, caplog):
    name, data = SAMPLES[sample]
    assert np.array_equal(read(folder, name, data.replace(old, new)), read(folder, name, data))
    assert not caplog.records


def test_an_off_file_may_mix_pentagons_and_triangles(folder):
    assert read(folder, *SAMPLES[6]).tolist() == [0, 0, 0, 2, 2, 0, 2.5 + 2]
