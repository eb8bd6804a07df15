"""Sun, sky and emitters, with the tables that they are sampled by."""

import math

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import BAKED
from kernels.lighting.lights import Emitters, Lights, Sky
from sandbox.device.materials import SRGB_TO_LINEAR
from sandbox.device.shapes import Shapes
from sandbox.errors import InputError
from sandbox.scene.lighting import MAX_LIGHT, Gradient, Lamp, Lighting
from sandbox.scene.material import Material
from sandbox.scene.scene import Scene

MAX_EMITTERS = 50_000_000


def upload_lights(lighting: Lighting, emitters: Emitters, origin: np.ndarray) -> Lights:
    lamp = lighting.lamp or Lamp(tuple(origin), 0.0)
    sun = np.divide(lighting.sun, math.hypot(*lighting.sun))
    sky = _upload_sky(lighting.sky)
    return Lights(
        sun,
        lighting.sun_irradiance,
        sky,
        emitters,
        lighting.emission,
        lamp.position - origin,
        lamp.radius,
        lamp.intensity,
    )


def _upload_sky(sky: object) -> Sky:
    if isinstance(sky, Gradient):
        return Sky(sky.zenith, sky.horizon, sky.ground, 0, 0, Array(0, width=3), _cumulative(np.ones(1)))
    image = np.asarray(sky)
    height, width = image.shape[:2]
    # Each texel counts with what interpolation brings it from its neighbours, or a sun's rim would sparkle.
    power = image.sum(axis=2, dtype=np.float64)
    power = 6 * power + np.roll(power, 1, axis=1) + np.roll(power, -1, axis=1)
    rows = np.pad(power, ((1, 1), (0, 0)), mode="edge")
    power = (6 * power + rows[2:] + rows[:-2]) * np.sin((np.arange(height) + 0.5) * np.pi / height)[:, None]
    black = (0.0, 0.0, 0.0)
    return Sky(
        black,
        black,
        black,
        width,
        height,
        Array.of(image.reshape(-1, 3)),
        _cumulative(power.ravel() + 1e-300),
    )


def _cumulative(weights: np.ndarray) -> Array:
    sums = np.concatenate([[0], np.cumsum(weights, dtype=np.float64)])
    return Array.of(sums / (sums[-1] or 1), np.float64)


def _brightness(material: Material) -> float:
    colour = np.array(material.emission)
    if colour.max() > MAX_LIGHT:
        raise InputError(
            f"material {material.name!r}: emission must be at most {MAX_LIGHT:g}, not {colour.max():g}"
        )
    if material.emission_texture is not None and colour.any():
        pixels = material.emission_texture.pixels
        step = max(1, max(pixels.shape) // 256)
        colour = colour * (SRGB_TO_LINEAR[pixels[::step, ::step, :3]].mean(axis=(0, 1)) + 1e-3)
    return float(colour.sum())


def upload_emitters(scene: Scene, shapes: Shapes) -> Emitters:
    brightness = {material: _brightness(material) for material in scene.materials}
    glows = np.array([any(brightness[material] for material in mesh.materials) for mesh in scene.meshes])
    instances = np.flatnonzero(glows[scene.instance_mesh])
    instances = instances[np.argsort(shapes.of_instance[instances], kind="stable")]
    rows, powers, count = [np.empty((0, 2), int)], [np.empty(0)], 0
    for group in np.split(instances, np.unique(shapes.of_instance[instances], return_index=True)[1])[1:]:
        mesh = scene.meshes[scene.instance_mesh[group[0]]]
        ids = np.zeros(len(mesh.triangles), int) if mesh.material_ids is None else mesh.material_ids
        levels = np.array([brightness[material] for material in mesh.materials])[ids]
        lit = np.flatnonzero(levels)
        count += len(lit) * len(group)
        if count > MAX_EMITTERS:
            raise InputError(f"{scene.name} has over {MAX_EMITTERS:,} emissive triangles over all instances")
        a, b, c = mesh.positions[mesh.triangles[lit].T]
        turned = scene.transforms[group, :3, :3].transpose(0, 2, 1)
        areas = np.linalg.norm(np.cross((b - a) @ turned, (c - a) @ turned), axis=2) / 2
        powers.append((areas * levels[lit]).ravel())
        triangles = shapes.first_triangles[shapes.of_instance[group[0]]] + lit
        pairs = np.broadcast_arrays(np.where(shapes.baked[group], BAKED, group)[:, None], triangles)
        rows.append(np.stack(pairs, axis=-1).reshape(-1, 2))
    power = np.concatenate(powers)
    kept = power > 0
    densities = np.array(list(brightness.values())) / (power.sum() or 1)
    return Emitters(
        int(kept.sum()),
        Array.of(np.concatenate(rows)[kept], np.int32),
        _cumulative(power[kept]),
        Array.of(densities),
    )
