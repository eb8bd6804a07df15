import numpy as np
import pytest

import sandbox
from sandbox import Camera, InputError, Mesh, Scene, Texture
from tests.formats.test_images import dds
from tests.raster.drawing import HALVES, SQUARE, SQUARE_UVS, card, gbuffer
from tests.raster.test_texturing import decode, glow, halve, noise


@pytest.mark.parametrize(("wrap", "padding"), [("repeat", "wrap"), ("clamp", "edge")])
def test_sharpening_is_an_unsharp_mask_on_each_plain_level_but_the_first(wrap, padding):
    pixels = noise(32, 32)
    level, texture = decode(pixels / 255), Texture(pixels, wrap=wrap, sharpen=0.8)
    np.testing.assert_allclose(glow(texture, 32), level, atol=1e-3)
    for side in (16, 8):
        level = halve(level)
        p = np.pad(level, ((1, 1), (1, 1), (0, 0)), padding)
        sharp = level + 0.8 * (level - (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]) / 4)
        np.testing.assert_allclose(glow(texture, side), sharp.clip(0, 1), atol=0.015)
    with pytest.raises(InputError, match="sharpen must be between 0 and 1"):
        Texture(pixels, sharpen=2)


@pytest.mark.parametrize("sharpen", [0, 1])
def test_a_noisy_floor_does_not_shimmer_at_a_distance(sharpen):
    """Without mips, a shift of half a pixel would give each far pixel another texel altogether."""
    pixels = noise(256, 256)
    material = sandbox.Material(diffuse=1, diffuse_texture=Texture(pixels, sharpen=sharpen))
    scene = Scene(Mesh(200 * SQUARE[:, (0, 2, 1)], HALVES, material, uvs=50 * SQUARE_UVS))
    a, b = (gbuffer(scene, Camera((0, 1.7, 0), (3, 0, -9), 50), (160, 120), (j, j)) for j in (0, 0.5))
    far = (a.depth > 15) & (b.depth > 15)
    assert far.sum() > 1000
    assert (a.albedo - b.albedo)[far].std() < 0.1 * np.sqrt(2) * decode(pixels / 255).std()


def test_a_bc7_file_textures_a_loaded_scene(tmp_path):
    """Blocks of mode 6, whose 16 texels step from one colour to another."""
    ends = np.random.default_rng(0).integers(128, size=(3, 3, 3, 2))
    steps = np.array([0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64])[:, None]
    blocks, expected = b"", np.zeros((12, 12, 3))
    for y, x in np.ndindex(3, 3):
        bits = 1 << 6 | sum(int(end) << (7 + 7 * k) for k, end in enumerate([*ends[y, x].ravel(), 127, 127]))
        bits |= 3 << 63 | sum(k << (64 + 4 * k) for k in range(1, 16))
        blocks += bits.to_bytes(16, "little")
        first, last = 2 * ends[y, x].T + 1
        expected[4 * y : 4 * y + 4, 4 * x : 4 * x + 4].flat = (64 - steps) * first + steps * last + 32 >> 6
    (tmp_path / "a.dds").write_bytes(dds(99, blocks, 10, 10))  # its last blocks are cut short
    (tmp_path / "a.mtl").write_text("newmtl a\nKd 1 1 1\nmap_Kd a.dds\n")
    (tmp_path / "a.obj").write_text(
        "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
    )
    texture = sandbox.load(tmp_path / "a.obj").materials[0].diffuse_texture
    assert np.array_equal(texture.pixels[..., :3], expected[:10, :10])
    seen = gbuffer(Scene(card(diffuse_texture=texture)), size=(5, 5)).albedo
    np.testing.assert_allclose(seen, halve(decode(expected[:10, :10] / 255)), atol=8e-3)
