import numpy as np
import pytest

from sandbox import passes
from tests.passes.display.screens import buffer, emitted, flat, glowing, once, play, sliding, speckle

PICTURE = speckle()
Y, X = np.mgrid[:48, :64].astype(float)


@pytest.mark.parametrize(("speed", "shutter", "scale"), [(4, 1, 1), (12, 1, 1), (16, 0.5, 1), (8, 1, 0.5)])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_streak_is_as_long_as_the_motion_while_the_shutter_is_open(speed, shutter, scale, axis):
    """Across a moving card's edge, an open shutter sees a ramp of that length."""
    way = np.eye(3)[axis] * speed / 6  # six pixels to a unit

    def work(shot):
        light, surfaces = emitted(shot, scale=scale)
        return passes.motion_blur(shot, passes.upscale(shot, light), surfaces, shutter=shutter)

    still, moved = play(work, 2, sliding([glowing(1, 2, -way), glowing(0, 9, (0, 0, -1))], way))
    profile = moved[16:32, 8:56, 0].mean(axis=0) if axis == 0 else moved[:, 24:40, 0].mean(axis=1)
    inside = 12 - np.abs(np.arange(48) - 23.5)
    np.testing.assert_allclose(profile, (0.5 + inside / (speed * shutter)).clip(0, 1), atol=0.06 / scale)
    assert moved.sum() == pytest.approx(24 * 24 * 3, rel=0.02)
    assert scale < 1 or len(np.unique(still)) == 2


def test_a_still_thing_stays_sharp_before_a_moving_ground():
    scene = sliding([glowing((0, 0, 1), 20, (0, 0, -1)), glowing((1, 0, 0))], (2, 0, 0))
    still, moved = play(lambda shot: passes.motion_blur(shot, *emitted(shot), shutter=1), 2, scene)
    np.testing.assert_allclose(moved, still, atol=1e-4)


@pytest.mark.parametrize("strength", [0, 1e-9])
def test_no_strength_is_the_identity(strength):
    for work in (
        lambda shot: passes.distort(shot, buffer(PICTURE), passes.drops(shot, amount=1), strength=strength),
        lambda shot: passes.distort(shot, buffer(PICTURE), passes.drops(shot, amount=0)),
        lambda shot: passes.distort(shot, buffer(PICTURE), passes.heat(shot, strength=strength)),
        lambda shot: passes.lens_distortion(shot, buffer(PICTURE), strength=strength),
        lambda shot: passes.aberration(shot, buffer(PICTURE), strength=strength),
    ):
        np.testing.assert_allclose(once(work), PICTURE, atol=2e-5)


@pytest.mark.parametrize(("size", "offset"), [((64, 48), (6, -2)), ((32, 24), (3, -1))])
def test_a_known_offset_moves_a_known_pixel(size, offset):
    moved = once(lambda shot: passes.distort(shot, buffer(PICTURE), flat(offset, size, 2)))
    np.testing.assert_allclose(moved[2:, :-6], PICTURE[:-2, 6:], atol=2e-5)


@pytest.mark.parametrize("strength", [0.3, -0.2])
def test_lenses_follow_their_formulas(strength):
    """In a picture of each pixel's own place, every pixel says where it looked."""
    x, y, inner = X - 31.5, Y - 23.5, np.s_[8:-8, 8:-8]
    square = (x * x + y * y) / 40**2
    bent = once(lambda shot: passes.lens_distortion(shot, buffer(np.dstack([x, y, x])), strength=strength))
    stretch = (1 + strength * square) / (1 + max(strength, 0))
    np.testing.assert_allclose(bent[inner], (np.dstack([x, y, x]) * stretch[..., None])[inner], atol=1e-3)
    split = once(lambda shot: passes.aberration(shot, buffer(np.dstack([x] * 3)), strength=strength / 2))
    expected = x[..., None] * (1 + strength / 2 * square[..., None] * (-1, 0, 1))
    np.testing.assert_allclose(split[inner], expected[inner], atol=1e-3)


def test_drops_cover_a_little_change_slowly_and_repeat():
    first, second = play(passes.drops, 2, size=(320, 240))
    wet = first.any(axis=2)
    assert 0.005 < wet.mean() < 0.1
    assert 0 < np.abs(second - first).sum() < 0.2 * np.abs(first).sum()
    assert np.median(np.diff(first[..., 0])[wet[:, 1:]]) < -1  # so the view in a drop is inverted
    assert np.array_equal(first, once(passes.drops, size=(320, 240)))
    assert not np.array_equal(first, once(passes.drops, size=(320, 240), seed=1))


def test_heat_keeps_to_its_mask_and_adds_to_other_offsets():
    def work(shot):
        return passes.heat(
            shot, flat((5, 7), channels=2), mask=passes.Buffer.of(1.0 * (X >= 32)), strength=0.02
        )

    first, second = np.array(play(work, 2)) - (5, 7)
    assert np.abs(first[:, :32]).max() < 1e-4 and 0.4 < np.abs(first).max() <= 0.02 * 48
    assert 0.01 < np.abs(second - first)[:, 32:].mean() < np.abs(first)[:, 32:].mean()
