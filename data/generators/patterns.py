"""The courtyard's own textures. Colours here are sRGB, from 0 to 255."""

import numpy as np
from PIL import Image, ImageDraw

from sandbox.scene.material import Texture
from sandbox.worlds.patterns import noise, texture


def floor_tiles() -> Texture:
    """Clay squares, with a small pale inset where four meet."""
    y, x = np.abs((np.mgrid[:256, :256] + 0.5) % 64 - 32)
    shade = np.kron(np.random.default_rng(5).uniform(0.9, 1.06, (4, 4)), np.ones((64, 64)))
    colour = (shade + 0.03 * noise(256, 6, 1.0))[..., None] * (196, 122, 84)
    colour[np.maximum(x, y) > 31] = 176, 156, 132
    colour[x + y > 53] = 226, 214, 190
    return texture("floor tiles", colour)


def glazed_tiles() -> Texture:
    """Eight-pointed stars."""
    y, x = np.abs(np.mgrid[:128, :128] - 63.5) / 64
    star = np.minimum(np.maximum(x, y), (x + y) / np.sqrt(2))
    colours = np.array([(226, 170, 52), (236, 232, 218), (28, 78, 152), (236, 232, 218), (44, 138, 150)])
    return texture("glazed tiles", colours[np.digitize(star, [0.18, 0.3, 0.6, 0.72])])


def banner(field: tuple[int, int, int]) -> Texture:
    """A plain field with a border and a lozenge."""
    y, x = np.abs(np.mgrid[:256, :128] - np.array([127.5, 63.5])[:, None, None])
    inset, lozenge = np.minimum(128 - y, 64 - x), x + 0.62 * y
    gold = (np.abs(inset - 9) < 2.5) | (np.abs(lozenge - 27) < 2.5) | (lozenge < 11)
    return texture("banner", np.where(gold[..., None], (238, 196, 104), field))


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
