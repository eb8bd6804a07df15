"""The picture to show: exposure, the tone curve and a colour lookup table, in one sweep."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.launch import func, kernel
from kernels.post.exposure import FACTOR, count_light
from kernels.post.tonemap import tone_curve
from kernels.runtime import Vec3, ti, vec3


@dataclass
class Table:
    side: int  # 0 for no grading
    colours: Array  # red runs fastest, and blue slowest


@func
def _look_up(table: Table, colour: Vec3) -> Vec3:
    at = ti.min(ti.max(colour, 0.0), 1.0) * (table.side - 1)
    low, total = ti.min(ti.max(int(at), 0), table.side - 2), vec3(0.0)
    for k in ti.static(range(8)):
        corner = low + ti.Vector([k & 1, k >> 1 & 1, k >> 2])
        weights = 1 - ti.abs(at - corner)
        place = (corner[2] * table.side + corner[1]) * table.side + corner[0]
        total += weights[0] * weights[1] * weights[2] * table.colours[place]
    return total


@kernel
def develop(
    light: Buffer, reading: Array, metered: Buffer, histogram: Array, table: Table, picture: Array
) -> None:
    """It also fills the histogram, for the next frame."""
    count_light(metered, histogram)
    for pixel in range(light.width * light.height):
        colour = tone_curve(light.pixels[pixel] * reading[FACTOR])
        if table.side:
            colour = _look_up(table, colour)
        picture[pixel] = ti.min(ti.max(colour, 0.0), 1.0)
