"""Lines of text from a glyph atlas, on a dark panel over a picture."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.launch import kernel
from kernels.runtime import ti

_SHADE, _INK = 0.4, 0.95


@dataclass
class Panel:
    atlas: Array  # glyphs side by side, stored column by column
    line_height: int
    columns: Array  # for each line, the atlas's column at each of `width` pixels
    width: int
    lines: int
    margin: int  # around the text, and again around the panel


@kernel
def draw_panel(picture: Buffer, panel: Panel, result: Array) -> None:
    for pixel in range(picture.width * picture.height):
        x, y = pixel % picture.width - 2 * panel.margin, pixel // picture.width - 2 * panel.margin
        colour, height = picture.pixels[pixel], panel.lines * panel.line_height
        beyond = ti.max(-x, -y, x + 1 - panel.width, y + 1 - height)
        if beyond <= panel.margin:
            colour *= _SHADE
        if beyond <= 0:
            column = panel.columns[y // panel.line_height * panel.width + x]
            colour += panel.atlas[column * panel.line_height + y % panel.line_height] * (_INK - colour)
        result[pixel] = colour
