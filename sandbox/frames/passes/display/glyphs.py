"""A glyph atlas, which grows as characters are first used."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kernels.arrays import Array
from kernels.post.panel import Panel


class Atlas:
    def __init__(self, size: int) -> None:
        import matplotlib  # slow to import

        # Its font is the same on every system and, unlike Pillow's, has accents, Greek and Cyrillic.
        file = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
        self._font = ImageFont.truetype(str(file), size, layout_engine=ImageFont.Layout.BASIC)
        self.size, self.line_height = size, round(1.35 * size)
        self._cover = np.zeros((1, self.line_height), np.float32)  # by columns; the first is blank
        self._places: dict[str, np.ndarray] = {}
        self._add("".join(map(chr, range(32, 127))))

    def _add(self, characters: str) -> None:
        for character in characters:
            shown = character if character.isprintable() else "?"
            left, _, right, _ = self._font.getbbox(shown)
            width = max(round(self._font.getlength(shown)), int(right), self.size // 3 * (shown == " "), 1)
            image = Image.new("L", (width - min(int(left), 0), self.line_height))
            ImageDraw.Draw(image).text((-min(left, 0), 0), shown, 255, self._font)
            self._places[character] = len(self._cover) + np.arange(image.width, dtype=np.int32)
            self._cover = np.vstack([self._cover, np.asarray(image, np.float32).T / 255])
        self._uploaded = Array.of(self._cover.ravel())

    def panel(self, lines: tuple[str, ...], room: tuple[int, int]) -> Panel:
        """What does not fit the room is cut off."""
        lines = tuple(line[: room[0]] for line in lines[: room[1] // self.line_height + 1])
        if missing := set().union(*lines) - self._places.keys():
            self._add("".join(sorted(missing)))
        rows = [np.concatenate([self._places[c] for c in line or " "])[: room[0]] for line in lines]
        columns = np.zeros((len(rows), max(map(len, rows))), np.int32)
        for target, row in zip(columns, rows, strict=True):
            target[: len(row)] = row
        uploaded = Array.of(columns.ravel(), np.int32)
        return Panel(self._uploaded, self.line_height, uploaded, columns.shape[1], len(rows), self.size // 2)
