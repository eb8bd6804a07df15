"""The depth pyramid, against NumPy."""

import numpy as np
import pytest

from sandbox import Camera, Scene
from sandbox.frames import passes
from tests.passes.visibility.looking import seen
from tests.raster.drawing import card


@pytest.mark.parametrize("farthest", [False, True])
def test_each_level_bounds_its_blocks(farthest):
    def check(shot):
        depth = passes.depth(shot, passes.gbuffer(shot))
        pyramid, join = (
            passes.depth_pyramid(shot, depth, farthest=farthest),
            np.maximum if farthest else np.minimum,
        )
        assert pyramid.levels == len(pyramid.pictures()) == 6
        for level in range(6):
            rows = join.reduceat(depth.read(), np.arange(0, 21, 2 << level), axis=0)
            blocks = join.reduceat(rows, np.arange(0, 37, 2 << level), axis=1)
            np.testing.assert_array_equal(pyramid.read(level), blocks)
        return {}

    seen(Scene(card()), Camera((1, 1, 2), (0, 0, 0)), (37, 21), check)
