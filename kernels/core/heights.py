"""A height map over a grid of cells in X and Z, with the least and the greatest height of blocks of cells.

Each cell is two triangles, which share the edge from its corner (0, 0) to its corner (1, 1).
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer, texel
from kernels.core.filters import Pyramid, fill_pyramid, level_texel
from kernels.launch import func, kernel
from kernels.runtime import FAR, Vec2, Vec3, ti, vec2, vec3

HOLE = -1  # in place of a cell's owner
STEEP = 1.5  # the slope from which a cell is more of a wall than a top


@dataclass
class HeightField:
    """Columns run along X, and rows along Z."""

    corner: Vec3  # of cell (0, 0); its Y is 0
    step: Vec3  # a cell's size; its Y is 1
    columns: int  # of cells
    rows: int
    heights: Buffer  # at the cells' corners, so one wider and one higher
    owners: Array  # for each cell: the instance at its centre, or HOLE
    colours: Array  # for each cell: see `cell_albedo`
    sides: Array  # the same for where it is steep; `colours` itself if none is
    ranges: Pyramid  # see `height_range`

    @classmethod
    def of(
        cls,
        corner: Vec2,
        step: Vec2,
        heights: np.ndarray,
        owners: np.ndarray,
        albedos: np.ndarray,
        sides: np.ndarray | None = None,
    ) -> "HeightField":
        """Tables are indexed [row, column]."""
        rows, columns = owners.shape
        cells, colours = Buffer.of_size(columns, rows, 2), _packed(albedos)
        field = cls(
            (float(corner[0]), 0.0, float(corner[1])),
            (float(step[0]), 1.0, float(step[1])),
            columns,
            rows,
            Buffer.of(heights),
            Array.of(owners.ravel(), np.int32),
            colours,
            colours if sides is None else _packed(sides),
            Pyramid.for_source(cells),
        )
        _bound_cells(field, cells)
        fill_pyramid(cells, field.ranges, ti.min)
        return field

    @property
    def nbytes(self) -> int:
        arrays = {self.heights.pixels, self.owners, self.colours, self.sides, self.ranges.pixels}
        return sum(array.nbytes for array in arrays)

    def pictures(self) -> dict[str, np.ndarray]:
        heights, words = self.heights.read(), self.colours.read().reshape(self.rows, self.columns, 1)
        return {
            "height": (heights - heights.min()) / (np.ptp(heights) or 1),
            "albedo": (words >> (0, 10, 20) & 1023) / 1023,
        }


def _packed(albedos: np.ndarray) -> Array:
    roots = (np.sqrt(albedos.clip(0, 1)) * 1023 + 0.5).astype(int)
    return Array.of((roots << (0, 10, 20)).sum(axis=2).ravel(), np.int32)


@func
def grid_point(field: HeightField, column: int, row: int) -> Vec3:
    """A cell's corner."""
    return field.corner + field.step * vec3(column, texel(field.heights, column, row), row)


@func
def height_at(field: HeightField, x: float, z: float) -> float:
    """On the cells' triangles. Beyond an edge, that edge's."""
    at = (vec2(x, z) - field.corner.xz) / field.step.xz
    at = ti.min(ti.max(at, 0.0), vec2(field.columns, field.rows))
    column, row = int(at[0]), int(at[1])
    u, v = at[0] - column, at[1] - row
    side = texel(field.heights, column + ti.select(u >= v, 1, 0), row + ti.select(u >= v, 0, 1))
    first, last = texel(field.heights, column, row), texel(field.heights, column + 1, row + 1)
    return first + ti.max(u, v) * (side - first) + ti.min(u, v) * (last - side)


@func
def height_range(field: HeightField, level: int, column: int, row: int) -> Vec2:
    """The least and the greatest height in a block 2^level cells wide, from level 1 to `ranges.levels`.

    If it is all holes, they are FAR and -FAR.
    """
    return level_texel(field.ranges, level - 1, column, row) * vec2(1.0, -1.0)


@func
def cell_albedo(field: HeightField, cell: int, is_steep: int = False) -> Vec3:
    word = ti.select(is_steep, field.sides[cell], field.colours[cell])
    roots = vec3(word & 1023, word >> 10 & 1023, word >> 20) / 1023
    return roots * roots


@kernel
def _bound_cells(field: HeightField, cells: Buffer) -> None:
    """The greatest is negated, so that one `min` joins both."""
    for cell in range(field.columns * field.rows):
        column, row = cell % field.columns, cell // field.columns
        four = [texel(field.heights, column + k % 2, row + k // 2) for k in ti.static(range(4))]
        cells.pixels[cell] = ti.select(field.owners[cell] == HOLE, FAR, vec2(ti.min(*four), -ti.max(*four)))
