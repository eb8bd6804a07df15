"""The ground's colours, and its patches as meshes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from sandbox.scene.checks import freeze
from sandbox.scene.mesh import Mesh
from sandbox.worlds.chance import ramp
from sandbox.worlds.farms import Field
from sandbox.worlds.grid import CELLS, STEP
from sandbox.worlds.land import Land
from sandbox.worlds.palette import Palette
from sandbox.worlds.shapes import points, unit

_REPEATS = 10  # of the ground's texture along a patch: a whole number, so that all patches share their UVs


def patches(land: Land, palette: Palette, fields: list[Field]) -> Iterator[Mesh]:
    """In world coordinates. Neighbours share the positions, normals and colours of their border."""
    colours, axis = _colours(land, palette, fields), land.grid.axis
    down, right = np.gradient(land.heights, np.float32(STEP))
    index = np.arange((CELLS + 1) ** 2, dtype=np.int32).reshape(CELLS + 1, -1)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    triangles = freeze(np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))  # as Grid.sample cuts a cell
    steps = np.linspace(0, _REPEATS, CELLS + 1, dtype=np.float32)
    uvs = freeze(np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2))
    count = len(axis) // CELLS
    for row in range(count):
        rows = slice(row * CELLS, (row + 1) * CELLS + 1)
        positions = points(axis, land.heights[rows], axis[rows, None])
        normals = unit(points(-right[rows], 1, -down[rows]))
        tints = np.dstack([*colours[:, rows], np.ones_like(right[rows])])
        for column in range(count):
            part = np.s_[:, column * CELLS : (column + 1) * CELLS + 1]
            yield Mesh(
                positions[part].reshape(-1, 3),
                triangles,
                palette.ground,
                normals=normals[part].reshape(-1, 3),
                uvs=uvs,
                colours=tints[part].reshape(-1, 4),
                name=f"terrain {column - count // 2} {row - count // 2}",
            )


def _colours(land: Land, palette: Palette, fields: list[Field]) -> np.ndarray:
    """(3, z, x)."""
    colours = np.stack([land.grid.filled(channel) for channel in palette.meadow])

    def paint(colour: ArrayLike, share: np.ndarray, window: tuple[slice, slice] = np.s_[:, :]) -> None:
        for channel, value in zip(colours, np.asarray(colour, np.float32), strict=True):
            channel[window] += (value - channel[window]) * share

    blotches = land.clouds("blotches", 5)
    paint(palette.straw, 0.75 * ramp(land.clouds("drought", 60) + 0.35 * blotches, -0.6, 2))
    paint(palette.litter, 0.8 * land.forest)
    paint(0.8 * palette.stone, ramp(land.slope + 0.06 * blotches, 0.7, 1))
    for field in fields:
        window, distance = land.grid.box_distance(field.frame, field.half, 3)
        paint(field.colour, ramp(distance, 1.2, -1.2) * ramp(land.road[window], 5, 8), window)
    paint(palette.dust, 0.55 * ramp(land.clearance + 0.7 * blotches, 1.6, -0.8) * (land.village < 70))
    paint(palette.dust, ramp(land.road + 0.2 * blotches, 3, 1.6))
    colours *= 1 + 0.06 * blotches
    return np.clip(colours, 0, 1, out=colours)
