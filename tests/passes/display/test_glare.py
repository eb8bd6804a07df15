import numpy as np
import pytest
from PIL import Image

from sandbox import Lighting, Scene, passes
from tests.passes.display.screens import buffer, flat, glowing, once, play, speckle


def spark(size, x, y):
    light = np.zeros((size[1], size[0], 3))
    light[y, x] = (100, 50, 10)
    return light


@pytest.mark.parametrize("size", [(1, 1), (64, 48), (203, 117), (640, 400)])
def test_bloom_keeps_energy(size):
    light = spark(size, size[0] // 2, size[1] // 3) + 0.01 * speckle(size)
    bloomed = once(lambda shot: passes.bloom(shot, buffer(light), strength=0.5))
    np.testing.assert_allclose(bloomed.sum((0, 1), float), light.sum((0, 1)), rtol=3e-3)
    np.testing.assert_allclose(once(lambda shot: passes.bloom(shot, flat(2, size))), 2, rtol=1e-5)


def test_a_glow_is_centred_on_its_source_and_keeps_its_shape_as_that_moves():
    glows = []
    for x in range(120, 137, 4):
        glow = once(lambda shot, x=x: passes.bloom(shot, buffer(spark((256, 256), x, 128)), strength=1))[
            ..., 0
        ]
        assert glow.sum(axis=0) @ np.arange(256) / glow.sum() == pytest.approx(x, abs=0.02)
        glows.append(glow[128, x : x + 50])
    assert (np.diff(glows)[:, 1:] < 0).all()
    assert (np.ptp(glows, axis=0) < 0.25 * np.mean(glows, axis=0))[:32].all()


def test_bloom_after_tone_mapping_looks_like_bloom_before_it():
    light = buffer(30 * spark((64, 48), 32, 24))

    def after(shot):
        meter = passes.exposure(shot)
        return passes.bloom(shot, light, over=passes.tone_map(shot, light, meter), exposure=meter)

    before = once(lambda shot: passes.tone_map(shot, passes.bloom(shot, light)), exposure=-2)
    assert before[24, 38, 0] > 0.2 and np.abs(once(after, exposure=-2) - before).mean() < 0.003


def flare(sun, wall_at=(-9, 0, 0), irradiance=5):
    """Added to black. The wall is 2 wide, and the sun at (2.5, 2.5, -4) is behind its point (2.5, 2.5)."""

    def work(shot):
        return passes.bloom(shot, flat(0, shot.size), passes.lens_flare(shot, passes.gbuffer(shot)))

    lighting = Lighting(sun=sun, sun_irradiance=irradiance)
    return once(work, scene=Scene(glowing(0, 1, wall_at)), size=(320, 240), lighting=lighting)


def test_the_flare_goes_as_the_sun_is_hidden():
    sun = (2.5, 2.5, -4)
    whole = flare(sun)
    assert np.unravel_index(whole[..., 0].argmax(), (240, 320)) == pytest.approx((44.5, 234.5), abs=1)
    assert whole[142, 137, 0] > 3 * whole[142, 183, 0]  # a ghost, and none off the line
    assert flare(sun, (3.5, 2.5, 0)).sum() == pytest.approx(whole.sum() / 2, rel=0.1)
    np.testing.assert_allclose(flare(sun, irradiance=10), 2 * whole, rtol=1e-4)
    for dark in (
        flare(sun, (2.5, 2.5, 0)),
        flare((-2.5, -2.5, 4)),
        flare((7, 0, -4)),
        flare(sun, irradiance=0),
    ):
        assert not dark.any()


def test_dirt_shows_only_where_it_lies_and_light_glows(tmp_path):
    light, dirt = buffer(spark((64, 48), 32, 24)), np.zeros((48, 64), np.uint8)
    dirt[:, 34:] = 255
    Image.fromarray(dirt).save(tmp_path / "dirt.png")
    bloomed = once(lambda shot: passes.bloom(shot, light))
    for image in (dirt, dirt / 255, tmp_path / "dirt.png"):
        dirty = once(
            lambda shot, image=image: passes.lens_dirt(shot, passes.bloom(shot, light), image, strength=2)
        )
        np.testing.assert_allclose(
            dirty, bloomed * np.where(dirt, 1 + 2 * 0.95, 1)[..., None], rtol=1e-3, atol=1e-6
        )
    np.testing.assert_allclose(
        once(lambda shot: passes.lens_dirt(shot, passes.bloom(shot, flat(1)))), 1, 1e-5
    )
    generated = once(lambda shot: passes.lens_dirt(shot, passes.bloom(shot, light))) / (bloomed + 1e-9)
    assert np.median(generated[12:36, 20:44]) < 1.5 < generated.max()


def test_a_glow_on_black_surroundings_does_not_move_the_exposure():
    light = buffer(np.pad(np.ones((16, 16, 3)), ((16, 16), (24, 24), (0, 0))))

    def work(shot):
        meter = passes.exposure(shot, highlights=0)
        passes.tone_map(shot, passes.lens_dirt(shot, passes.bloom(shot, light)), meter)
        return 2**meter.stops

    np.testing.assert_allclose(play(work, 3), 0.18, rtol=1e-3)
