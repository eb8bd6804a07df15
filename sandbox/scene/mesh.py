"""Indexed triangle meshes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.material import Material

_DEFAULT = (Material(),)


@dataclass(frozen=True, eq=False, init=False)
class Mesh:
    """Triangles whose front face is counter-clockwise. Attributes have one row for each vertex.

    The arrays are read-only. They are copies, unless the caller's were read-only too.
    """

    positions: np.ndarray = field(repr=False)  # (v, 3) float64
    triangles: np.ndarray = field(repr=False)  # (t, 3) int32, t >= 1
    materials: tuple[Material, ...]
    material_ids: np.ndarray | None = field(repr=False)  # (t,) int32 into materials; None: all 0
    normals: np.ndarray | None = field(repr=False)  # (v, 3) float32; None or a zero row: flat
    uvs: np.ndarray | None = field(repr=False)  # (v, 2) float32, origin at the image's top left
    colours: np.ndarray | None = field(repr=False)  # (v, 4) float32 linear, times diffuse, alpha
    name: str

    def __init__(
        self,
        positions: ArrayLike,
        triangles: ArrayLike,
        materials: Material | Sequence[Material] = _DEFAULT,
        material_ids: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colours: ArrayLike | None = None,
        name: str = "",
    ) -> None:
        what = f"mesh {name!r}" if name else "mesh"
        positions = checks.floats(positions, f"{what}: positions", np.float64, (None, 3))
        count = len(positions)
        triangles = checks.indices(triangles, f"{what}: triangles", (None, 3), count, "vertices")
        if len(triangles) == 0:
            raise InputError(f"{what} has no triangles")
        materials = checks.items(materials, f"{what}: materials", Material)
        if not materials:
            raise InputError(f"{what} has no materials")
        if material_ids is not None:
            material_ids = checks.indices(
                material_ids, f"{what}: material_ids", (len(triangles),), len(materials), "materials"
            )
        if normals is not None:
            normals = _unit(checks.floats(normals, f"{what}: normals", np.float32, (count, 3)))
        if uvs is not None:
            uvs = checks.floats(uvs, f"{what}: uvs", np.float32, (count, 2))
        if colours is not None:
            colours = _rgba(colours, f"{what}: colours", count)
        vars(self).update(
            positions=positions,
            triangles=triangles,
            materials=materials,
            material_ids=material_ids,
            normals=normals,
            uvs=uvs,
            colours=colours,
            name=name,
        )

    def __repr__(self) -> str:
        return (
            f"<Mesh {self.name!r}: {len(self.triangles):,} triangles, {len(self.positions):,} vertices, "
            f"{len(self.materials):,} materials>"
        )


def material_ids(mesh: Mesh) -> np.ndarray:
    return np.zeros(len(mesh.triangles), np.int32) if mesh.material_ids is None else mesh.material_ids


def _unit(normals: np.ndarray) -> np.ndarray:
    """Scales normals to unit length, since a longer one would count for more when they are interpolated."""
    squares = np.einsum("ij,ij->i", normals, normals, dtype=np.float64)
    squares[squares == 0] = 1
    if squares.min() > 0.999 and squares.max() < 1.001:
        return normals
    return checks.freeze((normals / np.sqrt(squares)[:, None]).astype(np.float32))


def _rgba(values: ArrayLike, what: str, count: int) -> np.ndarray:
    colours = checks.floats(values, what, np.float32, (count, 3), (count, 4))
    if colours.min() < 0 or colours.max() > 1:
        raise InputError(f"{what} must be linear, from 0 to 1, not {colours.min():g} to {colours.max():g}")
    if colours.shape[1] == 3:
        colours = checks.freeze(np.hstack([colours, np.ones((count, 1), np.float32)]))
    return colours
