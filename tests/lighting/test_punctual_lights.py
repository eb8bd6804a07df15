"""Point, spot and directional lights against the formulas of KHR_lights_punctual."""

from dataclasses import replace

import numpy as np
import pytest
from light_scenes import (
    ALBEDO,
    DARK,
    FROM_ABOVE,
    both_frames,
    box,
    floor,
    floor_points,
    picture,
    quad,
    rectangle,
    render,
)

from sandbox import Camera, Lamp, Light, Material, Renderer, Scene
from sandbox.device.scene import on_device

POINT = Light("point", (1, 2, 3), (0.2, 0.8, -0.1))
RANGED = Light("point", 1, (0, 0.6, 0), range=0.8)
SPOT = Light("spot", 2, (0.1, 1, 0), (-0.1, -1, 0.1), inner_angle=10, outer_angle=25)
DISTANT = Light("directional", (0.5, 0.4, 0.3), direction=(1, -2, 0.5))


def floor_radiance(lights):
    points, total = floor_points(), 0.0
    for light in lights:
        if light.kind == "directional":
            total = total + np.full((32, 32, 3), light.intensity) * max(-light.direction[1], 0)
            continue
        reach = light.position - points
        distance = np.linalg.norm(reach, axis=2, keepdims=True)
        share = np.maximum(reach[..., 1:2], 0) / distance**3
        if light.range:
            share *= np.clip(1 - (distance / light.range) ** 4, 0, 1)
        if light.kind == "spot":
            inner, outer = np.cos(np.radians([light.inner_angle, light.outer_angle]))
            share *= (
                np.clip(((-reach / distance) @ light.direction - outer) / (inner - outer), 0, 1)[..., None]
                ** 2
            )
        total = total + share * light.intensity
    return total * ALBEDO / np.pi


def crowd(count, spread):
    random = np.random.default_rng(count)
    places = random.uniform((-spread, -0.2, -spread), (spread, 0.6, spread), (count, 3))
    places[:, 1] += 0.3 * (places[:, 1] > 0)
    kinds = [POINT, RANGED, SPOT]
    return [replace(kinds[i % 3], position=p, intensity=random.random(3) ** 3) for i, p in enumerate(places)]


@both_frames
@pytest.mark.parametrize("light", [POINT, RANGED, SPOT, DISTANT])
def test_each_kind_follows_its_formula(light, frame):
    expected = floor_radiance([light])
    image = render(Scene(floor(), lights=light), FROM_ABOVE, DARK, frame=frame, spp=16)
    np.testing.assert_allclose(image, expected, atol=0.025 * expected.max())
    assert image.mean() == pytest.approx(expected.mean(), rel=0.003)


@pytest.mark.parametrize("denoise", [False, True])
def test_four_lights_have_no_noise_and_are_not_blurred(denoise):
    lights = [POINT, RANGED, SPOT, DISTANT]
    image = render(Scene(floor(), lights=lights), FROM_ABOVE, DARK, spp=1, denoise=denoise)
    each = [render(Scene(floor(), lights=light), FROM_ABOVE, DARK, spp=1) for light in lights]
    np.testing.assert_allclose(image, sum(each), rtol=1e-5)


@pytest.mark.parametrize(("count", "spread"), [(6, 1), (37, 1), (3000, 20)])
def test_many_lights_are_picked_by_what_they_give_and_without_bias(count, spread):
    lights = [*crowd(count, spread), replace(DISTANT, intensity=0.05)]
    scene, expected = Scene(floor(), lights=lights), floor_radiance(lights)
    image = render(scene, FROM_ABOVE, DARK, spp=64, bounces=0)
    np.testing.assert_allclose(image.mean(axis=(0, 1)), expected.mean(axis=(0, 1)), rtol=0.01)
    assert np.abs(image / expected - 1).mean() < 0.05


def test_the_lamp_joins_them_and_only_they_are_dimmed():
    lights, lamp = crowd(20, 1), Lamp((0, 1, 0), 0.5, 0.01)
    image = render(Scene(floor(), lights=lights), FROM_ABOVE, replace(DARK, lamp=lamp, emission=0.25))
    expected = 0.25 * floor_radiance(lights) + floor_radiance([Light("point", 0.5, lamp.position)])
    assert image.mean() == pytest.approx(expected.mean(), rel=0.005)


@pytest.mark.parametrize("kind", ["point", "directional"])
def test_they_cast_shadows_but_a_ceiling_does_not_shade_its_own_light(kind):
    light = Light(kind, 1, (0, 2, 0), (0, -1, 0))
    ceiling = [quad(rectangle(-1, 1, -1, 1, 2), Material())] * (kind == "point")
    scene = Scene([floor(), quad(rectangle(0, 2, -2, 2, 1), Material()), *ceiling], lights=light)
    image = render(scene, FROM_ABOVE, DARK, spp=16, bounces=0)
    assert not image[:, 16:].any()
    np.testing.assert_allclose(image[:, :16], floor_radiance([light])[:, :16], rtol=0.01)


@both_frames
def test_in_a_closed_room_each_bounce_keeps_the_albedos_share(frame):
    """The six walls get all of the lights' flux, and the camera sees one of them."""
    places = np.vstack([0.3 * np.eye(3), -0.3 * np.eye(3)])
    scene = Scene(box(Material(diffuse=0.5)), lights=[Light(position=place) for place in places])
    shot = picture(scene, Camera((0, 0, 0), (0, 0, -1), 90), DARK, frame=frame, bounces=2, spp=16)
    direct = 6 * 4 * np.pi / 24 * 0.5 / np.pi
    assert shot.channel("direct").linear.mean() == pytest.approx(direct, rel=0.01)
    assert shot.channel("indirect").linear.mean() == pytest.approx(0.75 * direct, rel=0.015)


@pytest.mark.parametrize("dim_others", [0, 8])
def test_the_denoiser_follows_a_moving_light_with_no_trail(dim_others):
    def lights(x):
        others = [Light("point", 0.01, (i, 2, 0)) for i in range(dim_others)]
        return (Light("spot", 1, (x, 1, 0), (0, -1, 0), inner_angle=11, outer_angle=12), *others)

    scene = Scene(floor())
    renderer = Renderer(scene, DARK, size=(32, 32), spp=1)
    for x in np.linspace(-0.2, 0.1, 12):
        on_device(scene).lights = lights(x)
        image = renderer.render(FROM_ABOVE).linear
    alone = Renderer(scene, DARK, size=(32, 32), spp=1, history=1)
    alone.frame_number = renderer.frame_number - 1
    expected = alone.render(FROM_ABOVE).linear
    assert np.abs(image - expected).sum() < 0.01 * expected.sum()
