"""Surfaces in false colours, shaded so that their form shows; and boxes and the player drawn over them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter

from sandbox.inspector.colours import ABSENT, PAPER, WHITE, Colour
from sandbox.inspector.sight import Sight, Surfaces
from sandbox.scene.camera import Camera
from sandbox.study.lettering import blend

_EDGES = np.array([(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit])
_LIGHT = np.array([0.36, 0.8, 0.48])


def shaded(sight: Sight, surfaces: Surfaces, colours: ArrayLike, outlined: bool = False) -> np.ndarray:
    """`colours` are one for all pixels or one for each, from 0 to 255."""
    facing = np.abs(surfaces.face @ sight.camera.axes()[2])
    light = 0.6 + 0.28 * surfaces.face @ _LIGHT + 0.2 * facing
    # Over a plane, nearness is its own mean. What lies behind its surroundings is darkened.
    nearness = 1 / surfaces.depth
    around = uniform_filter(nearness, 2 * max(len(nearness) // 180, 1) + 1, mode="nearest")
    light *= 1 - (40 * (around / np.maximum(nearness, 1e-20) - 1)).clip(0, 0.3)
    if outlined:
        pieces = surfaces.piece
        edges = np.diff(pieces, axis=0, append=pieces[-1:]) | np.diff(pieces, axis=1, append=pieces[:, -1:])
        light *= np.where(edges, 0.8, 1)
    pixels = (light[..., None] * colours).clip(0, 255).astype(np.uint8)
    pixels[surfaces.piece < 0] = PAPER
    return pixels


def over_absent(sight: Sight, colours: ArrayLike) -> np.ndarray:
    """What rays meet; and in dark grey, where they meet nothing, what the rasteriser has."""
    pixels = shaded(sight, sight.traced, colours, outlined=True)
    return np.where(sight.traced.piece[..., None] < 0, shaded(sight, sight.drawn, ABSENT), pixels)


def absent_entry(sight: Sight) -> list[tuple[Colour, str]]:
    """For the legend of `over_absent`, if any of that shows."""
    return [(ABSENT, "absent for rays")] * bool(((sight.traced.piece < 0) & (sight.drawn.piece >= 0)).any())


def draw_boxes(
    pixels: np.ndarray, sight: Sight, corners: np.ndarray, colours: ArrayLike, hidden: float = 1.0
) -> None:
    """Behind what rays meet, their edges have the strength `hidden`."""
    each = np.broadcast_to(colours, (len(corners), 3))
    draw_lines(pixels, sight, corners[:, _EDGES].reshape(-1, 2, 3), each.repeat(len(_EDGES), axis=0), hidden)


def draw_lines(
    pixels: np.ndarray, sight: Sight, ends: np.ndarray, colours: ArrayLike, hidden: float = 1.0
) -> None:
    """`ends` are (n, 2, 3). Later lines lie over earlier ones."""
    height, width = pixels.shape[:2]
    lines, ends = _clipped(sight, sight.project(ends))
    ends = np.concatenate([ends[..., :2], np.ones((len(ends), 2, 1))], axis=2) / ends[..., 2:]
    spans = ends[:, 1] - ends[:, 0]
    counts = np.ceil(np.abs(spans[:, :2]).max(axis=1)).astype(int) + 1
    owners = np.repeat(np.arange(len(ends)), counts)
    along = (np.arange(len(owners)) - (counts.cumsum() - counts)[owners]) / np.maximum(counts - 1, 1)[owners]
    x, y, nearness = (ends[owners, 0] + along[:, None] * spans[owners]).T
    # Each step covers the two pixels between which the line passes.
    is_steep = (np.abs(spans[:, 1]) > np.abs(spans[:, 0]))[owners]
    share = np.where(is_steep, x, y) % 1
    x, y = np.where(is_steep, np.floor(x), np.rint(x)), np.where(is_steep, np.rint(y), np.floor(y))
    columns, rows = np.append(x, x + is_steep).astype(int), np.append(y, y + ~is_steep).astype(int)
    places = rows.clip(0, height - 1) * width + columns.clip(0, width - 1)
    covers = np.append(1 - share, share) ** 0.6
    if hidden < 1:
        covers *= np.where(np.tile(0.99 / nearness, 2) > sight.traced.depth.ravel()[places], hidden, 1)
    order = np.argsort(covers, kind="stable")  # so that each pixel keeps its strongest
    strongest, painter = np.zeros(height * width), np.zeros(height * width, int)
    strongest[places[order]], painter[places[order]] = covers[order], np.tile(lines[owners], 2)[order]
    touched, flat = np.flatnonzero(strongest), pixels.reshape(-1, 3)
    paint = np.asarray(colours, float)
    paint = paint if paint.ndim == 1 else paint[painter[touched]]
    flat[touched] = flat[touched] + strongest[touched, None] * (paint - flat[touched]) + 0.5


def margins(sight: Sight, projected: np.ndarray) -> np.ndarray:
    """For each point, how far it is inside the view's near plane and its four sides, in no one unit."""
    (width, height), (x, y, depth) = sight.settings.size, np.moveaxis(projected, -1, 0)
    sides = [x + depth / 2, (width - 0.5) * depth - x, y + depth / 2, (height - 0.5) * depth - y]
    return np.stack([depth - sight.lens.view().near, *sides], axis=-1)


def _clipped(sight: Sight, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which lines are in view, and their parts that are."""
    a, b = np.moveaxis(margins(sight, ends), 1, 0)
    crossings = a / np.where(a == b, 1, a - b)
    first, last = np.where(a < 0, crossings, 0).max(axis=1), np.where(b < 0, crossings, 1).min(axis=1)
    lines = np.flatnonzero((first <= last) & ~((a < 0) & (b < 0)).any(axis=1))
    shares = np.column_stack([first, last])[lines, :, None]
    return lines, ends[lines, :1] * (1 - shares) + ends[lines, 1:] * shares


def draw_player(pixels: np.ndarray, sight: Sight, player: Camera | None) -> list[tuple[Colour, str]]:
    """A dot and a small frustum, through all that is in front. Gives the legend's entry, if it is in view."""
    if player is None or margins(sight, place := sight.project(np.array(player.eye))).min() < 0:
        return []
    right, up, forward = player.axes() * 0.09 * place[2] * np.tan(np.radians(sight.camera.fov) / 2)
    half, aspect = np.tan(np.radians(min(player.fov, 90)) / 2), 16 / 9
    rim = player.eye + forward + half * np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) @ [aspect * right, up]
    spokes = np.stack([np.broadcast_to(player.eye, rim.shape), rim], axis=1)
    draw_lines(pixels, sight, np.vstack([spokes, np.stack([rim, np.roll(rim, 1, axis=0)], axis=1)]), WHITE)
    radius, (x, y) = max(2, len(pixels) // 130), np.rint(place[:2] / place[2]).astype(int)
    steps = np.arange(-radius - 2, radius + 3)
    distance = np.hypot(steps, steps[:, None])
    for reach, colour in ((radius + 2, PAPER), (radius + 0.5, WHITE)):
        blend(pixels, y + steps[0], x + steps[0], (reach - distance).clip(0, 1), colour)
    return [(WHITE, "the player")]
