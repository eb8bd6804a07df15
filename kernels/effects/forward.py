"""The light at any point in space, for what is not in the GBuffer."""

from dataclasses import dataclass

from kernels.ambient.cube_maps import CubeMaps, radiance_at
from kernels.ambient.probes import Probes
from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.filters import Pyramid, level_texel
from kernels.launch import func
from kernels.lighting.lamp_table import LampTable, lamp_in
from kernels.lighting.lights import Sky, sky_radiance
from kernels.raster.packing import unpack_mask
from kernels.runtime import Static, Vec2, Vec3, ti, vec3, vec4
from kernels.shadows.maps import LampMaps, lamp_visibility
from kernels.shadows.sun import SunMaps, sun_visibility

SUN = -1  # before a cell's lamps
GLANCES = 32  # rows of as many pixels, from which ambient light is guessed


@dataclass
class Direct:
    sun: Vec3
    irradiance: float
    sun_maps: SunMaps
    table: LampTable
    lamp_maps: LampMaps


@dataclass
class Ambient:
    is_baked: Static
    probes: Probes
    maps: CubeMaps
    sky: Sky
    # Without bakes: for each row and then for all, the mean of what surfaces show, and the share of sky.
    glances: Array


@func
def light_from(
    direct: Direct, cell: int, nth: int, point: Vec3, face: Vec3, slack: float
) -> tuple[Vec3, Vec3]:
    """The direction to the SUN or to a cell's lamp, and its irradiance with shadows. In air, `face` is 0."""
    to, light = direct.sun, vec3(direct.irradiance)
    if nth == SUN:
        if direct.irradiance > 0 and to.dot(face) >= 0:
            light *= sun_visibility(direct.sun_maps, point, face, slack)
    else:
        lamp, to, light = lamp_in(direct.table, cell, nth, point)
        if light.max() > 0 and to.dot(face) >= 0:
            light *= lamp_visibility(direct.lamp_maps, lamp, point, face, slack)
    return to, light


@func
def glance(ambient: Ambient, words: Array, light: Buffer) -> None:
    """Parallel loops of a kernel. They average roots, so that a small bright lamp does not cause flicker."""
    if ti.static(not ambient.is_baked):
        for row in range(GLANCES):
            total, y = vec4(0.0), (2 * row + 1) * light.height // (2 * GLANCES)
            for column in range(GLANCES):
                pixel = y * light.width + (2 * column + 1) * light.width // (2 * GLANCES)
                if unpack_mask(words[pixel]):
                    total += vec4(ti.sqrt(ti.max(light.pixels[pixel], 0.0)), 1.0)
            ambient.glances[row] = total
        for _ in range(1):
            total = vec4(0.0)
            for row in range(GLANCES):
                total += ambient.glances[row]
            ambient.glances[GLANCES] = vec4(
                (total.xyz / ti.max(total[3], 1.0)) ** 2, 1 - total[3] / GLANCES**2
            )


@func
def ambient_from(ambient: Ambient, point: Vec3, face: Vec3, direction: Vec3, roughness: float) -> Vec3:
    """The radiance from around a direction. The guess is the sky as far as that is in view."""
    if ti.static(ambient.is_baked):
        return radiance_at(ambient.probes, ambient.maps, point, face, direction, roughness)
    else:
        seen = ambient.glances[GLANCES]
        sky, _ = sky_radiance(ambient.sky, direction)
        above = ti.min(ti.max(0.5 + direction[1] / (0.2 + 2 * roughness), 0.0), 1.0)
        return seen.xyz + ti.max(ti.min(3 * seen[3], 1.0) * above, seen[3] ** 8) * (sky - seen.xyz)


@func
def blurred(pyramid: Pyramid, level: float, at: Vec2) -> Vec3:
    """Trilinear. `at` is in the pixels of the pyramid's source."""
    level, total = ti.min(ti.max(level, 0.0), pyramid.levels - 1.0), vec3(0.0)
    for k in range(8):
        tap = ti.min(int(level) + (k >> 2), pyramid.levels - 1)
        place = (at + 0.5) / (2 << tap) - 0.5
        texel = ti.floor(place, int) + ti.Vector([k & 1, k >> 1 & 1])
        weights = 1 - ti.abs(place - texel)
        share = ti.select(k >> 2, level - int(level), 1 - level + int(level))
        total += share * weights[0] * weights[1] * level_texel(pyramid, tap, texel[0], texel[1])
    return total
