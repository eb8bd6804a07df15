"""The table from which emissive triangles are picked."""

from collections.abc import Sequence

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import BAKED
from kernels.lighting.lights import Emitters
from sandbox.device.emitter_clusters import cells_of, homes_of, upload_clusters
from sandbox.device.lights import cumulative
from sandbox.device.materials import SRGB_TO_LINEAR
from sandbox.device.shapes import Shapes
from sandbox.errors import InputError
from sandbox.scene.closed import closed_parts
from sandbox.scene.lighting import MAX_LIGHT
from sandbox.scene.material import Material
from sandbox.scene.mesh import material_ids

MAX_EMITTERS = 50_000_000
_NEAREST_SHARE = 0.5


def _brightness(material: Material) -> float:
    colour = np.array(material.emission) * (not material.unlit)
    if colour.max() > MAX_LIGHT:
        raise InputError(
            f"material {material.name!r}: emission must be at most {MAX_LIGHT:g}, not {colour.max():g}"
        )
    if material.emission_texture is not None and colour.any():
        pixels = material.emission_texture.pixels
        step = max(1, max(pixels.shape) // 256)
        colour = colour * (SRGB_TO_LINEAR[pixels[::step, ::step, :3]].mean(axis=(0, 1)) + 1e-3)
    return float(colour.sum())


def glowing(shapes: Shapes) -> np.ndarray:
    """Which shapes at full detail have an emissive material."""
    return np.array(
        [
            any(any(m.emission) and not m.unlit for m in mesh.materials)
            for mesh in shapes.meshes[: len(shapes.chains)]
        ]
    )


def _shells(corners: np.ndarray, shapes: Shapes, shape: int, instances: np.ndarray) -> np.ndarray:
    """`Emitters.shells` for these triangles of a mesh, in each of its instances."""
    rows = np.zeros((len(instances), len(corners), 8))
    signs, boxes = closed_parts(corners)
    if signs.any():
        transforms, placing = shapes.transforms[instances], shapes.placings[shape]
        linear = transforms[:, :, :3] @ placing[:, :3]
        shift = transforms[:, :, :3] @ placing[:, 3] + transforms[:, :, 3]
        centres = boxes.mean(axis=1) @ linear.transpose(0, 2, 1) + shift[:, None]
        halves = (boxes[:, 1] - boxes[:, 0]) / 2 @ np.abs(linear).transpose(0, 2, 1)
        rows[..., :3], rows[..., 3], rows[..., 4:7] = centres - halves, signs, centres + halves
    return rows.reshape(-1, 8)


def upload_emitters(shapes: Shapes, materials: Sequence[Material], posed: dict[int, np.ndarray]) -> Emitters:
    """At full detail, whether they are resident or not. `posed` has the positions of deformed shapes."""
    brightness = {material: _brightness(material) for material in materials}
    instances = np.flatnonzero(glowing(shapes)[shapes.of_instance] & shapes.present)
    instances = instances[np.argsort(shapes.of_instance[instances], kind="stable")]
    rows, shells, powers, count = [np.empty((0, 4), int)], [np.empty((0, 8))], [np.empty(0)], 0
    spheres, kinds, numbers = [np.empty((0, 7))], [np.empty(0, int)], {m: i for i, m in enumerate(materials)}
    for group in np.split(instances, np.unique(shapes.of_instance[instances], return_index=True)[1])[1:]:
        shape = shapes.of_instance[group[0]]
        mesh = shapes.meshes[shape]
        levels = np.array([brightness[material] for material in mesh.materials])[material_ids(mesh)]
        lit = np.flatnonzero(levels)
        count += len(lit) * len(group)
        if count > MAX_EMITTERS:
            raise InputError(f"the scene has over {MAX_EMITTERS:,} emissive triangles over all instances")
        a, b, c = posed.get(shape, mesh.positions)[mesh.triangles[lit].T]
        turned = (shapes.transforms[group, :, :3] @ shapes.placings[shape, :, :3]).transpose(0, 2, 1)
        areas = np.linalg.norm(np.cross((b - a) @ turned, (c - a) @ turned), axis=2) / 2
        shells.append(_shells(np.stack([a, b, c], axis=1), shapes, shape, group))
        middles = (a + b + c) / 3
        radii = np.max([np.linalg.norm((p - middles) @ turned, axis=2) for p in (a, b, c)], axis=0)
        shifts = (
            shapes.transforms[group, :, :3] @ shapes.placings[shape, :, 3] + shapes.transforms[group, :, 3]
        )
        middles = middles @ turned + shifts[:, None]
        spheres.append(np.dstack([middles, radii, homes_of(middles, areas)]).reshape(-1, 7))
        kinds.append(
            np.tile(np.array([numbers[m] for m in mesh.materials])[material_ids(mesh)[lit]], len(group))
        )
        powers.append((areas * levels[lit]).ravel())
        placed, triangles = np.where(shapes.baked[group], BAKED, group), shapes.first_triangles[shape] + lit
        rows.append(
            np.stack(np.broadcast_arrays(placed[:, None], triangles, group[:, None], shape), axis=-1).reshape(
                -1, 4
            )
        )
    power, kind, levels = np.concatenate(powers), np.concatenate(kinds), np.array(list(brightness.values()))
    kept, total = np.flatnonzero(power > 0), power.sum() or 1
    sphere = np.concatenate(spheres)
    cells = cells_of(sphere[kept, 4:], (power[kept] / levels[kind[kept]]).sum())
    kept, cells = kept[np.argsort(cells, kind="stable")], np.sort(cells)
    clusters, runs, shares = upload_clusters(sphere[kept], power[kept] / total, cells)
    # Near a cluster, its triangles are picked about this many times as often as by power alone.
    own, gained = (np.bincount(kind[kept], w, len(levels)) for w in (power[kept], power[kept] / shares))
    gains = np.maximum(_NEAREST_SHARE * gained / np.maximum(own, 1e-300), 1)
    return Emitters(
        len(kept),
        Array.of(np.concatenate(rows)[kept], np.int32),
        cumulative(power[kept]),
        Array.of(np.column_stack([levels, levels * gains]) / total),
        Array.of(np.concatenate(shells)[kept]),
        clusters,
        Array.of(runs, np.int32),
    )
