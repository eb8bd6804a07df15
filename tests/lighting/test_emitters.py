"""The sun, the lamp and glowing polygons over a floor, against closed forms."""

import numpy as np
import pytest
from light_scenes import (
    ALBEDO,
    DARK,
    FROM_ABOVE,
    blocks,
    both_frames,
    floor,
    floor_points,
    mean_colour,
    moved,
    placed,
    polygon_irradiance,
    quad,
    rectangle,
    render,
)

from sandbox import Camera, Lamp, Lighting, Material, Scene, Texture

GLOW = np.array([3.0, 5.0, 7.0])
PANEL = rectangle(-0.2, 1.0, -0.7, 0.1, 0.8)
QUARTERS = [rectangle(x, x + 0.6, z, z + 0.4, 0.8) for z in (-0.7, -0.3) for x in (-0.2, 0.4)]


def glowing(**more):
    return Material(diffuse=0, emission=GLOW, **more)


def assert_lit_by(scene, polygons, frame):
    """`polygons` are pairs of corners and radiance."""
    image = render(scene, FROM_ABOVE, DARK, frame=frame, bounces=0, spp=128)
    light = sum(polygon_irradiance(floor_points(), corners) * radiance for corners, radiance in polygons)
    expected = ALBEDO / np.pi * light
    np.testing.assert_allclose(mean_colour(image), mean_colour(expected), rtol=0.005)
    np.testing.assert_allclose(blocks(image, 8), blocks(expected, 8), rtol=0.03)


@both_frames
@pytest.mark.parametrize("sun", [(0, 1, 0), (3, 4, 0), (-1e-9, 1e-10, 1e-9), (0, -1, 1)])
def test_the_sun_follows_the_cosine_law(frame, sun):
    image = render(Scene(floor()), FROM_ABOVE, Lighting(sun, 7, sky=0), frame=frame, spp=1)
    expected = ALBEDO / np.pi * 7 * max(sun[1], 0) / np.linalg.norm(sun)
    np.testing.assert_allclose(image, np.broadcast_to(expected, image.shape), rtol=0.003)


@both_frames
def test_the_suns_shadow_falls_away_from_it(frame):
    scene = Scene([floor(), quad(rectangle(1, 2, 1, 2, 1), Material())])
    image = render(scene, FROM_ABOVE, Lighting((1, 1, 2), 1, sky=0), frame=frame, bounces=0, spp=4)
    x, _, z = floor_points().transpose(2, 0, 1)
    assert np.array_equal(image[..., 0] == 0, (x > 0) & (z < 0))


@both_frames
@pytest.mark.parametrize("radius", [0, 0.3])
@pytest.mark.parametrize("offset", [(0, 0, 0), (5e5, 300, -4e6)])
def test_a_lamp_follows_the_inverse_square_law(frame, radius, offset):
    position = np.array([0.3, 0.9, -0.2])
    scene = Scene(floor(), cameras=FROM_ABOVE).transformed(placed(offset))
    lighting = Lighting(sun_irradiance=0, sky=0, lamp=Lamp(position + offset, 2, radius))
    image = render(scene, scene.cameras[0], lighting, frame=frame)
    distances = np.linalg.norm(position - floor_points(), axis=2, keepdims=True)
    np.testing.assert_allclose(
        blocks(image, 4), blocks(ALBEDO / np.pi * 2 * 0.9 / distances**3, 4), rtol=0.01
    )


@both_frames
@pytest.mark.parametrize(
    ("corners", "two_sided"),
    [
        (PANEL, False),
        (PANEL, True),
        (PANEL[::-1], True),
        (moved(rectangle(0, 1, 0, 1, 0), placed((0.7, 0.1, -0.5), turn=(0, 0, 80))), True),
        (rectangle(-300, 300, -300, 300, 0.6), True),
        (rectangle(0, 1e-3, 0, 1e-3, 3), True),
    ],
    ids=["one-sided", "front", "back", "upright", "vast", "tiny"],
)
def test_a_polygon_gives_lamberts_irradiance(frame, corners, two_sided):
    assert_lit_by(Scene([floor(), quad(corners, glowing(two_sided=two_sided))]), [(corners, GLOW)], frame)


@both_frames
def test_the_back_of_a_one_sided_emitter_is_dark(frame):
    scene = Scene([floor(), quad(PANEL[::-1], glowing(two_sided=False))])
    assert not render(scene, FROM_ABOVE, DARK, frame=frame, spp=16).any()


@both_frames
def test_an_emitter_in_view_shows_its_radiance(frame):
    image = render(Scene(floor(glowing())), FROM_ABOVE, DARK, frame=frame, spp=2)
    np.testing.assert_allclose(image, np.broadcast_to(GLOW, image.shape), rtol=1e-4)


@both_frames
def test_a_textured_emitter_shines_texel_by_texel(frame):
    texels = np.uint8([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [128, 128, 128]]])
    linear = [*np.eye(3), 0.21586]
    # Enlarged, so that filtering over a ray's width cannot blend the quarters.
    texture = Texture(texels.repeat(32, axis=0).repeat(32, axis=1), wrap="clamp")
    scene = Scene([floor(), quad(PANEL, glowing(emission_texture=texture))])
    assert_lit_by(scene, [(q, GLOW * colour) for q, colour in zip(QUARTERS, linear, strict=True)], frame)


@both_frames
def test_a_masked_emitter_shines_where_it_is_solid(frame):
    mask = Texture(np.uint8([[255, 0], [255, 255]]), nearest=True)
    scene = Scene([floor(), quad(PANEL, glowing(alpha_mode="mask", opacity_texture=mask))])
    assert_lit_by(scene, [(QUARTERS[i], GLOW) for i in (0, 2, 3)], frame)


@both_frames
def test_a_blended_emitter_shines_by_its_opacity(frame):
    scene = Scene([floor(), quad(PANEL, glowing(alpha_mode="blend", opacity=0.7))])
    assert_lit_by(scene, [(PANEL, 0.7 * GLOW)], frame)


@both_frames
@pytest.mark.parametrize("count", [1, 4], ids=["baked", "instanced"])
def test_one_sided_emitters_keep_their_fronts_through_mirrors_and_uneven_scales(frame, count):
    card = rectangle(0.1, 1, 0.1, 1, 0)
    places = [
        placed((0, 1, 0), (-2, 1, 0.5)),
        placed((0, 1, 0), (0.4, 3, 1.5)),
        placed((0, 1, 0), (-1, 1, -1)),
        placed((0, 1, 0), (1, -1, -1)),  # faces up
    ][:count]
    scene = Scene([floor(), quad(card, glowing(two_sided=False))], [0] + [1] * count, [placed(), *places])
    assert_lit_by(scene, [(moved(card, place), GLOW) for place in places[:3]], frame)


@both_frames
def test_a_blocker_hides_its_share_of_an_emitter(frame):
    cover = quad(rectangle(0.4, 9, -9, 9, 0.7999), Material(diffuse=0))
    scene = Scene([floor(), quad(PANEL, glowing()), cover])
    assert_lit_by(scene, [(QUARTERS[0], GLOW), (QUARTERS[2], GLOW)], frame)


@both_frames
def test_a_mirror_shows_an_emitter_at_its_own_radiance(frame):
    scene = Scene([floor(Material(diffuse=1, metallic=1, roughness=0)), quad(PANEL, glowing())])
    image = render(scene, Camera((0.4, 0.5, -0.3), (0.4, 0, -0.3), 20), DARK, frame=frame, bounces=0)
    np.testing.assert_allclose(mean_colour(image), GLOW, rtol=0.005)
