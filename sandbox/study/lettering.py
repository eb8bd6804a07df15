"""Text, and blending it and other marks into pictures."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont


@lru_cache(maxsize=32)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)  # it comes with Pillow, so every system draws the same


@lru_cache(maxsize=128)
def lettering(text: str, size: int) -> np.ndarray:
    """How much of each pixel one line of text covers, from 0 to 1. Lines of one size are equally high."""
    text, font = "  ".join(text.split()), _font(size)  # one of its spaces vanishes at small sizes
    image = Image.new("L", (int(font.getlength(text)) + 1, round(1.25 * size)))
    ImageDraw.Draw(image).text((0, 0), text, 255, font)
    cover = np.asarray(image, np.float32) / 255
    cover.flags.writeable = False
    return cover


def blend(pixels: np.ndarray, top: int, left: int, cover: np.ndarray, colour: ArrayLike) -> None:
    """Lays a colour over uint8 pixels, in place. What falls outside them is left out."""
    cover = cover[max(-top, 0) :, max(-left, 0) :]
    patch = pixels[max(top, 0) :, max(left, 0) :][: cover.shape[0], : cover.shape[1]]
    cover = cover[: patch.shape[0], : patch.shape[1]]
    for channel, value in enumerate(np.asarray(colour, np.float32)):  # quicker than broadcasting over threes
        plane = patch[..., channel]
        plane[...] = plane + cover * (value - plane) + 0.5
