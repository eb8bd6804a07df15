"""A height field as patches of 32 x 32 cells, each level's cells twice as wide as those of the one before.

With distance, a patch's odd vertices slide onto the even ones, until it is 16 x 16 and matches the next
level (Strugar, "Continuous Distance-Dependent Level of Detail for Rendering Heightmaps", 2009). Each pixel
then gets the number of the terrain's own triangle below it, for its material and for rays to start on.
"""

from dataclasses import dataclass, replace

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import BAKED, Geometry
from kernels.core.heights import HOLE, HeightField, grid_point, height_range
from kernels.core.lanes import as_float
from kernels.core.materials import Materials
from kernels.core.view import View, pixel_direction
from kernels.launch import func, long_kernel
from kernels.raster.clusters import DrawList
from kernels.raster.culling import in_frustum, note_shape
from kernels.raster.triangles import TILES, Job, Target, draw_tile, draw_triangle, empty_queue, queued_tile
from kernels.runtime import Vec2, Wide, device, ti, vec2, vec3

CELLS = 32
_VERTICES, _TRIANGLES = (CELLS + 1) ** 2, 2 * CELLS**2
_SLIDE_FROM, _SLIDE_TO = 0.87, 0.99  # as shares of a level's reach
# In cells. With less, a level's vertices could slide where it meets the finer one, and open a crack.
_LEAST_REACH = 4 * CELLS


@dataclass
class Patches:
    field: HeightField
    total: int
    nodes: Array  # of the quadtree: the level, the column and the row
    top: int  # its root's level
    labels: Array  # for each cell: the inverted numbers of the triangles at its two halves, or 0
    owners: Array  # the draws that those are of, each with its shape
    owner_count: int
    chosen: Array  # the nodes that are drawn
    count: Array
    reach: float = 0.0  # of level 0


class TerrainPatches:
    def __init__(
        self, field: HeightField, geometry: Geometry, plain: Materials, labels: np.ndarray, owners: np.ndarray
    ) -> None:
        """`plain` has one opaque, two-sided material. `labels` and `owners` are as in `Patches`."""
        top = (-(-max(field.columns, field.rows) // CELLS) - 1).bit_length()
        counts = [(-(-field.columns // (CELLS << k)), -(-field.rows // (CELLS << k))) for k in range(top + 1)]
        nodes = [(level, *at) for level, shape in enumerate(counts) for at in np.ndindex(shape)]
        most = counts[0][0] * counts[0][1]
        tables = Array.of(labels, np.uint32), Array.of(owners, np.int32), len(owners)
        lists = Array(most, np.int32), Array(1, np.int32)
        self._patches = Patches(field, len(nodes), Array.of(nodes, np.int32), top, *tables, *lists)
        a = np.arange(_VERTICES).reshape(CELLS + 1, -1)[:-1, :-1].ravel()
        halves = np.stack([a, a + CELLS + 2, a + 1, 0 * a, a, a + CELLS + 1, a + CELLS + 2, 0 * a], axis=1)
        triangles, positions = Array.of(halves.reshape(-1, 4), np.int32), Array(most * _VERTICES, width=3)
        self._drawable = replace(geometry, triangles=triangles, positions=positions), plain
        self.nbytes = positions.nbytes + tables[0].nbytes

    def draw(self, draws: DrawList, pixels: float, view: View, target: Target) -> None:
        """Start a pinhole view's visibility buffer. Cells are merged once they look under `pixels` wide."""
        cell = max(self._patches.field.step[::2])
        self._patches.reach = cell * max(_LEAST_REACH, 1 / (pixels * float(np.linalg.norm(view.step_y))))
        _draw_patches(*self._drawable, draws, self._patches, view, target)

    def drawn_levels(self) -> np.ndarray:
        """Of each patch in the last draw."""
        return self._patches.nodes.read()[self._patches.chosen.read()[: self._patches.count.read()[0]], 0]


@func
def _distance(patches: Patches, view: View, low: Vec2, high: Vec2) -> float:
    """To a rectangle of the grid. The eye's height counts alike everywhere, so hills cannot open cracks."""
    field, eye = patches.field, view.projection.eye
    size = vec2(field.columns, field.rows)
    low, high = [field.corner.xz + field.step.xz * ti.min(at, size) for at in ti.static((low, high))]
    above = ti.max(eye[1] - height_range(field, field.ranges.levels, 0, 0)[1], 0.0)
    return vec3(ti.max(low - eye.xz, eye.xz - high, 0.0), above).norm()


@func
def _is_chosen(patches: Patches, view: View, node: Wide) -> int:
    field, level = patches.field, node[0]
    chosen = 1
    for up in range(patches.top - level + 1):  # all above it are split, and it is not
        at, width = node.yz >> up, CELLS << (level + up)
        reach = patches.reach * (1 << (level + up)) / 2
        splits = level + up > 0 and _distance(patches, view, at * width, (at + 1) * width) < reach
        chosen &= (splits != 0) == (up > 0)
    heights = height_range(field, ti.min(level + 5, field.ranges.levels), node[1], node[2])
    if chosen and heights[0] <= heights[1]:
        half = field.step * vec3(CELLS << level, heights[1] - heights[0], CELLS << level) / 2
        centre = field.corner + half * vec3(2 * node[1] + 1, 1, 2 * node[2] + 1) + vec3(0, heights[0], 0)
        chosen = in_frustum(view, centre, half)
    else:
        chosen = 0
    return chosen


@func
def _vertex(patches: Patches, view: View, node: Wide, index: int) -> Wide:
    field, level = patches.field, node[0]
    own = node.yz * CELLS + ti.Vector([index % (CELLS + 1), index // (CELLS + 1)])
    size = ti.Vector([field.columns, field.rows])
    at, even = ti.min(own << level, size), ti.min((own & -2) << level, size)
    share = _distance(patches, view, at, at) / (patches.reach * (1 << level))
    slide = ti.max((share - _SLIDE_FROM) / (_SLIDE_TO - _SLIDE_FROM), 0.0)
    if slide >= 1:  # to the very bits of the next level's vertex
        at, slide = even, 0.0
    point = grid_point(field, at[0], at[1])
    return point + slide * (grid_point(field, even[0], even[1]) - point)


@func
def _label_at(patches: Patches, at: Vec2) -> Wide:
    field = patches.field
    at = ti.min(ti.max((at - field.corner.xz) / field.step.xz, 0.0), vec2(field.columns, field.rows) - 1e-3)
    column, row = ti.cast(at, ti.i32)
    labels = patches.labels[row * field.columns + column]
    return ti.select(at[0] - column >= at[1] - row, labels[0], labels[1])


@func
def _is_hole(patches: Patches, node: Wide, cell: int) -> int:
    """Whether there is no terrain under a patch's cell."""
    field, at = patches.field, node.yz * CELLS + ti.Vector([cell % CELLS, cell // CELLS])
    hole = at[0] << node[0] >= field.columns or at[1] << node[0] >= field.rows
    if not hole:
        if node[0] == 0:
            hole = field.owners[at[1] * field.columns + at[0]] == HOLE
        else:
            heights = height_range(field, node[0], at[0], at[1])
            hole = heights[0] > heights[1]
    return hole


@long_kernel
def _draw_patches(
    geometry: Geometry, materials: Materials, draws: DrawList, patches: Patches, view: View, target: Target
) -> None:
    patches.count[0] = 0
    empty_queue(target.queue)
    for pixel in range(view.width * view.height):
        target.pixels[pixel] = 0
    for i in range(patches.owner_count):
        note_shape(draws, patches.owners[i][0], patches.owners[i][1])
    for node in range(patches.total):
        if _is_chosen(patches, view, patches.nodes[node]):
            patches.chosen[ti.atomic_add(patches.count[0], 1)] = node
    for i in range(patches.count[0] * _VERTICES):
        geometry.positions[i] = _vertex(
            patches, view, patches.nodes[patches.chosen[i // _VERTICES]], i % _VERTICES
        )

    for i in range(patches.count[0] * _TRIANGLES):
        patch, triangle = i // _TRIANGLES, i % _TRIANGLES
        if not _is_hole(patches, patches.nodes[patches.chosen[patch]], triangle // 2):
            job = Job(name=patch, instance=BAKED, first_vertex=patch * _VERTICES)
            draw_triangle(geometry, materials, view, target, job, triangle)
    ti.loop_config(block_dim=device.pick(cpu=4, gpu=128))
    for tile in range(target.queue.accepted[TILES]):
        patch, triangle, window = queued_tile(target.queue, tile)
        job = Job(name=patch, instance=BAKED, first_vertex=patch * _VERTICES)
        draw_tile(geometry, materials, view, target, job, triangle, window)

    for pixel in range(view.width * view.height):
        nearness = target.pixels[pixel] >> 32
        if nearness != 0:
            point = view.projection.eye + pixel_direction(view, pixel) / as_float(int(nearness))
            label = _label_at(patches, point.xz)
            target.pixels[pixel] = ti.select(label != 0, (nearness << 32) | ti.i64(label), ti.i64(0))
