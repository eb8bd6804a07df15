"""Small scenes whose light is known in closed form, and the closed forms."""

import numpy as np
import pytest

import sandbox
from benchmarks.workloads import camera_directions
from sandbox import Camera, Lighting, Material, Mesh

both_frames = pytest.mark.parametrize("frame", ["hybrid", "reference"])

DARK = Lighting(sun_irradiance=0, sky=0)
WHITE_SKY = Lighting(sun_irradiance=0, sky=1)
ALBEDO = np.array([0.8, 0.5, 0.2])
PAINT = Material(diffuse=ALBEDO)
FROM_ABOVE = Camera((0, 0.5, 0), (0, 0, 0), fov=90)  # sees a square metre of floor; -Z is up, +X right


def picture(scene, camera, lighting, *, size=(32, 32), spp=64, **settings):
    renderer = sandbox.Renderer(scene, lighting, size=size, spp=spp, **{"denoise": False} | settings)
    return renderer.render(camera)


def render(*arguments, **settings):
    return picture(*arguments, **settings).linear.astype(float)


def mean_colour(image):
    return image.mean(axis=(0, 1))


def blocks(image, side):
    height, width = image.shape[:2]
    return image.reshape(height // side, side, width // side, side, -1).mean(axis=(1, 3))


def rectangle(x0, x1, z0, z1, y):
    """Level corners, which face down. Their order is that of `quad`'s UVs: u along X, v along Z."""
    return np.array([[x0, y, z0], [x1, y, z0], [x1, y, z1], [x0, y, z1]], float)


def quad(corners, material, **attributes):
    return Mesh(corners, [[0, 1, 2], [0, 2, 3]], material, uvs=[[0, 0], [1, 0], [1, 1], [0, 1]], **attributes)


def floor(material=PAINT, half=4.0, **attributes):
    return quad(rectangle(-half, half, -half, half, 0)[::-1], material, **attributes)


def box(material, half=(1, 1, 1)):
    """Closed, and facing outwards."""
    corners = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) * half
    sides = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
    return Mesh(corners, sides[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), material)


def placed(offset=(0, 0, 0), scale=1.0, turn=(0, 0, 0)):
    """Scales, turns about X, Y and Z by these degrees, then moves."""
    matrix = np.diag([*np.broadcast_to(scale, 3), 1.0])
    for (a, b), angle in zip([(1, 2), (2, 0), (0, 1)], np.radians(turn), strict=True):
        step = np.eye(4)
        step[[a, a, b, b], [a, b, a, b]] = np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle)
        matrix = step @ matrix
    matrix[:3, 3] = offset
    return matrix


def moved(points, matrix):
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def floor_points(camera=FROM_ABOVE, size=(32, 32)):
    """Where the pixels' centres meet the plane y = 0."""
    directions = camera_directions(camera, size).reshape(size[1], size[0], 3)
    return camera.eye - directions * camera.eye[1] / directions[..., 1:2]


def polygon_irradiance(points, corners):
    """Lambert's formula: on a level floor, from a polygon of radiance 1 that is wholly above it."""
    here = corners - points[..., None, :]
    here /= np.linalg.norm(here, axis=-1, keepdims=True)
    following = np.roll(here, -1, axis=-2)
    normals = np.cross(here, following)
    sines = np.linalg.norm(normals, axis=-1)
    angles = np.arctan2(sines, (here * following).sum(axis=-1))
    return np.abs((angles * normals[..., 1] / sines).sum(axis=-1))[..., None] / 2
