"""Running the rasteriser by itself, and the geometry of a pinhole camera in NumPy."""

from types import SimpleNamespace

import numpy as np

from kernels.arrays import Array
from kernels.core.geometry import BAKED
from kernels.launch import kernel
from kernels.raster.clusters import DrawList
from kernels.raster.gbuffer import CHANNEL_COUNT, CHANNELS, GBufferPass, unpack_channels
from kernels.raster.rasterise import Rasteriser, visible_triangle
from kernels.runtime import ti
from sandbox import Camera, Material, Mesh, Scene
from sandbox.device.scene import DeviceScene, on_device
from sandbox.device.view import Lens

# It sees the square from -1 to 1 at z = 0, edge to edge.
FACING = Camera((0, 0, 1), (0, 0, 0), fov=90)
SQUARE = np.array([(-1.0, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
SQUARE_UVS = np.array([(0.0, 1), (1, 1), (1, 0), (0, 0)])
HALVES = [(0, 1, 2), (0, 2, 3)]


def card(uvs=SQUARE_UVS, colours=None, normals=None, **material):
    """The square, white unless told otherwise, with a texture upright on it."""
    surface = Material(**{"diffuse": 1} | material)
    return Mesh(SQUARE, HALVES, surface, uvs=uvs, colours=colours, normals=normals)


def placed(meshes, numbers, places, scales=1.0):
    transforms = np.tile(np.eye(4), (len(places), 1, 1))
    transforms[:, :3, :3] *= np.reshape(scales, (-1, 1, 1))
    transforms[:, :3, 3] = places
    return Scene(meshes, numbers, transforms)


def _uploaded(scene, camera):
    return scene if isinstance(scene, DeviceScene) else on_device(scene, camera.eye)


def gbuffer(scene, camera=FACING, size=(32, 32), jitter=(0, 0), previous=None, seed=0):
    """Each channel as an image."""
    uploaded, pixels = _uploaded(scene, camera), size[0] * size[1]
    lens, before = Lens(camera, size, uploaded), Lens(previous or camera, size, uploaded)
    draw = GBufferPass(uploaded.geometry, uploaded.materials, uploaded.draw_list, pixels)
    rows = Array(pixels, width=CHANNEL_COUNT)
    unpack_channels(draw(lens.view(jitter), before.projection(jitter), seed), pixels, rows)
    image = rows.read().reshape(size[1], size[0], -1)
    return SimpleNamespace(**{name: image[..., columns] for name, columns in CHANNELS.items()})


@kernel
def _name_triangles(draws: DrawList, visibility: Array, pixels: int, names: Array) -> None:
    for pixel in range(pixels):
        names[pixel] = ti.Vector([-1, -1])
        if visibility[pixel] != 0:
            draw, triangle = visible_triangle(draws, visibility[pixel])
            names[pixel] = ti.Vector([draws.draws[draw][0], triangle])


def visible(scene, camera=FACING, size=(32, 32), jitter=(0, 0), seed=0):
    """Images of each pixel's instance and of its mesh's triangle, -1 for the sky."""
    uploaded, pixels = _uploaded(scene, camera), size[0] * size[1]
    view, shapes = Lens(camera, size, uploaded).view(jitter), uploaded.shapes
    words = Rasteriser(uploaded.draw_list, pixels).draw(uploaded.geometry, uploaded.materials, view, seed)
    names = Array(pixels, np.int32, 2)
    _name_triangles(uploaded.draw_list, words, pixels, names)
    instance, triangle = names.read().T.reshape(2, size[1], size[0])
    shape, sky = np.searchsorted(shapes.first_triangles, triangle, "right") - 1, triangle < 0
    instance = np.where(instance == BAKED, shapes.owners[shape], instance)
    return np.where(sky, -1, instance), np.where(sky, -1, triangle - shapes.first_triangles[shape])


def _frame(camera, size):
    forward = np.subtract(camera.target, camera.eye) / np.linalg.norm(np.subtract(camera.target, camera.eye))
    right = np.cross(forward, camera.up) / np.linalg.norm(np.cross(forward, camera.up))
    return right, np.cross(forward, right), forward, size[1] / 2 / np.tan(np.radians(camera.fov) / 2)


def sight_lines(camera, size, jitter=(0, 0)):
    """(height, width, 3) directions through the samples, a unit long along the view's axis."""
    right, down, forward, focal = _frame(camera, size)
    y, x = np.mgrid[: size[1], : size[0]][..., None] + 0.5
    return forward + ((x + jitter[0] - size[0] / 2) * right + (y + jitter[1] - size[1] / 2) * down) / focal


def to_pixels(camera, size, offsets):
    """Where points at these offsets from the eye are seen. Pixels' centres are whole numbers."""
    right, down, forward, focal = _frame(camera, size)
    across = np.stack([offsets @ right, offsets @ down], axis=-1) / (offsets @ forward)[..., None]
    return focal * across + np.subtract(size, 1) / 2
