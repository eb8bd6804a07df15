import numpy as np
import pytest

import sandbox
from sandbox import passes
from tests.passes.traced.yards import CAMERA, SIZE, ambient, block, blotch_error, render, yard


@pytest.fixture(scope="module")
def lit():
    glow = block((1, 0.3, 1), (1.6, 0.9, 1.6), emission=(9, 6, 3))
    return yard(glow, lights=[sandbox.Light(intensity=20, position=(-2, 3, 2))])


def in_parts(shot):
    surfaces = passes.gbuffer(shot)
    sun, lamps = passes.traced_sun(shot, surfaces), passes.traced_lamps(shot, surfaces)
    return passes.combine(shot, surfaces, sun=sun, lamps=lamps, ambient=passes.traced_light(shot, surfaces))


def at_once(shot):
    surfaces = passes.gbuffer(shot)
    return passes.combine(shot, surfaces, ambient=passes.traced_light(shot, surfaces, direct=True))


@pytest.mark.parametrize("recipe", [in_parts, at_once])
@pytest.mark.parametrize("settings", [{}, {"bounces": 0}, {"policy": "radius:9"}])
def test_the_parts_add_up_to_the_hybrid_frame(lit, recipe, settings):
    pictures = [render(lit, frame, spp=4, **settings) for frame in (recipe, "hybrid")]
    np.testing.assert_allclose(*pictures, rtol=1e-4, atol=1e-5)


def test_no_ray_goes_to_the_sun_or_a_lamp_unless_it_is_asked_for():
    scene, counts = yard(lights=[sandbox.Light(position=(0, 9, 9))]), []
    for direct in (False, True):
        counts.append(passes.RayCount())
        picture = render(scene, ambient(direct=direct, count=counts[-1]), sandbox.Lighting(sky=0), bounces=0)
        assert picture.any() == direct
    assert counts[0].rays == 0 and counts[1].queries == counts[1].rays > 16 * SIZE[0] * SIZE[1] / 2


def test_undenoised_light_has_no_history(lit):
    def last_frame(first_camera):
        renderer = sandbox.Renderer(lit, frame=ambient(screen=True), size=SIZE, spp=2, denoise=False)
        renderer.render(first_camera)
        return renderer.render(CAMERA).linear

    np.testing.assert_array_equal(last_frame(CAMERA), last_frame(sandbox.Camera((5, 5, 5), (0, 0, 0))))


def test_the_denoiser_lowers_the_noise_and_keeps_the_light(lit):
    clean = render(lit, ambient(), spp=128, seed=1)
    noisy, filtered = (render(lit, ambient(), spp=4, denoise=denoise) for denoise in (False, True))
    assert blotch_error(filtered, clean, 1) < 0.7 * blotch_error(noisy, clean, 1)
    assert filtered.mean() == pytest.approx(clean.mean(), rel=0.04)


@pytest.mark.parametrize("size", [(1, 1), (5, 3)])
def test_a_tiny_or_scaled_gbuffer_works(lit, size):
    def recipe(shot):
        light = passes.traced_light(shot, passes.gbuffer(shot, scale=0.6), screen=True).read()
        return passes.Buffer.of(np.full((size[1], size[0], 3), light.mean()))

    down = sandbox.Camera((0, 2, 6), (0, 0, 5))
    assert 0 < render(lit, recipe, camera=down, size=size, denoise=True).mean() < 2


@pytest.mark.parametrize("option", [{"heights": 3}, {"count": []}, {"thickness": -1}])
def test_a_bad_option_is_named(lit, option):
    with pytest.raises(sandbox.InputError, match=next(iter(option))):
        render(lit, ambient(**option))
