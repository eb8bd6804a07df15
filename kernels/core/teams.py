"""Threads that work in step: a block on the GPU, and one thread by itself on the CPU."""

from kernels.launch import func
from kernels.runtime import Wide, device, ti


def team_size() -> int:
    return device.pick(cpu=1, gpu=256)


@func
def anyone(flag: int) -> int:
    """Wait for the whole team, whose writes can then be read. Gives whether any of them raised its flag."""
    if ti.static(device.gpu):
        return ti.simt.block.sync_any_nonzero(flag)
    else:
        return flag


def busy_lanes() -> Wide:
    """How many of a warp's threads are at this very step. The CPU's one thread counts as all."""
    return ti.math.popcnt(ti.simt.warp.active_mask()) if device.gpu else 32
