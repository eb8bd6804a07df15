"""How a picture splits into parts, and how it depends on its seed."""

from pathlib import Path

import numpy as np
import pytest
from light_scenes import both_frames, picture, render

import sandbox
from kernels.lighting.tracer import PathTracer
from sandbox import Camera, Lamp, Lighting

CAMERA = Camera((0.5, 1.2, 4), (0, 1, 0), 45)
SKY_MAP = np.random.default_rng(0).random((8, 16, 3))
LIGHTINGS = {"daylight": Lighting(), "map and lamp": Lighting(sky=SKY_MAP, lamp=Lamp((0, 1.5, 0.5), 1, 0.1))}


@pytest.fixture(scope="module", params=["cornell.obj", "courtyard.glb"])
def view(request):
    """One with emitters and one without: their last rays are traced differently."""
    scene = sandbox.load(Path(__file__).parents[2] / "data" / request.param)
    return scene, next(iter(scene.cameras), CAMERA)


@both_frames
@pytest.mark.parametrize("lighting", LIGHTINGS.values(), ids=LIGHTINGS)
def test_direct_and_indirect_light_make_up_the_picture(view, frame, lighting):
    whole, unbounced = (picture(*view, lighting, frame=frame, spp=4, bounces=n) for n in (3, 0))
    direct, indirect = whole.channel("direct").linear, whole.channel("indirect").linear
    assert indirect.mean() > 0.02 * direct.mean() > 0
    np.testing.assert_allclose(direct + indirect, whole.linear, rtol=1e-5)
    np.testing.assert_allclose(direct, unbounced.linear, rtol=1e-4, atol=1e-7)
    assert not unbounced.channel("indirect").linear.any()


def test_the_denoiser_leaves_the_parts_alone(view):
    plain, denoised = (picture(*view, Lighting(), spp=4, denoise=denoise) for denoise in (False, True))
    assert not np.array_equal(plain.linear, denoised.linear)
    for name in ("direct", "indirect"):
        assert np.array_equal(plain.channel(name).linear, denoised.channel(name).linear)


@both_frames
def test_lights_add_up(view, frame):
    sun, sky, neither, both = (
        render(*view, Lighting(sun_irradiance=sun, sky=sky), frame=frame, spp=4)
        for sun, sky in [(3, 0), (0, 1), (0, 0), (3, 1)]
    )
    np.testing.assert_allclose(sun + sky - neither, both, rtol=1e-4, atol=1e-6)


@both_frames
def test_a_seed_repeats_exactly_and_another_differs(view, frame):
    first, other, again = (
        render(*view, Lighting(), frame=frame, spp=4, seed=seed, denoise=True) for seed in (5, 6, 5)
    )
    assert np.array_equal(first, again)
    surfaces = picture(*view, Lighting(), spp=1).channel("mask").linear > 0
    assert (first != other)[surfaces].mean() > 0.9


@both_frames
def test_the_picture_does_not_depend_on_the_bands_it_is_traced_in(view, frame, monkeypatch):
    whole = render(*view, Lighting(), frame=frame, spp=2)
    monkeypatch.setattr("sandbox.frames.shot.PathTracer", lambda *_: PathTracer(300))
    assert np.array_equal(render(*view, Lighting(), frame=frame, spp=2), whole)
