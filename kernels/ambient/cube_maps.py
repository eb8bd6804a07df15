"""Prefiltered reflection maps. Each holds the whole sphere as one octahedral square, which has no seams."""

from dataclasses import dataclass

import numpy as np

from kernels.ambient.lattice import cell_of, corner_of, share_of
from kernels.ambient.probes import Probes, harmonics_of, light_around, mean_of, mean_radiance
from kernels.ambient.sphere import TERMS, four_texels, texel_direction
from kernels.arrays import Array
from kernels.core.brdf import ggx
from kernels.core.vectors import luminance, tangents
from kernels.launch import func, kernel
from kernels.runtime import Vec3, Vec4, Wide, ti, vec3, vec4

# A map is its levels for roughnesses of 1, 3/4, 1/2 and 1/4, with these sides, and then the sharp one.
BLURRED_SIDES = (4, 8, 16, 32)
BLURRED_TEXELS = sum(side * side for side in BLURRED_SIDES)
SOURCE_SIDE = 32  # of the copy that they are filtered from
MOST = 6e4  # that a half float holds
_LIFT = 0.05  # in spacings
_MOST_GAIN = 2.0
_MAPS_FADE, _MAPS_END = 0.5, 0.7  # between these roughnesses, the probes' harmonics take over


@dataclass
class CubeMaps:
    sites: Probes  # with the harmonics of each map
    side: int  # of the sharp level
    # Half floats: the radiance over the map's mean, and the spacing over the distance.
    texels: Array

    @classmethod
    def none(cls) -> "CubeMaps":
        """For a kernel that can do without."""
        return cls(Probes.none(), 0, Array(0, np.float16, 4))


@func
def radiance_at(
    probes: Probes, maps: CubeMaps, point: Vec3, face: Vec3, direction: Vec3, roughness: float
) -> Vec3:
    """What arrives from around a unit direction, filtered by GGX. `face` is zero in mid-air.

    Either the probes or the maps may be `none()`.
    """
    light = light_around(probes, point, face, vec3(0.0))
    return radiance_among(light, probes.lattice.grids, maps, point, face, direction, roughness)


@func
def radiance_among(
    light: Wide, has_light: int, maps: CubeMaps, point: Vec3, face: Vec3, direction: Vec3, roughness: float
) -> Vec3:
    """As `radiance_at`, given what `light_around` gave.

    A map is scaled to be as bright as the probes are here, so that one in the open does not light a corner.
    """
    radiance, share = mean_radiance(light, direction, roughness), 1.0
    if has_light:
        share = ti.min((_MAPS_END - roughness) / (_MAPS_END - _MAPS_FADE), 1.0)
    if share > 0 and maps.sites.lattice.grids:
        sharp, broad = _blend(maps, point, face, direction, roughness)
        if has_light:
            here = mean_radiance(light, direction, 1.0) + 0.1 * mean_of(light)
            gain = ti.min(luminance(here) / ti.max(luminance(broad), 1e-30), _MOST_GAIN)
            tint = ti.min(here / ti.max(broad, 1e-30), _MOST_GAIN)  # which would discolour a mirror
            sharp *= gain + ti.min(4 * roughness, 1.0) * (tint - gain)
        radiance += share * (sharp - radiance)
    return radiance


@func
def _blend(maps: CubeMaps, point: Vec3, face: Vec3, direction: Vec3, roughness: float) -> tuple[Vec3, Vec3]:
    """The nearby maps' radiance, and the same over the cosine's lobe with a tenth of their mean."""
    sharp, broad, left = vec3(0.0), vec3(0.0), 1.0
    for grid in range(maps.sites.lattice.grids):
        share = left * share_of(maps.sites.lattice, grid, point)
        if share > 0:
            cell = cell_of(maps.sites.lattice, grid, point, _LIFT * face)
            trust = ti.Vector([0.0] * 8)
            for corner in range(8):
                _, weight, _place = corner_of(maps.sites.lattice, cell, corner, face)
                trust[corner] = weight
            trust = ti.max(trust / trust.max() - 0.5, 0.0)  # more than a few would show ghosts
            for corner in range(8):
                if trust[corner] > 0:
                    site, _, place = corner_of(maps.sites.lattice, cell, corner, face)
                    weight, mean = share * trust[corner] / trust.sum(), maps.sites.light[site * TERMS]
                    first = site * (BLURRED_TEXELS + maps.side * maps.side)
                    seen = _parallax(maps, first, (point - place) / cell.spacing, direction, roughness)
                    sharp += weight * mean * _filtered(maps, first, seen, roughness)
                    broad += weight * (
                        mean_radiance(harmonics_of(maps.sites.light, site), seen, 1.0) + 0.1 * mean
                    )
            left -= share
    return sharp, broad


@func
def _parallax(maps: CubeMaps, first: int, offset: Vec3, direction: Vec3, roughness: float) -> Vec3:
    """The direction in which a map shows what a ray from this offset would meet."""
    seen, along = direction, offset.dot(direction)
    for _ in range(2):
        radius = 1 / ti.max(_bilinear(maps, first, ti.select(roughness < 0.1, 3, 1), seen)[3], 1e-4)
        reach = ti.sqrt(ti.max(radius * radius + along * along - offset.norm_sqr(), 0.0)) - along
        seen = (offset + ti.max(reach, 0.1) * direction).normalized(1e-20)
    return (seen + roughness * (direction - seen)).normalized(1e-20)


@func
def _filtered(maps: CubeMaps, first: int, direction: Vec3, roughness: float) -> Vec3:
    level = ti.min(4 - 4 * roughness, 4.0)
    rougher, total = ti.min(int(level), 3), vec3(0.0)
    sharper = ti.select(rougher == 3, 1 - (4 - level) ** 2, level - rougher)  # lobes widen by the square
    for k in range(2):
        total += ti.select(k, sharper, 1 - sharper) * _bilinear(maps, first, rougher + k, direction).xyz
    return total


@func
def _bilinear(maps: CubeMaps, first: int, level: int, direction: Vec3) -> Vec4:
    texels, weights = four_texels(direction, ti.select(level == 4, maps.side, 4 << level))
    total, start = vec4(0.0), first + ((16 << 2 * level) - 16) // 3
    for corner in ti.static(range(4)):
        total += weights[corner] * ti.cast(maps.texels[start + texels[corner]], float)
    return total


@kernel
def prefilter(sums: Array, side: int, count: int, weights: Array, source: Array, levels: Array) -> None:
    """Fill `levels` from maps of radiance times solid angle, with that angle in the fourth lane."""
    for i in range(BLURRED_TEXELS * SOURCE_SIDE**2):
        texel, level_side, roughness = i // SOURCE_SIDE**2, 4, 1.0
        while texel >= level_side * level_side:
            texel, level_side, roughness = texel - level_side * level_side, 2 * level_side, roughness - 0.25
        normal, _ = texel_direction(texel, level_side)
        to, _angle = texel_direction(i % SOURCE_SIDE**2, SOURCE_SIDE)
        x, y = tangents(normal)
        light, view = vec3(to.dot(x), to.dot(y), to.dot(normal)), vec3(0.0, 0.0, 1.0)
        weights[i] = 0.0
        if light[2] > 0:
            highlight = ggx(view, light, (view + light).normalized(), roughness * roughness)
            weights[i] = highlight[0] * highlight[1]
    for i in range(count * SOURCE_SIDE**2):
        ratio, total = side // SOURCE_SIDE, vec4(0.0)
        first = (i // SOURCE_SIDE * side + i % SOURCE_SIDE) * ratio
        for k in range(ratio * ratio):
            total += sums[first + k // ratio * side + k % ratio]
        source[i] = total
    for i in range(count * BLURRED_TEXELS):
        total = vec4(0.0)
        first, row = i // BLURRED_TEXELS * SOURCE_SIDE**2, i % BLURRED_TEXELS * SOURCE_SIDE**2
        for k in range(SOURCE_SIDE**2):
            total += weights[row + k] * source[first + k]
        levels[i] = total / total[3]
