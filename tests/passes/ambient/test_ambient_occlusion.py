import numpy as np
import pytest
from rooms import DARK, FRONT, FURNACE, box, cornell, floor, render, traced

from sandbox import Camera, Gradient, Lighting, Scene, passes

KINDS = ("ssao", "hbao", "vertex_ao", "traced_ao")


def occlusions(scene, camera, radius, size=(96, 72), **settings):
    found = {}

    def recipe(shot):
        surfaces = passes.gbuffer(shot)
        found.update({kind: getattr(passes, kind)(shot, surfaces, radius=radius).read() for kind in KINDS})
        found["truth"] = passes.traced_ao(shot, surfaces, radius=radius, rays=64, smooth=False).read()
        found["places"] = surfaces.anchors.read()[:, :3].reshape(*size[::-1], 3) + shot.scene.origin
        return passes.combine(shot, surfaces)

    found["shown"] = render(scene, camera, DARK, recipe, size=size, **settings).channel("mask").linear > 0
    return found


def test_beside_a_wall_each_follows_the_closed_form():
    scene = Scene([box((-3, -0.1, 0), (3, 0, 3), cells=30), box((-3, 0, -0.1), (3, 3, 0), cells=30)])
    found = occlusions(scene, Camera((0, 2.2, 2.2), (0, 0, 0), fov=45), 0.8)
    gap = np.minimum(found["places"][..., 1:].max(axis=2) / 0.8, 1)
    exact = 1 - (np.arccos(gap) - gap * np.sqrt(1 - gap * gap)) / np.pi  # less a segment of the unit disc
    errors = {kind: np.abs(found[kind] - exact).mean() for kind in (*KINDS, "truth")}
    assert abs((found["truth"] - exact).mean()) < 0.002 and 1 - exact.mean() > 0.1
    assert errors["truth"] < 0.02 and max(errors["ssao"], errors["hbao"], errors["vertex_ao"]) < 0.035


def test_in_a_room_screen_space_is_near_traced():
    found = occlusions(cornell(), FRONT, None)
    truth = found["truth"][found["shown"]]
    for kind, share in (("ssao", 0.5), ("hbao", 0.35)):
        assert np.abs(found[kind][found["shown"]] - truth).mean() < share * (1 - truth.mean())


@pytest.mark.parametrize("eye", [(0, 0.2, 3), (1, -2, 1)])
def test_a_plane_and_the_sky_are_open(eye):
    found = occlusions(Scene(floor(5)), Camera(eye, (0, 0, 0)), 1)
    assert min(found[kind].min() for kind in KINDS) > 0.995


def flat(**settings):
    return lambda shot: passes.flat_ambient(shot, passes.gbuffer(shot), **settings)


def test_the_sky_s_light_on_a_lone_box_is_the_path_tracer_s():
    scene, camera = Scene(box((-1, -1, -1), (1, 1, 1))), Camera((3, 3, 4), (0, 0, 0))
    lighting = Lighting(sky=Gradient())
    picture, truth = (
        render(scene, camera, lighting, flat(light="sky")).linear,
        traced(scene, camera, lighting),
    )
    assert np.abs(picture - truth).mean() < 0.04 * truth.mean()
    given = render(scene, camera, FURNACE, flat(light=(1, 2, 4))).linear
    np.testing.assert_allclose(given[18, 24], (0.5, 1, 2), rtol=0.005)


def test_a_fitted_light_is_as_bright_as_the_room():
    scene = cornell()
    assert render(scene, FRONT, DARK, flat()).linear.mean() == pytest.approx(
        traced(scene, FRONT, DARK).mean(), rel=0.1
    )
