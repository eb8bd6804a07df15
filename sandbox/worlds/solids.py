"""Closed shapes for buildings and props, and the joining of parts into one mesh."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh
from sandbox.worlds.shapes import box, facets, moved, points, unit

Block = tuple[Sequence[float], Sequence[float], Material | None]  # opposite corners; None carves


def carved(blocks: Sequence[Block], repeat: float = 1.3) -> list[Mesh]:
    """The skin of boxes that are filled or carved out in turn. It has no gaps and no faces inside."""
    corners = np.sort(np.array([block[:2] for block in blocks], float).round(6), axis=1)
    lines = [np.unique(corners[..., axis]) for axis in range(3)]
    spans = np.stack([np.searchsorted(lines[axis], corners[..., axis]) + 1 for axis in range(3)], axis=1)
    materials = list(dict.fromkeys([None, *(block[2] for block in blocks)]))
    cells = np.zeros([len(line) + 1 for line in lines], int)  # with a rim of air
    for span, block in zip(spans, blocks, strict=True):
        cells[tuple(slice(*ends) for ends in span)] = materials.index(block[2])
    quads, owners = [], []
    for axis in range(3):
        square = np.roll([[0, -1, -1], [0, 0, -1], [0, 0, 0], [0, -1, 0]], axis, axis=1)
        beyond = np.roll(cells, -1, axis)
        for inside, outside, order in ((cells, beyond, 1), (beyond, cells, -1)):
            exposed = (inside > 0) & (outside == 0)
            index = np.argwhere(exposed)[:, None] + square[::order]
            quads.append(points(*(lines[k][index[..., k]] for k in range(3))))
            owners.append(inside[exposed])
    faces, owner = np.concatenate(quads), np.concatenate(owners)
    return [facets(faces[owner == i], m, repeat) for i, m in enumerate(materials) if m and (owner == i).any()]


def extruded(outline: ArrayLike, left: float, right: float, material: Material, repeat: float = 1.3) -> Mesh:
    """Three or four (z, y) corners, counter-clockwise with Z to the right, drawn out along X."""
    z, y = np.array(outline, float).T
    a, b = points(left, y, z), points(right, y, z)
    sides = np.stack([a, b, np.roll(b, -1, axis=0), np.roll(a, -1, axis=0)], axis=1)
    cap = np.minimum(np.arange(4), len(z) - 1)
    return facets([*sides, a[cap], b[cap[::-1]]], material, repeat)


def beam(start: ArrayLike, end: ArrayLike, width: float, depth: float, material: Material) -> Mesh:
    """A bar between two points. Its depth lies as nearly along Z as it can, or along X for a bar along Z."""
    span = np.subtract(end, start, dtype=float)
    along = unit(span)
    across = unit(np.cross(along, (0, 0, 1) if abs(along[2]) < 0.99 else (1, 0, 0)))
    matrix = np.eye(4)
    matrix[:3] = np.stack([across, along, np.cross(across, along), np.asarray(start)], axis=1)
    length = float(np.linalg.norm(span))
    return moved(box((-width / 2, 0, -depth / 2), (width / 2, length, depth / 2), material), matrix)


def all_moved(parts: Iterable[Mesh], *matrices: np.ndarray) -> list[Mesh]:
    return [moved(part, matrix) for part in parts for matrix in matrices]


def joined(name: str, parts: Sequence[Mesh]) -> Mesh:
    """One mesh from textured parts that have one material each."""
    materials = list(dict.fromkeys(part.materials[0] for part in parts))
    sizes = [len(part.positions) for part in parts]
    firsts = np.cumsum([0, *sizes[:-1]])

    def gathered(rows: list[np.ndarray | None], default: tuple[float, ...]) -> np.ndarray | None:
        if all(row is None for row in rows):
            return None
        pairs = zip(rows, sizes, strict=True)
        return np.concatenate([np.tile(default, (n, 1)) if row is None else row for row, n in pairs])

    return Mesh(
        np.concatenate([part.positions for part in parts]),
        np.concatenate([part.triangles + first for part, first in zip(parts, firsts, strict=True)]),
        materials,
        np.repeat([materials.index(p.materials[0]) for p in parts], [len(p.triangles) for p in parts]),
        gathered([part.normals for part in parts], (0, 0, 0)),
        gathered([part.uvs for part in parts], (0, 0)),
        gathered([part.colours for part in parts], (1, 1, 1, 1)),
        name,
    )
