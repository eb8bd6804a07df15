"""Energy is neither lost nor made: within 0.5% under a uniform sky and in a glowing room."""

import numpy as np
import pytest
from light_scenes import ALBEDO, DARK, PAINT, WHITE_SKY, both_frames, box, floor, mean_colour, placed, render

from sandbox import Camera, Material, Scene

TOLERANCE = 0.005
SCALES = [1e-3, 1, 1e5]
GLOWING = Material(diffuse=ALBEDO, emission=(1, 2, 3))
INSIDE = Camera((0.3, -0.2, 0.4), (-1, 0.5, -1), fov=90)


def seen_from(degrees):
    """So narrow a view that every pixel has this angle to the floor's normal."""
    angle = np.radians(degrees)
    return Camera((0.6 * np.sin(angle), np.cos(angle), 0.8 * np.sin(angle)), (0, 0, 0), fov=0.2)


def at_scale(mesh, camera, scale):
    scene = Scene(mesh, cameras=camera).transformed(placed(scale=scale, turn=(10, 20, 30)))
    return scene, scene.cameras[0]


@both_frames
@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("bounces", [0, 3])
def test_a_convex_lambertian_body_shows_its_albedo(frame, scale, bounces):
    scene, camera = at_scale(box(PAINT), Camera((3, 3, 3), (1, 1, 1), fov=12), scale)
    image = render(scene, camera, WHITE_SKY, frame=frame, bounces=bounces, spp=16)
    np.testing.assert_allclose(mean_colour(image), ALBEDO, rtol=TOLERANCE)


@both_frames
@pytest.mark.parametrize(
    "finish",
    [{"metallic": 1}, {"specular": 0.04}, {"specular": 0.005}, {"specular": 0.6, "metallic": 0.5}],
    ids=["metal", "coated", "faintly coated", "mixed"],
)
@pytest.mark.parametrize("roughness", [0, 0.05, 0.15, 0.4, 0.7, 1])
def test_white_glossy_surfaces_vanish_under_a_white_sky(frame, finish, roughness):
    scene = Scene(floor(Material(diffuse=1, roughness=roughness, **finish)))
    means = [
        render(scene, seen_from(degrees), WHITE_SKY, frame=frame, bounces=0, size=(96, 96), spp=16).mean()
        for degrees in (0, 45, 75, 85, 89)
    ]
    np.testing.assert_allclose(means, 1, rtol=TOLERANCE)


@both_frames
def test_a_white_pile_vanishes_given_enough_bounces(frame):
    white = [Material(diffuse=1), Material(diffuse=1, metallic=1, roughness=0.5)]
    places = [placed(), placed((0, 1.3, 0), turn=(0, 30, 0)), placed((1.5, 0.5, 1.5), 0.5)]
    scene = Scene([floor(white[0]), box(white[1]), box(white[0])], transforms=places)
    image = render(scene, Camera((4, 2, 3), (0, 0.5, 0), 30), WHITE_SKY, frame=frame, bounces=200, spp=32)
    np.testing.assert_allclose(image.mean(), 1, rtol=TOLERANCE)


@both_frames
@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("bounces", [0, 1, 2, 5, 2**20])
def test_a_glowing_room_sums_the_geometric_series(frame, scale, bounces):
    scene, camera = at_scale(box(GLOWING, (1, 0.8, 1.3)), INSIDE, scale)
    image = render(scene, camera, DARK, frame=frame, bounces=bounces, size=(64, 64), spp=16)
    series = GLOWING.emission * (1 - ALBEDO ** (bounces + 2)) / (1 - ALBEDO)
    np.testing.assert_allclose(mean_colour(image), series, rtol=TOLERANCE)


@both_frames
@pytest.mark.parametrize("roughness", [0, 0.3, 1])
def test_a_glowing_room_of_white_metal_adds_its_emission_at_each_bounce(frame, roughness):
    scene = Scene(box(Material(diffuse=1, metallic=1, roughness=roughness, emission=1)))
    image = render(scene, INSIDE, DARK, frame=frame, bounces=2, size=(64, 64), spp=32)
    np.testing.assert_allclose(image.mean(), 4, rtol=TOLERANCE)
