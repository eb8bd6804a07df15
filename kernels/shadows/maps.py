"""Shadow maps, and how much of the sun or of a lamp they let reach a point.

Each tap is compared with the depth of the receiver's own plane there, so little bias is needed.
"""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.launch import func
from kernels.runtime import Vec2, Vec3, Wide, ti, vec2, vec3

BORDER = 2  # texels at a map's edge in which no lookup is centred
ROWS = 4
CUBE = 6  # maps: along +X, -X, +Y, -Y, +Z and -Z
NO_MAP = -1
_LIFT, _AHEAD = 0.4, 1.0  # texels by which a point is moved off its surface, and towards the light
_LEAST_SLANT = 0.05


@dataclass
class Maps:
    count: int
    size: int  # each is a square
    # ROWS for each: its eye, and a texel's width (at a depth of 1); its projection's `to_x`, and the depth
    # of its middle; its `to_y`, and its `span`; and its `forward`, with 1 if it is a pinhole's.
    rows: Array
    slots: Array  # for each: which square of the atlas it has
    atlas: Array  # the squares of depths, one after another
    coarseness: float  # how far a drawn caster may be from full detail, in texels


@dataclass
class LampMaps:
    maps: Maps
    runs: Array  # for each lamp: its first map or NO_MAP, and how many it has. Empty if `maps` is.


@func
def locate(maps: Maps, index: int, point: Vec3) -> tuple[Vec3, float]:
    """A point's x, y and depth in a map, and how much wider a texel is there: not positive behind a lamp."""
    offset = point - maps.rows[ROWS * index].xyz
    x, y, depth = [maps.rows[ROWS * index + 1 + k].xyz.dot(offset) for k in ti.static(range(3))]
    spread = ti.select(maps.rows[ROWS * index + 3][3] > 0, depth, 1.0)
    return vec3(vec2(x, y) / ti.max(spread, 1e-20), depth), spread


@func
def finest_map(maps: Maps, first: int, count: int, point: Vec3, border: float) -> int:
    """The first of these that holds the point, or NO_MAP."""
    index = first
    while index < first + count:
        at, spread = locate(maps, index, point)
        if spread > 0 and ti.min(at[0], at[1]) >= border and ti.max(at[0], at[1]) <= maps.size - 1 - border:
            break
        index += 1
    return ti.select(index < first + count, index, NO_MAP)


@func
def lifted(maps: Maps, index: int, point: Vec3, face: Vec3, slack: float) -> tuple[Vec3, Vec2]:
    """Where a surface's point is looked up, and how its plane's depth changes with x and y."""
    _, spread = locate(maps, index, point)
    texel = maps.rows[ROWS * index][3] * spread
    at, spread = locate(maps, index, point + face * (slack + (_LIFT + maps.coarseness) * texel))
    at[2] -= _AHEAD * texel
    forward = maps.rows[ROWS * index + 3]
    x, y = [maps.rows[ROWS * index + 1 + k].xyz - at[k] * forward[3] * forward.xyz for k in ti.static((0, 1))]
    along = x.cross(y)
    slant = along.dot(face)
    slant = ti.select(slant < 0, -1.0, 1.0) * ti.max(ti.abs(slant), _LEAST_SLANT * along.norm())
    return at, vec2(forward.xyz.dot(y.cross(face)), forward.xyz.dot(face.cross(x))) * (spread / slant)


@func
def _spline(offset: Wide) -> Vec3:
    return vec3(0.5 * (0.5 - offset) ** 2, 0.75 - offset * offset, 0.5 * (0.5 + offset) ** 2)


@func
def filtered(maps: Maps, index: int, point: Vec3, face: Vec3, slack: float) -> float:
    """The share of 3 x 3 texels, under a quadratic spline, in which nothing is nearer than the point."""
    at, slope = lifted(maps, index, point, face, slack)
    centre = ti.cast(ti.min(ti.max(at.xy + 0.5, 1.0), maps.size - 2), ti.i32)
    offset = ti.min(ti.max(at.xy - centre, -0.5), 0.5)
    across, down, shaded = _spline(offset[0]), _spline(offset[1]), 0.0
    middle = (maps.slots[index] * maps.size + centre[1]) * maps.size + centre[0]
    for j, i in ti.static(ti.ndrange(3, 3)):
        # Never deeper than the point itself, or a floor's plane would be shaded where it runs under a wall.
        nearer = ti.min(slope[0] * (i - 1 - offset[0]) + slope[1] * (j - 1 - offset[1]), 0.0)
        stored = maps.atlas[middle + (j - 1) * maps.size + i - 1]
        shaded += ti.select(stored < at[2] * (1 - 2.0**-21) + nearer, across[i] * down[j], 0.0)
    return ti.select(shaded > 0.9999, 0.0, 1 - shaded)


@func
def lamp_visibility(shadows: LampMaps, lamp: int, point: Vec3, face: Vec3, slack: float) -> float:
    """1 where nothing is in the way, and for a negative lamp or one with no map.

    `face` is the unit normal of the point's triangle, or zero in the air. `slack` is how far the point may
    lie under the true surface.
    """
    visible = 1.0
    if shadows.maps.count > 0 and lamp >= 0:
        index, count = shadows.runs[lamp]
        if count == CUBE:
            away = point - shadows.maps.rows[ROWS * index].xyz
            side, most = ti.select(away[0] < 0, 1, 0), ti.abs(away[0])
            for axis in ti.static((1, 2)):
                if ti.abs(away[axis]) > most:
                    side, most = 2 * axis + ti.select(away[axis] < 0, 1, 0), ti.abs(away[axis])
            index += side
        else:
            index = finest_map(shadows.maps, index, count, point, BORDER)
        if index != NO_MAP:
            visible = filtered(shadows.maps, index, point, face, slack)
    return visible
