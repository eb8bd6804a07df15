"""The OBJ reader against a line-by-line oracle, and its geometry rules one by one."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox.errors import InputError, SceneWarning
from sandbox.formats import load, obj_text
from sandbox.formats.polygons import triangulate

QUICK = settings(max_examples=80, deadline=None, derandomize=True, database=None)
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
ROOF = "v 0 0 0\nv 0 0 1\nv 0 0 2\nv 1 1 0\nv 1 1 1\nv 2 0 0\nv 2 0 1\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("obj") / "scene.obj"
    path.with_name("m.mtl").write_text("newmtl a\nnewmtl b\n")

    def read(text, block_size=obj_text.BLOCK_SIZE):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        with mock.patch.object(obj_text, "BLOCK_SIZE", block_size):
            return load(path)

    return read


def oracle(statements):
    """For each mesh, its name and its triangles' material names and corners (position, uv, normal)."""
    tables, meshes = {"v": [], "vt": [], "vn": []}, {}
    name, group, material = "", "", "default"
    for keyword, *words in statements:
        if keyword in tables:
            tables[keyword].append([float(word) for word in words])
        elif keyword == "o":
            name, group = words[0], ""
        elif keyword == "g":
            group = words[0]
        elif keyword == "usemtl":
            material = words[0]
        elif keyword == "f":
            corners = []
            for word in words:
                v, vt, vn = (
                    table[int(index) - (int(index) > 0)] if index else None
                    for table, index in zip(tables.values(), (word + "//").split("/"), strict=False)
                )
                uv = [vt[0], 1 - (vt[1] if len(vt) > 1 else 0)] if vt else [0, 0]
                normal = np.divide(vn, np.linalg.norm(vn) or 1) if vn else [0, 0, 0]
                corners.append([*v[:3], *uv, *normal])
            meshes.setdefault((name, group), []).append((material, corners))
    return [(group or name or "scene", faces) for (name, group), faces in meshes.items()]


@st.composite
def obj_statements(draw):
    forms = draw(st.sampled_from([["%.6f"], ["%.3f", "%d", "%+.1f", "%d."], ["%r", "%e", "%.20f", "%G"]]))
    number = st.builds(lambda form, x: form % x, st.sampled_from(forms), st.floats(-1e6, 1e6))
    small = st.integers(-64, 64).map(lambda n: str(n / 16))
    values = {
        "v": st.lists(number, min_size=3, max_size=4),
        "vt": st.lists(small, min_size=1, max_size=3),
        "vn": st.lists(small, min_size=3, max_size=3),
    }
    counts, statements = dict.fromkeys(values, 0), [["mtllib", "m.mtl"]]
    middle = draw(st.lists(st.sampled_from("v v vt vn f f f o g usemtl l".split()), max_size=25))
    for keyword in ["v", "vt", "vn", "v", *middle, "f"]:
        if keyword in values:
            words = draw(values[keyword])
            counts[keyword] += 1
        elif keyword == "f":
            words = []
            for _ in range(3):
                form = draw(
                    st.sampled_from(["{0}", "{0}/{1}", "{0}//{2}", "{0}/{1}/{2}", "{0}//", "{0}/{1}/"])
                )
                words.append(form.format(*(draw(st.integers(-n, n - 1)) or n for n in counts.values())))
        else:
            words = [draw(st.sampled_from("ab"))]
        statements.append([keyword, *words])
    return statements


@QUICK
@given(obj_statements(), st.integers(0, 2**32), st.sampled_from([1, 20, 150, 10000]))
def test_any_layout_and_block_size_reads_as_the_oracle(read, statements, seed, block_size):
    pick = np.random.default_rng(seed).choice
    text = "".join(
        pick(["", "", " \t", "\n", "# f 1 2 3 \\\n"])
        + pick([" ", " ", "\t", "  ", " \\\n"]).join(words)
        + pick(["\n", "\n", " \n", " # é\n"])
        for words in statements
    )
    scene = read(text.rstrip().replace("\n", pick(["\n", "\r\n", "\r"])), block_size)
    for mesh, (name, faces) in zip(scene.meshes, oracle(statements), strict=True):
        wanted = np.array([corners for _, corners in faces])
        ids = [0] * len(faces) if mesh.material_ids is None else mesh.material_ids
        assert mesh.name == name
        assert [mesh.materials[i].name for i in ids] == [material for material, _ in faces]
        assert np.array_equal(mesh.positions[mesh.triangles], wanted[..., :3])
        assert len(np.unique(mesh.triangles)) == len(mesh.positions)
        for got, columns in ((mesh.uvs, wanted[..., 3:5]), (mesh.normals, wanted[..., 5:])):
            assert np.allclose(0 if got is None else got[mesh.triangles], columns, atol=1e-3)


@QUICK
@given(
    st.sampled_from(["v 1 2 {}", "vn {} 0 1", "f 1 2 {}", "f 1/{} 2 3"]), st.text("012.-+/e,x", max_size=5)
)
def test_a_damaged_word_is_read_as_python_reads_it_or_refused_by_line(read, form, word):
    text = f"{TRIANGLE}vt 0 \\\n0\n{form.format(word)}\nf -1 1 2\n"
    try:
        mesh = read(text, block_size=30).meshes[0]
    except InputError as error:
        assert "scene.obj, line 6:" in str(error)
    else:
        if form.startswith("v "):
            assert mesh.positions[mesh.triangles[0, 0], 2] == float(word)
        else:
            assert len(mesh.triangles) == 1 + form.startswith("f")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        *[(f"v 0 0 {word}", "is not a number") for word in ("1.2.3", ".-2", "-", ".", "1-2", "0,5", "1e")],
        *[(f"f 1 2 {word}", "is not a face's corner") for word in ("3.0", "/3", "3/1/1/1", "-", "3///")],
        ("v 1 2", "at least 3 numbers"),
        ("v 1 2 1e999", "not finite"),
        ("f 0 1 2", "count from 1"),
        ("f 1 2 -4", "index -4 is out of range"),
        ("f 1 2 4294967297", "out of range"),
        ("f 1 2 99999999999999999999999", "out of range"),
        ("f 1/2 2/1 3/1\nvt 0 0", "texture coordinate index 2"),
        ("v1 2 3", "not an OBJ statement"),
        ("\0\0\0", "binary or UTF-16"),
    ],
)
def test_refusals_name_the_line_and_cause(read, line, cause):
    with pytest.raises(InputError, match=f"scene.obj, line 4: .*{cause}"):
        read(f"{TRIANGLE}{line}\nf 1 2 3\n")


@QUICK
@given(st.lists(st.integers(4, 14), min_size=1, max_size=4), st.integers(0, 2**32))
def test_polygons_keep_their_area_and_winding(sizes, seed):
    rng = np.random.default_rng(seed)
    polygons = []
    for size in sizes:
        angles = (np.arange(size) + rng.uniform(0, 0.9, size)) * 2 * np.pi / size
        flat = np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(0.1, 1, (size, 1))
        polygons.append(flat @ rng.normal(size=(2, 3)))
    points = np.concatenate(polygons)
    triangles = triangulate(points + 5e6, np.arange(len(points)), np.array(sizes))
    a, b, c = points[triangles.T]
    pieces = np.split(np.cross(b - a, c - a), np.cumsum(np.subtract(sizes, 2))[:-1])
    for polygon, areas in zip(polygons, pieces, strict=True):
        whole = np.cross(polygon, np.roll(polygon, -1, 0)).sum(0)
        assert areas.sum(0) == pytest.approx(whole)
        assert np.linalg.norm(areas, axis=1).sum() == pytest.approx(np.linalg.norm(whole))


@pytest.mark.parametrize(
    ("left", "right", "ridge_x"),
    [("s 1", "", {0}), ("s 1", "s 2", {-0.71, 0.71}), ("s 1\ng a", "g b", {0})],
)
def test_smoothing_groups_share_normals_only_within_a_group(read, left, right, ridge_x):
    scene = read(f"{ROOF}{left}\nf 1 2 5 4\n{right}\nf 4 5 7 6\n")
    ridge = np.concatenate([mesh.normals[mesh.positions[:, 1] == 1] for mesh in scene.meshes])
    assert set(ridge[:, 0].astype(float).round(2)) == ridge_x
    assert (ridge[:, 1] > 0.7).all()


def test_faces_are_flat_outside_smoothing_groups_and_the_files_normals_win(read):
    assert read(f"{ROOF}s off\nf 1 2 5 4\ns 0\nf 4 5 7 6\n").meshes[0].normals is None
    mesh = read(f"{TRIANGLE}vn 2 0 0\nf 1 2 3\ns 1\nf 1//1 2 3\n").meshes[0]
    assert mesh.normals[mesh.triangles].tolist() == [[[0, 0, 0]] * 3, [[1, 0, 0], [0, 0, 1], [0, 0, 1]]]


def test_a_nan_normal_is_flat(read):
    assert not read(f"{TRIANGLE}vn nan nan nan\nf 1//1 2//1 3//1\n").meshes[0].normals.any()


def test_indices_of_normals_that_were_stripped_are_ignored(read):
    with pytest.warns(SceneWarning, match="line 4: normal index"):
        assert read(f"{TRIANGLE}f 1//1 2//2 3//3\n").meshes[0].normals is None


def test_faces_may_precede_their_vertices(read):
    assert read(f"f 1 2 3\n{TRIANGLE}").bounds.tolist() == [[0, 0, 0], [1, 1, 0]]


def test_free_form_surfaces_and_unknown_statements_are_reported(read):
    with pytest.warns(SceneWarning) as caught:
        read(f"{TRIANGLE}f 1 2 3\ncstype bezier\nend\nvx 1\n")
    assert ["line 5: free-form" in str(caught[0].message), "'vx'" in str(caught[1].message)] == [True, True]


@pytest.mark.parametrize("colour", ["1 0.5 0", "255 127.5 0"])
def test_vertex_colours_are_srgb_and_become_the_albedo(read, colour):
    mesh = read(f"v 0 0 0 {colour}\nv 1 0 0\nv 0 1 0 {colour}\nf 1 2 3\n").meshes[0]
    assert mesh.colours[:2] == pytest.approx(np.array([[1, 0.214, 0, 1], [1, 1, 1, 1]]), abs=1e-3)
    assert mesh.materials[0].diffuse == (1, 1, 1)
