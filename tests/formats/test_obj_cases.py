"""Small files as exporters and people save them, and other people's public files."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest

from sandbox.errors import InputError, SceneWarning
from sandbox.formats import load
from sandbox.scene.describe import describe
from sandbox.scene.scene import Scene

CASES = sorted(path.parent for path in (Path(__file__).parent / "obj-cases").glob("*/expected.json"))


def stated(material, folder):
    """The material in the terms of expected.json. Material has no index of refraction."""
    values = {
        key: getattr(material, key)
        for key in ("diffuse", "emission", "specular", "roughness", "metallic", "opacity")
    }
    values["shininess"] = 2 / material.roughness**4 - 2
    for key in ("diffuse_texture", "opacity_texture"):
        if texture := getattr(material, key):
            values[key] = Path(texture.name).relative_to(folder).as_posix()
            scale_u, _, shift_u, _, scale_v, shift_v = texture.uv_transform
            values["texture_scale"] = [scale_u, scale_v]
            values["texture_offset"] = [shift_u, 1 - scale_v - shift_v]
    return values


def test_the_cases_are_there():
    assert len(CASES) >= 40


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_case(folder):
    expected = json.loads((folder / "expected.json").read_text())
    if "error" in expected:
        with pytest.raises(InputError) as refusal:
            load(folder / expected["file"])
        assert all(part in str(refusal.value) for part in expected["error"]), refusal.value
        return
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        scene = load(folder / expected["file"])
    assert [warning.category for warning in caught] == [SceneWarning] * ("warning" in expected)
    assert all(part in str(caught[0].message) for part in expected.get("warning", []))

    info = describe(scene)
    assert info["triangles"] == expected["triangles"]
    assert info["area"] == pytest.approx(expected["area"])
    if "meshes" in expected:
        areas = {mesh.name: describe(Scene(mesh))["area"] for mesh in scene.meshes}
        assert areas == pytest.approx(expected["meshes"])
    if "vertex_colours" in expected:
        assert scene.meshes[0].colours[:, :3] == pytest.approx(np.array(expected["vertex_colours"]))
    materials = {material.name: material for material in scene.materials}
    assert set(materials) - {"default"} == set(expected.get("materials", {}))
    for name, wanted in expected.get("materials", {}).items():
        got = info["materials"][name] | stated(materials[name], folder)
        for key in wanted.keys() - {"ior"}:
            assert got[key] == pytest.approx(wanted[key]), key


@pytest.mark.filterwarnings("ignore::sandbox.errors.SceneWarning")
def test_public_files_keep_every_face_and_its_area(assets):
    paths = sorted((assets / "formats/obj-public").glob("*.obj"))
    assert len(paths) > 30
    for path in paths:
        rows = [line.split() for line in path.read_text().splitlines() if line.strip()]
        points, faces = [], []
        for keyword, *words in rows:
            if keyword == "v":
                points.append([float(word) for word in words[:3]])
            elif keyword == "f":
                indices = [int(word.split("/")[0]) for word in words]
                faces.append(np.array([points[index - (index > 0)] for index in indices]))
        if not faces:
            with pytest.raises(InputError, match="no faces"):
                load(path)
            continue
        polygons = [face - face[0] for face in faces]
        area = sum(np.linalg.norm(np.cross(p, np.roll(p, -1, 0)).sum(0)) / 2 for p in polygons)
        info = describe(load(path))
        assert info["triangles"] == sum(len(face) - 2 for face in faces), path
        flat = all(np.linalg.matrix_rank(p, rtol=1e-4) < 3 for p in polygons)
        assert info["area"] == pytest.approx(area, rel=1e-6 if flat else 0.02), path


def corners(scene):
    """(t, 3, 3), in world space."""
    placed = zip(scene.instance_mesh, scene.transforms, strict=True)
    return np.concatenate(
        [scene.meshes[i].positions[scene.meshes[i].triangles] @ m[:3, :3].T + m[:3, 3] for i, m in placed]
    )


@pytest.mark.filterwarnings("ignore::sandbox.errors.SceneWarning")
def test_cornell_boxes_have_the_triangles_of_their_glb(assets):
    spatial = pytest.importorskip("scipy.spatial")
    paths = sorted((assets / "scenes/interior/cornell").glob("*.glb"))
    assert len(paths) == 10
    for path in paths:
        ours, theirs = (corners(load(path.with_suffix(suffix))) for suffix in (".obj", ".glb"))
        assert len(ours) == len(theirs), path
        keys = [np.c_[t.mean(1), np.cross(t[:, 1] - t[:, 0], t[:, 2] - t[:, 0])] for t in (ours, theirs)]
        assert spatial.KDTree(keys[0]).query(keys[1])[0].max() < 1e-5, path


def test_real_scenes_share_textures_and_mask_their_leaves(assets):
    empire = load(assets / "scenes/outdoor/lost_empire/lost_empire.obj")
    assert (empire.triangle_count, len(empire.meshes)) == (224998, 45)
    assert len({id(material.diffuse_texture.pixels) for material in empire.materials}) == 2
    assert sum(material.alpha_mode == "mask" for material in empire.materials) == 14
    pine = load(assets / "scenes/vegetation/scrub_pine/scrubPine.obj")
    assert {m.name: m.alpha_mode for m in pine.materials} == {"SoftPineBark": "opaque", "SoftPine2": "mask"}
