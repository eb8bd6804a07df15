"""Small scenes of the kinds that the automatic camera and light must tell apart."""

import numpy as np
import trimesh

from sandbox import Material, Mesh, Scene

GREY, RED = Material(), Material(diffuse=(0.7, 0.15, 0.1))
_CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)])
_FACES = {
    "-x": (0, 1, 3, 2),
    "+x": (4, 6, 7, 5),
    "-y": (0, 4, 5, 1),
    "+y": (2, 3, 7, 6),
    "-z": (0, 2, 6, 4),
    "+z": (1, 5, 7, 3),
}


def box(low, high, material=GREY, inwards=False, faces=tuple(_FACES)):
    triangles = np.array([_FACES[face] for face in faces])[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return Mesh(np.where(_CORNERS, high, low), triangles[:, ::-1] if inwards else triangles, material)


def shell(inwards=True, without="", material=GREY):
    """The walls of a room 6 m by 5 m, and 3 m high."""
    return box((0, 0, 0), (6, 3, 5), material, inwards, [face for face in _FACES if face != without])


def furniture():
    legs = [box((x, 0, z), (x + 0.1, 0.7, z + 0.1), RED) for x in (1.2, 2.7) for z in (1.2, 2.1)]
    return [*legs, box((1.1, 0.7, 1.1), (2.9, 0.8, 2.3), RED), box((0.05, 0, 0.5), (0.6, 2, 2), RED)]


def furnished(inwards=True):
    return Scene([shell(inwards), *furniture()])


def windowed(side=1.6):
    """The window is in the wall that the default sun shines on."""
    z, y = 2.5 + side * np.array([-0.5, 0.5]), 1.7 + side * np.array([-0.5, 0.5])
    panels = [(0, 0, 3, z[0]), (0, z[1], 3, 5), (0, z[0], y[0], z[1]), (y[1], z[0], 3, z[1])]
    wall = [box((6, a, b), (6, c, d), faces=["-x"]) for a, b, c, d in panels]
    return Scene([shell(without="+x"), *wall, *furniture()])


def ball(roughness=0.0, inwards=False):
    sphere = trimesh.creation.icosphere(3)
    radii = 1 + roughness * np.sin(sphere.vertices @ np.random.default_rng(1).normal(0, 3, (3, 5))).sum(
        axis=1
    )
    return Mesh(sphere.vertices * radii[:, None], sphere.faces[:, ::-1] if inwards else sphere.faces)


def terrain(width, height, steps=60):
    x, z = np.mgrid[-1 : 1 : steps * 1j, -1 : 1 : steps * 1j].reshape(2, -1)
    y = np.sin(5 * x + 1) * np.cos(4 * z) + 0.4 * np.sin(13 * x + 9 * z)
    first = np.arange(steps**2).reshape(steps, steps)[:-1, :-1].reshape(-1, 1)
    triangles = (first + np.array([0, 1, steps, 1, steps + 1, steps])).reshape(-1, 3)
    return Mesh(np.column_stack([x * width / 2, y * height / 2, z * width / 2]), triangles)


def city(blocks):
    """Instances of one box, `blocks` along each side, 30 m apart."""
    transforms = np.tile(np.diag([20.0, 1, 20, 1]), (blocks**2, 1, 1))
    transforms[:, 1, 1] = np.random.default_rng(2).uniform(8, 40, blocks**2)
    transforms[:, [0, 2], 3] = 30 * np.mgrid[:blocks, :blocks].reshape(2, -1).T
    return Scene(box((0, 0, 0), (1, 1, 1)), np.zeros(blocks**2, int), transforms)


def placed(scene, scale=1.0, offset=(0, 0, 0), turn=0.0):
    matrix = trimesh.transformations.rotation_matrix(np.radians(turn), (0, 1, 0))
    matrix[:3] = np.column_stack([matrix[:3, :3] * scale, offset])
    return scene.transformed(matrix)
