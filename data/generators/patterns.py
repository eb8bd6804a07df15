"""Procedural textures. Colours here are sRGB, from 0 to 255."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from sandbox.scene.material import Texture


def noise(size: int, seed: int, falloff: float) -> np.ndarray:
    """Tiles seamlessly and has unit variance. A larger falloff gives broader clouds."""
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(size, 1 / size)] * 2))
    spectrum = np.fft.fft2(np.random.default_rng(seed).normal(size=(size, size)))
    values = np.fft.ifft2(spectrum * (frequency > 0) / np.maximum(frequency, 2) ** falloff).real
    return values / values.std()


def mottle() -> Texture:
    """Nearly white: a material's colour makes plaster, stone or clay of it."""
    return _texture("mottle", 243 + noise(256, 1, 1.15)[..., None] * (4, 4.6, 5.6))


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
    return _texture("paving", colour), _normal_map("paving normals", height + 0.45 * noise(size, 4, 1.6))


def floor_tiles() -> Texture:
    """Clay squares, with a small pale inset where four meet."""
    y, x = np.abs((np.mgrid[:256, :256] + 0.5) % 64 - 32)
    shade = np.kron(np.random.default_rng(5).uniform(0.9, 1.06, (4, 4)), np.ones((64, 64)))
    colour = (shade + 0.03 * noise(256, 6, 1.0))[..., None] * (196, 122, 84)
    colour[np.maximum(x, y) > 31] = 176, 156, 132
    colour[x + y > 53] = 226, 214, 190
    return _texture("floor tiles", colour)


def glazed_tiles() -> Texture:
    """Eight-pointed stars."""
    y, x = np.abs(np.mgrid[:128, :128] - 63.5) / 64
    star = np.minimum(np.maximum(x, y), (x + y) / np.sqrt(2))
    colours = np.array([(226, 170, 52), (236, 232, 218), (28, 78, 152), (236, 232, 218), (44, 138, 150)])
    return _texture("glazed tiles", colours[np.digitize(star, [0.18, 0.3, 0.6, 0.72])])


def banner(field: tuple[int, int, int]) -> Texture:
    """A plain field with a border and a lozenge."""
    y, x = np.abs(np.mgrid[:256, :128] - np.array([127.5, 63.5])[:, None, None])
    inset, lozenge = np.minimum(128 - y, 64 - x), x + 0.62 * y
    gold = (np.abs(inset - 9) < 2.5) | (np.abs(lozenge - 27) < 2.5) | (lozenge < 11)
    return _texture("banner", np.where(gold[..., None], (238, 196, 104), field))


def sprig(name: str, colour: tuple[int, int, int], blossom: tuple[int, int, int] | None = None) -> Texture:
    """A leafy shoot, for alpha-masked cards."""
    random = np.random.default_rng(7)
    # The hidden texels have the leaves' colour, so that filtering leaves no dark fringe.
    image = Image.new("RGBA", (256, 256), (*(blossom or colour), 0))
    draw = ImageDraw.Draw(image)
    draw.line([(128, 255), (128, 80)], (92, 84, 44, 255), 4)
    t = np.linspace(0, 1, 12)
    half = t + 0.21j * np.sin(np.pi * t**0.85)
    shoots = [(238 - 36 * i - 6 * side, side * (1.15 - 0.12 * i)) for i in range(5) for side in (-1, 1)]
    for height, angle in [*shoots, (100, 0)]:
        direction = -1j * np.exp(1j * (angle + random.normal(0, 0.08))) * random.uniform(82, 98)
        shade = random.uniform(0.82, 1.18)
        for outline, light in ((half, 1.06), (half.conj(), 0.92)):
            corners = 128 + 1j * height + direction * outline
            fill = tuple(int(channel * shade * light) for channel in colour)
            draw.polygon([(z.real, z.imag) for z in corners], (*fill, 255))
    if blossom:
        for x, y in random.uniform((50, 40), (206, 190), (22, 2)):
            fill = tuple(int(channel) for channel in np.multiply(blossom, random.uniform(0.8, 1.05)))
            for petal in x + 1j * y + 9 * np.exp(2j * np.pi * (np.arange(3) / 3 + random.random())):
                draw.ellipse(
                    [petal.real - 10, petal.imag - 10, petal.real + 10, petal.imag + 10], (*fill, 255)
                )
    return Texture(np.array(image), name, wrap=("clamp", "clamp"))


def _normal_map(name: str, height: np.ndarray) -> Texture:
    """Heights are in texels. Green points to the top of the image, against the rows."""
    down, right = ((np.roll(height, -1, axis) - np.roll(height, 1, axis)) / 2 for axis in (0, 1))
    normals = np.dstack([-right, down, np.ones_like(height)])
    return _texture(name, 127.5 + 127.5 * normals / np.linalg.norm(normals, axis=2, keepdims=True))


def _texture(name: str, rgb: ArrayLike) -> Texture:
    return Texture(np.rint(np.clip(rgb, 0, 255)).astype(np.uint8), name)
