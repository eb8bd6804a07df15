"""A few ways to make surfaces, and to place them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh

Profile = Sequence[tuple[float, float]]  # (radius, height); the surface faces outwards where it climbs


def at(
    x: float = 0, y: float = 0, z: float = 0, turn: float = 0, tilt: float = 0, scale: float = 1
) -> np.ndarray:
    """Scale, tilt about X, turn about Y, then move. Angles are in degrees."""
    angles = np.radians([turn, tilt])
    (a, c), (b, d) = np.cos(angles).round(12), np.sin(angles).round(12)
    matrix = np.eye(4)
    matrix[:3, :3] = scale * np.array([[a, 0, b], [0, 1, 0], [-b, 0, a]]) @ [[1, 0, 0], [0, c, -d], [0, d, c]]
    matrix[:3, 3] = x, y, z
    return matrix


def points(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> np.ndarray:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)


def facets(quads: ArrayLike, material: Material, repeat: float = 1.3) -> Mesh:
    """Flat quads, (n, 4, 3). A texture is projected along the nearest axis, `repeat` metres a tile."""
    corners = np.array(quads, float).reshape(-1, 4, 3)
    facing = np.abs(np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])).round(9).argmax(1)
    axes = np.array([[2, 1], [0, 2], [0, 1]])[facing]
    uvs = np.take_along_axis(corners, axes[:, None], axis=2) * (1, -1) / repeat
    triangles = 4 * np.arange(len(corners))[:, None, None] + [[0, 1, 2], [0, 2, 3]]
    return _mesh(corners.reshape(-1, 3), triangles.reshape(-1, 3), uvs.reshape(-1, 2), material, smooth=False)


def sheet(grid: np.ndarray, material: Material, uvs: np.ndarray | None = None, smooth: bool = True) -> Mesh:
    """A surface through (rows, columns, 3) points. From its front, columns run right and rows run up."""
    rows, columns, _ = grid.shape
    quads = _cells(np.arange(rows * columns).reshape(rows, columns))
    if uvs is None:
        uvs = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(1, 0, rows)), axis=-1)
    triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return _mesh(grid.reshape(-1, 3), triangles, uvs.reshape(-1, 2), material, smooth)


def faceted_sheet(grid: np.ndarray, material: Material, repeat: float = 1.3) -> Mesh:
    return facets(_cells(grid), material, repeat)


def lathe(profile: Profile, material: Material, sides: int = 20) -> Mesh:
    """Smooth around and along. A point given twice makes a crease."""
    return sheet(_revolved(profile, sides, 1), material)


def prism(profile: Profile, material: Material, sides: int = 4, repeat: float = 1.3) -> Mesh:
    """A profile led around a regular polygon with mitred corners. Radii reach the middle of a side."""
    return faceted_sheet(_revolved(profile, sides, 1 / np.cos(np.pi / sides)), material, repeat)


def box(low: ArrayLike, high: ArrayLike, material: Material) -> Mesh:
    corners = np.where([[i & 1, i & 2, i & 4] for i in range(8)], high, low)
    faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]]
    return facets(corners[faces], material)


def ball(radius: float, height: float, steps: int = 12) -> Profile:
    return [(radius * np.sin(t), height - radius * np.cos(t)) for t in np.linspace(0, np.pi, steps + 1)]


def tube(path: ArrayLike, radii: ArrayLike, material: Material, sides: int = 7) -> Mesh:
    centres = np.array(path, float)
    along = unit(np.gradient(centres, axis=0))
    across = unit(np.cross(along, (0.31, 0.02, 0.95)))
    angle = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    rings = np.cos(angle) * across[:, None] + np.sin(angle) * np.cross(along, across)[:, None]
    return sheet(centres[:, None] + np.reshape(radii, (-1, 1, 1)) * rings, material)


def moved(mesh: Mesh, matrix: np.ndarray) -> Mesh:
    linear = matrix[:3, :3]
    normals = None if mesh.normals is None else mesh.normals @ linear.T
    positions = mesh.positions @ linear.T + matrix[:3, 3]
    return Mesh(positions, mesh.triangles, mesh.materials, normals=normals, uvs=mesh.uvs)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _revolved(profile: Profile, sides: int, stretch: float) -> np.ndarray:
    radius, height = np.array(profile, float).T[:, :, None]
    angle = 2 * np.pi * (np.arange(sides + 1) % sides + 0.5) / sides
    return points(stretch * radius * np.sin(angle), height, stretch * radius * np.cos(angle))


def _cells(grid: np.ndarray) -> np.ndarray:
    corners = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)
    return corners.reshape(-1, 4, *grid.shape[2:])


def _mesh(
    positions: np.ndarray, triangles: np.ndarray, uvs: np.ndarray, material: Material, smooth: bool
) -> Mesh:
    a, b, c = positions[triangles].transpose(1, 0, 2)
    areas = np.cross(b - a, c - a)
    kept = np.linalg.norm(areas, axis=1) > 1e-10  # poles and creases leave triangles without area
    used, corners = np.unique(triangles[kept], return_inverse=True)
    positions, triangles = positions[used], corners.reshape(-1, 3)
    normals = None
    if smooth:
        normals = np.zeros_like(positions)
        np.add.at(normals, triangles, unit(areas[kept])[:, None])
        # Smooth over seams and poles, where vertices coincide, but not over creases.
        together = np.linalg.norm(positions[:, None] - positions, axis=2) < 1e-7
        normals = unit((together & (unit(normals) @ unit(normals).T > 0.55)) @ normals)
    return Mesh(positions, triangles, material, normals=normals, uvs=uvs[used])
