"""One picture of a streamer's structure, from any camera. Nothing is streamed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from kernels.core.levels import NO_SHAPE
from sandbox.errors import InputError
from sandbox.frames.display import show_channel
from sandbox.frames.settings import Settings
from sandbox.inspector.colours import (
    ABSENT,
    BLUE,
    CLAY,
    GREEN,
    HEAT,
    ORANGE,
    PINK,
    RED,
    SKY,
    SLATE,
    WHITE,
    YELLOW,
    Colour,
    distinct_colours,
)
from sandbox.inspector.painting import absent_entry, draw_boxes, draw_player, margins, over_absent, shaded
from sandbox.inspector.plate import Legend, Plate, Scale, label, memory
from sandbox.inspector.sight import Sight, Surfaces
from sandbox.inspector.trees import HOLDS, Boxes, Trees, corners_of
from sandbox.scene import checks
from sandbox.scene.camera import Camera
from sandbox.streaming.streamer import Streamer
from sandbox.study.resident_map import LEVEL_COLOURS
from sandbox.study.showing.columns import digits

_BOX_COLOURS = (RED, ORANGE, YELLOW, GREEN, SKY, PINK)
_MOST_BOXES, _CLEAR_BOXES = 4000, 400

Drawing = tuple[np.ndarray, np.ndarray, Legend]  # the pixels, and the values behind them


@dataclass
class Choices:
    depth: int | Sequence[int] | None = None
    before: ArrayLike | None = None
    top: float | None = None


def view(
    streamer: Streamer,
    camera: Camera,
    name: str = "traced",
    size: tuple[int, int] = (960, 540),
    *,
    player: Camera | None = None,
    depth: int | Sequence[int] | None = None,
    before: ArrayLike | None = None,
    top: float | None = None,
    raster_error: float | None = None,
) -> Plate:
    """One of VIEWS. The `player` is marked, if given.

    `depth` is for `boxes`; `before`, the streamer's earlier `levels`, for `changes`; and `top`, the end of
    the scale, for `cost`.
    """
    if not isinstance(streamer, Streamer):
        raise InputError(f"expected a Streamer, not {type(streamer).__name__}")
    for given in (camera, camera if player is None else player):
        if not isinstance(given, Camera):
            raise InputError(f"expected a Camera, not {type(given).__name__}")
    sight = Sight(streamer, camera, Settings(size=size, raster_error=raster_error))
    return plate_of(sight, name, player, Choices(depth, before, top))


def plate_of(sight: Sight, name: str, player: Camera | None, choices: Choices) -> Plate:
    if name == "beside":
        return beside(*(plate_of(sight, side, player, choices) for side in ("traced", "rasterised")))
    if not isinstance(name, str) or name not in _DRAWINGS:
        raise InputError(f"there is no view called {name!r}; there are {', '.join(VIEWS)}")
    if name == "tiles":
        sight = _from_above(sight, player or sight.camera)
    return finished(sight, _DRAWINGS[name](sight, choices), player)


def finished(sight: Sight, drawing: Drawing, player: Camera | None) -> Plate:
    pixels, values, legend = drawing
    legend.swatches = [*legend.swatches, *draw_player(pixels, sight, player)]
    return Plate(pixels, values, legend)


def beside(traced: Plate, drawn: Plate) -> Plate:
    left, right = traced.bare.copy(), drawn.bare.copy()
    label(left, "traced")
    label(right, "rasterised")
    right[:, :1] = WHITE
    legend = replace(
        traced.legend, title="What rays meet and what the rasteriser draws, in the materials' colours"
    )
    return Plate(np.hstack([left, right]), np.hstack([traced.linear, drawn.linear]), legend)


def _in_own_colours(sight: Sight, surfaces: Surfaces, title: str) -> Drawing:
    colours = show_channel("albedo", 0, 0.04 + 0.96 * surfaces.colour)  # so that black things have a form
    colours[surfaces.is_back] = PINK
    swatches = [(PINK, "the back of a one-sided surface")] * bool(surfaces.is_back.any())
    legend = Legend(f"{title}, in the materials' colours", swatches)
    return shaded(sight, surfaces, colours), np.where(surfaces.piece < 0, 0, surfaces.depth), legend


def _traced(sight: Sight, _: Choices) -> Drawing:
    return _in_own_colours(sight, sight.traced, "What rays meet")


def _rasterised(sight: Sight, _: Choices) -> Drawing:
    return _in_own_colours(sight, sight.drawn, "What the rasteriser draws")


def _difference(sight: Sight, _: Choices) -> Drawing:
    traced, drawn = sight.traced, sight.drawn
    is_same_piece = traced.piece == drawn.piece
    ties = np.isclose(traced.depth, drawn.depth, rtol=1e-3, atol=0)
    kinds = np.select(
        [is_same_piece & (traced.shape != drawn.shape), is_same_piece | ties, traced.depth > drawn.depth],
        [1, 0, 2],
        3,
    )
    swatches = [(CLAY, "the same"), (YELLOW, "another level"), (RED, "drawn only"), (BLUE, "traced only")]
    colours = np.array([colour for colour, _ in swatches])[kinds]
    pixels = np.where(kinds[..., None] == 2, shaded(sight, drawn, colours), shaded(sight, traced, colours))
    shown = (traced.piece >= 0) | (drawn.piece >= 0)
    shares = np.bincount(kinds[shown], minlength=4) / max(shown.sum(), 1)
    swatches = [
        (colour, f"{text}: {share:.1%}") for (colour, text), share in zip(swatches, shares, strict=True)
    ]
    return pixels, np.where(shown, kinds, -1), Legend("Where rays and the rasteriser differ", swatches)


def _blas(sight: Sight, _: Choices) -> Drawing:
    shapes, structure = sight.traced.shape, sight.streamer.residents.structure
    title = (
        f"A colour for each BLAS, which its instances share: {len(np.unique(shapes[shapes >= 0])):,} in "
        f"view, of {np.count_nonzero(structure.starts >= 0):,} that take {memory(structure.blas_bytes)}"
    )
    return over_absent(sight, distinct_colours(shapes)), shapes, Legend(title, absent_entry(sight))


def _lod(sight: Sight, _: Choices) -> Drawing:
    shapes, last = sight.traced.shape, len(LEVEL_COLOURS) - 1
    levels = np.where(shapes < 0, -1, sight.streamer.scene.shapes.levels[shapes])
    held = sight.streamer.levels
    counts = np.bincount(held[held >= 0].clip(max=last), minlength=last + 1)
    swatches = [
        (LEVEL_COLOURS[level], f"{level}{' and coarser' * (level == last)}: {_pieces(counts[level])}")
        for level in range(last + 1)
        if counts[level] or (levels.clip(max=last) == level).any()
    ]
    pixels = over_absent(sight, np.array(LEVEL_COLOURS)[levels.clip(0, last)])
    return pixels, levels, Legend("The level of detail that rays meet", [*swatches, *absent_entry(sight)])


def _from_above(sight: Sight, player: Camera) -> Sight:
    """All that is resident, with -Z at the top, from so far that it is nearly a plan."""
    streamer, (width, height), fov = sight.streamer, sight.settings.size, 2.0
    points = np.vstack([streamer.bounds[streamer.residents.linked].reshape(-1, 3), player.eye])
    local = streamer.residents.linked[streamer.residents.tiles[streamer.residents.linked] >= 0]
    if len(local):  # one vast ground would leave the tiles small
        points = np.vstack([streamer.bounds[local].reshape(-1, 3), player.eye])
    low, high = points.min(axis=0), points.max(axis=0)
    span = 1.08 * max(high[2] - low[2], (high[0] - low[0]) * height / width) or streamer.scene.size
    centre, rise = (low + high) / 2, span / 2 / math.tan(math.radians(fov) / 2)
    eye = centre + np.array([0, max(rise, high[1] - low[1]), 0])
    return Sight(streamer, Camera(eye, centre, fov), sight.settings)


def _tiles(sight: Sight, _: Choices) -> Drawing:
    streamer, pieces = sight.streamer, sight.traced.piece
    structure, keys = streamer.residents.structure, np.array(sorted(streamer.residents.structure.tiles), int)
    tiles = np.where(pieces < 0, -1, np.searchsorted(keys, streamer.residents.tiles[pieces]))
    # A tile keeps its colour as others come and go.
    colours = np.vstack([distinct_colours((keys >> 31) * 7 + keys % 2**31 * 3), SLATE])
    colours[:-1][keys < 0] = SLATE
    pixels = over_absent(sight, colours[tiles])
    boxes = np.array([structure.tiles[key].box for key in keys.tolist()]).reshape(-1, 2, 3)
    boxes = boxes + structure.scene.origin
    boxes[:, :, 1] = sight.camera.target[1]
    draw_boxes(pixels, sight, corners_of(boxes), 0.6 * colours[:-1] + 0.4 * 255)
    width, height = sight.settings.size
    span = 2 * math.dist(sight.camera.eye, sight.camera.target) * math.tan(math.radians(sight.camera.fov) / 2)
    title = (
        f"Tiles from above, and their boxes: {len(keys):,} of {streamer.settings.tile_size:g} m, which take "
        f"{memory(structure.nbytes - structure.blas_bytes)}. The picture is "
        f"{digits(span * width / height)} m wide, with -Z at the top"
    )
    swatches = [(SLATE, "the tiles for what is wide or animated")] * bool((keys < 0).any())
    return pixels, tiles, Legend(title, [*swatches, *absent_entry(sight)])


def boxes_in_view(sight: Sight, deepest: int | None = None) -> list[Boxes]:
    """For each depth. Where there are very many, those that look largest."""

    def choose(corners: np.ndarray) -> np.ndarray:
        seen = np.flatnonzero((margins(sight, sight.project(corners)).max(axis=1) >= 0).all(axis=1))
        near, far = corners[seen, 0] - sight.camera.eye, corners[seen, -1] - sight.camera.eye
        looks = np.linalg.norm(near + far, axis=1) / (np.linalg.norm(far - near, axis=1) + 1e-30)
        return seen[np.argsort(looks, kind="stable")[:_MOST_BOXES]]

    depths = Trees(sight.streamer.residents.structure).by_depth(choose)
    return [boxes for boxes in islice(depths, None if deepest is None else deepest + 1) if len(boxes.holds)]


def _boxes(sight: Sight, choices: Choices) -> Drawing:
    given = np.array([] if choices.depth is None else choices.depth, object).ravel()
    asked = sorted({checks.whole(depth, "a depth", 0, 1000) for depth in given})
    found = boxes_in_view(sight, asked[-1] if asked else len(_BOX_COLOURS) - 1)
    counts = np.array([len(boxes.holds) for boxes in found], int)
    asked = asked or list(range(max(int((counts.cumsum() <= _CLEAR_BOXES).sum()), 2)))
    shown = [depth for depth in asked if depth < len(found)]
    if len(asked) == 1:
        title = f"Boxes in view at depth {asked[0]}, by what they hold{'' if shown else ': none is so deep'}"
        kinds = [found[depth].holds for depth in shown]
        labels = {
            n: f"{HOLDS[n]}: {count:,}" for own in kinds for n, count in enumerate(np.bincount(own)) if count
        }
    else:
        title, kinds = "Boxes in view, by depth from the root", [np.array(n) for n in range(len(shown))]
        labels = {n: f"depth {depth}: {counts[depth]:,}" for n, depth in enumerate(shown)}
    if _MOST_BOXES in counts[: asked[-1] + 1]:
        title += f". Of each depth, only the {_MOST_BOXES:,} that look largest are followed"
    pixels = shaded(sight, sight.traced, SLATE)
    for depth, own in reversed(list(zip(shown, kinds, strict=True))):
        colours = np.take(_BOX_COLOURS, own, axis=0, mode="wrap")
        draw_boxes(
            pixels, sight, found[depth].corners, colours, 0.22 if counts[depth] < _CLEAR_BOXES else 0.08
        )
    swatches = [(_BOX_COLOURS[n % len(_BOX_COLOURS)], text) for n, text in labels.items()]
    return pixels, np.where(sight.traced.piece < 0, 0, sight.traced.depth), Legend(title, swatches)


def _cost(sight: Sight, choices: Choices) -> Drawing:
    steps, (nodes, triangles) = sight.work.sum(axis=2), sight.work.mean(axis=(0, 1))
    if choices.top is None:
        least = max(float(np.quantile(steps, 0.995)), 8)
        power = 10 ** math.floor(math.log10(least))
        top = min(step * power for step in (1.2, 1.6, 2, 3, 4, 6, 8, 10) if step * power >= least)
    else:
        top = checks.number(choices.top, "top", 1e-6)
    ticks = {place: f"{place * top:g}{'+' * (place == 1)}" for place in (0, 0.25, 0.5, 0.75, 1)}
    title = (
        f"Traversal cost: nodes visited and triangles tested. A ray takes {digits(nodes)} and "
        f"{digits(triangles)} on average, and the worst {steps.max():,} in all"
    )
    pixels = np.ascontiguousarray(HEAT(steps / top, bytes=True)[..., :3])
    return pixels, sight.work, Legend(title, scale=Scale(HEAT, ticks))


def _changes(sight: Sight, choices: Choices) -> Drawing:
    now = sight.streamer.levels
    if choices.before is None:
        raise InputError("the view 'changes' needs `before`: the streamer's levels at an earlier frame")
    before = checks.shaped(choices.before, "before (a level for each piece)", now.shape)
    was, stays = before != NO_SHAPE, now != NO_SHAPE
    kinds = np.select([~was & ~stays, ~was, ~stays, now < before, now > before], [5, 1, 2, 3, 4], 0)
    named = {
        CLAY: "unchanged",
        GREEN: "arrived",
        RED: "left",
        YELLOW: "finer",
        BLUE: "coarser",
        ABSENT: "absent",
    }
    colours, counts = np.array(list(named)), np.bincount(kinds, minlength=len(named))
    traced, drawn = sight.traced, sight.drawn
    by_rays = (traced.piece >= 0) & ~((kinds[drawn.piece] == 2) & (drawn.depth < traced.depth))
    layers = (shaded(sight, side, colours[kinds[side.piece]], outlined=True) for side in (traced, drawn))
    pieces = np.where(by_rays, traced.piece, drawn.piece)
    swatches: list[tuple[Colour, str]] = [
        (colour, f"{text}: {_pieces(count)}")
        for (colour, text), count in zip(named.items(), counts, strict=True)
        if count or text in ("arrived", "left")
    ]
    pixels = np.where(by_rays[..., None], *layers)
    return pixels, np.where(pieces < 0, -1, kinds[pieces]), Legend("What changed", swatches)


def _pieces(count: int) -> str:
    return f"{count:,} piece{'s' * int(count != 1)}"


_DRAWINGS: dict[str, Callable[[Sight, Choices], Drawing]] = {
    "traced": _traced,
    "rasterised": _rasterised,
    "difference": _difference,
    "blas": _blas,
    "lod": _lod,
    "tiles": _tiles,
    "boxes": _boxes,
    "cost": _cost,
    "changes": _changes,
}
VIEWS = ("beside", *_DRAWINGS)
