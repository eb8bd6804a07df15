"""Makes the coarse levels of a batch of meshes."""

from collections.abc import Sequence

import numpy as np

from sandbox.scene.mesh import Mesh
from sandbox.scene.simplify.cache import Levels
from sandbox.scene.simplify.collapse import Collapser
from sandbox.scene.simplify.distance import Shape, distance
from sandbox.scene.simplify.parts import split
from sandbox.scene.simplify.surface import Surface

_SHARE = 0.3  # of the triangles of the level before, aimed at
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
    for _ in range(most):
        counts = collapser.counts()
        collapser.reduce(np.where(going & (counts >= _FEWEST), np.ceil(_SHARE * counts).astype(int), counts))
        solids = collapser.faces()
        for index in np.flatnonzero(going):
            parts = [solids[index]] + ([cards[index].thin(_SHARE)] if cards[index] else [])
            count = sum(len(part.origins) for part in parts)
            useful = 0 < count <= _USEFUL * len(chains[index][-1].triangles)
            if useful:
                chains[index].append(surfaces[index].to_mesh(parts))
            going[index] = useful and count >= _FEWEST
        if not going.any():
            break
    return [_measured(surface, chain[1:]) for surface, chain in zip(surfaces, chains, strict=True)]


def _measured(surface: Surface, meshes: list[Mesh]) -> Levels:
    if not meshes:
        return []
    original = Shape(surface.mesh, surface.low, surface.diagonal)
    levels, error = [], 0.0
    for mesh in meshes:
        error = max(error, distance(original, Shape(mesh, surface.low, surface.diagonal)))
        if error > _WORST:
            break
        levels.append((mesh, error * surface.diagonal))
    return levels
