"""Terrain, drawn from its height field."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from kernels.core.heights import HOLE, HeightField
from kernels.raster.culling import Choice
from kernels.raster.rasterise import Rasteriser
from kernels.raster.terrain import TerrainPatches
from sandbox.device.cameras import orthographic_view
from sandbox.device.materials import upload_materials
from sandbox.device.scene import DeviceScene
from sandbox.frames.passes.base import checked_result, frame_pass
from sandbox.frames.shot import Shot
from sandbox.scene import checks
from sandbox.scene.material import Material

_DOWN = np.array([(1.0, 0, 0), (0, 0, -1), (0, -1, 0)])


@dataclass
class Terrain:
    patches: TerrainPatches
    pixels: float
    rest: dict[bool, Choice]  # all other instances, with glass and without


@frame_pass
def terrain(shot: Shot, field: HeightField | None, *, pixels: float = 4.0) -> Terrain | None:
    """For `gbuffer` to draw first, in place of the instances that the `height_field` was made from.

    Cells are merged once they look under `pixels` wide. It is None without a field, or if that is no
    likeness of its instances, as of caves and blocks: these are then drawn as meshes.
    """
    pixels, scene = checks.number(pixels, "the terrain's pixels", 0.01, 1e6), shot.scene
    if field is None:
        return None
    checked_result(field, HeightField, "height_field")
    kept = scene.derived.get("terrain patches")
    if kept is None or kept[0] is not field or kept[1] is not scene.draw_list:
        kept = scene.derived["terrain patches"] = field, scene.draw_list, _patches_of(scene, field)
    if kept[2] is None:
        return None
    patches, rest = kept[2]
    shot.count_bytes("terrain patches", patches.nbytes)
    return Terrain(patches, pixels, rest)


def _is_likeness(scene: DeviceScene, field: HeightField, instances: np.ndarray) -> bool:
    """Whether nearly all of a sample of their vertices lie on it, to a quarter of a cell."""
    s, points = scene.shapes, []
    for instance, shape in zip(instances, s.of_instance[instances], strict=True):
        sample = s.meshes[shape].positions[:: 1 + len(s.meshes[shape].positions) // 256]
        for matrix in [s.placings[shape]] + [s.transforms[instance]] * (not s.baked[instance]):
            sample = sample @ matrix[:, :3].T + matrix[:, 3]
        points.append(sample)
    x, y, z = ((np.concatenate(points) - field.corner) / field.step).T
    heights = map_coordinates(field.heights.read(), [z, x], order=1, mode="nearest")
    return bool(np.quantile(np.abs(y - heights), 0.98) <= max(field.step[::2]) / 4)


def _patches_of(scene: DeviceScene, field: HeightField) -> tuple[TerrainPatches, dict[bool, Choice]] | None:
    owners, taken = field.owners.read(), np.zeros(len(scene.shapes.present), bool)
    taken[owners[owners != HOLE]] = True
    if not _is_likeness(scene, field, np.flatnonzero(taken)):
        return None
    size, choice = (field.columns, field.rows), scene.choose(taken)
    extents, rasteriser = np.multiply(field.step[::2], size), Rasteriser(scene.draw_list, len(owners))
    top, labels = field.heights.read().max() + 0.01 * scene.size, []
    for aside in (1 / 6, -1 / 6):  # from a cell's centre to that of each half
        eye = field.corner + np.multiply(field.step, (size[0] / 2 + aside, top, size[1] / 2 - aside))
        view = orthographic_view(eye, _DOWN, (extents[0], extents[1]), size)
        words = rasteriser.draw(scene.geometry, scene.materials, view, 0, choice, occlusion=False).read()
        labels.append(words.astype(np.uint32))
    plain = upload_materials([Material()])
    draws = np.column_stack([scene.draws_of(np.flatnonzero(taken)), scene.shapes.of_instance[taken]])
    patches = TerrainPatches(field, scene.geometry, plain, np.column_stack(labels), draws)
    return patches, {glass: scene.choose(~taken, glass=glass) for glass in (False, True)}
