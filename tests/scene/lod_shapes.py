"""Meshes for the tests of pieces and levels, and measures that share no code with them."""

from collections import Counter

import numpy as np
import trimesh
from scipy.spatial import KDTree

from sandbox import Material, Mesh, Texture

QUAD = np.array([[0, 1, 2], [0, 2, 3]])
SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def atlas_material(name="atlas"):
    """The left half of the image is solid, and the right half is full of holes."""
    pixels = np.full((16, 16, 4), 255, np.uint8)
    pixels[::2, 8:, 3] = 0
    return Material(name, alpha_mode="mask", diffuse_texture=Texture(pixels))


def quad_triangles(count):
    return (4 * np.arange(count)[:, None, None] + QUAD).reshape(-1, 3)


def terrain(steps, size, seed=0, **more):
    x, z = np.meshgrid(*[np.linspace(0, size, steps + 1)] * 2)
    waves = np.random.default_rng(seed).normal(0, 8 / size, (6, 3))
    y = sum(np.sin(a * x + b * z + c * size) for a, b, c in waves) * size / 60
    i = (np.arange(steps)[:, None] * (steps + 1) + np.arange(steps)).ravel()
    triangles = np.c_[i, i + steps + 1, i + 1, i + 1, i + steps + 1, i + steps + 2].reshape(-1, 3)
    return Mesh(np.c_[x.ravel(), y.ravel(), z.ravel()], triangles, **more)


def rock(seed=0, subdivisions=3):
    ball = trimesh.creation.icosphere(subdivisions)
    waves = np.random.default_rng(seed).normal(0, 3, (3, 5))
    return Mesh(ball.vertices * (1 + 0.06 * np.sin(ball.vertices @ waves).sum(axis=1))[:, None], ball.faces)


def soup(mesh):
    """Flat shaded, with no vertex shared."""
    corners = mesh.positions[mesh.triangles]
    normals = np.repeat(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), 3, axis=0)
    return Mesh(corners.reshape(-1, 3), np.arange(len(normals)).reshape(-1, 3), normals=normals)


def voxels(seed=0, side=12):
    """The skin of a blocky hill with a few loose blocks. Each face has its own vertices."""
    x, y, z = np.indices((side,) * 3)
    solid = (y < side / 2 + 2 * np.sin(x / 3 + seed) + 2 * np.cos(z / 4)) | (
        np.random.default_rng(seed).random(x.shape) < 0.01
    )
    quads = []
    for axis in range(3):
        change = np.diff(np.pad(solid, 1).astype(int), axis=axis)
        square = np.roll(np.c_[np.ones(4), SQUARE], axis, axis=1)
        quads += [np.argwhere(change < 0)[:, None] + square, np.argwhere(change > 0)[:, None] + square[::-1]]
    quads = np.concatenate(quads)
    return Mesh(quads.reshape(-1, 3), quad_triangles(len(quads)), uvs=np.tile(SQUARE, (len(quads), 1)))


def crown(count=600, seed=0, material=None):
    """Leaf cards that fill a ball. They show the right half of the atlas."""
    random = np.random.default_rng(seed)
    centres = random.normal(size=(count, 3))
    centres *= random.random((count, 1)) ** (1 / 3) / np.linalg.norm(centres, axis=1, keepdims=True)
    axes = np.linalg.qr(random.normal(size=(count, 3, 3)))[0].swapaxes(1, 2)[:, :2]
    positions = (centres[:, None] + 0.15 * (SQUARE - 0.5) @ axes).reshape(-1, 3)
    uvs = np.tile(SQUARE * (0.5, 1) + (0.5, 0), (count, 1))
    return Mesh(positions, quad_triangles(count), material or atlas_material(), uvs=uvs)


def heap(count=150, seed=0):
    box = trimesh.creation.box((0.08, 0.08, 0.08))
    positions = np.random.default_rng(seed).random((count, 1, 3)) + box.vertices
    return Mesh(positions.reshape(-1, 3), (8 * np.arange(count)[:, None, None] + box.faces).reshape(-1, 3))


def open_edges(*meshes):
    """The edges, as pairs of positions, that an odd number of the meshes' triangles have."""
    counts = Counter(
        frozenset((tuple(corners[k]), tuple(corners[k - 1])))
        for mesh in meshes
        for corners in mesh.positions[mesh.triangles].tolist()
        for k in range(3)
    )
    return {edge for edge, count in counts.items() if count % 2}


def samples(mesh, steps):
    weights = np.array([(i, j, steps - i - j) for i in range(steps + 1) for j in range(steps + 1 - i)])
    return (weights / steps @ mesh.positions[mesh.triangles]).reshape(-1, 3)


def furthest(points, mesh):
    """The largest distance from the points to the mesh, against every triangle."""
    corners = mesh.positions[mesh.triangles]
    # The distance to any one triangle is an upper bound, which spares most points the full search.
    near = KDTree(corners.mean(axis=1)).query(points, min(4, len(corners)))[1].reshape(len(points), -1)
    bounds = np.min([_gaps(corners[column], points) for column in near.T], axis=0)
    best = 0.0
    low, high = corners.min(axis=1), corners.max(axis=1)
    order = np.argsort(-bounds)
    for rows in np.array_split(order, len(order) // 128 + 1):
        if bounds[rows[0]] <= best:
            break
        p, reach = points[rows, None], bounds[rows, None, None] * 1.001
        point, triangle = np.nonzero(((p >= low - reach) & (p <= high + reach)).all(axis=2))
        gaps = bounds[rows]
        np.minimum.at(gaps, point, _gaps(corners[triangle], points[rows][point]))
        best = max(best, gaps.max())
    return best


def _gaps(corners, points):
    a, b, c = corners.swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1)
    above, gaps = lengths > 0, []
    for start, end in ((a, b), (b, c), (c, a)):
        edge, offset = end - start, points - start
        along = np.clip(np.vecdot(offset, edge) / np.maximum(np.vecdot(edge, edge), 1e-300), 0, 1)
        gaps.append(np.linalg.norm(offset - along[:, None] * edge, axis=1))
        above &= np.vecdot(np.cross(edge, offset), normals) >= 0
    return np.where(
        above, np.abs(np.vecdot(points - a, normals)) / np.maximum(lengths, 1e-300), np.min(gaps, 0)
    )


def cover(mesh, low, high, axis, pixels=64):
    """The share of the box's side that the mesh hides, seen along an axis."""
    flat = np.delete((mesh.positions - low) / (high - low), axis, axis=1)[mesh.triangles]
    u, v = (np.indices((pixels, pixels)).reshape(2, -1, 1) + 0.5) / pixels
    sides = [
        (b[:, 0] - a[:, 0]) * (v - a[:, 1]) > (b[:, 1] - a[:, 1]) * (u - a[:, 0])
        for a, b in ((flat[:, k - 1], flat[:, k]) for k in range(3))
    ]
    return ((sides[0] == sides[1]) & (sides[1] == sides[2])).any(axis=1).mean()
