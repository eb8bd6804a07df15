"""A map from above of what is resident, with -Z at the top, and its place in a frame."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from sandbox.errors import InputError
from sandbox.formats.output import check_picture
from sandbox.scene import checks
from sandbox.scene.camera import Camera
from sandbox.study.footprints import Footprints
from sandbox.study.lettering import blend, lettering

if TYPE_CHECKING:
    from sandbox.streaming.streamer import Streamer

# From fine to coarse, each is darker than the last, so the order survives colour blindness.
LEVEL_COLOURS = ((250, 226, 110), (130, 212, 120), (52, 178, 170), (62, 132, 204), (118, 96, 200))
WAITING_COLOUR, CUT_COLOUR = (255, 150, 205), (240, 62, 52)
_ABSENT_COLOUR, _NIGHT, _INK = (66, 74, 90), (13, 16, 22), (236, 240, 246)
_COLOURS = (*LEVEL_COLOURS, WAITING_COLOUR, CUT_COLOUR, _ABSENT_COLOUR)
_LABELS = ("0", "1", "2", "3", "4+", "wait", "cut")
_WAITING, _CUT, _ABSENT = range(len(LEVEL_COLOURS), len(_COLOURS))
# A colour's strength: on small things, larger ones, outlines, the ground, and what lies under everything.
_TONES = np.array([1.0, 0.86, 0.62, 0.5, 0.11])
_SMALL, _LARGER, _OUTLINE, _GROUND, _VAST = range(len(_TONES))
_SURROUNDINGS = 150.0  # metres around the path, if the scene reaches so far
_SMALLEST_LEGEND, _SMALLEST_INSET = 120, 24  # pixels


class ResidentMap:
    """`bounds`, (n, 2, 3), are the boxes of all pieces. `aspect` is the frames', for the view's wedge.

    `corner` is the x and z of the top left corner, and `scale` is in pixels a metre.
    """

    def __init__(
        self, bounds: ArrayLike, path_eyes: ArrayLike, pixels: int, *, aspect: float = 16 / 9
    ) -> None:
        boxes = checks.floats(bounds, "the map's bounds", np.float64, (None, 2, 3))
        heights, boxes = boxes[:, 1, 1] - boxes[:, 0, 1], boxes[..., ::2]
        eyes = checks.floats(path_eyes, "the map's path", np.float64, (None, 3))[:, ::2]
        if len(eyes) == 0:
            raise InputError("the map's path must hold at least one point")
        self.pixels = checks.whole(pixels, "the map's size", 1, 4096)
        self._aspect, self._count = checks.number(aspect, "aspect", 0), len(boxes)
        self.corner, width = _framing(boxes, eyes)
        self.scale = self.pixels / width
        boxes = (boxes - self.corner) * self.scale
        self._prints = prints = Footprints(boxes[:, 0], boxes[:, 1], self.pixels)
        # Arrays over pieces end with an entry for no piece, which the index -1 finds.
        self._tones = np.append(_tones(prints, heights[prints.shown] * self.scale), np.uint8(_VAST))
        self._smallest = prints.uppermost(np.ones(len(prints.shown), bool))
        self._outlines = _outlines(self._smallest, np.append(prints.sides.min(axis=1) >= 4, False))
        self._palette = _palette()
        self._path = _path_cover((eyes - self.corner) * self.scale, self.pixels)
        self._text = max(9, round(self.pixels / 27))
        self._seen = np.zeros(len(_COLOURS), bool)  # entries stay in the legend, so that it does not blink

    def draw(
        self,
        levels: ArrayLike,
        camera: Camera,
        *,
        waiting: ArrayLike | None = None,
        cut: ArrayLike | None = None,
        tile_size: float | None = None,
    ) -> np.ndarray:
        """(pixels, pixels, 3) uint8. `levels` is -1 for absent; `waiting` and `cut` show over a level."""
        if not isinstance(camera, Camera):
            raise InputError(f"expected a Camera, not {type(camera).__name__}")
        image = self._pieces(self._states(levels, waiting, cut))
        if tile_size is not None:
            self._draw_tiles(image, checks.number(tile_size, "tile_size", 0))
        places, cover = self._path
        flat = image.reshape(-1, 3)
        flat[places] = flat[places] * (1 - cover[:, :1]) * (1 - cover[:, 1:]) + cover[:, 1:] * _INK
        self._draw_player(image, camera)
        if self.pixels >= _SMALLEST_LEGEND:
            self._draw_scale(image)
            self._draw_legend(image)
        return image

    def of_streamer(self, streamer: "Streamer", camera: Camera) -> np.ndarray:
        levels = streamer.levels
        waiting, cut = np.zeros((2, len(levels)), bool)
        waiting[streamer.waiting] = cut[streamer.cut] = True
        return self.draw(levels, camera, waiting=waiting, cut=cut, tile_size=streamer.settings.tile_size)

    def clear_legend(self) -> None:
        self._seen[:] = False

    def _states(self, levels: ArrayLike, waiting: ArrayLike | None, cut: ArrayLike | None) -> np.ndarray:
        """Indices into the colours, for the pieces on the map."""
        levels = checks.shaped(levels, "levels", (self._count,))
        states = levels.clip(-1, len(LEVEL_COLOURS) - 1).astype(np.int8).view(np.uint8)
        states = np.minimum(states, _ABSENT)  # -1 has become 255
        for name, marks, state in (("waiting", waiting, _WAITING), ("cut", cut, _CUT)):
            if marks is not None:
                marks = np.asarray(marks)
                if marks.dtype != bool or marks.shape != states.shape:
                    raise InputError(
                        f"{name} must be {self._count:,} booleans, not {marks.dtype} {marks.shape}"
                    )
                states[marks] = state
        return np.append(states.take(self._prints.shown), np.uint8(_ABSENT))

    def _pieces(self, states: np.ndarray) -> np.ndarray:
        """The smallest piece that is not absent gives the colour. An absent one over it shows as a ghost."""
        self._seen |= np.bincount(states, minlength=len(_COLOURS)) > 0
        top = self._prints.uppermost(states[:-1] != _ABSENT)
        top = np.where(top < 0, self._smallest, top)
        codes = (states * len(_TONES) + self._tones).take(top)
        tones = codes % len(_TONES)
        ghosts = (self._tones.take(self._smallest) < tones) & (tones >= _GROUND)
        codes = np.where(self._outlines & (tones < _OUTLINE), codes - tones + _OUTLINE, codes)
        codes += ghosts * np.uint8(len(_COLOURS) * len(_TONES))
        codes[top < 0] = len(self._palette) - 1
        return self._palette.take(codes, axis=0)

    def _draw_tiles(self, image: np.ndarray, size: float) -> None:
        if size * self.scale < 5:  # the lines would hide the map
            return
        for start, lines in zip(self.corner, (image.swapaxes(0, 1), image), strict=True):
            edges = np.flatnonzero(np.diff((start + np.arange(self.pixels + 1) / self.scale) // size))
            lines[edges] = 0.91 * lines[edges] + 0.09 * np.array(_INK)

    def _draw_player(self, image: np.ndarray, camera: Camera) -> None:
        column, row = (np.array(camera.eye[::2]) - self.corner) * self.scale
        reach = max(3, round(0.15 * self.pixels))
        top, left = math.floor(row) - reach, math.floor(column) - reach
        steps = np.arange(2 * reach + 1, dtype=np.float32) + 0.5
        x, y = steps + float(left - column), steps[:, None] + float(top - row)
        distance = np.hypot(x, y)
        right_x, _, right_z = camera.axes()[0].tolist()  # which is level even when the camera looks down
        half = math.atan(self._aspect * math.tan(math.radians(camera.fov) / 2))
        ahead, aside = x * right_z - y * right_x, np.abs(x * right_x + y * right_z)
        depth = ahead * math.sin(half) - aside * math.cos(half)  # in pixels from the wedge's side
        wedge = (depth + 0.5).clip(0, 1) * (0.55 + 0.45 * (1.8 - depth).clip(0, 1))
        blend(image, top, left, wedge * (1 - distance / reach).clip(0, 1) ** 0.7, _INK)
        dot = max(1.5, self.pixels / 85)
        blend(image, top, left, (dot + 2 - distance).clip(0, 1), _NIGHT)
        blend(image, top, left, (dot + 0.5 - distance).clip(0, 1), (255, 255, 255))

    def _draw_scale(self, image: np.ndarray) -> None:
        longest = 0.22 * self.pixels / self.scale
        power = 10.0 ** math.floor(math.log10(longest))
        metres = max((m * power for m in (2, 5) if m * power <= longest), default=power)
        label = lettering(f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m", self._text)
        bar, pad, height = round(metres * self.scale), self._text // 2, len(label) + 4
        blend(image, 0, 0, np.full((height, bar + label.shape[1] + 3 * pad), 0.75, np.float32), _NIGHT)
        middle = height // 2
        image[middle + 2, pad : pad + bar] = image[middle - 2 : middle + 2, [pad, pad + bar - 1]] = _INK
        blend(image, 2, bar + 2 * pad, label, _INK)

    def _draw_legend(self, image: np.ndarray) -> None:
        states = np.flatnonzero(self._seen[:_ABSENT]).tolist()
        for size in range(self._text, 5, -1):
            labels = [lettering(text, size) for text in ("LOD", *(_LABELS[state] for state in states))]
            swatch, pad = round(0.7 * size), size // 2
            width = sum(label.shape[1] + pad for label in labels) + len(states) * (swatch + 2) + pad
            if width <= self.pixels:
                break
        top, left = self.pixels - len(labels[0]) - 2, pad
        blend(image, top - 2, 0, np.full((len(labels[0]) + 4, width), 0.75, np.float32), _NIGHT)
        for state, label in zip([None, *states], labels, strict=True):
            if state is not None:
                image[top + size - swatch : top + size, left : left + swatch] = _COLOURS[state]
                left += swatch + 2
            blend(image, top, left, label, _INK)
            left += label.shape[1] + pad


def inset(picture_pixels: np.ndarray, map_pixels: np.ndarray, lines: Sequence[str] = ()) -> np.ndarray:
    """A copy of the picture with the map in its top right corner, and the lines of text under the map.

    The map shrinks to fit. What a tiny picture has no room for is left out: the text, and then the map.
    """
    for pixels in (picture_pixels, map_pixels):
        check_picture(pixels)
        if pixels.dtype != np.uint8:
            raise InputError(f"an inset is made from uint8 values, not {pixels.dtype}")
    picture = picture_pixels.copy()
    height, width = picture.shape[:2]
    small = Image.fromarray(np.ascontiguousarray(map_pixels))
    room = min(width // 2, 2 * height // 3)
    if room < _SMALLEST_INSET:
        return picture
    small.thumbnail((room, room), Image.Resampling.LANCZOS)
    margin = min(height, width) // 50 + 1
    top, left, right = margin + small.height, width - margin - small.width, width - margin
    blend(picture, margin - 1, left - 1, np.full((small.height + 2, small.width + 2), 0.45, np.float32), _INK)
    picture[margin:top, left:right] = np.asarray(small)
    lines, size = [lines] if isinstance(lines, str) else lines, max(10, round(small.width / 18))
    pad = size // 3
    covers = [lettering(line, size) for line in lines[: (height - top - 2 * pad) // round(1.25 * size)]]
    covers = [cover for cover in covers if cover.shape[1] + 2 * pad <= right]  # half a figure would mislead
    if covers:
        left = min(left - 1, right - max(cover.shape[1] for cover in covers) - 2 * pad)
        panel = np.full((sum(map(len, covers)) + 2 * pad, right + 1 - left), 0.8, np.float32)
        blend(picture, top + 1, left, panel, _NIGHT)
        for number, cover in enumerate(covers):
            blend(picture, top + 1 + pad + number * len(cover), left + pad + 1, cover, _INK)
    return picture


def _framing(boxes: np.ndarray, eyes: np.ndarray) -> tuple[np.ndarray, float]:
    """The corner and the width of a square around the path, which wastes little beyond the scene."""
    near, far = eyes.min(axis=0), eyes.max(axis=0)
    everything = np.concatenate([boxes.reshape(-1, 2), eyes])
    low, high = everything.min(axis=0), everything.max(axis=0)
    width = min((far - near).max() + 2 * _SURROUNDINGS, (high - low).max()) or 1.0
    slack = np.maximum(high - low - width, 0) / 2
    centre = np.clip((near + far) / 2, (low + high) / 2 - slack, (low + high) / 2 + slack)
    width *= 1.12  # room for the scale bar and the legend
    return centre - width / 2, float(width)


def _tones(prints: Footprints, heights: np.ndarray) -> np.ndarray:
    """Wide, flat pieces are darker, so that what stands on them shows. Heights are in pixels."""
    shares, narrow = prints.areas / prints.pixels**2, prints.sides.min(axis=1)
    ground = (shares > 1 / 60) | ((shares > 1 / 1500) & (heights < 0.2 * narrow))
    return np.select([shares > 1 / 4, ground, shares > 1 / 4000], [_VAST, _GROUND, _LARGER], _SMALL).astype(
        np.uint8
    )


def _outlines(top: np.ndarray, wide: np.ndarray) -> np.ndarray:
    """The rim of each piece that is wide enough to have one, where it lies over a larger piece."""
    around = np.pad(top, 1, "edge")
    lowest = np.minimum.reduce([around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]])
    return (lowest < top) & wide[top]


def _palette() -> np.ndarray:
    """Each colour in each tone; all those again under an absent piece; and the background."""
    night = np.array(_NIGHT)
    plain = (night + _TONES[:, None] * (np.array(_COLOURS)[:, None] - night)).reshape(-1, 3)
    return np.vstack([plain, 0.15 * plain + 0.85 * np.array(_ABSENT_COLOUR), night]).round().astype(np.uint8)


def _path_cover(points: np.ndarray, pixels: int) -> tuple[np.ndarray, np.ndarray]:
    """The pixels that the path touches, and the cover of its dark rim and of its line on each."""
    fine = 3  # drawn larger and reduced, since Pillow's lines have hard edges
    corners = np.floor(fine * points)
    corners = corners[np.append(True, np.diff(corners, axis=0).any(axis=1))].ravel().tolist()
    covers = []
    for width, strength in ((3.0, 0.4), (1.3, 0.85)):
        image = Image.new("L", (fine * pixels, fine * pixels))
        ImageDraw.Draw(image).line(corners + corners[-2:], 255, round(fine * width * max(1, pixels / 300)))
        covers.append(np.asarray(image.reduce(fine), np.float32).ravel() * strength / 255)
    places = np.flatnonzero(covers[0])
    return places, np.column_stack(covers)[places]
