"""Pictures on the device, which passes hand to each other."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array
from kernels.launch import func, kernel
from kernels.runtime import Vec2, Wide, ti, vec2


@dataclass
class Buffer:
    """Rows from the top down. Kernels assign whole pixels: see `planes`."""

    width: int
    height: int
    pixels: Array

    @classmethod
    def of_size(cls, width: int, height: int, channels: int = 3) -> "Buffer":
        """Black. With one channel, a pixel is a plain number."""
        count = width * height
        return cls(width, height, Array(count) if channels == 1 else Array.in_planes(count, width=channels))

    @classmethod
    def of(cls, values: ArrayLike) -> "Buffer":
        """A copy of a (height, width) or (height, width, channels) array."""
        table = np.asarray(values)
        height, width = table.shape[:2]
        return cls(width, height, Array.of(table.reshape(width * height, *table.shape[2:])))

    @property
    def channels(self) -> int:
        return self.pixels.kind[1] or self.pixels.kind[2] or 1

    def blank(self) -> "Buffer":
        return Buffer.of_size(self.width, self.height, self.channels)

    def read(self) -> np.ndarray:
        rows = self.pixels.read()
        return rows.reshape(self.height, self.width, *rows.shape[1:])


@cache
def no_buffer(channels: int) -> Buffer:
    """For a kernel's input that is left out."""
    return Buffer.of_size(0, 0, channels)


@func
def texel(buffer: Buffer, x: int, y: int) -> Wide:
    """Beyond an edge, the pixel at that edge."""
    x, y = ti.min(ti.max(x, 0), buffer.width - 1), ti.min(ti.max(y, 0), buffer.height - 1)
    value = buffer.pixels[y * buffer.width + x]
    return value


@func
def bilinear(buffer: Buffer, at: Vec2) -> Wide:
    """Pixels' centres lie at whole numbers."""
    at = ti.min(ti.max(at, -1.0), 1e6)
    x, y = int(ti.floor(at[0])), int(ti.floor(at[1]))
    right, down = at[0] - x, at[1] - y
    upper = (1 - right) * texel(buffer, x, y) + right * texel(buffer, x + 1, y)
    return (1 - down) * upper + down * (
        (1 - right) * texel(buffer, x, y + 1) + right * texel(buffer, x + 1, y + 1)
    )


@func
def bicubic(buffer: Buffer, at: Vec2) -> Wide:
    """Catmull-Rom: sharper than `bilinear`, and it overshoots at edges."""
    at = ti.min(ti.max(at, -1.0), 1e6)
    x, y = int(ti.floor(at[0])), int(ti.floor(at[1]))
    total = 0.0 * texel(buffer, x, y)
    across = [_catmull_rom(at[0] - (x + k - 1)) for k in ti.static(range(4))]
    for row in range(y - 1, y + 3):
        down = _catmull_rom(at[1] - row)
        if down != 0:
            for k in ti.static(range(4)):
                total += down * across[k] * texel(buffer, x + k - 1, row)
    return total


@func
def bicubic_within(buffer: Buffer, at: Vec2) -> Wide:
    """Bicubic, but within the range of the four pixels around, so that bright edges do not ring."""
    x, y = int(ti.floor(at[0])), int(ti.floor(at[1]))
    four = [texel(buffer, x + k % 2, y + k // 2) for k in ti.static(range(4))]
    return ti.min(ti.max(bicubic(buffer, at), ti.min(*four)), ti.max(*four))


@func
def _catmull_rom(offset: float) -> float:
    t = ti.abs(offset)
    return ti.select(t < 1, 1 + t * t * (1.5 * t - 2.5), -0.5 * (t - 1) * (t - 2) * (t - 2))


@func
def place_of(buffer: Buffer, pixel: int) -> Vec2:
    y = pixel // buffer.width
    return vec2(pixel - y * buffer.width, y)


@func
def place_in(other: Buffer, buffer: Buffer, pixel: int) -> Vec2:
    """Where a buffer's pixel lies in another, which shows the same at any size."""
    scale = vec2(other.width / buffer.width, other.height / buffer.height)
    return (place_of(buffer, pixel) + 0.5) * scale - 0.5


@kernel
def add_scaled(source: Buffer, weight: float, target: Buffer) -> None:
    for pixel in range(target.width * target.height):
        target.pixels[pixel] = target.pixels[pixel] + weight * source.pixels[pixel]
