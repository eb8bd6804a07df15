"""Levels of detail: for each mesh, a chain of ever coarser ones with their errors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from sandbox.scene import checks
from sandbox.scene.holes import holed_triangles
from sandbox.scene.mesh import Mesh
from sandbox.scene.simplify import cache

MAX_LEVELS = 8

_TINY = 48  # a mesh with fewer triangles has only level 0
_BATCH = 1 << 16  # triangles simplified together


@dataclass(frozen=True, eq=False)
class Lod:
    mesh: Mesh
    error: float  # the largest distance from this level to level 0 or back, in the mesh's units


def lod_chains(
    meshes: Sequence[Mesh], progress: Callable[[int, int], object] | None = None
) -> list[tuple[Lod, ...]]:
    """Level 0 is the mesh itself. Open borders stay as they are, so neighbours meet at any mix of levels.

    A mesh with stand-ins has those as its levels. Without any, a mesh that deforms has only level 0.
    A chain depends on its own mesh alone, and is cached on disk. `progress(done, total)` counts triangles.
    """
    meshes = checks.items(meshes, "the meshes to simplify", Mesh)
    chains: dict[Mesh, tuple[Lod, ...]] = {mesh: (Lod(mesh, 0.0),) for mesh in meshes}
    large = [mesh for mesh in chains if len(mesh.triangles) >= _TINY and not (mesh.stand_ins or mesh.rig)]
    authored = [mesh for mesh in chains if mesh.stand_ins]
    total = sum(len(mesh.triangles) for mesh in chains)
    done = total - sum(len(mesh.triangles) for mesh in large + authored)
    if progress:
        progress(done, total)
    for mesh in authored:
        chains[mesh] += _authored(mesh)
        done += len(mesh.triangles)
        if progress:
            progress(done, total)
    for batch in _batches(large):
        for mesh, levels in zip(batch, _read_or_make(batch), strict=True):
            chains[mesh] += tuple(Lod(*level) for level in levels)
            done += len(mesh.triangles)
        if progress:
            progress(done, total)
    return [chains[mesh] for mesh in meshes]


def _authored(mesh: Mesh) -> tuple[Lod, ...]:
    levels = mesh.stand_ins[: MAX_LEVELS - 1]
    key = cache.key_of_errors([mesh, *levels])
    found = cache.read_errors(key)
    if found is None:
        from sandbox.scene.simplify.distance import errors  # libigl is slow to import

        found = list(errors(mesh, levels))
        cache.write_errors(key, found)
    return tuple(map(Lod, levels, found))


def _batches(meshes: list[Mesh]) -> Iterator[list[Mesh]]:
    first = count = 0
    for end, mesh in enumerate(meshes, 1):
        count += len(mesh.triangles)
        if count >= _BATCH or end == len(meshes):
            yield meshes[first:end]
            first, count = end, 0


def _read_or_make(meshes: list[Mesh]) -> list[cache.Levels]:
    holed = [holed_triangles(mesh) for mesh in meshes]
    keys = list(map(cache.key_of, meshes, holed))
    found = list(map(cache.read, keys, meshes))
    missing = [index for index, levels in enumerate(found) if levels is None]
    if missing:
        from sandbox.scene.simplify.levels import coarse_levels  # SciPy and libigl are slow to import

        made = coarse_levels([meshes[i] for i in missing], [holed[i] for i in missing], MAX_LEVELS - 1)
        for index, levels in zip(missing, made, strict=True):
            cache.write(keys[index], levels)
            found[index] = levels
    return [levels or [] for levels in found]
