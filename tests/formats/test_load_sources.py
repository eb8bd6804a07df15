"""`load`: its options, its refusals, and what it reads through trimesh."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from sandbox.errors import InputError, SceneWarning
from sandbox.formats import SUFFIXES, load
from sandbox.scene.describe import describe

OBJ = "v 0 0 0\nv 1 0 0\nv 0 2 3\nf 1 2 3\n"
EXPORTS = {
    "binary.ply": {"file_type": "ply"},
    "text.ply": {"file_type": "ply", "encoding": "ascii"},
    "binary.stl": {"file_type": "stl"},
    "text.stl": {"file_type": "stl_ascii"},
    "text.off": {"file_type": "off"},
}


def box():
    return trimesh.creation.box((1, 2, 3))


def exported(name):
    data = box().export(**EXPORTS[name])
    return data if isinstance(data, bytes) else data.encode()


def test_up_and_scale(tmp_path):
    (tmp_path / "A.OBJ").write_text(OBJ)
    assert load(str(tmp_path / "A.OBJ"), up="z", scale=2).bounds.tolist() == [[0, 0, -4], [2, 6, 0]]


@pytest.mark.parametrize("option", [{"up": "x"}, {"scale": 0}, {"scale": -1}, {"scale": np.nan}])
def test_bad_options_are_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        load(box(), **option)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"<html>404</html>\n", ""),
        (bytes(range(256)), ""),
    ],
)
def test_unusable_files_are_named(tmp_path, suffix, content, cause):
    path = tmp_path / f"model{suffix}"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=f"model{suffix}.*{cause}"):
        load(path)


def test_other_sources_are_refused(tmp_path):
    (tmp_path / "model.fbx").write_text(OBJ)
    for source, cause in [
        (tmp_path, "directory"),
        (tmp_path / "model.fbx", "unknown suffix '.fbx'"),
        ([1, 2], "cannot load a list"),
        (trimesh.PointCloud(np.eye(3)), "point cloud"),
        (trimesh.Trimesh(), "no triangles"),
        (trimesh.Scene(), "no triangles"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(source)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe.obj")
    with pytest.raises(InputError, match="not a regular file"):
        load(tmp_path / "pipe.obj")


def test_an_obj_needs_neither_trimesh_nor_taichi(tmp_path):
    (tmp_path / "a.obj").write_text(OBJ)
    code = "import sys, sandbox.formats as f; f.load(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, tmp_path / "a.obj"]
    modules = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True).split()
    assert not {"trimesh", "taichi"} & set(modules)


@pytest.mark.parametrize("name", EXPORTS)
def test_files_without_normals_are_flat(tmp_path, name):
    (tmp_path / name).write_bytes(exported(name))
    scene = load(tmp_path / name)
    info = describe(scene)
    assert (info["triangles"], info["area"], info["bounds"][1]) == (12, 22, [0.5, 1, 1.5])
    assert scene.meshes[0].normals is None and scene.meshes[0].colours is None


@pytest.mark.parametrize("name", EXPORTS)
def test_a_cut_file_is_refused_wherever_it_was_cut(tmp_path, name):
    data = exported(name).rstrip() if "text" in name else exported(name)
    for length in [*range(1, len(data) - 12, 29), len(data) - 2]:
        (tmp_path / name).write_bytes(data[:length])
        with pytest.raises(InputError, match=name):
            load(tmp_path / name)


@pytest.mark.parametrize("name", [name for name in EXPORTS if "text" in name])
def test_text_files_from_windows(tmp_path, name):
    (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + exported(name).replace(b"\n", b"\r\n"))
    assert describe(load(tmp_path / name))["area"] == 22


PLY_HEADER = (
    "ply\nformat {} 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
    "element face {}\nproperty list uchar int vertex_indices\nend_header\n"
)
DART = [[0, 0, 0], [2, 1, 0], [4, 0, 0], [2, 3, 0]]


def write_polygons(path, faces):
    if "binary" in path.name:
        body = b"".join(bytes([len(face)]) + np.array(face, "<i4").tobytes() for face in faces)
        header = PLY_HEADER.format("binary_little_endian", len(faces))
        path.write_bytes(header.encode() + np.array(DART, "<f4").tobytes() + body)
    else:
        header = (
            PLY_HEADER.format("ascii", len(faces)) if path.suffix == ".ply" else f"OFF\n4 {len(faces)} 0\n"
        )
        rows = [*DART, *([len(face), *face] for face in faces)]
        path.write_text(header + "".join(" ".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("name", ["text.ply", "binary.ply", "text.off"])
def test_concave_polygons_and_bad_indices(tmp_path, name):
    for count in (1, 2):
        assert describe(load(write_polygons(tmp_path / name, [[0, 1, 2, 3]] * count)))["area"] == 4 * count
    for face in ([0, 1, 9], [0, 1, -1], [0, 1, 2, 9]):
        with pytest.raises(InputError, match=name):
            load(write_polygons(tmp_path / name, [face]))


def test_faces_of_different_sizes_are_read_from_text_only(tmp_path):
    faces = [[0, 1, 2], [0, 1, 2, 3]]
    for name in ("text.ply", "text.off"):
        assert describe(load(write_polygons(tmp_path / name, faces)))["area"] == 6
    with pytest.raises(InputError, match="different sizes"):
        load(write_polygons(tmp_path / "binary.ply", faces))


def test_ply_point_clouds_are_refused(tmp_path):
    trimesh.PointCloud(np.eye(3)).export(tmp_path / "scan.ply")
    with pytest.raises(InputError, match=r"scan\.ply.*point cloud"):
        load(tmp_path / "scan.ply")


@pytest.mark.parametrize("kind", ["vertex", "face"])
def test_ply_colours_and_normals(tmp_path, kind):
    source = box()
    colours = np.tile([0, 128, 0, 255], (8 if kind == "vertex" else 12, 1))
    colours[::2, 0] = 255
    setattr(source.visual, f"{kind}_colors", colours)
    source.export(tmp_path / "a.ply", vertex_normal=True)
    mesh = load(tmp_path / "a.ply").meshes[0]
    red = colours[source.faces, 0] if kind == "vertex" else colours[:, [0, 0, 0]]
    assert mesh.colours[mesh.triangles, 0] == pytest.approx(red / 255)
    assert mesh.colours[:, 1] == pytest.approx(0.216, abs=1e-3)
    assert mesh.normals[mesh.triangles] == pytest.approx(source.vertex_normals[source.faces], abs=1e-6)
    assert mesh.materials[0].diffuse == (1, 1, 1)


def test_ply_texture_with_a_seam(tmp_path):
    properties = "".join(f"property float {name}\n" for name in ("x", "y", "z", "nx", "ny", "nz"))
    (tmp_path / "a.ply").write_text(
        f"ply\nformat ascii 1.0\ncomment TextureFile skin.png\nelement vertex 3\n{properties}element face 2\n"
        "property list uchar int vertex_indices\nproperty list uchar float texcoord\nend_header\n"
        "1 0 0 1 0 0\n0 1 0 0 1 0\n0 0 1 0 0 1\n3 0 1 2 6 0 0 1 0 0 1\n3 2 1 0 6 1 1 1 0 0 0.25\n"
    )
    with pytest.warns(SceneWarning, match=r"skin\.png"):
        material = load(tmp_path / "a.ply").materials[0]
    assert (material.diffuse_texture, material.diffuse) == (None, (0.7, 0.7, 0.7))
    Image.new("RGB", (2, 2), "red").save(tmp_path / "skin.png")
    mesh = load(tmp_path / "a.ply").meshes[0]
    assert mesh.uvs[mesh.triangles[1]].tolist() == [[1, 0], [1, 1], [0, 0.75]]
    assert np.array_equal(mesh.normals, mesh.positions)
    assert mesh.materials[0].diffuse == (1, 1, 1)
    assert mesh.materials[0].diffuse_texture.name.endswith("skin.png")


def test_a_trimesh_scene_keeps_its_instances_and_materials():
    source = box()
    material = trimesh.visual.material.PBRMaterial(
        name="paint", baseColorTexture=Image.new("RGB", (1, 1), "red"), roughnessFactor=0.3, metallicFactor=0
    )
    source.visual = trimesh.visual.TextureVisuals(uv=np.full((8, 2), 0.25), material=material)
    graph = trimesh.Scene({"box": source, "dust": trimesh.PointCloud(np.eye(3))})
    graph.graph.update("copy", matrix=trimesh.transformations.translation_matrix([9, 0, 0]), geometry="box")
    with pytest.warns(SceneWarning, match="dust"):
        scene = load(graph)
    assert (len(scene.meshes), set(scene.instance_names), scene.bounds[1, 0]) == (1, {"box", "copy"}, 9.5)
    (paint,) = scene.materials
    assert (paint.name, paint.roughness, paint.metallic) == ("paint", 0.3, 0)
    assert paint.diffuse_texture.pixels.tolist() == [[[255, 0, 0, 255]]]
    assert scene.meshes[0].uvs[0].tolist() == [0.25, 0.75]
    source.vertices *= 2  # the source is still the caller's own
    assert scene.meshes[0].positions.max() == 1.5
