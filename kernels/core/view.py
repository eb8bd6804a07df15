"""A pinhole camera as kernels see it. Pixel (x, y) is sampled at the coordinates (x, y), y downwards."""

from dataclasses import dataclass

from kernels.launch import func
from kernels.runtime import Vec3, vec3


@dataclass
class Projection:
    eye: Vec3
    to_x: Vec3
    to_y: Vec3
    forward: Vec3


@dataclass
class View:
    projection: Projection
    corner: Vec3  # the direction through pixel (0, 0), a unit long along `forward`
    step_x: Vec3
    step_y: Vec3
    width: int
    height: int
    near: float
    footprint: float  # the width over which textures are filtered, at a depth of 1
    error: float  # how far a drawn shape may be from full detail, at a distance of 1


@func
def project(projection: Projection, point: Vec3) -> Vec3:
    """Homogeneous pixel coordinates; the third is linear depth."""
    return project_direction(projection, point - projection.eye)


@func
def project_direction(projection: Projection, direction: Vec3) -> Vec3:
    return vec3(
        direction.dot(projection.to_x), direction.dot(projection.to_y), direction.dot(projection.forward)
    )


@func
def pixel_direction(view: View, pixel: int) -> Vec3:
    y = pixel // view.width
    return view.corner + (pixel - y * view.width) * view.step_x + y * view.step_y
