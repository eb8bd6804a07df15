"""Putting animated instances in their places, with all that follows from a place."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.geometry import Geometry
from kernels.core.levels import NO_SHAPE
from kernels.launch import func, kernel
from kernels.raster.clusters import DrawList
from kernels.runtime import FAR, Vec3, Wide, ti, vec3

# The columns of a result: the transform, the box's corners, the stretch, and the condition number.
TRANSFORM, BOX, STRETCH, CONDITION = slice(0, 12), slice(12, 18), 18, 19


@dataclass
class Movers:
    count: int
    rows: Array  # the instance, its place in a pose, its chain, and its draw, inverted if it is not drawn
    levels: int  # in each chain
    shapes: Array  # the chains, end to end
    shifts: Array  # for each chain: from the mesh's space to the shape's
    origin: Array  # the device's
    results: Array


@func
def moved_box(matrix: Wide, low: Vec3, high: Vec3) -> tuple[Vec3, Vec3]:
    """The centre and half the size of a box around this one under a 3x4 matrix, with room for rounding."""
    centre = matrix[:, :3] @ ((low + high) / 2) + matrix[:, 3]
    half = ti.abs(matrix[:, :3]) @ ((high - low) / 2)
    return centre, half + 1e-6 * (ti.abs(centre) + half).max()


@func
def adjugate(linear: Wide) -> tuple[Wide, float]:
    """With the determinant."""
    a, b, c = linear[0, :], linear[1, :], linear[2, :]
    return ti.Matrix.cols([b.cross(c), c.cross(a), a.cross(b)]), a.dot(b.cross(c))


@kernel
def place(
    movers: Movers, matrices: Array, finest: Array, boxes: Array, geometry: Geometry, draws: DrawList
) -> None:
    """`matrices` has four rows for each of a pose's transforms; `boxes`, two for each of `shapes`."""
    for i in range(movers.count):
        instance, row, chain, draw = movers.rows[i]
        given = ti.Matrix.rows([matrices[4 * row + k] for k in ti.static(range(3))])
        linear = given[:, :3]
        shift = given[:, 3] - linear @ movers.shifts[chain] - movers.origin[0]
        matrix = ti.cast(ti.Matrix.cols([linear[:, 0], linear[:, 1], linear[:, 2], shift]), ti.f32)
        minors, determinant = adjugate(linear)
        condition = ti.min(linear.norm() * minors.norm() / ti.max(ti.abs(determinant), ti.f64(1e-300)), FAR)
        gram = ti.abs(linear.transpose() @ linear)
        stretch = ti.f32(ti.sqrt((gram[:, 0] + gram[:, 1] + gram[:, 2]).max()))

        first, low, high = chain * movers.levels, vec3(FAR), vec3(-FAR)
        for level in range(first, first + movers.levels):
            low, high = ti.min(low, boxes[2 * level]), ti.max(high, boxes[2 * level + 1])
        shape = movers.shapes[first + ti.min(finest[row], movers.levels - 1)]
        shape, draw = ti.select(draw < 0, NO_SHAPE, shape), ti.max(draw, ~draw)
        draws.sources[draw] = ti.Vector([instance, instance, shape, shape])
        draws.draw_boxes[2 * draw], draws.draw_boxes[2 * draw + 1] = moved_box(matrix, low, high)
        draws.levels.stretches[instance] = stretch

        centre, half = moved_box(matrix, boxes[2 * first], boxes[2 * first + 1])
        result = ti.Vector([0.0] * 20)
        for k in ti.static(range(3)):
            geometry.transforms[3 * instance + k] = matrix[k, :]
            result[4 * k : 4 * k + 4] = matrix[k, :]
        result[12:15], result[15:18] = centre - half, centre + half
        result[STRETCH], result[CONDITION] = stretch, ti.select(determinant == 0, FAR, ti.f32(condition))
        movers.results[i] = result
