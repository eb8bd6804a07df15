"""Picking among many emitters, and pixels that share their samples."""

from pathlib import Path

import numpy as np
import pytest
from light_scenes import (
    ALBEDO,
    DARK,
    FROM_ABOVE,
    PAINT,
    WHITE_SKY,
    blocks,
    both_frames,
    box,
    floor,
    floor_points,
    mean_colour,
    moved,
    picture,
    placed,
    polygon_irradiance,
    quad,
    rectangle,
    render,
)

import sandbox
from sandbox import Camera, Material, Mesh, Scene

CARD = rectangle(-0.05, 0.05, -0.05, 0.05, 0)
WHITE = Material(diffuse=(0.7, 0.7, 0.7))


def field_of_lamps(count=400):
    """Over 200 m, with one near the camera. Gives the scene and the floor's radiance."""
    rng = np.random.default_rng(0)
    offsets = np.vstack([(0.3, 1, 0.2), rng.uniform((-100, 1, -100), (100, 3, 100), (count - 1, 3))])
    places = [placed(offset, rng.uniform(0.5, 2)) for offset in offsets]
    colours, kinds = np.array([(90, 60, 30), (5, 10, 40.0)]), np.arange(count) % 2
    cards = [quad(CARD, Material(diffuse=(0, 0, 0), emission=colour)) for colour in colours]
    scene = Scene([*cards, floor()], [*kinds, 2], [*places, np.eye(4)])
    seen = zip(kinds, places, strict=True)
    light = sum(colours[kind] * polygon_irradiance(floor_points(), moved(CARD, at)) for kind, at in seen)
    return scene, ALBEDO / np.pi * light


@both_frames
@pytest.mark.parametrize("resample", [False, True])
def test_a_field_of_lamps_gives_lamberts_sum_with_little_noise(frame, resample):
    scene, expected = field_of_lamps()
    image = render(scene, FROM_ABOVE, DARK, bounces=0, frame=frame, resample=resample)
    np.testing.assert_allclose(mean_colour(image), mean_colour(expected), rtol=0.01)
    # By power alone, most pixels would not find the near lamp once in their 64 samples.
    assert np.median(np.abs(image / expected - 1)) < 0.06


@pytest.mark.parametrize("merged", [False, True], ids=["instances", "one mesh"])
def test_a_faint_lamp_far_away_takes_no_samples_from_the_near_ones(merged):
    places = [placed((x, 1.5, z)) for x in np.arange(-3, 4.0) for z in np.arange(-3, 4.0)]
    cards = np.array([moved(CARD, at) for at in [*places, placed((0, -99, 0), 1e-3)]])
    glow = Material(diffuse=(0, 0, 0), emission=(9, 9, 9))
    meshes = [quad(card, glow) for card in cards]
    if merged:
        triangles = meshes[0].triangles + 4 * np.arange(len(cards))[:, None, None]
        meshes = [Mesh(cards.reshape(-1, 3), triangles.reshape(-1, 3), glow)]
    expected = 9 * ALBEDO / np.pi * sum(polygon_irradiance(floor_points(), card) for card in cards[:-1])
    image = render(Scene([*meshes, floor()]), FROM_ABOVE, DARK, bounces=0)
    np.testing.assert_allclose(mean_colour(image), mean_colour(expected), rtol=0.01)
    assert np.abs(image / expected - 1).mean() < 0.05


def test_candidates_lower_the_noise_of_closed_bulbs():
    bulb = box(Material(diffuse=(0, 0, 0), emission=(50, 50, 50)), (0.05, 0.05, 0.05))
    scene = Scene([bulb, floor()], [0, 0, 1], [placed((0.6, 1, 0.6)), placed((30, 1, 0)), np.eye(4)])
    truth = render(scene, FROM_ABOVE, DARK, bounces=0, spp=512)
    plain, resampled = (render(scene, FROM_ABOVE, DARK, bounces=0, spp=1, resample=on) for on in (0, 1))
    assert np.var(resampled - truth) < 0.5 * np.var(plain - truth)
    assert resampled.mean() == pytest.approx(truth.mean(), rel=0.05)


def room_with_a_skylight():
    """Posts on the floor hide the opening from some pixels and not from their neighbours."""
    walls = [(-2, 0, 0, 0.1, 2, 2), (2, 0, 0, 0.1, 2, 2), (0, 0, -2, 2, 2, 0.1), (0, 0, 2, 2, 2, 0.1)]
    roof = [
        (-0.6, 2, 0, 1.4, 0.05, 2),
        (1.7, 2, 0, 0.3, 0.05, 2),
        (1, 2, 1, 1, 0.05, 1.4),
        (1, 2, -1.7, 1, 0.05, 0.4),
    ]
    posts = [(x, 0, z, 0.02, 0.3, 0.1) for x in (-0.3, 0.1) for z in (-0.3, 0.2)]
    places = [placed(row[:3], row[3:]) for row in walls + roof + posts]
    return Scene([box(WHITE), floor(PAINT)], [0] * len(places) + [1], [*places, np.eye(4)])


INDOORS = Camera((-0.8, 1, 1), (0, 0, 0), fov=50)


def test_shared_samples_lose_no_light_beside_what_casts_a_shadow():
    scene = room_with_a_skylight()
    plain, shared = (
        picture(scene, INDOORS, WHITE_SKY, size=(64, 64), spp=spp, bounces=2, resample=on)
        for spp, on in ((1024, False), (256, True))
    )
    for name in ("direct", "indirect"):
        expected, found = (blocks(each.channel(name).linear, 8) for each in (plain, shared))
        assert found.mean() == pytest.approx(expected.mean(), rel=0.02)
        np.testing.assert_allclose(found, expected, rtol=0.15, atol=0.05 * expected.mean())


def test_shared_samples_have_under_half_the_noise_under_a_skylight():
    def noise(resample):
        scene, settings = room_with_a_skylight(), {"size": (128, 128), "spp": 4, "resample": resample}
        first, second = (render(scene, INDOORS, WHITE_SKY, seed=seed, **settings) for seed in (1, 2))
        return np.var(first - second)

    assert noise(True) < 0.5 * noise(False)


@pytest.mark.parametrize("sky", [1, np.ones((4, 8, 3))], ids=["uniform", "map"])
@pytest.mark.parametrize("finish", [{}, {"specular": (0.04,) * 3, "roughness": 0.4}], ids=["matt", "coated"])
def test_shared_samples_keep_a_white_furnace_white(sky, finish):
    white = Material(diffuse=(1, 1, 1), **finish)
    scene = Scene([box(white, (0.2, 0.2, 0.2)), floor(white, 1)])
    lighting = sandbox.Lighting(sun_irradiance=0, sky=sky)
    image = render(scene, INDOORS, lighting, size=(64, 64), bounces=30, resample=True)
    np.testing.assert_allclose(blocks(image, 16), 1, atol=0.01)


@pytest.mark.parametrize("settings", [{"policy": "level:2"}, {"ray_length": 0.5}, {"bounces": 0}], ids=str)
def test_sharing_leaves_the_mean_of_other_settings(settings):
    scene = sandbox.load(Path(__file__).parents[2] / "data/courtyard.glb")
    plain, shared = (
        render(scene, scene.cameras[0], WHITE_SKY, size=(64, 36), spp=32, resample=on, **settings)
        for on in (0, 1)
    )
    assert shared.mean() == pytest.approx(plain.mean(), rel=0.01)


def test_a_study_does_not_resample():
    for keywords in ({"resample": True}, {"sweep": {"resample": [False, True]}}):
        with pytest.raises(sandbox.InputError, match="resample"):
            sandbox.compare(room_with_a_skylight(), ["all"], path=[INDOORS, INDOORS], **keywords)
