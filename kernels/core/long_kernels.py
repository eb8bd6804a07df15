"""`@long_kernel`, for kernels that shade whole surfaces."""

import functools
from typing import Any, cast

from kernels.launch import Function, kernel
from kernels.runtime import ti


def long_kernel(function: Function) -> Function:
    """A kernel without Taichi's flow analysis, which triples its compile time. LLVM does that work too."""
    launch = kernel(function)

    @functools.wraps(function)
    def without_analysis(*arguments: Any) -> None:
        config = ti.lang.impl.current_cfg()
        before, config.cfg_optimization = config.cfg_optimization, False
        try:
            launch(*arguments)
        finally:
            config.cfg_optimization = before

    return cast(Function, without_analysis)
