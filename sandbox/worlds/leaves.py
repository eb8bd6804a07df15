"""Alpha-masked pictures of shoots, fronds and blades. Points are complex: x + iy, with the root at 0.5."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from sandbox.scene.material import Texture

_SIZE = 256


class _Canvas:
    def __init__(self, background: ArrayLike) -> None:
        # The hidden texels have the leaves' colour, so that filtering leaves no dark fringe.
        self.pixels = np.zeros((_SIZE, _SIZE, 4))
        self.pixels[..., :3] = background
        steps = (np.arange(_SIZE) + 0.5) / _SIZE
        self.places = steps + 1j * steps[:, None]

    def leaf(
        self, root: complex, span: complex, width: float, colour: ArrayLike, bluntness: float = 1
    ) -> None:
        """A pointed blade, with one half darker. `width` is half its breadth."""
        ends = np.array([root, root + span])
        rows, columns = (
            slice(
                *np.clip(_SIZE * np.array([v.min() - width, v.max() + width]) + (0, 1), 1, _SIZE - 1).astype(
                    int
                )
            )
            for v in (ends.imag, ends.real)
        )
        local = (self.places[rows, columns] - root) / span
        t = np.clip(local.real, 0, 1)
        inside = np.abs(local.imag * abs(span)) < width * (4 * t * (1 - t)) ** (1 / bluntness)
        shade = (0.9 + 0.12 * t + 0.05 * np.sign(local.imag))[inside]
        self.pixels[rows, columns][inside] = np.c_[
            shade[:, None] * np.asarray(colour), np.full(len(shade), 255)
        ]

    def texture(self, name: str) -> Texture:
        return Texture(np.clip(self.pixels[::-1], 0, 255).astype(np.uint8), name, wrap=("clamp", "clamp"))


@cache
def shoot() -> Texture:
    """A twig with side shoots and many pale leaves, which a material colours."""
    random, canvas = np.random.default_rng(1), _Canvas(225)
    twigs = [(0.5 + 0j, 0.86j)]
    for k in range(8):
        twigs.append(
            (0.5 + 1j * (0.1 + 0.07 * k), 1j * np.exp((-1) ** k * (1 - 0.06 * k) * 1j) * (0.42 - 0.01 * k))
        )
    for root, span in twigs:
        canvas.leaf(root, span, 0.006, (150, 110, 130), 6)
    for root, span in twigs:
        for k, t in enumerate(np.linspace(0.25, 1, 11)):
            way = span / abs(span) * np.exp(1j * ((-1) ** k * 0.9 * (t < 1) + random.normal(0, 0.25)))
            colour = random.uniform(190, 255) * np.array([random.uniform(0.88, 1.05), 1, 1])
            canvas.leaf(root + t * span, way * random.uniform(0.09, 0.125), 0.031, colour, 1.2)
    return canvas.texture("shoot")


@cache
def frond() -> Texture:
    """A conifer's bough, also pale."""
    random, canvas = np.random.default_rng(2), _Canvas(215)
    canvas.leaf(0.5, 0.98j, 0.011, (190, 170, 180), 4)
    for k, t in enumerate(np.linspace(0.04, 0.9, 20)):
        root = 0.5 + 1j * t
        span = 1j * np.exp((-1) ** k * 0.85j) * 0.58 * min(1.08 - t, 0.4 + 2 * t) * random.uniform(0.8, 1.1)
        canvas.leaf(root, span, 0.007, np.full(3, 200), 3)
        for n, s in enumerate(np.linspace(0.1, 0.92, int(60 * abs(span)) + 2)):
            way = span / abs(span) * np.exp((-1) ** n * 0.7j)
            canvas.leaf(root + s * span, 0.052 * way, 0.006, np.full(3, random.uniform(175, 225) + 35 * s), 2)
    return canvas.texture("frond")


@cache
def blades(
    name: str,
    stalk: tuple[int, int, int],
    head: tuple[int, int, int] | None = None,
    heads: int = 0,
    length: float = 0.05,
) -> Texture:
    """A tuft, with ears or flowers of some length on some of its stalks."""
    random, canvas = np.random.default_rng(3), _Canvas(stalk)
    for _ in range(70):
        root = random.uniform(0.14, 0.86)
        span = (0.3 * (root - 0.5) + random.normal(0, 0.09) + 1j) * random.uniform(0.35, 0.9)
        canvas.leaf(root - span, 2 * span, 0.009, np.multiply(stalk, random.uniform(0.8, 1.2)))
    for _ in range(heads):
        root = random.uniform(0.15, 0.85)
        span = (0.15 * (root - 0.5) + random.normal(0, 0.05) + 1j) * random.uniform(0.5, 0.96 - length)
        canvas.leaf(root, 1.04 * span, 0.004, stalk, 8)
        colour = np.multiply(head or stalk, random.uniform(0.85, 1.1))
        canvas.leaf(root + span, length * span / abs(span), 0.019, colour, 2)
    return canvas.texture(name)
