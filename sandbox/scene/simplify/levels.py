"""Makes the coarse levels of a batch of meshes."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from sandbox.scene.mesh import Mesh
from sandbox.scene.simplify.cache import Levels
from sandbox.scene.simplify.collapse import Collapser
from sandbox.scene.simplify.distance import errors
from sandbox.scene.simplify.parts import split
from sandbox.scene.simplify.surface import Surface

_SHARE = 0.3  # of the triangles of the level before, aimed at
_ABOVE_FLOOR = 0.1
_USEFUL = 0.7  # a level that keeps more is not worth its memory
_FEWEST = 20  # triangles that a level must have to be simplified further
_WORST = 0.25  # of the mesh's diagonal; a level that is further off is no likeness


def coarse_levels(meshes: Sequence[Mesh], holed: Sequence[np.ndarray], most: int) -> list[Levels]:
    """For each mesh, at most `most` levels after level 0."""
    surfaces = [Surface(mesh) for mesh in meshes]
    jobs, cards = zip(*map(split, surfaces, holed), strict=True)
    collapser = Collapser(jobs)
    chains: list[list[Mesh]] = [[mesh] for mesh in meshes]
    going = np.array([len(surface.origins) > 0 for surface in surfaces])
    floors = np.array([job.locked.sum() for job in jobs])  # a fixed border takes a triangle for each point
    for _ in range(most):
        counts = collapser.counts()
        # Going all the way down to the floor would save little and flatten everything within the borders.
        targets = np.maximum(_SHARE * counts, floors + _ABOVE_FLOOR * (counts - floors))
        collapser.reduce(np.where(going & (counts >= _FEWEST), np.ceil(targets).astype(int), counts))
        solids = collapser.faces()
        for index in np.flatnonzero(going):
            parts = [solids[index]]
            if leaves := cards[index]:  # a few decals on a large body wait until they matter
                parts.append(leaves.thin(_SHARE if 2 * leaves.triangles > len(parts[0].origins) else 1))
            count = sum(len(part.origins) for part in parts)
            useful = 0 < count <= _USEFUL * len(chains[index][-1].triangles)
            if useful:
                chains[index].append(surfaces[index].to_mesh(parts))
            going[index] = useful and count >= _FEWEST
        if not going.any():
            break
    return [_measured(surface, chain[1:]) for surface, chain in zip(surfaces, chains, strict=True)]


def _measured(surface: Surface, meshes: list[Mesh]) -> Levels:
    levels = zip(meshes, errors(surface.mesh, meshes), strict=False)
    return list(takewhile(lambda level: level[1] <= _WORST * surface.diagonal, levels))
