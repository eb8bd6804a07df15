import numpy as np
import pytest

import sandbox
from sandbox import Camera, Scene, passes
from tests.passes.display.screens import CAMERA, DARK, buffer, emitted, flat, glowing, once, play, sliding

SIZE = (64, 48)
COLOURS = np.random.default_rng(0).uniform(0.3, 1, (7, 3))
FAN = Scene([glowing(COLOURS[k], (3.5, 0.25, 1), (0, 0, 0.01 * k), 0.45 * k + 0.1) for k in range(7)])


def supersampled(scene, camera=CAMERA):
    fine = once(lambda shot: emitted(shot)[0], scene=scene, size=(8 * 64, 8 * 48), cameras=[camera])
    return fine.reshape(48, 8, 64, 8, 3).mean(axis=(1, 3))


def error(picture, truth):
    return np.sqrt(np.mean((picture - truth) ** 2))


def smoothed(scale=1.0):
    return lambda shot: passes.taa(shot, *emitted(shot, jitter=True, scale=scale))


@pytest.mark.parametrize(
    ("scale", "speed", "most"), [(1, 0, 0.3), (1, 0.06, 0.6), (0.5, 0, 0.4), (0.5, 0.06, 0.7)]
)
def test_taa_is_closer_to_a_supersampled_frame_than_one_frame_is(scale, speed, most):
    cameras = [
        Camera((speed * k, 0.4 * speed * k, 4), (speed * k, 0.4 * speed * k, 0), 90) for k in range(-24, 1)
    ]
    truth = supersampled(FAN)
    plain = once(lambda shot: passes.upscale(shot, emitted(shot, scale=scale)[0]), scene=FAN)
    smooth = once(smoothed(scale), scene=FAN, cameras=cameras)
    assert error(smooth, truth) < most * error(plain, truth)
    assert smooth.mean() == pytest.approx(truth.mean(), rel=0.03)


@pytest.mark.parametrize("scale", [1, 0.5])
def test_a_moving_card_leaves_no_trail_even_on_a_busy_ground(scale):
    """Stripes as red as the card keep the neighbourhood's range wide, so that clamping alone would fail."""
    stripes = [glowing((1, 0, 0), (0.07, 9, 1), (x, 0, -1)) for x in np.arange(-7, 7, 0.45)]
    ground = [glowing((0, 0, 0.5), 9, (0, 0, -1.01)), *stripes]
    frames = play(smoothed(scale), 13, sliding([glowing((1, 0, 0), 1, (-4, 0, 0)), *ground], (0.5, 0, 0)))
    behind, beside = frames[-1][20:28, 20:36, 0], frames[-1][2:10, 20:36, 0]
    assert frames[-1][20:28, 41:47, 0].min() > 0.99
    assert behind.mean() == pytest.approx(beside.mean(), abs=0.06)


def test_a_change_of_light_shows_at_once():
    def work(shot):
        return passes.taa(shot, flat(1.0 if shot.number < 4 else 0.25), passes.gbuffer(shot, jitter=True))

    np.testing.assert_allclose(play(work, 5)[-1], 0.25, rtol=2e-3)


def test_a_first_frame_is_the_plain_mean_of_its_runs_and_starts_the_history():
    renderer = sandbox.Renderer(FAN, DARK, frame=smoothed(), size=SIZE, spp=16)
    plain = sandbox.Renderer(FAN, DARK, frame=lambda shot: emitted(shot)[0], size=SIZE, spp=16)
    np.testing.assert_allclose(renderer.render(CAMERA).linear, plain.render(CAMERA).linear, atol=1e-6)
    truth = supersampled(FAN)
    assert error(renderer.render(CAMERA).linear, truth) < 0.35 * error(plain.render(CAMERA).linear, truth)


def test_upscaling_keeps_a_ramp_and_does_not_ring():
    ramp, edge = (
        np.broadcast_to(row[:, None], (24, 32, 3)) for row in (np.arange(32.0), np.arange(32) // 16)
    )
    larger = once(lambda shot: passes.upscale(shot, buffer(ramp)))
    np.testing.assert_allclose(larger[5, 4:-4, 0], np.arange(4, 60) / 2 - 0.25, atol=1e-4)
    larger = once(lambda shot: passes.upscale(shot, buffer(edge)))
    assert (larger.min(), larger.max()) == (0, 1)


def test_fxaa_is_closer_to_a_supersampled_frame_and_leaves_flat_parts_alone():
    plain, truth = once(lambda shot: emitted(shot)[0], scene=FAN), supersampled(FAN)
    smooth = once(lambda shot: passes.fxaa(shot, buffer(plain)))
    assert error(smooth, truth) < 0.7 * error(plain, truth)
    assert (smooth[:, :6] == plain[:, :6]).all()
