import numpy as np
import pytest
from scipy import ndimage

from kernels.core.buffers import Buffer
from kernels.core.filters import Pyramid, blur, fill_pyramid, upsample
from kernels.runtime import ti


@pytest.mark.parametrize("channels", [(), (3,)])
def test_the_blur_is_scipys(channels):
    values = np.random.default_rng(1).random((19, 33, *channels))
    expected = ndimage.gaussian_filter(values, 2, mode="nearest", truncate=3, axes=(0, 1))
    np.testing.assert_allclose(blur(Buffer.of(values), 2).read(), expected, atol=1e-5)


def test_a_guided_blur_crosses_neither_a_step_in_depth_nor_its_mask():
    values = np.tile(np.repeat([1.0, 5.0], 8), (6, 1))
    np.testing.assert_allclose(blur(Buffer.of(values), 2, depth=Buffer.of(values)).read(), values, atol=1e-5)
    np.testing.assert_allclose(
        blur(Buffer.of(values), 2, spread=Buffer.of(values - 1)).read(), values, atol=1e-5
    )


@pytest.mark.parametrize("shape", [(1, 1), (37, 130)])
def test_each_level_of_a_pyramid_bounds_the_pixels_under_it(shape):
    values = np.random.default_rng(2).random(shape, np.float32)
    source = Buffer.of(values)
    pyramid = fill_pyramid(source, Pyramid.for_source(source), ti.max)
    for level in range(pyramid.levels):
        rows, columns = (np.arange(0, side, 2 << level) for side in shape)
        expected = np.maximum.reduceat(np.maximum.reduceat(values, rows), columns, axis=1)
        np.testing.assert_array_equal(pyramid.read(level), expected)
    assert expected.shape == (1, 1)


def test_upsampling_keeps_a_slope_and_an_edge():
    depth = np.tile(np.where(np.arange(32) < 15, 1.0, 1e30), (8, 1))
    small_depth, slope = depth[::2, ::2], np.tile(np.arange(16.0), (4, 1))
    result = upsample(*map(Buffer.of, (np.where(small_depth > 1, slope, -9), small_depth, depth))).read()
    np.testing.assert_allclose(result[:, :15], -9, atol=1e-3)
    np.testing.assert_allclose(result[3, 17:31], np.arange(17, 31) / 2 - 0.25, atol=1e-3)
    assert result[3, 15] == pytest.approx(8, abs=1e-3)
