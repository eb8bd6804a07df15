"""The depth pyramid, for a recipe's own passes."""

import numpy as np

from kernels.core.buffers import Buffer
from kernels.core.filters import Pyramid, fill_pyramid
from kernels.runtime import FAR, ti
from sandbox.frames.passes.base import checked_buffer, frame_pass
from sandbox.frames.shot import Shot


class DepthPyramid(Pyramid):
    def pictures(self) -> dict[str, np.ndarray]:
        """Brighter where it is nearer."""
        levels = [self.read(level) for level in range(self.levels)]
        scale = np.median(levels[0][levels[0] < FAR]) if (levels[0] < FAR).any() else 1.0
        return {f"level {number}": scale / (scale + level) for number, level in enumerate(levels)}


@frame_pass
def depth_pyramid(shot: Shot, depth: Buffer, *, farthest: bool = False) -> DepthPyramid:
    """From what `depth` gives: the nearest depth, or the `farthest`, of blocks 2, 4, 8 and more pixels wide.

    It is good until the next such call. Occlusion culling has a pyramid of its own.
    """
    checked_buffer(depth, "the depth", 1)
    key = "depth pyramid", depth.width, depth.height, bool(farthest)
    pyramid = shot.keep(key, lambda: DepthPyramid(**vars(Pyramid.for_source(depth))))
    fill_pyramid(depth, pyramid, ti.max if farthest else ti.min)
    return pyramid
