import numpy as np
import pytest
from scipy.interpolate import interpn

from sandbox import InputError, passes
from sandbox.formats.cube import identity_table, read_cube
from sandbox.frames.display import metered_exposure, show_radiance
from sandbox.frames.passes.display.looks import LOOKS
from tests.passes.display.screens import buffer, flat, once, play, speckle

HDR = 2 ** (10 * speckle() - 7)


def test_a_known_image_gives_the_known_exposure_and_white_point():
    halves = np.full((48, 64, 3), 0.5)
    halves[:, 32:], halves[:8] = 8, 0  # black does not count

    def work(shot):
        mean = passes.exposure(shot, buffer(halves), highlights=0)
        white = passes.white_point(shot, buffer(halves), bias=1)
        return mean.mean, 2**mean.stops, white.white, 2**white.stops

    np.testing.assert_allclose(once(work), (2, 0.18 / 2, 8, 2 * 0.7 / 8), rtol=1e-3)


@pytest.mark.parametrize("size", [(1, 1), (64, 48), (400, 300)])
@pytest.mark.parametrize("level", [1e-9, 1, 1e9])
def test_a_first_frame_meters_itself_as_the_hybrid_frame_does(size, level):
    light = level * 2 ** (8 * speckle(size) - 4) * np.linspace(0.2, 1, size[1])[:, None, None]

    def work(shot):
        meter = passes.exposure(shot)
        passes.tone_map(shot, buffer(light), meter)
        return meter.stops

    assert once(work) == pytest.approx(metered_exposure(light), abs=0.12)


@pytest.mark.parametrize("meter", [passes.exposure, passes.white_point])
def test_it_adapts_to_the_last_frame_at_the_set_rate_and_holds_through_black(meter):
    levels = [1] + [16] * 8 + [0] * 3

    def work(shot):
        exposure = meter(shot, seconds=0.2)
        passes.tone_map(shot, flat(levels[shot.number]), exposure)
        return exposure.stops

    stops = np.array(play(work, len(levels)))
    elapsed = (np.arange(len(levels)) - 1).clip(0, 8) / 30
    np.testing.assert_allclose(stops - stops[0], -4 * (1 - np.exp(-elapsed / 0.2)), atol=2e-3)


def test_the_settings_exposure_gives_the_same_bytes_as_other_frames():
    for shown in play(lambda shot: passes.tone_map(shot, buffer(HDR)), 2, exposure=-1.5):
        np.testing.assert_allclose(255 * shown, show_radiance(HDR, -1.5), atol=0.51)
    grey = once(lambda shot: passes.tone_map(shot, flat(0.18)), exposure=0)
    np.testing.assert_allclose(grey, 1.055 * 0.18 ** (1 / 2.4) - 0.055, atol=1e-4)


def graded(table, **keywords):
    def work(shot):
        return passes.tone_map(shot, buffer(HDR), None, table and passes.grading(shot, *table, **keywords))

    return once(work, exposure=0)


def test_the_identity_table_changes_nothing():
    for table, strength in ((identity_table(2), 1), (identity_table(17), 1), ("neutral", 1), ("grey", 0)):
        np.testing.assert_allclose(graded([table], strength=strength), graded(None), atol=1e-5)


def test_a_table_is_interpolated_and_a_file_has_red_running_fastest(tmp_path):
    table = np.random.default_rng(1).random((5, 5, 5, 3))
    rows = [" ".join(map(str, table[r, g, b])) for b in range(5) for g in range(5) for r in range(5)]
    (tmp_path / "a.cube").write_text('# note\r\nTITLE "a b"\r\nLUT_3D_SIZE 5\r\n\r\n' + "\r\n".join(rows))
    expected = interpn([np.linspace(0, 1, 5)] * 3, table, graded(None))
    for source in (table, tmp_path / "a.cube", str(tmp_path / "a.cube")):
        np.testing.assert_allclose(graded([source]), expected, atol=1e-4)


def test_curves_and_other_domains_are_resampled(tmp_path):
    corners = "\n".join(f"{k & 1} {k >> 1 & 1} {k >> 2}" for k in range(8))
    for text in ("LUT_1D_SIZE 2\n0 0 0\n1 1 1", f"LUT_3D_SIZE 2\n{corners}"):
        (tmp_path / "a.cube").write_text(f"DOMAIN_MAX 1 2 4\n{text}")
        table = read_cube(tmp_path / "a.cube")
        np.testing.assert_allclose(table, identity_table(len(table)) / (1, 2, 4), atol=1e-9)


@pytest.mark.parametrize("look", LOOKS)
def test_each_look_keeps_black_white_and_the_order_of_greys(look):
    ramp = buffer(np.broadcast_to(np.r_[0, np.geomspace(0.01, 4, 30), 1e5][:, None], (1, 32, 3)))
    shown = once(lambda shot: passes.tone_map(shot, ramp, None, passes.grading(shot, look)), exposure=0)[0]
    np.testing.assert_allclose(shown[[0, -1]], [[0] * 3, [1] * 3], atol=1e-3)
    assert (np.diff(shown, axis=0) > 0).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("0 0 0", "must have either"),
        ("LUT_3D_SIZE 2\n0 0 0", "needs 8 rows, and it has 1"),
        ("LUT_3D_SIZE 9999", "from 2 to 129"),
        ("LUT_1D_SIZE 2\n0 0 0\n1 nan 1", "line 3"),
        ("LUT_1D_SIZE 2\nDOMAIN_MIN 1 1 1\n0 0 0\n1 1 1", "domain is empty"),
    ],
)
def test_a_broken_cube_file_is_named(tmp_path, text, message):
    (tmp_path / "bad.cube").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.cube.*{message}"):
        read_cube(tmp_path / "bad.cube")
