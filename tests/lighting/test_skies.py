"""Sky maps and gradients: which way they lie, and how much light they give."""

import numpy as np
import pytest
from light_scenes import (
    ALBEDO,
    FROM_ABOVE,
    PAINT,
    blocks,
    both_frames,
    box,
    floor,
    mean_colour,
    placed,
    quad,
    rectangle,
    render,
)

from sandbox import Camera, Gradient, Lighting, Material, Scene

AXES = [*np.eye(3), *-np.eye(3)]


def map_directions(height):
    """The centre looks along -Z, with +X to its right and +Y at the top."""
    polar, around = np.pi * (np.mgrid[:height, : 2 * height] + 0.5) / height
    around -= np.pi
    return np.dstack([np.sin(polar) * np.sin(around), np.cos(polar), -np.sin(polar) * np.cos(around)])


def under(sky):
    return Lighting(sun_irradiance=0, sky=sky)


def sky_towards(direction, sky, frame):
    eye = np.array([50.0, 60.0, 70.0])
    camera = Camera(eye, eye + direction, fov=0.01)
    return mean_colour(render(Scene(floor()), camera, under(sky), frame=frame, size=(3, 3), spp=1))


@both_frames
@pytest.mark.parametrize("direction", [*AXES, np.array([0.48, 0.6, -0.64])], ids=str)
def test_a_map_is_seen_the_right_way_round(frame, direction):
    np.testing.assert_allclose(
        sky_towards(direction, 1 + map_directions(256), frame), 1 + direction, atol=0.01
    )


@both_frames
def test_a_gradient_has_its_three_colours(frame):
    sky = Gradient(zenith=(1, 0, 0), horizon=(0, 1, 0), ground=(0, 0, 1))
    seen = [sky_towards(direction, sky, frame) for direction in ((0, 1, 0), (1, 0, 0), (0, -1, 0))]
    np.testing.assert_allclose(seen, np.eye(3), atol=0.002)


@both_frames
@pytest.mark.parametrize("normal", AXES, ids=str)
def test_a_map_lights_each_side_from_the_right_way(frame, normal):
    scene, camera = Scene(box(Material(diffuse=1))), Camera(2 * normal, (0, 0, 0))
    image = render(scene, camera, under(1 + map_directions(64)), frame=frame, bounces=0)
    np.testing.assert_allclose(mean_colour(image), 1 + 2 / 3 * normal, rtol=0.005)


@both_frames
@pytest.mark.parametrize("bounces", [0, 1])
@pytest.mark.parametrize("texel", [(100, 700), (150, 0), (2, 300)], ids=["high", "on the seam", "overhead"])
def test_a_tiny_bright_sun_in_a_map_gives_its_irradiance_with_little_noise(frame, bounces, texel):
    sky = np.full((512, 1024, 3), 0.1, np.float32)
    solid_angle = np.sin(np.pi * (texel[0] + 0.5) / 512) * (np.pi / 512) ** 2
    sky[texel] += 5 / solid_angle
    image = render(Scene(floor()), FROM_ABOVE, under(sky), frame=frame, bounces=bounces)
    expected = ALBEDO * (0.1 + 5 / np.pi * map_directions(512)[texel][1])
    np.testing.assert_allclose(mean_colour(image), expected, rtol=0.005)
    assert image[..., 0].std() < 0.1 * expected[0]


@both_frames
@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (32, 64)])
@pytest.mark.parametrize("glow", [0, 1], ids=["no emitter", "an emitter"])
def test_a_constant_map_equals_a_uniform_sky(frame, shape, glow):
    meshes = [floor(), box(Material(diffuse=0.9, metallic=1, roughness=0.4))]
    meshes.append(quad(rectangle(2, 3, 0, 1, 1), Material(diffuse=PAINT.diffuse, emission=glow)))
    scene = Scene(meshes, transforms=[placed(), placed((0, 1.2, 0)), placed()])
    camera, colour = Camera((4, 3, 5), (0, 0.5, 0), 35), (0.5, 1, 2)
    uniform, mapped = (
        render(scene, camera, under(sky), frame=frame, bounces=1, size=(48, 48))
        for sky in (colour, np.tile(colour, (*shape, 1)))
    )
    np.testing.assert_allclose(mean_colour(mapped), mean_colour(uniform), rtol=0.005)
    np.testing.assert_allclose(blocks(mapped, 12), blocks(uniform, 12), rtol=0.02)


@both_frames
def test_a_black_map_gives_a_black_picture(frame):
    assert not render(Scene(floor()), FROM_ABOVE, under(np.zeros((4, 8, 3))), frame=frame, spp=4).any()
