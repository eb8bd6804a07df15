"""Which of many things may touch each tile of the screen: a bit for each, so their order is kept.

item = next_item(tiles, pixel, 0)
while item < tiles.count:
    item = next_item(tiles, pixel, item + 1)
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.lanes import top_bit
from kernels.core.view import View, box_window
from kernels.launch import func
from kernels.runtime import Vec3, Wide, ti

_SIDE = 16


@dataclass
class Tiles:
    count: int  # of things
    width: int  # in pixels
    columns: int
    rows: int
    words: int  # for each tile
    windows: Array  # for each thing: its first pixel's x and y, and its last one's
    bits: Array

    @classmethod
    def of_size(cls, width: int, height: int, count: int) -> "Tiles":
        columns, rows, words = -(-width // _SIDE), -(-height // _SIDE), -(-count // 32)
        windows, bits = Array(count, np.int32, 4), Array(columns * rows * words, np.int32)
        return cls(count, width, columns, rows, words, windows, bits)


@func
def window_of(view: View, centre: Vec3, half: Vec3) -> Wide:
    first, last, nearest = box_window(view, centre, half)
    window = ti.Vector([first[0], first[1], last[0], last[1]])
    if nearest <= view.near:
        is_ahead = nearest + 2 * half.dot(ti.abs(view.projection.forward)) > 0
        window = ti.Vector([0, 0, ti.select(is_ahead, view.width - 1, -1), view.height - 1])
    return window


@func
def mark_tiles(tiles: Tiles) -> None:
    """A parallel loop of a kernel, once the windows are filled."""
    for i in range(tiles.columns * tiles.rows * tiles.words):
        tile, first, bits = i // tiles.words, i % tiles.words * 32, 0
        corner = _SIDE * ti.Vector([tile % tiles.columns, tile // tiles.columns])
        for item in range(first, ti.min(first + 32, tiles.count)):
            window = tiles.windows[item]
            if (ti.max(window.xy, corner) <= ti.min(window.zw, corner + (_SIDE - 1))).all():
                bits |= 1 << (item - first)
        tiles.bits[i] = bits


@func
def next_item(tiles: Tiles, pixel: int, start: int) -> int:
    """The first from `start` on in the pixel's tile, or `count`."""
    y = pixel // tiles.width
    first = (y // _SIDE * tiles.columns + (pixel - y * tiles.width) // _SIDE) * tiles.words
    found, wanted = tiles.count, -1 << (start & 31)
    for word in range(start >> 5, tiles.words):
        bits = tiles.bits[first + word] & wanted
        if bits:
            found = 32 * word + top_bit(bits & -bits)
            break
        wanted = -1
    return found
