"""Irradiance probes: the light at any point, from the sky, from emitters and from every bounce.

It leaves out what comes straight from the sun and from lamps. Points are relative to the scene's origin.
"""

from dataclasses import dataclass

import numpy as np

from kernels.ambient.lattice import ROWS, Lattice, cell_of, corner_of, share_of
from kernels.ambient.sphere import TERMS, lobe
from kernels.arrays import Array
from kernels.core.vectors import PI
from kernels.launch import func
from kernels.runtime import FAR, Vec3, Wide, ti, vec3

_OFF_SURFACE, _TO_VIEWER = 0.15, 0.25  # in spacings
_FLOOR = 0.1  # of the mean: behind a strong light, the harmonics dip below zero


@dataclass
class Probes:
    lattice: Lattice
    light: Array  # TERMS colours for each site: the radiance's harmonics

    @classmethod
    def none(cls) -> "Probes":
        """For a kernel that can do without: `lattice.grids` is 0, and all is black."""
        return cls(Lattice(0, Array(0, width=4), Array(0, width=4), Array(0, np.uint8)), Array(0, width=3))


@func
def light_around(probes: Probes, point: Vec3, face: Vec3, to_viewer: Vec3, depth: float = FAR) -> Wide:
    """Harmonics, for `mean_radiance`. The surface's normal and the way to its viewer are zero in mid-air.

    The point is lifted off its surface, and along the line of sight, which is free for `depth`.
    """
    total, left = ti.Matrix.zero(float, TERMS, 3), 1.0
    for grid in range(probes.lattice.grids):
        share = left * share_of(probes.lattice, grid, point)
        if share > 0:
            along = ti.min(_TO_VIEWER, 0.5 * depth / probes.lattice.rows[ROWS * grid][3])
            cell = cell_of(probes.lattice, grid, point, _OFF_SURFACE * face + along * to_viewer)
            light, weights = ti.Matrix.zero(float, TERMS, 3), 0.0
            for corner in range(8):
                site, weight, _ = corner_of(probes.lattice, cell, corner, face)
                light, weights = light + weight * harmonics_of(probes.light, site), weights + weight
            total, left = total + light * (share / weights), left - share
            if left <= 0:
                break
    return total


@func
def harmonics_of(light: Array, site: int) -> Wide:
    return ti.Matrix.rows([light[site * TERMS + term] for term in ti.static(range(TERMS))])


@func
def mean_of(light: Wide) -> Vec3:
    return vec3(light[0, 0], light[0, 1], light[0, 2])


@func
def mean_radiance(light: Wide, direction: Vec3, roughness: float) -> Vec3:
    """From around a unit direction. At a roughness of 1, it is the irradiance over pi; it is never sharp."""
    return ti.max(light.transpose() @ lobe(direction, roughness), _FLOOR * mean_of(light))


@func
def irradiance_at(probes: Probes, point: Vec3, normal: Vec3) -> Vec3:
    """On a surface with this unit normal."""
    return PI * mean_radiance(light_around(probes, point, normal, vec3(0.0)), normal, 1.0)
