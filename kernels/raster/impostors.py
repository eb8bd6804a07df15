"""Impostors: a far instance is drawn from a picture of its mesh, taken from the nearest of many directions.

A texel holds a depth and one of the mesh's triangles. So the GBuffer shades an impostor as it does the mesh,
and rays start from the mesh's own surface.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import Geometry
from kernels.core.lanes import as_float
from kernels.core.materials import Materials
from kernels.core.placing import adjugate
from kernels.core.view import View, Views, box_window, ray_through, spread_at, view_at
from kernels.launch import func, long_kernel
from kernels.raster.clusters import DrawList
from kernels.raster.packing import pack_direction
from kernels.raster.triangles import NOTHING, Job, Queue, Target, contest, draw_at_once, write_word
from kernels.runtime import Static, Vec3, Wide, device, ti, vec4

TEXELS = 48  # along a picture's side
SIDE = 10  # pictures along a side of the octahedral map of directions
DISTANCE = 2.0  # of the pictures' eyes from a mesh's centre, in radii
WIDEST = 32  # pixels across an impostor for each pixel of LOD error; its parallax is then about that error
_NONE = -1


@dataclass
class Impostors:
    used: Static
    shapes: int
    of_shape: Array  # its impostor, if it has one
    spheres: Array  # in the shape's space: the centre and the radius
    axes: Array  # for each direction: right, down and forward
    texels: Array  # words of the visibility buffer; the pictures lie one below the other
    pixels: float  # the width up to which they are drawn; if 0, the view's error decides

    @property
    def nbytes(self) -> int:
        return self.texels.nbytes

    def pictures(self) -> dict[str, np.ndarray]:
        """The first few meshes from all directions, brighter where they are nearer."""
        nearness = (self.texels.read()[: 4 * (SIDE * TEXELS) ** 2] >> 32).astype(np.int32).view(np.float32)
        shades = ((DISTANCE + 1 - 1 / np.maximum(nearness, 1e-9)) / 2).clip(0, 1)
        sheets = shades.reshape(-1, SIDE, SIDE, TEXELS, TEXELS).transpose(1, 3, 0, 2, 4)
        return {"depth": sheets.reshape(SIDE * TEXELS, -1)} if self.used else {}


@cache
def no_impostors() -> Impostors:
    return Impostors(
        False, 0, Array(0, np.int32), Array(0, width=4), Array(0, width=3), Array(0, np.int64), 0.0
    )


def impostors_within(draws: DrawList, error: float) -> Impostors:
    """The scene's own, if a view allows any error."""
    return draws.impostors() if error and draws.impostors else no_impostors()


def directions() -> np.ndarray:
    """Those that the pictures look along: the centres of the cells of `pack_direction`'s map, Y for its Z."""
    v, u = (np.mgrid[:SIDE, :SIDE].reshape(2, -1) + 0.5) * 2 / SIDE - 1
    up = 1 - np.abs(u) - np.abs(v)
    folded = np.maximum(-up, 0)
    return np.column_stack([u - np.sign(u) * folded, up, v - np.sign(v) * folded])


def bake(
    geometry: Geometry, materials: Materials, views: list[View], runs: np.ndarray, spheres: np.ndarray
) -> Array:
    """The texels for meshes with these first triangles and counts. The views are of the unit sphere."""
    to_unit = np.concatenate([np.tile(np.eye(3), (len(runs), 1, 1)), -spheres[:, :3, None]], axis=2)
    geometry = replace(geometry, transforms=Array.of((to_unit / spheres[:, 3, None, None]).reshape(-1, 4)))
    texels, table = (
        Array(len(runs) * len(views) * TEXELS**2, np.int64),
        Views.of(views, [(0, 0)] * len(views)),
    )
    target = Target(texels, TEXELS, False, Queue.empty(0), 0, NOTHING, False, texels)
    for mesh, (first, count) in enumerate(runs):
        _bake(geometry, materials, table, mesh, first, count, target)
    return texels


@long_kernel
def _bake(
    geometry: Geometry, materials: Materials, views: Views, mesh: int, first: int, count: int, target: Target
) -> None:
    for i in range(views.count * count):
        job = Job(instance=mesh, base=ti.u32(-first), first=(mesh * views.count + i // count) * TEXELS**2)
        draw_at_once(geometry, materials, view_at(views, i // count), target, job, first + i % count)


@func
def takes_impostor(impostors: Impostors, view: View, shape: int, stretch: float, depth: float) -> int:
    """For a shape at full detail, whose box begins at this depth."""
    takes = 0
    if shape < impostors.shapes and impostors.of_shape[shape] != _NONE:
        widest = ti.select(impostors.pixels > 0, impostors.pixels * view.step_y.norm(), WIDEST * view.error)
        width = 2 * impostors.spheres[impostors.of_shape[shape]][3] * stretch
        takes = width <= widest * spread_at(view, depth) and depth > view.near + width
    return takes


def impostor_lanes() -> int:
    """The threads that draw one."""
    return device.pick(cpu=1, gpu=64)


@func
def draw_impostor(
    geometry: Geometry,
    impostors: Impostors,
    view: View,
    target: Target,
    job: Wide,
    shape: int,
    centre: Vec3,
    half: Vec3,
    lane: int,
) -> None:
    """It stays within the draw's box, as culling takes for granted. `job.base` is the draw's first number."""
    mesh, eye = impostors.of_shape[shape], view.projection.eye
    sphere = impostors.spheres[mesh]
    matrix = ti.Matrix.rows([geometry.transforms[3 * job.instance + k] for k in ti.static(range(3))])
    inverse, determinant = adjugate(matrix[:, :3])
    inverse /= determinant * sphere[3]
    middle = matrix @ vec4(sphere.xyz, 1.0)
    word = pack_direction((inverse @ ti.select(view.orthographic, view.projection.forward, middle - eye)).xzy)
    picture = (((word >> 16) & 65535) * SIDE >> 16) * SIDE + ((word & 65535) * SIDE >> 16)
    to_picture = ti.Matrix.rows([impostors.axes[3 * picture + k] for k in ti.static(range(3))]) @ inverse
    first, last, front = box_window(view, centre, half)
    columns, rows = ti.max(last - first + 1, 0)
    lanes = ti.static(impostor_lanes())
    for step in range((columns * rows - lane + lanes - 1) // lanes):
        x, y = first[0] + (lane + step * lanes) % columns, first[1] + (lane + step * lanes) // columns
        start, direction = ray_through(view, x, y)
        start, direction = to_picture @ (start - middle), to_picture @ direction
        at = (start.xy - start[2] / direction[2] * direction.xy + 1) * (TEXELS / 2)
        if at.min() >= 0 and at.max() < TEXELS:
            texel = impostors.texels[((mesh * SIDE**2 + picture) * TEXELS + int(at[1])) * TEXELS + int(at[0])]
            if texel != 0:
                depth = ti.max((1 / as_float(int(texel >> 32)) - DISTANCE - start[2]) / direction[2], front)
                pixel, number = job.first + y * target.width + x, ~(job.base + ~ti.u32(texel))
                entry, wins = contest(
                    view, target, pixel, ti.select(view.orthographic, depth, 1 / depth), number
                )
                if wins:
                    write_word(target, pixel, entry)
