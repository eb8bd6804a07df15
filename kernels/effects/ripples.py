"""The damped wave equation on a grid that wraps around, and the drops that disturb it."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.random import mix, unit
from kernels.launch import func, kernel
from kernels.runtime import Vec2, Wide, ti, vec2

COURANT = 0.85  # cells that a wave crosses in a step: near the limit of 0.866, short waves lag least
CELLS = 8  # in a wavelength
BLOCK = 32  # the side of a square of cells in which at most one raindrop lands in a step
AT_ONCE = 4  # steps for each launch
_DROP = 1.8  # its radius in cells
_REACH = 8


@dataclass
class Pond:
    width: int  # both are multiples of BLOCK
    height: int
    heights: Array  # in cells: those of the last even step, and then those of the last odd one
    keep: float  # of a wave's height, in each step
    rain: float  # the chance of a drop, for each block and step
    drip_count: int
    drips: Array  # for each: its cell's x and y, and the share of the interval by which it is early
    per_step: float  # of a drip's drops
    seed: int


@func
def _splash(away: Vec2) -> float:
    """A dent with a rim that holds as much water, so that the level stays."""
    square = away.norm_sqr() / (2 * _DROP * _DROP)
    push = 0.0
    if away.norm_sqr() < _REACH * _REACH:
        push = (square - 1) * ti.exp(-square)
    return push


@func
def _drops(pond: Pond, x: int, y: int, step: int) -> float:
    push, size = 0.0, vec2(pond.width, pond.height)
    key = mix(mix(pond.seed, step), y // BLOCK * pond.width + x // BLOCK)
    if unit(key) < pond.rain:
        place = _REACH + (BLOCK - 1 - 2 * _REACH) * vec2(unit(mix(key, 1)), unit(mix(key, 2)))
        push = (0.3 + 0.7 * unit(mix(key, 3))) * _splash(vec2(x % BLOCK, y % BLOCK) - place)
    for i in range(pond.drip_count):
        away = vec2(x, y) - pond.drips[i].xy
        away -= size * ti.round(away / size)
        if away.norm_sqr() < _REACH * _REACH:
            count = ti.f64(step) * pond.per_step + pond.drips[i][2]
            if count - ti.floor(count) < pond.per_step:
                push += 1.5 * _splash(away)
    return push


@func
def _around(pond: Pond, first: int, x: int, y: int) -> Wide:
    """3 x 3 heights."""
    columns = ti.Vector([ti.select(x > 0, x, pond.width) - 1, x, ti.select(x + 1 < pond.width, x + 1, 0)])
    rows = ti.Vector([ti.select(y > 0, y, pond.height) - 1, y, ti.select(y + 1 < pond.height, y + 1, 0)])
    rows = first + rows * pond.width
    return ti.Vector([pond.heights[rows[k // 3] + columns[k % 3]] for k in ti.static(range(9))])


@func
def _advance(pond: Pond, step: int, is_wanted: int) -> None:
    cells = pond.width * pond.height
    for cell in range(ti.select(is_wanted, cells, 0)):
        y, own = cell // pond.width, (step & 1) * cells
        h = _around(pond, cells - own, cell - y * pond.width, y)
        curve = (4 * (h[1] + h[3] + h[5] + h[7]) + h[0] + h[2] + h[6] + h[8] - 20 * h[4]) / 6
        height = pond.keep * (2 * h[4] + COURANT**2 * curve - pond.keep * pond.heights[own + cell])
        height = ti.select(ti.abs(height) < 1e-12, 0.0, height)  # denormal numbers are slow
        pond.heights[own + cell] = height + _drops(pond, cell - y * pond.width, y, step)


@kernel
def simulate(pond: Pond, first: int, count: int) -> None:
    """Up to AT_ONCE steps."""
    for k in ti.static(range(AT_ONCE)):
        _advance(pond, first + k, k < count)


@kernel
def take_slopes(pond: Pond, step: int, share: float, slopes: Buffer) -> None:
    """Along x and y, at a share of the way from the step before to this one."""
    for cell in range(pond.width * pond.height):
        slope = vec2(0.0)
        for back in range(2):
            h = _around(
                pond, ((step - back) & 1) * pond.width * pond.height, cell % pond.width, cell // pond.width
            )
            slope += 0.5 * ti.select(back, 1 - share, share) * vec2(h[5] - h[3], h[7] - h[1])
        slopes.pixels[cell] = slope
