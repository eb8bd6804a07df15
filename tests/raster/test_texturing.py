"""Textures in the GBuffer against NumPy: colour spaces, wrapping, mip chains and alpha."""

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from kernels.raster.packing import CUT_OUT
from sandbox import Camera, Material, Mesh, Scene, Texture
from tests.oracles import affine, placed
from tests.raster.drawing import HALVES, SQUARE, SQUARE_UVS, card, gbuffer, sight_lines, visible

MODES = {"repeat": "wrap", "clamp": "edge", "mirror": "symmetric"}


def decode(encoded):
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def encode(linear):
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def noise(height, width, channels=3):
    return np.random.default_rng(0).integers(256, size=(height, width, channels), dtype=np.uint8)


def pixel_uvs(side):
    return (np.mgrid[:side, :side][::-1] + 0.5) / side


def look_up(image, u, v, wrap=("repeat", "repeat"), order=1):
    """Bilinear or nearest, in an image laid out four times further on each side."""
    height, width = image.shape[:2]
    image = np.pad(image, ((0, 0), (4 * width, 4 * width), (0, 0)), MODES[wrap[0]])
    image = np.pad(image, ((4 * height, 4 * height), (0, 0), (0, 0)), MODES[wrap[1]])
    places = (v + 4) * height - 0.5, (u + 4) * width - 0.5
    return np.dstack([map_coordinates(plane, places, order=order) for plane in np.moveaxis(image, -1, 0)])


def halve(image):
    """The next level, by area: repeat each texel until both sizes divide the whole."""
    for axis in (0, 1):
        new = max(image.shape[axis] // 2, 1)
        image = np.stack([run.mean(axis) for run in np.split(image.repeat(new, axis), new, axis)], axis)
    return image


def glow(texture, side, uvs=SQUARE_UVS):
    """A colour texture as the GBuffer's most exact channel has it."""
    return gbuffer(Scene(card(uvs=uvs, emission=1, emission_texture=texture)), size=(side, side)).emission


def test_each_slot_reads_one_image_in_its_own_colour_space():
    pixels = np.stack([np.roll(np.arange(256, dtype=np.uint8), 85 * k) for k in range(3)], -1).reshape(
        16, 16, 3
    )
    slots = dict.fromkeys(("diffuse", "emission", "metal_rough", "occlusion"), Texture(pixels))
    factors = {
        "diffuse": (1, 0.5, 1),
        "emission": 8,
        "roughness": 0.5,
        "metallic": 1,
        "occlusion_strength": 0.5,
    }
    mesh = card(**factors, **{f"{slot}_texture": texture for slot, texture in slots.items()})
    seen, values = gbuffer(Scene(mesh), size=(16, 16)), pixels / 255
    np.testing.assert_allclose(np.sqrt(seen.albedo), np.sqrt(decode(values) * (1, 0.5, 1)), atol=0.55 / 1023)
    np.testing.assert_allclose(seen.emission, 8 * decode(values), atol=2e-4)
    np.testing.assert_allclose(seen.roughness, values[..., 1] / 2, atol=0.55 / 1023)
    np.testing.assert_allclose(seen.metallic, values[..., 2], atol=0.55 / 255)
    np.testing.assert_allclose(seen.occlusion, 0.5 + values[..., 0] / 2, atol=0.55 / 127)


@pytest.mark.parametrize("across", MODES)
@pytest.mark.parametrize("down", MODES)
@pytest.mark.parametrize("nearest", [False, True], ids=["bilinear", "nearest"])
def test_wrap_modes(across, down, nearest):
    pixels, (u, v) = noise(3, 5), 5 * pixel_uvs(64) - 2.2001
    seen = glow(Texture(pixels, wrap=(across, down), nearest=nearest), 64, 5 * SQUARE_UVS - 2.2001)
    expected = look_up(decode(pixels / 255), u, v, (across, down), order=0 if nearest else 1)
    np.testing.assert_allclose(seen, expected, atol=5e-5)


def test_a_uv_transform():
    pixels, matrix, (u, v) = noise(4, 6), np.array([(1.2, -0.7, 0.3), (0.4, 0.9, -1.1)]), pixel_uvs(48)
    expected = look_up(decode(pixels / 255), *np.tensordot(matrix, [u, v, np.ones_like(u)], 1))
    np.testing.assert_allclose(glow(Texture(pixels, uv_transform=matrix), 48), expected, atol=5e-5)


def test_textures_that_share_pixels_keep_their_own_settings():
    pixels = noise(4, 4, 4)
    textures = [Texture(noise(3, 7)), Texture(pixels), Texture(pixels, uv_transform=(-1, 0, 1, 0, 1, 0))]
    materials = [Material(emission=1, emission_texture=texture) for texture in textures]
    seen = gbuffer(Scene(Mesh(SQUARE, HALVES, materials, [1, 2], uvs=SQUARE_UVS)), size=(4, 4)).emission
    image = decode(pixels[..., :3] / 255)
    np.testing.assert_allclose(seen[3, 1:], image[3, 1:], atol=5e-5)
    np.testing.assert_allclose(seen[0, :3], image[0, :0:-1], atol=5e-5)


@pytest.mark.parametrize("shape", [(64, 64), (16, 128), (37, 51), (100, 7), (1, 33)])
def test_each_mip_level_is_an_average_in_linear_light(shape):
    """Pixels as wide as 2^level texels see that level, and those in between a blend of two."""
    y, x = np.mgrid[: shape[0], : shape[1]]
    pixels = np.uint8(noise(*shape) * (0.6 + 0.4 * np.sin(5 * x / shape[1] + 4 * y / shape[0]))[..., None])
    chain = [decode(pixels / 255)]
    while chain[-1].size > 3:
        chain.append(halve(chain[-1]))
    for level in np.arange(0.5, len(chain) + 1, 0.5):
        repeats = 16 * 2**level / np.sqrt(shape[0] * shape[1])
        u, v = (repeats * pixel_uvs(16)) % 1
        taps = [look_up(chain[min(int(tap(level)), len(chain) - 1)], u, v) for tap in (np.floor, np.ceil)]
        seen = glow(Texture(pixels, uv_transform=(repeats, 0, 0, 0, repeats, 0)), 16)
        # Each level is rounded to a byte, and made from the one above.
        limit = (0.5 * min(np.ceil(level), 3) + 0.05) / 255
        np.testing.assert_allclose(
            encode(seen), encode(np.mean(taps, axis=0)), atol=limit, err_msg=str(level)
        )


CHECKS = Texture(np.uint8(255 * (np.indices((64, 64)).sum(axis=0) % 2)))


@pytest.mark.parametrize("shared", [False, True], ids=["baked", "instanced"])
@pytest.mark.parametrize("scale", [0.1, 1, 10])
def test_the_mip_level_follows_the_size_on_screen(shared, scale):
    scene = placed(card(diffuse_texture=CHECKS), affine(scale), shared)
    camera = Camera((0, 0, scale), (0, 0, 0), 90)
    np.testing.assert_allclose(
        gbuffer(scene, camera, (64, 64)).albedo, CHECKS.pixels[..., :3] / 255, atol=1e-3
    )
    np.testing.assert_allclose(gbuffer(scene, camera, (32, 32)).albedo, 0.5, atol=5e-3)


@pytest.mark.parametrize("jitter", [(0, 0), (0.31, -0.17), (-0.45, 0.4)])
def test_a_chequered_floor_does_not_shimmer_in_the_distance(jitter):
    floor = Mesh(
        200 * SQUARE[:, (0, 2, 1)], HALVES, Material(diffuse=1, diffuse_texture=CHECKS), uvs=50 * SQUARE_UVS
    )
    seen = gbuffer(Scene(floor), Camera((0, 1.7, 0), (3, 0, -9), 50), (160, 120), jitter)
    assert np.ptp(seen.albedo[(seen.mask > 0) & (seen.depth < 4)]) > 0.5
    assert (seen.depth > 20).sum() > 1000
    np.testing.assert_allclose(seen.albedo[seen.depth > 20], 0.5, atol=5e-3)


@pytest.mark.parametrize("cutoff", [0.2, 0.5, 0.7])
@pytest.mark.parametrize("size", [(48, 48), (300, 200)])
def test_an_alpha_mask_is_the_product_of_all_its_sources(cutoff, size):
    camera, colour, opacity = Camera((0.3, -1.3, 0.8), (0, -0.3, 0), 60), noise(5, 4, 4), noise(3, 3, 1) | 128
    colours = np.column_stack([np.ones((4, 3)), 0.9 + 0.1 * SQUARE[:, 0]])
    maps = {"diffuse_texture": Texture(colour), "opacity_texture": Texture(opacity)}
    leaf = card(colours=colours, alpha_mode="mask", alpha_cutoff=cutoff, opacity=0.95, **maps)
    scene = Scene([leaf, card()], transforms=[affine(), affine(9, (0, 0, -0.1))])
    lines = sight_lines(camera, size)
    x, y, _ = np.moveaxis(camera.eye - 0.8 / lines[..., 2:] * lines, -1, 0)
    u, v = np.clip([(1 + x) / 2, (1 - y) / 2], -1, 2)
    alpha = (
        0.95 * (0.9 + 0.1 * x) * look_up(colour / 255, u, v)[..., 3] * look_up(opacity / 255, u, v)[..., 0]
    )
    sure = (np.maximum(abs(x), abs(y)) < 0.999) & (np.abs(alpha - cutoff) > 1e-4)
    assert 0 < (alpha > cutoff)[sure].mean() < 1
    np.testing.assert_array_equal(visible(scene, camera, size)[0][sure], np.where(alpha > cutoff, 0, 1)[sure])
    cut_out = gbuffer(scene, camera, size).mask.astype(int) & CUT_OUT
    np.testing.assert_array_equal(cut_out[sure] > 0, (alpha > cutoff)[sure])


def test_distant_leaves_keep_their_cover_and_their_colour():
    solid = np.random.default_rng(1).random((512, 512, 1)) < 0.3
    pixels = np.where(solid, (0, 255, 0, 255), (255, 0, 255, 0)).astype(np.uint8)
    seen = gbuffer(
        Scene(card(alpha_mode="mask", diffuse_texture=Texture(pixels, nearest=True))), size=(61, 61)
    )
    assert (seen.mask > 0).mean() == pytest.approx(0.3, abs=0.03)
    assert np.abs(seen.albedo[seen.mask > 0] - (0, 1, 0)).max() < 0.01


def test_an_opaque_material_ignores_alpha():
    seen = gbuffer(Scene(card(opacity=0, diffuse_texture=Texture(np.array([[(255, 255, 255, 0)]])))))
    np.testing.assert_allclose(seen.albedo, 1, atol=1e-6)


@pytest.mark.parametrize("opacity", [0, 0.1, 0.6, 1])
@pytest.mark.parametrize("shared", [False, True], ids=["baked", "instanced"])
def test_blended_layers_each_keep_their_share_of_samples(opacity, shared):
    meshes = [card(alpha_mode="blend", opacity=opacity) for _ in range(3)]
    transforms = [affine(9, (0, 0, -k)) for k in range(3)]
    scene = Scene(meshes, [0, 0, 0] if shared else [0, 1, 2], transforms)
    first, again, other = (visible(scene, size=(128, 128), seed=seed)[0] for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    shares = [((first == layer).mean(), opacity * (1 - opacity) ** layer) for layer in range(3)]
    shares.append((((first == 0) & (other == 0)).mean(), opacity**2))  # seeds are independent
    for share, expected in shares:
        assert share == pytest.approx(expected, abs=4 * np.sqrt(expected * (1 - expected)) / 128)
