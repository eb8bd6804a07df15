"""Ambient occlusion baked at the vertices, for each side.

Rays leave from all over each triangle, not from its corners, which often lie inside other things.
"""

from dataclasses import dataclass

from kernels.ambient.drawn import Visible, spot_at
from kernels.ambient.gather import cosine_direction
from kernels.arrays import Array
from kernels.bvh.rays import Rays
from kernels.core.buffers import Buffer
from kernels.core.geometry import BAKED, Geometry
from kernels.core.lanes import as_float
from kernels.core.random import mix, sample_pair
from kernels.core.surface import clearance
from kernels.core.vectors import unit_or
from kernels.launch import func, kernel
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import unpack_mask
from kernels.runtime import Vec3, Word, ti, vec3, vec4

_TOGETHER = 8  # rays from one point


@dataclass
class Faces:
    """A batch of triangles in the world."""

    first: int  # its number among all
    count: int
    rays: int  # for each side of each
    corners: Array  # three for each, counter-clockwise from the front
    lifts: Array  # how far rays start from each


@func
def _weights(key: Word, number: int) -> Vec3:
    u, v = sample_pair(key, 0, number)
    return vec3(1 - ti.sqrt(u), ti.sqrt(u) * v, ti.sqrt(u) * (1 - v))


@kernel
def aim_from_faces(geometry: Geometry, faces: Faces, numbers: Array, radius: float, rays: Rays) -> None:
    """`numbers` are those of a side's samples, as `sample_pair` takes them."""
    for i in range(2 * faces.count * faces.rays):
        side, face, key = i // faces.rays, i // faces.rays // 2, mix(2 * faces.first + i // faces.rays, 0)
        a, b, c = faces.corners[3 * face], faces.corners[3 * face + 1], faces.corners[3 * face + 2]
        normal = unit_or((b - a).cross(c - a), vec3(0.0, 1.0, 0.0)) * (1 - 2 * (side & 1))
        weights = _weights(key, numbers[i % faces.rays // _TOGETHER])
        gap = 8 * clearance(geometry, BAKED, a, b, c, normal)[1] + faces.lifts[face]
        to = cosine_direction(normal, sample_pair(key, 1, numbers[i % faces.rays]))
        rays.origins[i] = vec4(a + weights[1] * (b - a) + weights[2] * (c - a) + gap * normal, radius)
        rays.directions[i] = vec4(to, as_float(mix(key, i % faces.rays)))


@kernel
def weigh_corners(faces: Faces, numbers: Array, blocked: Array, shares: Array) -> None:
    """For each side, two rows: each corner's share of the open rays, and of all.

    A point from which no ray is open is likely hidden, as a floor is under a rug, and counts for little.
    """
    for side in range(2 * faces.count):
        opening, whole = vec3(0.0), vec3(0.0)
        for point in range(-(-faces.rays // _TOGETHER)):
            first, end, passed = point * _TOGETHER, ti.min((point + 1) * _TOGETHER, faces.rays), 0.0
            for k in range(first, end):
                passed += ti.select(blocked[side * faces.rays + k], 0.0, 1.0)
            weights = _weights(mix(2 * faces.first + side, 0), numbers[point]) ** 2
            opening, whole = (
                opening + weights * passed,
                whole + weights * ti.select(passed > 0, end - first, 0.2),
            )
        shares[2 * side], shares[2 * side + 1] = opening, whole


@kernel
def look_up_vertices(gbuffer: GBuffer, visible: Visible, values: Array, result: Buffer) -> None:
    """`values` holds two bytes for each vertex: its front's and its back's."""
    for pixel in range(result.width * result.height):
        share = 1.0
        if unpack_mask(gbuffer.words[pixel]):
            spot = spot_at(visible, pixel)
            places = 2 * visible.geometry.triangles[spot.triangle] + spot.is_back
            share = spot.weights.dot(ti.Vector([float(values[places[k]]) for k in ti.static(range(3))])) / 255
        result.pixels[pixel] = ti.min(share, 1.0)
