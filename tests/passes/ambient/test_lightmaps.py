import numpy as np
import pytest
from oracles import closed_sphere
from rooms import (
    DARK,
    FRONT,
    FURNACE,
    Slide,
    box,
    cornell,
    error,
    floor,
    render,
    shed,
    traced,
    with_lightmaps,
)

from sandbox import Camera, Lighting, Material, Mesh, Scene

ABOVE = Camera((0, 4, 5), (0, 0.3, 0))


@pytest.mark.parametrize("bounces", [0, 3])
def test_lightmaps_are_close_to_the_path_tracer(bounces):
    scene = cornell()
    truth = traced(scene, FRONT, DARK, spp=256, bounces=bounces)
    # At some sizes a texel lies on the rim of the lamp's back, and rounding decides whether it is lit.
    picture = render(scene, FRONT, DARK, with_lightmaps(texels=4200), bounces=bounces).linear
    assert error(picture, truth) < 0.07 and picture.mean() == pytest.approx(truth.mean(), rel=0.02)


def test_a_ball_shows_no_seams_between_its_charts():
    points, triangles = closed_sphere(6)
    ball = Scene(Mesh(points, triangles, Material(diffuse=1), normals=points))
    rows = np.cos((np.arange(32) + 0.5) * np.pi / 32)[:, None, None]
    lighting = Lighting(sun_irradiance=0, sky=np.broadcast_to(1 + 0.9 * rows, (32, 64, 3)))
    picture = render(ball, Camera((1.5, 1, 2), (0, 0, 0), fov=20), lighting, with_lightmaps())
    rest = picture.linear[..., 0] - (1 + 0.6 * picture.channel("normal").linear[..., 1])
    assert np.abs(rest).max() < 0.06 and max(np.abs(np.diff(rest, axis=k)).max() for k in (0, 1)) < 0.025


def test_no_light_leaks_under_a_wall():
    scene, inside = shed()
    picture = render(scene, inside, FURNACE, with_lightmaps(cells=23)).linear
    assert picture.mean() < 2e-4 and picture.max() < 0.02


@pytest.mark.parametrize("policy", [None, "all"])
def test_each_instance_has_its_own_light_even_mirrored_and_cut_into_pieces(policy):
    placings = np.tile(np.eye(4), (4, 1, 1))
    placings[2, 0, 3], placings[3, 0] = -1.5, (-1.5, 0, 0, 1.5)
    meshes = [
        floor(3),
        box((-2.5, 1.1, -1), (-0.5, 1.2, 0.2)),
        box((-0.4, 0, -0.4), (0.4, 0.8, 0.4), cells=6),
    ]
    scene = Scene(meshes, [0, 1, 2, 2], placings)
    streaming = {"policy": policy, "tile_size": 0.5} if policy else {}
    picture = render(scene, ABOVE, FURNACE, with_lightmaps(), **streaming).linear
    assert error(picture, traced(scene, ABOVE, FURNACE)) < 0.04


def test_what_moves_is_lit_by_probes_and_leaves_no_shadow():
    moving = Scene([floor(3), box((-0.5, 0, -0.5), (0.5, 1, 0.5))], animation=Slide(2))
    picture = render(moving, ABOVE, FURNACE, with_lightmaps(), time=1.5)
    is_up = picture.channel("normal").linear[..., 1] > 0.9
    is_side = (picture.channel("mask").linear > 0) & ~is_up
    np.testing.assert_allclose(picture.linear[is_up], 0.5, rtol=0.06)
    assert (
        is_side.sum() > 20
        and error(picture.linear[is_side], traced(moving, ABOVE, FURNACE, time=1.5)[is_side]) < 0.25
    )


def test_a_wide_world_has_texels_around_the_eye():
    scene = Scene([floor(1000), box((199.5, 0.3, -0.5), (200.5, 0.4, 0.5))])
    camera = Camera((200, 0.8, 2.5), (200, 0, 0))
    truth = traced(scene, camera, FURNACE)
    picture = render(scene, camera, FURNACE, with_lightmaps(spacing=0.12, texels=8000)).linear
    shade = (truth > 0) & (truth < 0.25)
    assert error(picture, truth) < 0.04 and error(picture[shade], truth[shade]) < 0.2
