"""Cuts large meshes into pieces that can be streamed one by one."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.animation import Renumbered
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene

_FEW = 64  # so few triangles cost less than the instance that it takes to stream them apart
_FEW_TILES = 3  # unless they are strewn over more tiles than this
_SLIVER = 0.1  # of a tile; a piece that is narrower, or has few triangles, is a sliver
_SLACK = 1.25  # how much wider than a tile a piece may grow by taking in a sliver
_SIZE_STEP = 4  # triangles wider than a tile go on grids that are coarser by powers of this


@dataclass(frozen=True, eq=False)
class Pieces:
    scene: Scene  # its instances are the pieces
    source: np.ndarray  # (pieces,) int32, ascending: the instance in the original
    source_mesh: np.ndarray  # (len(scene.meshes),) int32, ascending: the mesh in the original


def cut(scene: Scene, tile_size: float, max_triangles: int) -> Pieces:
    """Cuts meshes that are wider than a tile in X or Z, or have too many triangles. No triangle changes.

    A mesh placed once is cut along the squares at multiples of `tile_size`. Instances of a shared mesh share
    its pieces, except that those which need no cutting keep the whole mesh.
    """
    tile_size = checks.number(tile_size, "tile_size")
    if tile_size <= 0:
        raise InputError(f"tile_size must be above 0, not {tile_size:g}")
    max_triangles = checks.whole(max_triangles, "max_triangles", 1, 2**63 - 1)
    mesh_of = scene.instance_mesh
    sizes = np.array([np.ptp(np.ascontiguousarray(mesh.positions.T), axis=1) for mesh in scene.meshes])
    widths = np.einsum("nij,nj->ni", np.abs(scene.transforms[:, 0:3:2, :3]), sizes[mesh_of]).max(axis=1)
    counts = np.array([len(mesh.triangles) for mesh in scene.meshes])[mesh_of]
    is_cut = (widths > tile_size * np.where(counts > _FEW, 1, _FEW_TILES)) | (counts > max_triangles)
    # A piece has no part of an authored level to go with it; and what deforms belongs to no tile.
    is_cut &= np.array([not mesh.stand_ins for mesh in scene.meshes])[mesh_of]
    is_cut &= (counts > max_triangles) | np.array([mesh.rig is None for mesh in scene.meshes])[mesh_of]

    uses = np.bincount(mesh_of, minlength=len(scene.meshes))
    by_width = np.flatnonzero(is_cut)[np.argsort(widths[is_cut], kind="stable")]
    widest = dict(zip(mesh_of[by_width].tolist(), by_width.tolist(), strict=True))
    parts = {}
    for index, instance in widest.items():
        mesh = scene.meshes[index]
        groups = _groups(mesh, scene.transforms[instance], tile_size, max_triangles, uses[index] == 1)
        if len(groups) > 1:
            parts[index] = _extract(mesh, groups)
    if not parts:
        return Pieces(scene, _frozen(np.arange(len(mesh_of))), _frozen(np.arange(len(scene.meshes))))
    return _assemble(scene, parts, is_cut & np.isin(mesh_of, list(parts)))


def _frozen(indices: np.ndarray) -> np.ndarray:
    return checks.freeze(indices.astype(np.int32))


def _assemble(scene: Scene, parts: dict[int, list[Mesh]], is_cut: np.ndarray) -> Pieces:
    mesh_of = scene.instance_mesh
    kept_whole = np.bincount(mesh_of[~is_cut], minlength=len(scene.meshes)) > 0
    lists = [
        ([mesh] if kept_whole[index] or index not in parts else []) + parts.get(index, [])
        for index, mesh in enumerate(scene.meshes)
    ]
    lengths = np.array([len(meshes) for meshes in lists])
    first = (np.cumsum(lengths) - lengths)[mesh_of] + (is_cut & kept_whole[mesh_of])
    counts = np.where(is_cut, (lengths - kept_whole)[mesh_of], 1)
    source = np.repeat(np.arange(len(mesh_of)), counts)
    pieces = Scene(
        [mesh for meshes in lists for mesh in meshes],
        (first - np.cumsum(counts) + counts)[source] + np.arange(len(source)),
        checks.freeze(scene.transforms[source]),
        np.array(scene.instance_names, object)[source].tolist(),
        scene.cameras,
        scene.name,
        {tag: mask[source] for tag, mask in scene.tags.items()},
        lights=scene.lights,
        animation=scene.animation and Renumbered.of(scene.animation, source),
        drawn=scene.drawn[source],
        traced=scene.traced[source],
        effects=scene.effects,
    )
    return Pieces(pieces, _frozen(source), _frozen(np.repeat(np.arange(len(lists)), lengths)))


def _groups(mesh: Mesh, transform: np.ndarray, tile: float, limit: int, on_grid: bool) -> list[np.ndarray]:
    """The triangles of each piece."""
    world = transform[:3, :3] @ mesh.positions.T + transform[:3, 3:]
    a, b, c = (world.take(corner, axis=1) for corner in np.ascontiguousarray(mesh.triangles.T))
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    centres = (low + high) / 2  # of boxes, so that the two halves of a quad stay together
    low, high = low[::2], high[::2]
    widths = np.maximum(*(high - low))
    count, width = len(widths), (high.max(axis=1) - low.min(axis=1)).max()
    if width <= tile or (count <= _FEW and width <= _FEW_TILES * max(tile, np.median(widths))):
        return _halve(np.arange(count), centres, limit, np.inf)

    scales = np.zeros(count, int)
    large = widths > tile * (1 + 1e-9)
    scales[large] = np.ceil(np.log(widths[large] / tile) / np.log(_SIZE_STEP))
    if on_grid:
        return [
            half
            for scale in np.flatnonzero(np.bincount(scales))
            for group in _squares(
                np.flatnonzero(scales == scale), low, high, tile * _SIZE_STEP ** float(scale)
            )
            for half in _halve(group, centres, limit, np.inf)
        ]
    return [
        half
        for scale in np.flatnonzero(np.bincount(scales))
        for half in _halve(np.flatnonzero(scales == scale), centres, limit, tile * _SIZE_STEP ** float(scale))
    ]


def _squares(rows: np.ndarray, low: np.ndarray, high: np.ndarray, side: float) -> list[np.ndarray]:
    """Groups triangles by the square that holds their centre. Slivers join a neighbour that they fit."""
    if len(rows) < low.shape[1]:
        low, high = low[:, rows], high[:, rows]
    cells = np.floor((low + high) / (2 * side))
    order = np.lexsort(cells)
    cells = cells.take(order, axis=1)
    starts = np.flatnonzero(np.r_[True, (cells[:, 1:] != cells[:, :-1]).any(axis=0)])
    lows = np.minimum.reduceat(low.take(order, axis=1), starts, axis=1).T
    highs = np.maximum.reduceat(high.take(order, axis=1), starts, axis=1).T
    groups = np.split(rows[order], starts[1:])
    squares = cells[:, starts].T.tolist()
    places = {(x, z): index for index, (x, z) in enumerate(squares)}
    for index in np.argsort([len(group) for group in groups], kind="stable"):
        if len(groups[index]) > _FEW and min(highs[index] - lows[index]) > _SLIVER * side:
            continue
        x, z = squares[index]
        around = [places.get((x + dx, z + dz), index) for dx, dz in product((-1, 0, 1), repeat=2)]
        hosts = [host for host in around if host != index]
        spans = (np.maximum(highs[hosts], highs[index]) - np.minimum(lows[hosts], lows[index])).max(axis=1)
        if hosts and spans.min() <= _SLACK * side:
            host = hosts[spans.argmin()]
            groups[host] = np.sort(np.concatenate([groups[host], groups[index]]))
            lows[host], highs[host] = (
                np.minimum(lows[host], lows[index]),
                np.maximum(highs[host], highs[index]),
            )
            del places[x, z]
    return [groups[index] for index in places.values()]


def _halve(rows: np.ndarray, centres: np.ndarray, limit: int, side: float) -> list[np.ndarray]:
    """Splits across the longest axis until no group has over `limit` triangles or is wider than `side`."""
    if len(rows) <= limit and side == np.inf:
        return [rows]
    points = centres.take(rows, axis=1)
    spans = np.ptp(points, axis=1)
    if max(spans[::2]) > side * (1 if len(rows) > _FEW else _FEW_TILES):
        axis = 0 if spans[0] >= spans[2] else 2
        squares = np.ceil(spans[axis] / side)
        lower = points[axis] - points[axis].min() < spans[axis] * (squares // 2) / squares
    elif len(rows) > limit:
        along = points[spans.argmax()]
        shares = -(-len(rows) // limit)
        wanted = len(rows) * (shares // 2) // shares
        middle = np.partition(along, wanted)[wanted]
        lower = along < middle
        lower[np.flatnonzero(along == middle)[: wanted - lower.sum()]] = True
    else:
        return [rows]
    return _halve(rows[lower], centres, limit, side) + _halve(rows[~lower], centres, limit, side)


def _extract(mesh: Mesh, groups: list[np.ndarray]) -> list[Mesh]:
    """A mesh for each group of triangles, with only the vertices that it uses."""
    slots = np.empty(len(mesh.positions), np.int32)
    pieces = []
    for rows in groups:
        corners = mesh.triangles.take(rows, axis=0).ravel().astype(np.intp)
        places = np.arange(len(corners), dtype=np.int32)
        slots[corners] = places  # one corner of each vertex wins, which finds the vertices without a search
        used = np.sort(corners[slots[corners] == places])
        slots[used] = places[: len(used)]
        normals, uvs, colours, second_uvs = (
            None if values is None else checks.freeze(values.take(used, axis=0))
            for values in (mesh.normals, mesh.uvs, mesh.colours, mesh.second_uvs)
        )
        ids = None if mesh.material_ids is None else mesh.material_ids[rows]
        positions, triangles = checks.freeze(mesh.positions.take(used, axis=0)), slots[corners].reshape(-1, 3)
        attributes = ids, normals, uvs, colours, mesh.name, second_uvs
        pieces.append(
            Mesh(
                positions, triangles, mesh.materials, *attributes, rig=mesh.rig and mesh.rig.of_vertices(used)
            )
        )
    return pieces
