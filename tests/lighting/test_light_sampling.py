"""Emitters and sky maps are sampled with the densities that their weights assume."""

import numpy as np
import pytest
from chi_square import LEAST_P, direction_p_value, p_value, sphere_grid
from light_scenes import moved, placed, quad, rectangle

from kernels.arrays import Array
from kernels.core.geometry import Geometry
from kernels.core.materials import Materials
from kernels.core.random import mix
from kernels.launch import kernel
from kernels.lighting.lights import Emitters, Sky, sample_emitter, sky_map_direction, sky_radiance
from kernels.runtime import Vec3, vec4
from sandbox import Lighting, Material, Scene
from sandbox.device.lights import upload_lights
from sandbox.device.scene import on_device

DRAWS = 200_000
CARD = rectangle(0, 1, 0, 1, 0)


def random_pairs():
    return Array.of(np.random.default_rng(3).random((DRAWS, 2), np.float32))


@kernel
def _sample_sky(sky: Sky, count: int, random: Array, out: Array) -> None:
    for i in range(count):
        out[i] = sky_map_direction(sky, random[i], mix(7, i))


@kernel
def _look_at_sky(sky: Sky, count: int, directions: Array, out: Array) -> None:
    for i in range(count):
        radiance, density = sky_radiance(sky, directions[i])
        out[i] = vec4(radiance, density)


def uploaded_sky(image):
    scene = on_device(Scene(quad(CARD, Material())))
    return upload_lights(Lighting(sky=image), scene.emitters, (), scene.origin).sky


def look_at(sky, directions):
    out = Array(len(directions), width=4)
    _look_at_sky(sky, out.length, Array.of(directions), out)
    return out.read().astype(float)


def sky_maps():
    noise, spot = np.random.default_rng(0).random((16, 32, 3)) ** 4, np.zeros((32, 64, 3))
    spot[9, 0] = 1e4  # on the seam
    return {"noise": noise, "spot": spot, "spot in haze": spot + 1, "one texel": np.ones((1, 1, 3))}


@pytest.mark.parametrize("name", sky_maps())
def test_sky_samples_follow_the_density(name):
    sky, out = uploaded_sky(sky_maps()[name]), Array(DRAWS, width=3)
    _sample_sky(sky, DRAWS, random_pairs(), out)
    swap = [0, 2, 1]  # the test's cells have their pole at Z
    assert direction_p_value(out.read()[:, swap], DRAWS, lambda to: look_at(sky, to[:, swap])[:, 3]) > LEAST_P


@pytest.mark.parametrize("name", sky_maps())
def test_every_bright_direction_of_the_sky_can_be_sampled(name):
    directions = np.vstack([sphere_grid(200, 400)[0], np.eye(3), -np.eye(3)])
    values = look_at(uploaded_sky(sky_maps()[name]), directions)
    assert np.isfinite(values).all()
    assert (values[values[:, :3].any(axis=1), 3] > 0).all()


@kernel
def _sample_emitters(
    geometry: Geometry, materials: Materials, emitters: Emitters, at: Vec3, random: Array, out: Array
) -> None:
    for i in range(DRAWS):
        found = sample_emitter(geometry, materials, emitters, at, random[i], mix(7, i))
        out[i] = vec4(found.direction, found.density)


def test_emitter_samples_are_even_over_each_emitter_and_report_their_density():
    # Level cards that do not overlap as seen from the origin: one baked, two instances of another.
    cards = [quad(CARD, Material(emission=(9, 0, 0))), quad(CARD, Material(emission=(1, 1, 1)))]
    places = [placed((-3, 2, 0)), placed((0, 1, 0), (2, 5, 0.7)), placed((1, -2, 1), (-3, 1, 1), (0, 30, 0))]
    scene, out = on_device(Scene(cards, [0, 1, 1], places)), Array(DRAWS, width=4)
    _sample_emitters(scene.geometry, scene.materials, scene.emitters, -scene.origin, random_pairs(), out)
    directions, densities = np.split(out.read().astype(float), [3], axis=1)

    areas = np.array([1, 1.4, 3])
    chances = areas * [9, 3, 3] / (areas @ [9, 3, 3])
    observed = []
    for place, area, chance in zip(places, areas, chances, strict=True):
        distances = place[1, 3] / directions[:, 1]
        uv = moved(directions * distances[:, None], np.linalg.inv(place))[:, ::2]
        on_it = (distances > 0) & (np.abs(uv - 0.5) < 0.50001).all(axis=1)
        expected = chance / area * distances[on_it] ** 2 / np.abs(directions[on_it, 1])
        np.testing.assert_allclose(densities[on_it, 0], expected, rtol=1e-4)
        observed.append(np.histogram2d(*uv[on_it].clip(0, 1).T, 10, [(0, 1)] * 2)[0])
    assert np.sum(observed) == DRAWS
    assert p_value(np.ravel(observed), np.repeat(chances, 100) * DRAWS / 100) > LEAST_P
