"""The public sample files and the real scenes."""

import numpy as np
import pytest
import trimesh
from gltf_builder import world_triangles

from sandbox.errors import InputError
from sandbox.formats.gltf import read_gltf

pytestmark = pytest.mark.filterwarnings("ignore::sandbox.errors.SceneWarning")

REFUSED = {"IridescenceSuzanne.glb": "KHR_materials_iridescence"}


def sample(assets, name):
    return read_gltf(next(assets.rglob(name)))


def test_every_file_loads_or_is_refused_by_name(assets):
    paths = [*assets.rglob("*.gltf"), *assets.rglob("*.glb")]
    assert paths
    for path in paths:
        if extension := REFUSED.get(path.name):
            with pytest.raises(InputError, match=extension):
                read_gltf(path)
        else:
            assert read_gltf(path).meshes


def summary(triangles):
    """Figures that do not depend on the order of triangles or of their corners."""
    a, b, c = triangles.transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    points = triangles.reshape(-1, 3)
    return [len(triangles), areas.sum(), *points.min(0), *points.max(0), *points.mean(0), *points.std(0)]


@pytest.mark.parametrize(
    "name",
    ["BoxInterleaved.glb", "OrientationTest.glb", "NegativeScaleTest.glb", "ToyCar.glb", "conference.glb"],
)
def test_geometry_agrees_with_trimesh(assets, name):
    theirs = trimesh.load_scene(next(assets.rglob(name)), skip_materials=True).triangles
    assert np.allclose(summary(world_triangles(sample(assets, name))), summary(theirs), atol=1e-6)


def test_a_quantised_file_matches_its_original(assets):
    quantised, plain = (sample(assets, f"OrientationTest{kind}.glb") for kind in ("-quantized", ""))
    assert np.allclose(quantised.bounds, plain.bounds, atol=0.01)


def test_a_rigged_figure_stands_on_the_ground(assets):
    low, high = sample(assets, "RiggedFigure.glb").bounds
    assert low[1] == pytest.approx(0, abs=0.01) and (high - low).argmax() == 1


def test_the_rotated_arrow_points_at_the_marker_for_correct(assets):
    scene = sample(assets, "TextureTransformTest.gltf")
    names = list(scene.instance_names)
    quad, marker = names.index("Rotation"), names.index("Rotation - Correct")
    mesh = scene.meshes[scene.instance_mesh[quad]]
    on_quad = np.linalg.solve(scene.transforms[quad], scene.transforms[marker][:, 3])
    to_uv = np.linalg.lstsq(np.c_[mesh.positions[:, :2], np.ones(4)], mesh.uvs, rcond=None)[0]
    uv = [*on_quad[:2], 1] @ to_uv
    u, v = np.reshape(mesh.materials[0].diffuse_texture.uv_transform, (2, 3)) @ [*uv, 1]
    assert np.degrees(np.arctan2(v, u)) == pytest.approx(45, abs=5)  # the arrow lies on the image's diagonal


def test_the_cornell_boxes_have_a_mirror_and_glass(assets):
    names = ("CornellBox-Mirror.glb", "CornellBox-Water.glb")
    materials = {material.name: material for name in names for material in sample(assets, name).materials}
    for name, expected in {
        "tallBox": (1, 0),
        "leftSphere": (1, 0),
        "rightSphere": (0, 1),
        "water": (0, 1),
    }.items():
        assert (materials[name].metallic, materials[name].transmission, materials[name].roughness) == (
            *expected,
            0,
        )
