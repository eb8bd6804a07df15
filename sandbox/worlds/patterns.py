"""Procedural textures that tile. Colours here are sRGB, from 0 to 255."""

import numpy as np
from numpy.typing import ArrayLike

from sandbox.scene.material import Texture


def noise(size: int, seed: int, falloff: float) -> np.ndarray:
    """Tiles seamlessly and has unit variance. A larger falloff gives broader clouds."""
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(size, 1 / size)] * 2))
    spectrum = np.fft.fft2(np.random.default_rng(seed).normal(size=(size, size)))
    values = np.fft.ifft2(spectrum * (frequency > 0) / np.maximum(frequency, 2) ** falloff).real
    return values / values.std()


def mottle() -> Texture:
    """Nearly white: a material's colour makes plaster, stone or clay of it."""
    return texture("mottle", 243 + noise(256, 1, 1.15)[..., None] * (4, 4.6, 5.6))


def paving() -> tuple[Texture, Texture]:
    """Colour and normals of flagstones, in courses of uneven lengths."""
    size, course = 512, 64
    random = np.random.default_rng(2)
    colour, height = np.zeros((size, size, 3)), np.zeros((size, size))
    for top in range(0, size, course):
        start = random.integers(size)
        for length in random.permutation([72, 88, 104, 120, 128]):
            y, x = np.mgrid[:course, :length] + 0.5
            stone = np.s_[top : top + course, (start + np.arange(length)) % size]
            edge = np.minimum(np.minimum(x, length - x), np.minimum(y, course - y))
            tint = np.array([198, 178, 150]) * random.uniform(0.9, 1.05) + random.normal() * np.array(
                [2, -1, -3]
            )
            colour[stone] = tint * (0.55 + 0.45 * np.clip(edge / 1.8, 0, 1))[..., None]
            height[stone] = 1.6 * np.tanh(edge / 2.5) + random.normal(0, 0.012) * (x - length / 2)
            start += length
    colour *= 1 + 0.035 * noise(size, 3, 1.0)[..., None]
    return texture("paving", colour), normal_map("paving normals", height + 0.45 * noise(size, 4, 1.6))


def normal_map(name: str, height: np.ndarray) -> Texture:
    """Heights are in texels. Green points to the top of the image, against the rows."""
    down, right = ((np.roll(height, -1, axis) - np.roll(height, 1, axis)) / 2 for axis in (0, 1))
    normals = np.dstack([-right, down, np.ones_like(height)])
    return texture(name, 127.5 + 127.5 * normals / np.linalg.norm(normals, axis=2, keepdims=True))


def texture(name: str, rgb: ArrayLike) -> Texture:
    return Texture(np.rint(np.clip(rgb, 0, 255)).astype(np.uint8), name)


def grain(name: str, along: int, boards: int) -> Texture:
    """Pale streaks along an axis of the image, for wood and bark, with dark joints between boards."""
    fibres = noise(256, 8, 0.7)[:16].repeat(16, axis=0)
    fibres = (fibres + np.roll(fibres, 8, axis=0)) / 2
    shade = 222 + 15 * fibres + 5 * noise(256, 9, 1.2)
    if boards:
        shade *= np.random.default_rng(10).uniform(0.86, 1.08, boards).repeat(256 // boards)
        shade[:, :: 256 // boards] *= 0.4
    return texture(name, shade.T if along else shade)


def rubble(name: str, rows: int, columns: int) -> tuple[Texture, Texture]:
    """Colour and normals of rounded stones in mortar: the cells around a jittered, staggered grid."""
    size, random = 256, np.random.default_rng(11)
    jitter, tints = random.uniform(-0.3, 0.3, (2, rows, columns)), random.normal(size=(rows, columns, 2))
    y, x = (np.mgrid[:size, :size] + 0.5) / size * np.array([rows, columns])[:, None, None]
    steps = np.mgrid[-1:2, -1:2].reshape(2, 9, 1, 1)
    row, column = y.astype(int) + steps[0], x.astype(int) + steps[1]
    cell = row % rows, column % columns
    dy, dx = row + 0.5 + 0.5 * jitter[0][cell] - y, column + 0.25 + row % 2 / 2 + jitter[1][cell] - x
    distances = np.cbrt(np.abs(dx) ** 3 + np.abs(dy) ** 3)
    first, second = np.sort(distances, axis=0)[:2]
    tint = np.take_along_axis(tints[cell], distances.argmin(axis=0)[None, ..., None], axis=0)[0]
    stone = 212 + 15 * tint[..., :1] + tint[..., 1:] * (5, 0, -6) + 7 * noise(size, 12, 0.9)[..., None]
    edge = second - first
    colour = stone * (0.62 + 0.38 * np.clip(edge / 0.13, 0, 1))[..., None]
    height = 2.4 * np.tanh(edge / 0.18) + 0.35 * noise(size, 13, 1.3)
    return texture(name, colour), normal_map(f"{name} normals", height)


def grit(name: str, falloff: float, relief: float) -> tuple[Texture, Texture]:
    """Colour and normals of rough ground or rock. Vertex colours give the hue."""
    speckle, lumps = noise(512, 14, falloff), noise(512, 15, falloff + 0.6)
    colour = 222 + (13 * speckle + 5 * lumps)[..., None] + noise(512, 16, 1.0)[..., None] * (4, 0, -3)
    return texture(name, colour), normal_map(f"{name} normals", relief * (lumps + 0.12 * speckle))
