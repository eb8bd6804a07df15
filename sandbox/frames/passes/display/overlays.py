"""What is drawn over the finished picture: outlines and the interface."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.filters import blur
from kernels.post.outline import draw_halo, mark
from kernels.post.panel import draw_panel
from kernels.raster.gbuffer import GBuffer
from sandbox.errors import InputError
from sandbox.frames.passes.base import checked_buffer, frame_pass
from sandbox.frames.passes.display.glyphs import Atlas
from sandbox.frames.passes.display.kept import recent, words_of
from sandbox.frames.shot import Shot
from sandbox.scene import checks
from sandbox.scene.lighting import triple
from sandbox.scene.material import Colour
from sandbox.scene.scene import Scene
from sandbox.scene.tags import tags_of
from sandbox.streaming.catalog import Catalog
from sandbox.streaming.record import Record
from sandbox.streaming.settings import MEGABYTE


@frame_pass
def outline(
    shot: Shot,
    picture: Buffer,
    gbuffer: GBuffer,
    selected: str | Sequence[str] | ArrayLike | None = None,
    *,
    colour: Colour = (1.0, 0.72, 0.25),
    width: float = 0.005,
) -> Buffer:
    """A halo outside what is seen of the instances tagged `selected`, about `width` picture heights wide.

    Or give tags, instances' names or numbers, or a bool for each. `colour` is in the picture's units.
    """
    checked_buffer(picture, "the picture to outline", 3)
    words, ink = words_of(gbuffer), triple(colour, "the outline's colour", 0)
    sigma = max(0.6 * checks.number(width, "the outline's width", 0, 0.05) * picture.height, 0.7)
    catalog = shot.streamer.catalog if shot.streamer else None
    if selected is None and "selected" not in (catalog or shot.source).tags:
        return picture
    wanted = np.atleast_1d("selected" if selected is None else selected)
    key = wanted.dtype.str, wanted.tobytes(), catalog and catalog.instance_count
    chosen = recent(shot, "outlined", key, lambda: _flags(shot.source, catalog, wanted))
    if chosen is None or width == 0:
        return picture
    mask, result = Buffer.of_size(picture.width, picture.height, 1), picture.blank()
    mark(words, gbuffer.sources, chosen, chosen.length, mask)
    blurred = blur(mask, sigma)
    draw_halo(picture, mask.pixels, blurred.pixels, ink, result.pixels)
    return result


def _flags(scene: Scene, catalog: Catalog | None, wanted: np.ndarray) -> Array | None:
    """For each instance on the device. A streamer cuts some into pieces, and may have added more."""
    count = len(scene.instance_mesh)
    source = catalog.source if catalog else np.arange(count)
    if wanted.dtype.kind == "U":
        tags, names = catalog.tags if catalog else tags_of(scene), np.array(scene.instance_names, str)
        flags = np.zeros(len(source), bool)
        for name in wanted.ravel().tolist():
            if name not in tags and name not in names:
                raise InputError(f"{scene.name} has no tag or instance called {name!r} to outline")
            flags |= tags[name] if name in tags else np.isin(source, np.flatnonzero(names == name))
    elif wanted.dtype == bool:
        if wanted.shape != (count,):
            raise InputError(f"the selection needs a bool for each of {count} instances, not {wanted.shape}")
        flags = np.isin(source, np.flatnonzero(wanted))
    else:
        count = catalog.instance_count if catalog else count
        flags = np.isin(source, checks.indices(wanted, "the selection", (None,), count, "instances"))
    return Array.of(flags) if flags.any() else None


@frame_pass
def interface(
    shot: Shot,
    picture: Buffer,
    text: str = "",
    *,
    figures: bool = True,
    times: bool = False,
    size: int | None = None,
) -> Buffer:
    """A panel at the top left, with `text` as it is and, if the frame is streamed, its `figures`.

    Call it last. With `times` it adds the stages' milliseconds so far, and the picture no longer repeats.
    `size` is the font's, in pixels; by default it follows the picture's.
    """
    room = checked_buffer(picture, "the picture under the interface", 3).width, picture.height
    if not isinstance(text, str):
        raise InputError(f"the interface's text must be a str, not {type(text).__name__}")
    points = max(room[1] // 54, 11) if size is None else checks.whole(size, "the font's size", 6, 256)
    lines = text.expandtabs(4).splitlines()
    if shot.record and figures:
        lines += figures_of(shot.record)
    if shot.record and times:
        lines += [f"{stage} {1e3 * seconds:.2f} ms" for stage, seconds in shot.record.seconds.items()]
    if not lines:
        return picture
    atlas, said, result = recent(shot, "glyphs", points, lambda: Atlas(points)), tuple(lines), picture.blank()
    draw_panel(
        picture, recent(shot, "panel", (said, points, room), lambda: atlas.panel(said, room)), result.pixels
    )
    return result


def figures_of(record: Record) -> list[str]:
    late = [
        f"{count:,} {state}" for state, count in (("waiting", record.waiting), ("cut", record.cut)) if count
    ]
    return [
        f"{record.bytes / MEGABYTE:,.2f} MB resident in {record.tiles:,} tiles",
        f"{record.instances:,} instances, {record.triangles:,} triangles",
        ", ".join([f"{record.builds:,} built", f"{record.evictions:,} evicted", *late]),
    ]
