"""The scenes in data/, and the scripts that write them."""

from pathlib import Path

import numpy as np
import pytest
from gltf_builder import world_triangles

from data.generators import cornell, courtyard
from sandbox.formats import load
from tests.oracles import overlapping_faces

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
    assert overlapping_faces(world_triangles(load(DATA / name))).tolist() == []
