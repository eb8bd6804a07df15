"""Test scenes, and what rays meet in them by float64 brute force. Nothing here runs a kernel."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from sandbox import Mesh, Scene

ROUNDING = 2e-6  # of a scene's size: what a few dozen float32 operations may be out by
TRANSFORM_KINDS = ("shifted", "turned", "mirrored", "stretched", "sheared", "singular")


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def affine(linear=1.0, shift=0.0):
    """`linear` is a matrix, a scale for each axis or one for all."""
    matrix = np.eye(4)
    matrix[:3, :3] = linear if np.ndim(linear) == 2 else np.eye(3) * linear
    matrix[:3, 3] = shift
    return matrix


def rotation(rng):
    return Rotation.from_quat(rng.normal(size=4)).as_matrix()


def random_transform(rng, kind, spread=3.0):
    turn = rotation(rng)
    linear = {
        "shifted": np.eye(3),
        "turned": turn,
        "mirrored": turn * (1, -1, 1),
        "stretched": turn * 2 ** rng.uniform(-2, 1, 3),
        "sheared": turn @ (np.eye(3) + np.triu(rng.uniform(-1, 1, (3, 3)), 1)),
        "singular": turn * (1, 0, 1) @ rotation(rng),
    }[kind]
    return affine(linear, rng.uniform(-spread, spread, 3))


def loose_mesh(corners, *materials, **attributes):
    """A mesh of (n, 3, 3) corners that shares no vertices."""
    points = np.reshape(corners, (-1, 3))
    return Mesh(points, np.arange(len(points)).reshape(-1, 3), *materials, **attributes)


def random_corners(rng, count, size=0.5):
    return rng.uniform(-1, 1, (count, 1, 3)) + size * rng.uniform(-1, 1, (count, 3, 3))


def random_scene(rng, meshes, instances, kinds=TRANSFORM_KINDS, most_triangles=40):
    """Small meshes, of which some are shared, some placed once and some not at all."""
    made = [loose_mesh(random_corners(rng, count)) for count in rng.integers(1, most_triangles + 1, meshes)]
    transforms = [random_transform(rng, kind) for kind in rng.choice(kinds, instances)]
    return Scene(made, rng.integers(meshes, size=instances), transforms)


def grid_triangles(rows, columns):
    """For (rows + 1) x (columns + 1) vertices, row by row."""
    a = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).ravel()
    return np.stack([a, a + 1, a + columns + 2, a, a + columns + 2, a + columns + 1], axis=1).reshape(-1, 3)


def closed_cube(cells):
    """The points and outward triangles of the cube from -1 to 1, with a grid on each face."""
    steps = np.arange(-cells, cells + 1, 2)
    x, y = (side.ravel() for side in np.meshgrid(steps, steps))
    face = np.stack([x, y, np.full_like(x, cells)], axis=1)
    faces = [np.roll(face * (sign, 1, sign), axis, axis=1) for axis in range(3) for sign in (1, -1)]
    points, merged = np.unique(np.concatenate(faces), axis=0, return_inverse=True)
    triangles = np.concatenate([grid_triangles(cells, cells) + k * len(face) for k in range(6)])
    return points / cells, merged.ravel()[triangles]


def closed_sphere(cells):
    points, triangles = closed_cube(cells)
    return unit(points), triangles


def placed(mesh, transform, shared):
    """The mesh as instance 0. A mesh with one instance is baked, so `shared` adds a speck of another."""
    if not shared:
        return Scene(mesh, [0], [transform])
    return Scene(mesh, [0, 0], [transform, transform @ affine(1e-3, (0, 3, 0))])


def apply(transform, points):
    return points @ transform[:3, :3].T + transform[:3, 3]


def scene_size(scene):
    return np.linalg.norm(scene.bounds[1] - scene.bounds[0])


def world_triangles(scene):
    """Every instance's corners in turn, (n, 3, 3), and the row at which each instance begins."""
    meshes = [scene.meshes[index] for index in scene.instance_mesh]
    parts = [apply(t, m.positions)[m.triangles] for m, t in zip(meshes, scene.transforms, strict=True)]
    return np.concatenate(parts), np.cumsum([0, *map(len, parts)])[:-1]


def random_rays(rng, scene, count):
    """Unit rays from in and around the scene. Most aim at a triangle, so that sparse scenes are hit too."""
    corners, _ = world_triangles(scene)
    origins = scene.bounds.mean(axis=0) + scene_size(scene) * rng.uniform(-0.5, 0.5, (count, 3))
    chosen = corners[rng.integers(len(corners), size=count)]
    directions = np.einsum("nk,nkj->nj", rng.dirichlet((1, 1, 1), count), chosen) - origins
    directions[::4] = rng.normal(size=directions[::4].shape)
    return origins, unit(directions)


@dataclass
class Expected:
    """A row for each ray. A hit is sure if moving things by the tolerance could not undo it."""

    t: np.ndarray  # of the nearest sure hit, or inf
    slack: np.ndarray  # of that t
    row: np.ndarray  # its triangle, into `world_triangles`, or -1
    barycentrics: np.ndarray
    margin: np.ndarray  # how far inside that triangle's outline the ray passes
    clear: np.ndarray  # no other answer lies within the tolerance


def brute_force(corners, origins, directions, max_t, tolerance):
    origins, directions = np.broadcast_arrays(origins, directions)
    max_t, step = np.broadcast_to(max_t, len(origins)), max(100_000 // len(corners), 1)
    parts = [
        _nearest(corners, origins[i : i + step], directions[i : i + step], max_t[i : i + step], tolerance)
        for i in range(0, len(origins), step)
    ]
    return Expected(*map(np.concatenate, zip(*parts, strict=True)))


def _nearest(corners, origins, directions, max_t, tolerance):
    speed = np.linalg.norm(directions, axis=1, keepdims=True)
    forward = directions / speed
    right = unit(np.cross(forward, np.eye(3)[np.abs(forward).argmin(axis=1)]))
    centre = corners[0, 0]
    points = (corners - centre).transpose(1, 2, 0)
    x, y, z = (  # each (corner, ray, triangle), as seen along the ray
        axis @ points - ((origins - centre) * axis).sum(axis=1, keepdims=True)
        for axis in (right, np.cross(forward, right), forward)
    )
    x1, y1, x2, y2 = x[[1, 2, 0]], y[[1, 2, 0]], x[[2, 0, 1]], y[[2, 0, 1]]
    areas = x1 * y2 - y1 * x2
    total = areas.sum(axis=0)
    total[np.abs(total) < 1e-100] = 1e-100
    margin = (areas * np.sign(total) / np.sqrt((x1 - x2) ** 2 + (y1 - y2) ** 2 + 1e-200)).min(axis=0)
    full_area = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).transpose(1, 0, 2)), axis=1)
    t, slack = (areas * z).sum(axis=0) / total / speed, tolerance * (1 + full_area / np.abs(total)) / speed

    sure = (margin > tolerance) & (t > slack) & (t + slack < max_t[:, None])
    ray, row, hit = np.arange(len(t)), np.where(sure, t, np.inf).argmin(axis=1), sure.any(axis=1)
    best, best_slack = np.where(hit, t[ray, row], np.inf), np.where(hit, slack[ray, row], 0)
    rivals = (
        (margin > -tolerance) & (t > -slack) & (t - slack < np.minimum(best + best_slack, max_t)[:, None])
    )
    for side in (x, y):  # the margin says little about a triangle without area
        rivals &= (side.min(axis=0) < tolerance) & (side.max(axis=0) > -tolerance)
    weights = (areas[1:, ray, row] / total[ray, row]).T
    return best, best_slack, np.where(hit, row, -1), weights, margin[ray, row], rivals.sum(axis=1) == hit


def overlapping_faces(triangles):
    """The middles of those of (n, 3, 3) triangles that lie on another in one plane."""
    edges = np.roll(triangles, -1, axis=1) - triangles
    normals = unit(np.cross(edges[:, 0], edges[:, 1]))
    inwards = unit(np.cross(normals[:, None], edges))
    normals *= np.sign(normals @ (0.31, 0.57, 0.76))[:, None]  # back to back counts too
    planes = np.c_[normals, (normals * triangles[:, 0]).sum(axis=1)]
    a, b = KDTree(planes).query_pairs(1e-4, output_type="ndarray").T
    for _ in range(2):  # keep the pairs that no edge of either triangle separates
        depths = inwards[a] @ triangles[b].transpose(0, 2, 1) - (inwards * triangles).sum(axis=2)[a, :, None]
        touching = (depths.max(axis=2) > 1e-4).all(axis=1)
        a, b = b[touching], a[touching]
    return triangles[a].mean(axis=1)
