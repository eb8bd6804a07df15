"""Indexed triangle meshes."""

from dataclasses import dataclass, field

import numpy as np

from sandbox.scene.material import Material


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles whose front face is counter-clockwise. Attributes have one row for each vertex."""

    positions: np.ndarray = field(repr=False)  # (v, 3) float64
    triangles: np.ndarray = field(repr=False)  # (t, 3) int32, t >= 1
    materials: tuple[Material, ...] = (Material(),)
    material_ids: np.ndarray | None = field(default=None, repr=False)  # (t,) int32 into materials; None: all 0
    normals: np.ndarray | None = field(default=None, repr=False)  # (v, 3) float32; None or a zero row: flat
    uvs: np.ndarray | None = field(default=None, repr=False)  # (v, 2) float32, origin at the image's top left
    colours: np.ndarray | None = field(default=None, repr=False)  # (v, 4) float32 linear, times diffuse, alpha
    name: str = ""
