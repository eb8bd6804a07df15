"""Which lamps reach each cell of the view: tiles of the screen, cut into ever deeper slices.

    cell = cell_at(table, point)
    for nth in range(lamps_in(table, cell)):
        lamp, direction, light = lamp_in(table, cell, nth, point)

A lamp without a range reaches every cell. So that many of those stay cheap, a cell merges the far and dim
ones into a stand-in for each octant, which gives the same light from their mean direction at the centre.
"""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.lanes import lane_bits
from kernels.core.view import View, project
from kernels.launch import func, kernel
from kernels.lighting.lamps import DIRECTIONAL, Lamps, shine
from kernels.runtime import FAR, Vec3, Wide, device, ti, vec3, vec4

MERGED = -1  # in place of a lamp
OCTANTS = 8
_APART = 2.0  # a lamp that is merged lies at least so many of a cell's radii from its centre


@dataclass
class LampTable:
    lamps: Lamps
    view: View  # with a pixel for each tile
    slices: int  # 0 if there are no cells
    nearest: float  # the depth at which the first slice ends
    per_octave: float  # slices for each doubling of depth
    room: int  # in each cell's list
    counts: Array  # for each cell: its lamps, and its stand-ins
    lists: Array
    stand_ins: Array  # two for each, OCTANTS of them for each cell: the position, and the intensity
    shining: Array  # all lamps that are not dark: the list for points outside the cells
    shining_count: int


@func
def cell_at(table: LampTable, point: Vec3) -> int:
    """-1 outside the view, where all lamps count."""
    cell, at = -1, project(table.view.projection, point)
    if table.slices > 0 and at[2] > 0:
        x, y = at[0] / at[2] + 0.5, at[1] / at[2] + 0.5
        layer = ti.max(ti.log(at[2] / table.nearest) * (table.per_octave / ti.log(2.0)) + 1, 0.0)
        if 0 <= x < table.view.width and 0 <= y < table.view.height and layer < table.slices:
            cell = (int(layer) * table.view.height + int(y)) * table.view.width + int(x)
    return cell


@func
def lamps_in(table: LampTable, cell: int) -> int:
    count = table.shining_count
    if cell >= 0:
        count = table.counts[cell].sum()
    return count


@func
def lamp_in(table: LampTable, cell: int, nth: int, point: Vec3) -> tuple[int, Vec3, Vec3]:
    """The lamp or MERGED, the unit direction to it, and its unshadowed irradiance on a facing surface."""
    lamp, direction, light = MERGED, vec3(0.0), vec3(0.0)
    if cell < 0:
        lamp = table.shining[nth]
    elif nth < table.counts[cell][0]:
        lamp = table.lists[cell * table.room + nth]
    if lamp == MERGED:
        row = 2 * (cell * OCTANTS + nth - table.counts[cell][0])
        reach = table.stand_ins[row].xyz - point
        square = ti.max(reach.norm_sqr(), 1e-30)
        direction, light = reach * ti.rsqrt(square), table.stand_ins[row + 1].xyz / square
    else:
        direction, _, light = shine(table.lamps, lamp, point, vec3(0.0))
    return lamp, direction, light


@func
def _ball_around(table: LampTable, cell: int) -> tuple[Vec3, float]:
    view = table.view
    x, y, layer = cell % view.width, cell // view.width % view.height, cell // (view.width * view.height)
    far = table.nearest * 2.0 ** (layer / table.per_octave)
    near = ti.select(layer, far * 2.0 ** (-1 / table.per_octave), 0.0)
    middle = view.corner + x * view.step_x + y * view.step_y
    centre, square = 0.5 * (near + far) * middle, 0.0
    for corner in range(8):
        direction = middle + ((corner & 1) - 0.5) * view.step_x + ((corner >> 1 & 1) - 0.5) * view.step_y
        square = ti.max(square, (ti.select(corner >> 2, far, near) * direction - centre).norm_sqr())
    centre += view.projection.eye
    return centre, 1.001 * ti.sqrt(square) + 1e-6 * ti.abs(centre).max()


@func
def _most_light(lamps: Lamps, lamp: int, centre: Vec3, radius: float) -> tuple[float, int]:
    """A bound on what a lamp gives in a ball, 0 only if that is nothing; and whether it may be merged."""
    place, power, cone = lamps.rows[3 * lamp], lamps.rows[3 * lamp + 1], lamps.rows[3 * lamp + 2]
    most, is_smooth = FAR, False
    if place[3] != DIRECTIONAL:
        reach = place.xyz - centre
        distance = ti.max(reach.norm(), 1e-18)
        gap = distance - radius
        # Over the ball, the direction to the lamp changes by a chord of at most this.
        chord = ti.select(gap > 0, ti.min(radius * ti.rsqrt(ti.max(gap * distance, 1e-30)), 2.0), 2.0)
        spot = ti.min(cone.xyz.dot(reach) / distance + cone[3] + cone.xyz.norm() * chord, 1.0)
        most = ti.min(power.xyz.sum() * spot * spot / ti.max(gap, 1e-8) ** 2, FAR)
        most = ti.select(spot > 0 and gap * power[3] < 1, ti.max(most, 1e-37), 0.0)
        is_smooth = power[3] == 0 and distance > _APART * radius
    return most, is_smooth


@func
def _keep_stand_ins(table: LampTable, cell: int, centre: Vec3, sums: Wide) -> int:
    count = 0
    for octant in range(OCTANTS):
        light = vec3(sums[octant, 0], sums[octant, 1], sums[octant, 2])
        if light.sum() > 1e-25:
            heading = vec3(sums[octant, 3], sums[octant, 4], sums[octant, 5]) / light.sum()
            distance, row = light.sum() / sums[octant, 6], 2 * (cell * OCTANTS + count)
            table.stand_ins[row] = vec4(centre + distance * heading.normalized(), 0.0)
            # Shortened as the mean direction is, so a matt surface that sees them all gets their very sum.
            table.stand_ins[row + 1] = vec4(light * (heading.norm() * distance * distance), 0.0)
            count += 1
    return count


@kernel
def fill_table(table: LampTable, seen: Array, count: int, kept: int, cutoff: float) -> None:
    """From `count` lamps that reach into the view, of which the first `kept` are never merged."""
    ti.loop_config(block_dim=device.pick(cpu=16, gpu=32))
    for cell in range(table.slices * table.view.width * table.view.height):
        centre, radius = _ball_around(table, cell)
        total = 0.0  # of the lamps that could be merged
        for i in range(kept, count):
            _, _, light = shine(table.lamps, seen[i], centre, vec3(0.0))
            _, is_smooth = _most_light(table.lamps, seen[i], centre, radius)
            total += ti.select(is_smooth, light.sum(), 0.0)
        listed, sums = 0, ti.Matrix.zero(float, OCTANTS, 7)
        for i in range(count):
            most, is_smooth = _most_light(table.lamps, seen[i], centre, radius)
            if is_smooth and i >= kept and most < cutoff * total:
                to, distance, light = shine(table.lamps, seen[i], centre, vec3(0.0))
                octant, weight = lane_bits(to > 0, 3), light.sum()
                for k in ti.static(range(3)):
                    sums[octant, k] += light[k]
                    sums[octant, 3 + k] += weight * to[k]
                sums[octant, 6] += weight / distance
            elif most > 0:
                table.lists[cell * table.room + listed] = seen[i]
                listed += 1
        table.counts[cell] = ti.Vector([listed, _keep_stand_ins(table, cell, centre, sums)])
