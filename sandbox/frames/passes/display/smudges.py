"""A generated picture of a dirty lens."""

from functools import cache

import numpy as np

_HEIGHT, _WIDTH = 360, 640


@cache
def smudges() -> np.ndarray:
    """Specks of dust, far out of focus, and a few greasy patches: (height, width, 3), from 0 to 1."""
    rng, dirt = np.random.default_rng(4), np.zeros((_HEIGHT, _WIDTH, 3), np.float32)
    for count, radii, softness, weight in (
        (14, (40, 90), 1.0, 0.2),
        (60, (9, 22), 0.25, 0.4),
        (260, (2, 6), 0.6, 0.6),
    ):
        for _ in range(count):
            radius, y, x = rng.uniform(*radii), rng.uniform(0, _HEIGHT), rng.uniform(0, _WIDTH)
            rows, columns = (
                slice(max(int(centre - radius), 0), min(int(centre + radius) + 1, end))
                for centre, end in ((y, _HEIGHT), (x, _WIDTH))
            )
            down, across = np.ogrid[rows, columns]
            cover = ((1 - np.hypot(down - y, across - x) / radius) / softness).clip(0, 1)
            tint = weight * rng.uniform(0.2, 1) * rng.uniform(0.85, 1, 3)
            dirt[rows, columns] += (cover**2 * (3 - 2 * cover))[..., None] * tint
    return dirt.clip(0, 1)
