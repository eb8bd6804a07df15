"""Indexed triangle meshes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.material import Material
from sandbox.scene.rig import Rig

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
    second_uvs: np.ndarray | None = field(repr=False)  # like `uvs`, for textures whose `uv_set` is 1
    levels: tuple["Mesh", ...] = field(repr=False)  # authored, ever coarser; without any, they are generated
    ray_mesh: "Mesh | None" = field(repr=False)  # what rays meet in its place
    rig: Rig | None = field(repr=False)  # how the scene's animation deforms it; `positions` are at rest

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
        second_uvs: ArrayLike | None = None,
        levels: "Mesh | Sequence[Mesh]" = (),
        ray_mesh: "Mesh | None" = None,
        rig: Rig | None = None,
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
        if second_uvs is not None:
            second_uvs = checks.floats(second_uvs, f"{what}: second_uvs", np.float32, (count, 2))
        levels = checks.items(levels, f"{what}: levels", Mesh)
        if ray_mesh is not None and (levels or not isinstance(ray_mesh, Mesh)):
            raise InputError(f"{what}: ray_mesh must be a Mesh, and takes the place of levels")
        if rig is not None and not (isinstance(rig, Rig) and len(rig.positions) == count):
            raise InputError(f"{what}: rig must be a Rig of {count:,} vertices")
        vars(self).update(
            positions=positions,
            triangles=triangles,
            materials=materials,
            material_ids=material_ids,
            normals=normals,
            uvs=uvs,
            colours=colours,
            name=name,
            second_uvs=second_uvs,
            levels=levels,
            ray_mesh=ray_mesh,
            rig=rig,
        )

    @property
    def stand_ins(self) -> tuple["Mesh", ...]:
        """Its authored levels, or its mesh for rays."""
        return self.levels if self.ray_mesh is None else (self.ray_mesh,)

    def __repr__(self) -> str:
        return (
            f"<Mesh {self.name!r}: {len(self.triangles):,} triangles, {len(self.positions):,} vertices, "
            f"{len(self.materials):,} materials>"
        )


def posed(mesh: Mesh, joints: np.ndarray, weights: np.ndarray) -> Mesh:
    """With its stand-ins, fixed in this pose."""
    if not any(part.rig for part in (mesh, *mesh.stand_ins)):
        return mesh
    positions, normals = mesh.rig.posed(joints, weights) if mesh.rig else (mesh.positions, mesh.normals)
    levels = [posed(level, joints, weights) for level in mesh.levels]
    ray_mesh = mesh.ray_mesh and posed(mesh.ray_mesh, joints, weights)
    return replace(mesh, positions=positions, normals=normals, levels=levels, ray_mesh=ray_mesh, rig=None)  # type: ignore[arg-type]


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
