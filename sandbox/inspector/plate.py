"""A picture with its legend under it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sandbox.frames.picture import Image
from sandbox.inspector.colours import INK, PAPER, Colour
from sandbox.streaming.settings import MEGABYTE
from sandbox.study.lettering import blend, lettering
from sandbox.study.showing.columns import megabytes


@dataclass
class Scale:
    colours: Any  # a matplotlib colour map
    ticks: dict[float, str]  # by place, from 0 to 1


@dataclass
class Legend:
    title: str
    swatches: Sequence[tuple[Colour, str]] = field(default_factory=list)
    scale: Scale | None = None


class Plate(Image):
    """`pixels` are the `bare` picture with its `legend` under it. `linear` has the values behind it."""

    def __init__(self, bare: np.ndarray, values: np.ndarray, legend: Legend) -> None:
        super().__init__(
            values.astype(np.float32), lambda _: np.vstack([bare, _strip(legend, bare.shape[1])])
        )
        self.bare, self.legend = bare, legend


def memory(nbytes: float) -> str:
    return f"{nbytes:,.0f} bytes" if abs(nbytes) < MEGABYTE / 10 else megabytes(nbytes)


def label(pixels: np.ndarray, text: str) -> None:
    """In the top left corner."""
    size = _text_size(pixels.shape[1])
    cover = lettering(text, size)
    blend(pixels, 0, 0, np.full((len(cover) + 6, cover.shape[1] + size), 0.8, np.float32), PAPER)
    blend(pixels, 3, size // 2, cover, INK)


def _text_size(width: int) -> int:
    return int(np.clip(round(width / 64), 11, 24))


def _strip(legend: Legend, width: int) -> np.ndarray:
    size = _text_size(width)
    pad, swatch = size // 2, round(0.8 * size)
    rows = _flowed([_mark(word, size) for word in legend.title.split()], size // 2, width - 2 * pad)
    marks = []
    for colour, text in legend.swatches:
        marks.append(mark := _mark(text, size, swatch + pad))
        mark[size + 1 - swatch : size + 1, :swatch] = colour
    if legend.scale:
        marks.insert(0, _bar(legend.scale, size, min(width - 2 * pad, 26 * size)))
    rows += _flowed(marks, size + pad, width - 2 * pad)
    strip = np.full((sum(len(row) + 2 for row in rows) + 2 * pad, width, 3), PAPER, np.uint8)
    top = pad
    for row in rows:
        patch = strip[top : top + len(row), pad : pad + row.shape[1]]
        patch[:], top = row[:, : patch.shape[1]], top + len(row) + 2
    return strip


def _mark(text: str, size: int, indent: int = 0) -> np.ndarray:
    cover = lettering(text, size)
    mark = np.full((len(cover), indent + cover.shape[1], 3), PAPER, np.uint8)
    blend(mark, 0, indent, cover, INK)
    return mark


def _bar(scale: Scale, size: int, length: int) -> np.ndarray:
    length = max(length, 2)
    bar = np.full((round(2.4 * size), length, 3), PAPER, np.uint8)
    bar[2:size] = scale.colours(np.linspace(0, 1, length), bytes=True)[:, :3]
    for place, text in scale.ticks.items():
        cover, column = lettering(text, size), round(place * (length - 1))
        bar[size : size + 3, column] = INK
        blend(bar, size + 2, min(max(column - cover.shape[1] // 2, 0), length - cover.shape[1]), cover, INK)
    return bar


def _flowed(marks: list[np.ndarray], gap: int, width: int) -> list[np.ndarray]:
    """Side by side, in as many rows as it takes."""
    rows: list[np.ndarray] = []
    for mark in marks:
        if not rows or rows[-1].shape[1] + gap + mark.shape[1] > width:
            rows.append(mark)
            continue
        last = rows.pop()
        row = np.full((max(len(last), len(mark)), last.shape[1] + gap + mark.shape[1], 3), PAPER, np.uint8)
        row[: len(last), : last.shape[1]], row[: len(mark), -mark.shape[1] :] = last, mark
        rows.append(row)
    return rows
