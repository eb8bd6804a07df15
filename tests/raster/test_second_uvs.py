"""A texture that reads the second set of UVs gives what it would with that set as the first."""

import numpy as np
import pytest

from sandbox import Camera, Lighting, Material, Mesh, Renderer, Scene, Texture

CORNERS = np.array([[-1, 0, -1], [-1, 0, 1], [1, 0, 1], [1, 0, -1]], float)
TRIANGLES = [[0, 1, 2], [0, 2, 3]]
UVS = CORNERS[:, ::2] / 2 + 0.5
TURNED = UVS[:, ::-1] * (0.7, -1.3)
PIXELS = np.random.default_rng(0).integers(0, 256, (8, 8, 4), np.uint8)
SLOTS = {
    "diffuse": {"alpha_mode": "mask"},
    "opacity": {"alpha_mode": "mask"},
    "emission": {"emission": 3},
    "normal": {},
    "metal_rough": {"metallic": 1},
    "transmission": {"transmission": 1, "roughness": 0},
}


def render(slot, uv_set, frame, **uvs):
    """A card over a floor, which its shadow and its glow fall on."""
    material = Material(**{f"{slot}_texture": Texture(PIXELS, uv_set=uv_set)}, **SLOTS[slot])
    scene = Scene([Mesh(3 * CORNERS - (0, 1, 0), TRIANGLES), Mesh(CORNERS, TRIANGLES, material, **uvs)])
    renderer = Renderer(scene, Lighting(), size=(32, 32), spp=2, denoise=False, frame=frame)
    return renderer.render(Camera((0, 3, 3), (0, -0.5, 0))).linear


@pytest.mark.parametrize("frame", ["hybrid", "reference"])
@pytest.mark.parametrize("slot", SLOTS)
def test_each_slot_reads_the_set_that_its_texture_names(slot, frame):
    first, turned = (render(slot, 0, frame, uvs=uvs) for uvs in (UVS, TURNED))
    assert np.abs(first - turned).max() > 0.1
    np.testing.assert_array_equal(render(slot, 1, frame, uvs=UVS, second_uvs=TURNED), turned)
    np.testing.assert_array_equal(render(slot, 0, frame, uvs=UVS, second_uvs=TURNED), first)


def test_a_mesh_with_one_set_uses_that():
    expected = render("diffuse", 0, "hybrid", uvs=UVS)
    np.testing.assert_array_equal(render("diffuse", 1, "hybrid", uvs=UVS), expected)
    np.testing.assert_array_equal(render("diffuse", 1, "hybrid", second_uvs=UVS), expected)
