"""Light that fog scatters once towards the eye, from the sun and lamps, where shadow maps let it through.

Steps towards a lamp are even in angle (Kulla and Fajardo, "Importance Sampling Techniques for Path Tracing in
Participating Media").
"""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.random import mix, unit
from kernels.core.view import View
from kernels.effects.fog import Air, density_at, phase, transmittance
from kernels.effects.halves import Depths, fill_depths, small_direction
from kernels.launch import func, kernel, long_kernel
from kernels.lighting.lamps import DIRECTIONAL, Lamps, shine
from kernels.runtime import Vec3, ti, vec3
from kernels.shadows.maps import LampMaps, lamp_visibility
from kernels.shadows.sun import SunMaps, sun_visibility


@dataclass
class Sources:
    sun: Vec3
    irradiance: float
    sun_maps: SunMaps
    lamps: Lamps
    lamp_maps: LampMaps
    count: int
    chosen: Array


@dataclass
class March:
    air: Air
    anisotropy: float
    steps: int
    seed: int


@func
def _even_step(
    march: March, way: Vec3, length: float, step: int, shift: float, before: float
) -> tuple[float, float]:
    """Where to look, and the transmittance at the step's end. Steps grow with distance, as texels do."""
    start, end = length * (step / march.steps) ** 2, length * ((step + 1) / march.steps) ** 2
    return start + shift * (end - start), ti.min(transmittance(march.air, way, end), before)


@func
def _from_sun(sources: Sources, march: March, eye: Vec3, way: Vec3, length: float, shift: float) -> float:
    total, clear = 0.0, 1.0
    for step in range(march.steps):
        distance, left = _even_step(march, way, length, step, shift, clear)
        total += (clear - left) * sun_visibility(sources.sun_maps, eye + distance * way, vec3(0.0), 0.0)
        clear = left
    return total * sources.irradiance * phase(march.anisotropy, way.dot(sources.sun))


@func
def _from_lamp(
    sources: Sources, march: March, lamp: int, eye: Vec3, way: Vec3, length: float, shift: float
) -> Vec3:
    place, fall = sources.lamps.rows[3 * lamp], sources.lamps.rows[3 * lamp + 1][3]
    nearest, total, clear = (place.xyz - eye).dot(way), vec3(0.0), 1.0
    gap = ti.max((eye + nearest * way - place.xyz).norm(), 1e-3 * ti.min(length, ti.abs(nearest)), 1e-9)
    is_far = place[3] == DIRECTIONAL
    half = ti.sqrt(ti.max(1 / ti.max(fall, 1e-15) ** 2 - gap * gap, 0.0))  # of the chord through its range
    first = ti.atan2(ti.max(-nearest, -half), gap)
    angle = ti.atan2(ti.min(length - nearest, half), gap) - first
    for step in range(ti.select(is_far or angle > 0, march.steps, 0)):
        distance, weight = 0.0, 0.0
        if is_far:
            distance, left = _even_step(march, way, length, step, shift, clear)
            weight, clear = clear - left, left
        else:
            along = gap * ti.tan(first + angle * (step + shift) / march.steps)
            distance, weight = nearest + along, angle * (gap * gap + along * along) / (gap * march.steps)
        point = eye + distance * way
        to, _, light = shine(sources.lamps, lamp, point, vec3(0.0))
        if light.max() > 0:
            if not is_far:
                weight *= density_at(march.air, way, distance) * transmittance(march.air, way, distance)
            weight *= lamp_visibility(sources.lamp_maps, lamp, point, vec3(0.0), 0.0)
            total += weight * phase(march.anisotropy, way.dot(to)) * light
    return total


@long_kernel
def march_shafts(
    words: Array, view: View, depths: Depths, sources: Sources, march: March, shafts: Buffer
) -> None:
    fill_depths(words, depths)
    for pixel in range(shafts.width * shafts.height):
        sight, eye, total = small_direction(view, depths, pixel), view.projection.eye, vec3(0.0)
        way, length = sight.normalized(), ti.min(depths.small.pixels[pixel] * sight.norm(), march.air.reach)
        # Any 3 x 3 pixels shift their steps evenly, so a small blur removes the pattern.
        ninth = (pixel % shafts.width % 3 * 3 + pixel // shafts.width % 3) * 4 % 9
        shift = (ninth / 9 + unit(mix(march.seed, 0))) % 1
        if sources.irradiance > 0:
            total += _from_sun(sources, march, eye, way, length, shift)
        for i in range(sources.count):
            total += _from_lamp(sources, march, sources.chosen[i], eye, way, length, shift)
        shafts.pixels[pixel] = total


@kernel
def add_tinted(light: Buffer, added: Buffer, tint: Vec3, result: Buffer) -> None:
    for pixel in range(light.width * light.height):
        result.pixels[pixel] = light.pixels[pixel] + tint * added.pixels[pixel]
