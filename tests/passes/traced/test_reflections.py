import numpy as np
import pytest

import sandbox
from sandbox import passes
from tests.passes.traced.yards import ambient, blotch_error, render, yard

MIRROR = {"diffuse": (0.9, 0.8, 0.6), "metallic": 1, "roughness": 0}
POLISHED = {"diffuse": (0.2, 0.3, 0.2), "specular": (0.2, 0.2, 0.2), "metallic": 0.4, "roughness": 0.2}
NO_SUN = sandbox.Lighting(sun_irradiance=0)  # whose glints would be nothing but noise
FURNACE = sandbox.Lighting(sun_irradiance=0, sky=1)


def cube_maps(shot):
    return passes.cube_maps(shot, spacing=16, size=32, samples=1)


def by_rays(shot):
    surfaces = passes.gbuffer(shot)
    matte = passes.matte(shot, surfaces)
    light = passes.traced_reflections(shot, matte, passes.traced_light(shot, matte))
    return passes.combine(shot, surfaces, sun=passes.traced_sun(shot, surfaces), ambient=light)


def by_screen(has_maps, rest=passes.traced_light):
    def recipe(shot):
        surfaces = passes.gbuffer(shot)
        matte, sun = passes.matte(shot, surfaces), passes.traced_sun(shot, surfaces)
        light, maps = rest(shot, matte), cube_maps(shot) if has_maps else None
        lit = passes.combine(shot, surfaces, sun=sun, ambient=light)
        light = passes.screen_reflections(shot, matte, light, lit, maps)
        return passes.combine(shot, surfaces, sun=sun, ambient=light)

    return recipe


@pytest.mark.parametrize("floor", [MIRROR, POLISHED], ids=["mirror", "polished"])
def test_reflections_agree_with_the_path_tracer(floor):
    scene = yard(floor=floor)
    reference = render(scene, "reference", NO_SUN, spp=64, bounces=4)
    rays, screen = (render(scene, recipe, NO_SUN, bounces=4) for recipe in (by_rays, by_screen(False)))
    middle = np.s_[:, 12:52]  # the houses' reflections come from off the screen
    assert blotch_error(rays, reference, 4) < 0.02
    assert blotch_error(screen[middle], reference[middle], 4) < 0.04 < blotch_error(screen, reference, 4)


def test_what_is_off_the_screen_comes_from_the_cube_maps():
    def maps_alone(shot):
        maps = cube_maps(shot)
        return passes.probe_light(shot, passes.gbuffer(shot), maps.sites, cube_maps=maps)

    scene, down = yard(floor=MIRROR), sandbox.Camera((0, 1, 3), (3, 0, 3), fov=20)
    screen, maps, sky = (
        render(scene, r, NO_SUN, down, spp=2) for r in (by_screen(True), maps_alone, by_screen(False))
    )
    assert blotch_error(screen, maps) < 1e-3 and blotch_error(sky, maps) > 0.02


def from_probes(shot, matte):
    return passes.probe_light(shot, matte, passes.probes(shot, spacing=4, paths=64))


@pytest.mark.parametrize("recipe", [by_rays, by_screen(False), by_screen(True, from_probes)])
def test_no_highlight_is_counted_twice_or_lost(recipe):
    floor = {"diffuse": (1, 1, 1), "specular": (0.3, 0.3, 0.3), "metallic": 0.3, "roughness": 0.2}
    picture = render(yard(albedo=(1, 1, 1), floor=floor), recipe, FURNACE, bounces=10, size=(32, 24), spp=8)
    assert picture.mean() == pytest.approx(1, abs=0.02)


def test_a_matte_mirror_is_black_and_a_rough_scene_pays_nothing():
    def matte_light(shot):
        matte = passes.matte(shot, passes.gbuffer(shot))
        light = passes.traced_light(shot, matte)
        assert (passes.traced_reflections(shot, matte, light) is light) == (matte.glossy is None)
        return light

    assert not render(yard(floor=MIRROR), matte_light, spp=1)[-8:].any()
    np.testing.assert_array_equal(*(render(yard(), recipe, spp=1) for recipe in (matte_light, ambient())))


def test_reflections_refuse_a_gbuffer_that_still_has_its_highlights():
    def recipe(shot):
        return passes.traced_reflections(shot, passes.gbuffer(shot), passes.Buffer.of_size(*shot.size))

    with pytest.raises(sandbox.InputError, match="what the matte pass gives"):
        render(yard(), recipe)
