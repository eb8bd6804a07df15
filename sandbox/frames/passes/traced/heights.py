"""A scene's terrain as a height field."""

from collections.abc import Sequence

import numpy as np

from kernels.core.heights import HeightField
from sandbox.errors import InputError
from sandbox.frames.passes.base import frame_pass
from sandbox.frames.passes.traced.surveying import survey
from sandbox.frames.shot import Shot
from sandbox.scene import checks
from sandbox.scene.scene import Scene
from sandbox.scene.tags import tags_of


@frame_pass
def height_field(
    shot: Shot, *, tags: str | Sequence[str] | None = "terrain", cell: float | None = None
) -> HeightField | None:
    """The top of the still instances that have one of the `tags`, or of all of them; None if there are none.

    It is made once, whatever is resident. A `cell` is so many metres wide: by default as wide as the
    triangles, so that a terrain on a regular grid is kept exactly. A side has at most 2,048 cells.
    """
    names = None if tags is None else checks.items([tags] if isinstance(tags, str) else tags, "tags", str)
    if cell is not None:
        cell = checks.number(cell, "a height field's cell", 1e-9)
    key = f"height field of {names} by {cell}"
    if key not in shot.scene.derived:
        scene = shot.streamer.catalog.pieces.scene if shot.streamer else shot.source
        shot.scene.derived[key] = survey(scene, _chosen(shot, scene, names), shot.scene.origin, cell)
    if field := shot.scene.derived[key]:
        shot.count_bytes("height field" if names == ("terrain",) else key, field.nbytes)
    return field


def _chosen(shot: Shot, scene: Scene, names: tuple[str, ...] | None) -> np.ndarray:
    count = len(scene.drawn)
    chosen = scene.drawn & ~shot.scene.shapes.moving[:count]
    if names is not None:
        known = shot.streamer.catalog.tags if shot.streamer else tags_of(scene)
        if unknown := set(names) - {"terrain", *known}:
            raise InputError(f"{scene.name} has no tag {min(unknown)!r}; it has {', '.join(sorted(known))}")
        chosen &= np.any([np.zeros(count, bool), *(known[n][:count] for n in names if n in known)], axis=0)
    return np.flatnonzero(chosen)
