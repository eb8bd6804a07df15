"""The triangles and instances that the rasteriser and the rays both shade from."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.launch import func
from kernels.runtime import Vec2, Vec3, Vec4, vec2, vec3, vec4


@dataclass
class Geometry:
    """All meshes, end to end. An attribute that no mesh has is an empty array."""

    triangles: Array  # three vertices and a material
    positions: Array
    normals: Array  # zero: flat
    uvs: Array
    colours: Array
    has_normals: int
    has_uvs: int
    second_uvs: int  # where the second set starts in `uvs`; 0 if there is only one
    has_colours: int
    transforms: Array  # three rows for each instance, mesh to world


BAKED = -1  # in place of an instance: the triangle's vertices are already in world space


@func
def to_world(transforms: Array, instance: int, point: Vec3) -> Vec3:
    if instance != BAKED:
        point = _apply(
            transforms[3 * instance], transforms[3 * instance + 1], transforms[3 * instance + 2], point
        )
    return point


@func
def corner_uvs(geometry: Geometry, corners: Vec4, uv_set: int) -> tuple[Vec2, Vec2, Vec2]:
    a, b, c = vec2(0.0), vec2(0.0), vec2(0.0)
    if geometry.has_uvs:
        corners += uv_set * geometry.second_uvs
        a, b, c = geometry.uvs[corners[0]], geometry.uvs[corners[1]], geometry.uvs[corners[2]]
    return a, b, c


@func
def vertex_colour(geometry: Geometry, corners: Vec4, u: float, v: float) -> Vec4:
    colour = vec4(1.0)
    if geometry.has_colours:
        colours = geometry.colours
        colour = (1 - u - v) * colours[corners[0]] + u * colours[corners[1]] + v * colours[corners[2]]
    return colour


@func
def world_corners(geometry: Geometry, instance: int, corners: Vec4) -> tuple[Vec3, Vec3, Vec3]:
    a, b, c = geometry.positions[corners[0]], geometry.positions[corners[1]], geometry.positions[corners[2]]
    if instance != BAKED:
        x = geometry.transforms[3 * instance]
        y = geometry.transforms[3 * instance + 1]
        z = geometry.transforms[3 * instance + 2]
        a, b, c = _apply(x, y, z, a), _apply(x, y, z, b), _apply(x, y, z, c)
    return a, b, c


@func
def _apply(x: Vec4, y: Vec4, z: Vec4, p: Vec3) -> Vec3:
    return vec3(
        x[0] * p[0] + x[1] * p[1] + x[2] * p[2] + x[3],
        y[0] * p[0] + y[1] * p[1] + y[2] * p[2] + y[3],
        z[0] * p[0] + z[1] * p[1] + z[2] * p[2] + z[3],
    )
