"""Exposure, tone mapping, and how channels are shown."""

import numpy as np
import pytest

from sandbox.device.backend import use_backend
from sandbox.frames.display import metered_exposure, show_channel, show_radiance


@pytest.fixture(autouse=True)
def backend():
    use_backend("auto")


@pytest.fixture
def radiance():
    return np.random.default_rng(0).lognormal(-2, 0.8, (60, 80, 1)).repeat(3, axis=2).astype(np.float32)


@pytest.mark.parametrize("stops", [-20, 0, 20])
def test_metering_undoes_the_strength_of_the_light(radiance, stops):
    assert metered_exposure(radiance * 2.0**stops) == pytest.approx(
        metered_exposure(radiance) - stops, abs=1e-3
    )
    assert 100 < np.median(show_radiance(radiance * 2.0**stops, None)) < 145


@pytest.mark.parametrize(
    ("rows", "value", "slack"), [(30, 0, 0.1), (1, 1e4, 0.3), (6, 30, 1.5), (1, np.inf, 0.1)]
)
def test_black_lamps_and_windows_move_the_exposure_little(radiance, rows, value, slack):
    before = metered_exposure(radiance)
    radiance[:rows] = value
    assert metered_exposure(radiance) == pytest.approx(before, abs=slack)


def test_a_black_picture_stays_black():
    black = np.zeros((4, 4, 3), np.float32)
    assert metered_exposure(black) == 0
    assert not show_radiance(black, None).any()


def test_the_curve_rises_through_middle_grey_to_white():
    ramp = (0.18 * 2.0 ** np.arange(-12, 13, dtype=np.float32))[None, :, None].repeat(3, axis=2)
    shown = show_radiance(ramp, 0)[0, :, 0].astype(int)
    assert (shown[0], shown[12], shown[-1]) == (0, 118, 255)
    assert (np.diff(shown) >= 0).all()
    assert (show_radiance(ramp, 1)[0, :-1, 0] == shown[1:]).all()


def test_a_pure_colour_keeps_its_hue_and_ends_in_white():
    dim, blinding = show_radiance(np.array([[[0.3, 0, 0], [1e5, 0, 0]]], np.float32), 0)[0].astype(int)
    assert dim[0] > 5 * dim[1:].max()
    assert blinding.min() > 250


def test_near_is_bright_and_the_sky_black_in_depth():
    sky, near, far = show_channel("depth", 0, np.array([[0, 1, 100]], np.float32))[0, :, 0]
    assert sky == 0 < far < near == 255


def test_normals_are_shown_about_grey():
    shown = show_channel("normal", 0, np.array([[[0, 1, 0], [0, 0, 0]]], np.float32))
    assert shown.tolist() == [[[128, 255, 128], [0, 0, 0]]]
