"""A line's way over a grid of heights, which skips the blocks that it passes over or under.

Height fields and depth buffers share it: on the screen, a ray is a straight line in x, y and 1 / depth.
"""

from kernels.core.filters import Pyramid, level_texel
from kernels.launch import func
from kernels.runtime import FAR, Static, Vec2, Vec3, Wide, ti, vec2, vec3

ivec2 = ti.math.ivec2

# X and Z are in cells, and Y is the height. Places on the line are in multiples of its direction.
Walk = ti.types.struct(
    origin=vec3,
    direction=vec3,
    size=ivec2,  # of the grid
    end=float,
    steps=int,  # that are left
    cell=ivec2,  # the one at hand, with where the line enters and leaves it
    enter=float,
    leave=float,
    following=ivec2,  # the cell at `leave`
    level=int,
    was_over=int,  # true once a block has been passed over
    under=float,  # where the first block began that was passed under, or FAR
)


@func
def clipped(span: Vec2, value: float, slope: float) -> Vec2:
    """The part of a span of t where value + slope t is not negative. An empty one ends before it begins."""
    if ti.abs(slope) > 1e-20:
        edge = ti.min(ti.max(-value / slope, -FAR), FAR)
        span = ti.select(
            slope > 0, vec2(ti.max(span[0], edge), span[1]), vec2(span[0], ti.min(span[1], edge))
        )
    elif value < 0:
        span[1] = -FAR
    return span


@func
def begin_walk(origin: Vec3, direction: Vec3, span: Vec2, columns: int, rows: int, steps: int) -> Wide:
    """`span` must lie within the grid."""
    size = ivec2(columns, rows)
    first = ti.min(ti.max(int(origin.xz + span[0] * direction.xz), 0), size - 1)
    return Walk(origin, direction, size, span[1], steps, first, span[0], span[0], first, 0, False, FAR)


@func
def next_cell(walk: Static, ranges: Pyramid, skips_under: int) -> int:
    """Go on to a cell that the line may touch, if any is left. `ranges` has the least and minus the most."""
    found = False
    while walk.leave < walk.end and walk.steps > 0 and not found:
        walk.steps -= 1
        cell, level, enter, flat = walk.following, walk.level, walk.leave, walk.direction.xz
        low = cell >> level << level
        edges, moves = low + ti.select(flat > 0, 1 << level, 0), ti.abs(flat) > 1e-20
        leaves = ti.select(moves, (edges - walk.origin.xz) / ti.select(moves, flat, 1.0), FAR)
        leave, passes = ti.max(ti.min(leaves[0], leaves[1], walk.end), enter), True
        if level > 0:
            bounds = level_texel(ranges, level - 1, cell[0] >> level, cell[1] >> level)
            a, b = walk.origin[1] + enter * walk.direction[1], walk.origin[1] + leave * walk.direction[1]
            if ti.min(a, b) > -bounds[1]:
                walk.was_over = True
            elif skips_under and ti.max(a, b) < bounds[0]:
                walk.under = ti.min(walk.under, enter)
            else:
                passes, walk.level = False, level - 1
        if passes:
            last = ti.min(low + (1 << level), walk.size) - 1
            within = ti.min(ti.max(int(walk.origin.xz + leave * flat), low), last)
            crosses = ivec2(leaves[0] <= leaves[1], leaves[0] > leaves[1])
            following = ti.select(crosses, edges - ti.select(flat > 0, 0, 1), within)
            if (following < 0).any() or (following >= walk.size).any():
                walk.end = leave
            if (following >> (level + 1) != cell >> (level + 1)).any():
                walk.level = ti.min(level + 1, ranges.levels)
            found, walk.cell, walk.following, walk.enter, walk.leave = (
                level == 0,
                cell,
                following,
                enter,
                leave,
            )
    return found
