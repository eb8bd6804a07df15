import numpy as np
import pytest

import sandbox
from sandbox import passes
from tests.passes.traced.yards import ambient, blotch_error, render, yard

MIRROR = {"diffuse": (0.9, 0.8, 0.6), "metallic": 1, "roughness": 0}
POLISHED = {"diffuse": (0.2, 0.3, 0.2), "specular": (0.2, 0.2, 0.2), "metallic": 0.4, "roughness": 0.2}
FURNACE = sandbox.Lighting(sun_irradiance=0, sky=1)


def by_rays(shot):
    surfaces = passes.gbuffer(shot)
    matte = passes.matte(shot, surfaces)
    light = passes.traced_reflections(shot, matte, passes.traced_light(shot, matte))
    return passes.combine(shot, surfaces, sun=passes.traced_sun(shot, surfaces), ambient=light)


def by_screen(has_maps, rest=passes.traced_light):
    def recipe(shot):
        surfaces = passes.gbuffer(shot)
        matte, sun = passes.matte(shot, surfaces), passes.traced_sun(shot, surfaces)
        light, maps = rest(shot, matte), passes.cube_maps(shot, size=32, samples=1) if has_maps else None
        lit = passes.combine(shot, surfaces, sun=sun, ambient=light)
        light = passes.screen_reflections(shot, matte, light, lit, maps)
        return passes.combine(shot, surfaces, sun=sun, ambient=light)

    return recipe


@pytest.mark.parametrize("floor", [MIRROR, POLISHED], ids=["mirror", "polished"])
def test_reflections_agree_with_the_path_tracer(floor):
    scene = yard(floor=floor)
    reference = render(scene, "reference", spp=64, bounces=4)
    rays, maps, sky = (
        blotch_error(render(scene, recipe, bounces=4), reference, 4)
        for recipe in (by_rays, by_screen(True), by_screen(False))
    )
    print(rays, maps, sky)
    assert rays < 0.03 and maps < 0.1 and sky < 0.2


def from_probes(shot, matte):
    return passes.probe_light(shot, matte, passes.probes(shot, spacing=4, paths=64))


@pytest.mark.parametrize("recipe", [by_rays, by_screen(False), by_screen(True, from_probes)])
def test_no_highlight_is_counted_twice_or_lost(recipe):
    floor = {"diffuse": (1, 1, 1), "specular": (0.3, 0.3, 0.3), "metallic": 0.3, "roughness": 0.2}
    picture = render(yard(albedo=(1, 1, 1), floor=floor), recipe, FURNACE, bounces=16, size=(32, 24))
    print(picture.mean())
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
