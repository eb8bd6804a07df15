"""Arrays of vectors that lie lane by lane within each warp's 32 elements.

Outside a `simd_kernel`, Taichi stores a vector one number at a time. On a GPU each of those stores costs
as much as the whole vector unless the warp's numbers lie side by side, as they do here.
"""

from typing import Any

import numpy as np

from kernels.runtime import ti

WARP = 32


def to_rows(planes: np.ndarray) -> np.ndarray:
    return planes.reshape(-1, planes.shape[1], WARP).transpose(0, 2, 1).reshape(planes.shape)


class Planes:
    """A kernel's view of such an array. Assign whole elements: assigning to one lane would change a copy."""

    _data_oriented = True  # so that assignment in a kernel does not copy it

    def __init__(self, numbers: Any, width: int) -> None:
        self._numbers, self._width = numbers, width

    def __getitem__(self, index: Any) -> Any:
        i = ti.lang.impl.expr_init(index)
        first = ti.lang.impl.expr_init((i & -WARP) * self._width + (i & (WARP - 1)))
        return _Element(
            [ti.lang.impl.subscript(None, self._numbers, first + lane * WARP) for lane in range(self._width)]
        )


class _Element(ti.lang.expr.Expr):
    def __init__(self, lanes: list[Any]) -> None:
        super().__init__(ti.lang.matrix.make_matrix(lanes))
        self._lanes = lanes

    def _assign(self, value: Any) -> None:
        value = ti.lang.impl.expr_init(value)
        for lane, number in enumerate(self._lanes):
            number._assign(ti.lang.impl.subscript(None, value, lane))
