import numpy as np
import pytest

import sandbox
from sandbox import passes
from tests.passes.traced.yards import CAMERA, SIZE, ambient, block, blotch_error, render, yard

FILL_INS = {
    "screen": {"screen": True},
    "heights": {"heights": lambda shot: passes.height_field(shot, tags=None, cell=0.25)},
    "probes": {"probes": lambda shot: passes.probes(shot, spacing=2, paths=64)},
}
FILL_INS["all"] = FILL_INS["screen"] | FILL_INS["heights"] | FILL_INS["probes"]
each_fill_in = pytest.mark.parametrize("options", FILL_INS.values(), ids=FILL_INS)
NEAR = "radius:4"  # the one slab under the eye
UNLIT = sandbox.Lighting(emission=0)


@pytest.fixture(scope="module")
def scene():
    return yard(block((1, 0.3, 1), (1.6, 0.9, 1.6), emission=(9, 6, 3)))


@pytest.fixture(scope="module")
def white():
    return yard(albedo=(1, 1, 1))


@each_fill_in
def test_with_everything_resident_a_fill_in_changes_next_to_nothing(scene, options):
    plain, filled = (render(scene, ambient(**given), policy="all") for given in ({}, options))
    if "screen" in options:
        assert filled.mean() == pytest.approx(plain.mean(), rel=0.01) and blotch_error(filled, plain) < 0.04
    else:
        np.testing.assert_allclose(filled, plain, rtol=1e-4, atol=1e-6)


@each_fill_in
@pytest.mark.parametrize(("radius", "sky"), [(0.1, 1), (4, np.ones((4, 8, 3))), (9, 1)])
def test_a_furnace_stays_a_furnace(white, options, radius, sky):
    furnace = sandbox.Lighting(sun_irradiance=0, sky=sky)
    light = ambient(**options)

    def recipe(shot):
        return passes.combine(shot, passes.gbuffer(shot), ambient=light(shot))

    picture = render(white, recipe, furnace, policy=f"radius:{radius}", bounces=10, size=(32, 24), spp=8)
    assert picture.mean() == pytest.approx(1, abs=0.015)
    assert blotch_error(picture, np.ones_like(picture)) < 0.04


@each_fill_in
def test_at_a_small_radius_a_fill_in_lowers_the_error(scene, options):
    reference = render(scene, ambient(), UNLIT, spp=32)
    bare, filled = (render(scene, ambient(**given), UNLIT, policy=NEAR, spp=32) for given in ({}, options))
    assert blotch_error(filled, reference) < 0.8 * blotch_error(bare, reference)


@pytest.mark.parametrize("name", ["screen", "heights"])
def test_an_absent_emitter_shines_once(scene, name):
    night = sandbox.Lighting(sun_irradiance=0, sky=0)
    reference = render(scene, ambient(), night, spp=64, bounces=0)
    filled = render(scene, ambient(**FILL_INS[name]), night, policy=NEAR, spp=64, bounces=0)
    assert filled.mean() == pytest.approx(reference.mean(), rel=0.1)


def test_the_screen_spares_queries(scene):
    plain, stepped, at_wall = passes.RayCount(), passes.RayCount(), sandbox.Camera((-2, 2, 3), (-1, 0.3, -1))
    render(scene, ambient(count=plain), UNLIT, at_wall, spp=2)
    render(scene, ambient(count=stepped, screen=True), UNLIT, at_wall, spp=2)
    assert plain.queries == plain.rays == pytest.approx(stepped.rays, rel=0.02)
    assert stepped.queries < 0.9 * plain.queries


def test_the_screen_recovers_contact_from_an_absent_wall():
    scene, overcast = yard(), sandbox.Lighting(sun_irradiance=0, sky=1)
    whole, bare, stepped = (
        render(scene, ambient(screen=screen), overcast, policy=policy, bounces=0, spp=64)[28:30, 24:40].mean()
        for policy, screen in (("all", False), ("without:rock", False), ("without:rock", True))
    )
    assert bare > 1.25 * whole and abs(stepped - whole) < 0.15 * (bare - whole)


def test_bytes_are_counted(scene):
    counted, light = [], ambient(**FILL_INS["all"])

    def recipe(shot):
        counted.append(shot.kept.scene_bytes)
        return light(shot)

    sandbox.Renderer(scene, frame=recipe, size=SIZE, spp=1, bounces=2, policy=NEAR).render(CAMERA)
    assert len(counted[0]) == 3 and counted[0]["screen-space step"] >= 8 * SIZE[0] * SIZE[1]
    assert min(counted[0].values()) > 0
