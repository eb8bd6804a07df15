"""Threads that work in step: a block on the GPU, and one thread by itself on the CPU."""

from kernels.launch import func
from kernels.runtime import device, ti


def team_size() -> int:
    return device.pick(cpu=1, gpu=256)


@func
def anyone(flag: int) -> int:
    """Wait for the whole team, whose writes can then be read. Gives whether any of them raised its flag."""
    if ti.static(device.gpu):
        return ti.simt.block.sync_any_nonzero(flag)
    else:
        return flag
