import numpy as np
import pytest

from sandbox import passes
from tests.passes.display.screens import buffer, flat, once, speckle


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
