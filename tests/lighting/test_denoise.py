"""The denoiser against converged pictures, alone and with a history."""

from pathlib import Path

import numpy as np
import pytest

import sandbox
from benchmarks.quality import flip_and_shift
from benchmarks.workloads import load_view
from sandbox import Camera, Lighting, Material, Mesh, Renderer, Scene

DARK = Lighting(sun_irradiance=0, sky=(0, 0, 0))
FRONT = Camera((0, 1, 3.4), (0, 1, 0), 40)
SIZE = (96, 96)


@pytest.fixture(scope="module")
def box():
    return sandbox.load(Path(__file__).parents[2] / "data/cornell.obj")


def converged(scene, camera, lighting):
    return Renderer(scene, lighting, size=SIZE, spp=128, denoise=False, seed=9).render(camera).linear


def error(picture, truth):
    return np.abs(np.minimum(picture.linear, 1) - np.minimum(truth, 1)).mean()


def test_it_halves_flip_at_4_spp_in_the_box(box):
    pytest.importorskip("flip_evaluator")
    noisy, denoised, shift = flip_and_shift(box, FRONT, DARK, (256, 256), reference_spp=256)
    assert denoised < noisy / 2
    assert abs(shift) < 0.03


def test_it_halves_flip_at_4_spp_in_a_city(assets):
    pytest.importorskip("flip_evaluator")
    noisy, denoised, shift = flip_and_shift(
        *load_view(assets, "munich"), Lighting(), (480, 270), reference_spp=256
    )
    assert denoised < noisy / 2
    assert abs(shift) < 0.03


@pytest.mark.parametrize("spp", [1, 4])
def test_it_leaves_texture_and_sun_shadows_as_they_are(spp):
    pixels = np.random.default_rng(0).integers(60, 256, (32, 32, 3), np.uint8)
    corners = np.array([[-1, 0, -1], [-1, 0, 1], [1, 0, 1], [1, 0, -1]])
    triangles, painted = [[0, 1, 2], [0, 2, 3]], Material(diffuse_texture=sandbox.Texture(pixels))
    floor = Mesh(corners, triangles, painted, uvs=corners[:, ::2] / 2)
    awning = Mesh(0.3 * corners + (2, 3, 1.7), triangles)
    camera, options = Camera((0, 2, 0), (0, 0, 0), 40), {"size": SIZE, "spp": spp, "bounces": 0}
    for scene, lighting in [
        (Scene([floor]), Lighting(sun_irradiance=0, sky=(1, 1, 1))),
        (Scene([floor, awning]), Lighting(sky=(0, 0, 0))),
    ]:
        raw, denoised = (
            Renderer(scene, lighting, denoise=on, **options).render(camera) for on in (False, True)
        )
        assert raw.linear.std() > 0.05
        np.testing.assert_allclose(denoised.linear, raw.linear, atol=0.012)


def test_a_history_lowers_the_error_under_a_moving_camera(box):
    cameras = [Camera((x, 1, 3.4), (0, 1, 0), 40) for x in np.linspace(-0.5, 0, 10)]
    truth = converged(box, cameras[-1], DARK)
    errors = {}
    for history in (1, 8):
        renderer = Renderer(box, DARK, size=SIZE, spp=1, history=history)
        picture = [renderer.render(camera) for camera in cameras][-1]
        # Without the pixels on edges, which one sample cannot antialias.
        depth = picture.channel("depth").linear
        smooth = (np.abs(np.gradient(np.gradient(depth, axis=0), axis=0)) < 0.002) & (truth.max(axis=2) < 1)
        smooth &= np.abs(np.gradient(np.gradient(depth, axis=1), axis=1)) < 0.002
        errors[history] = np.abs(picture.linear - truth)[smooth].mean()
        assert picture.linear[smooth].mean() == pytest.approx(truth[smooth].mean(), rel=0.03)
    assert errors[8] < 0.75 * errors[1]


def test_a_cut_leaves_nothing_of_the_view_before(box):
    renderer, other = Renderer(box, DARK, size=SIZE, spp=2), Camera((0, 1.2, -0.8), (0.3, 0.5, 1), 60)
    for _ in range(4):
        renderer.render(FRONT)
    alone = Renderer(box, DARK, size=SIZE, spp=2, history=1)
    alone.frame_number = renderer.frame_number
    truth = converged(box, other, DARK)
    assert error(renderer.render(other), truth) < 1.1 * error(alone.render(other), truth)


@pytest.mark.parametrize("light", ["lamp", "emitter"])
def test_a_light_switched_off_fades_with_no_trail(box, light):
    """As documented: under 5% of the light in the first frame, 1% after 16, and in any pixel after 48."""
    lit = (
        DARK
        if light == "emitter"
        else Lighting(sun_irradiance=0, sky=(0, 0, 0), lamp=sandbox.Lamp((0, 1.6, 0.5), 1), emission=0)
    )
    renderer = Renderer(box, lit, size=SIZE, spp=1)
    before = [renderer.render(FRONT) for _ in range(8)][-1].linear
    renderer.lighting = Lighting(sun_irradiance=0, sky=(0, 0, 0), emission=0)
    after = [renderer.render(FRONT).linear for _ in range(48)]
    level = np.median(before)
    assert after[0].mean() < 0.05 * level
    assert after[15].mean() < 0.01 * level
    assert after[-1].max() < 0.01 * level
