"""What a frame leaves on the device."""

from collections.abc import Callable
from dataclasses import dataclass

from kernels.core.buffers import Buffer
from kernels.lighting.film import BOUNCED, Film, mean_light


@dataclass
class Drawn:
    radiance: Buffer
    channels: dict[str, Callable[[], Buffer]]  # they must not change with later frames
    shown: Buffer | None = None  # in sRGB from 0 to 1, if the frame has its own way to the screen


def from_film(film: Film, samples: int, filtered: Buffer | None = None) -> Drawn:
    direct, indirect = (
        Buffer(film.width, film.height, mean_light(film, samples, parts))
        for parts in (range(BOUNCED), [BOUNCED])
    )
    radiance = filtered or Buffer(film.width, film.height, mean_light(film, samples))
    return Drawn(radiance, {"direct": lambda: direct, "indirect": lambda: indirect})
