"""Which triangles an alpha mask really cuts into, whatever their material declares."""

from weakref import WeakKeyDictionary

import numpy as np

from sandbox.scene.material import Material, Texture
from sandbox.scene.mesh import Mesh, material_ids

_SIDE = 512  # larger images are judged in blocks of texels
_HOLED = 0.02  # of the texels under a triangle; less is a neighbour in the atlas, or a stray texel

_tables: WeakKeyDictionary[Material, list[tuple[Texture, np.ndarray]]] = WeakKeyDictionary()


def holed_triangles(mesh: Mesh) -> np.ndarray:
    """(t,) bool. Bark and stone often share a "mask" material or an atlas with leaves, and have no holes."""
    holed = np.zeros(len(mesh.triangles), bool)
    for index, material in enumerate(mesh.materials):
        if material.alpha_mode == "opaque":
            continue
        rows = np.flatnonzero(material_ids(mesh) == index)
        if len(rows):
            for texture, table in _hole_tables(material):
                uvs = mesh.second_uvs if texture.uv_set and mesh.second_uvs is not None else mesh.uvs
                if uvs is not None:
                    holed[rows] |= _share_of_holes(uvs[mesh.triangles[rows].T], texture, table) > _HOLED
    return holed


def _hole_tables(material: Material) -> list[tuple[Texture, np.ndarray]]:
    """A summed-area table for each texture that has holes."""
    if material not in _tables:
        # Blended glass is faint all over, which makes no holes: there only the texture counts.
        masked = material.alpha_mode == "mask"
        cutoff = material.alpha_cutoff / max(material.opacity, 1e-6) if masked else 0.1
        tables = []
        for texture, channel in ((material.diffuse_texture, 3), (material.opacity_texture, 0)):
            if texture is None:
                continue
            rows, columns = (-(-side // _SIDE) for side in texture.pixels.shape[:2])
            holes = texture.pixels[rows // 2 :: rows, columns // 2 :: columns, channel] < 255 * cutoff
            if holes.any():
                tables.append((texture, np.pad(holes.cumsum(0).cumsum(1), ((1, 0), (1, 0))).astype(np.int32)))
        _tables[material] = tables
    return _tables[material]


def _share_of_holes(uvs: np.ndarray, texture: Texture, table: np.ndarray) -> np.ndarray:
    """Within the box around each triangle's UVs, which are (3, t, 2)."""
    matrix = np.reshape(texture.uv_transform, (2, 3))
    uvs = uvs @ matrix[:, :2].T + matrix[:, 2]
    left, right = _texel_range(uvs[..., 0], texture.wrap[0], table.shape[1] - 1)
    top, bottom = _texel_range(uvs[..., 1], texture.wrap[1], table.shape[0] - 1)
    holes = table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left]
    return holes / ((right - left) * (bottom - top))


def _texel_range(values: np.ndarray, wrap: str, size: int) -> tuple[np.ndarray, np.ndarray]:
    low, high = values.min(axis=0), values.max(axis=0)
    if wrap != "clamp":
        period = np.floor((low + high) / 2)
        low, high = low - period, high - period
        if wrap == "mirror":
            odd = period % 2 == 1
            low, high = np.where(odd, 1 - high, low), np.where(odd, 1 - low, high)
        wraps = (low < -0.01) | (high > 1.01)
        low, high = np.where(wraps, 0, low), np.where(wraps, 1, high)
    first = np.clip(np.rint(low * size), 0, size - 1).astype(int)
    return first, np.clip(np.rint(high * size), first + 1, size).astype(int)
