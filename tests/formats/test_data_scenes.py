"""The scenes in data/, and the scripts that write them."""

from pathlib import Path

import numpy as np
import pytest
from gltf_builder import world_triangles
from scipy.spatial import KDTree

from data.generators import cornell, courtyard
from sandbox.formats import load
from sandbox.worlds.shapes import unit

DATA = Path(__file__).parents[2] / "data"

pytestmark = pytest.mark.filterwarnings("error")


def test_the_cornell_box_is_what_its_script_writes():
    for name, text in cornell.files().items():
        assert (DATA / name).read_text() == text


def test_the_courtyard_is_what_its_script_writes(tmp_path):
    """Not byte for byte: image encoders differ between versions."""
    (tmp_path / "fresh.glb").write_bytes(courtyard.encode())
    fresh, kept = load(tmp_path / "fresh.glb"), load(DATA / "courtyard.glb")
    assert np.allclose(world_triangles(fresh), world_triangles(kept), atol=1e-4)
    assert [(m.name, m.diffuse) for m in fresh.materials] == [(m.name, m.diffuse) for m in kept.materials]
    assert np.allclose(kept.cameras[0].axes(), courtyard.CAMERA.axes(), atol=1e-5)
    assert (DATA / "courtyard.glb").stat().st_size < 600_000


@pytest.mark.parametrize("name", ["cornell.obj", "courtyard.glb"])
def test_no_face_lies_on_another(name):
    """Such faces flicker, and renderers disagree about which one is hit."""
    triangles = world_triangles(load(DATA / name))
    edges = np.roll(triangles, -1, axis=1) - triangles
    normals = unit(np.cross(edges[:, 0], edges[:, 1]))
    inwards = unit(np.cross(normals[:, None], edges))
    normals *= np.sign(normals @ (0.31, 0.57, 0.76))[:, None]  # back to back counts too
    planes = np.c_[normals, (normals * triangles[:, 0]).sum(axis=1)]
    a, b = KDTree(planes).query_pairs(1e-4, output_type="ndarray").T
    for _ in range(2):  # keep the pairs that no edge of either triangle separates
        depths = inwards[a] @ triangles[b].transpose(0, 2, 1) - (inwards * triangles).sum(axis=2)[a, :, None]
        touching = (depths.max(axis=2) > 1e-4).all(axis=1)
        a, b = b[touching], a[touching]
    assert not len(a), triangles[a].mean(axis=1)
