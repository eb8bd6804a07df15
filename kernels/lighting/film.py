"""Sums over a pixel's samples: light in parts, and what the denoiser is guided by."""

from collections.abc import Iterable
from dataclasses import dataclass

from kernels.arrays import Array
from kernels.launch import kernel
from kernels.runtime import vec3

# The parts of the light. SEEN is what the visible surface emits, or the sky behind. The next three are
# what it reflects straight from the sun, from emitters and lamps, and from the sky. The denoiser sorts
# light by its noise, so the sun's beyond glass counts as FROM_LAMPS, and caustics as FROM_SKY.
SEEN, FROM_SUN, FROM_LAMPS, FROM_SKY, BOUNCED = range(5)
PARTS = 5
# The guides. POSITION is from the eye.
ALBEDO, NORMAL, FACE, POSITION = range(4)
GUIDES = 4
ALBEDO_FLOOR = 0.01  # the least albedo that light is divided by


@dataclass
class Film:
    """Parts and guides lie in planes of `pixels` each."""

    width: int
    height: int
    pixels: int
    light: Array
    guides: Array
    cover: Array  # how many samples showed a surface
    # Of luminance over albedo, the sum and the sum of squares: FROM_LAMPS, then FROM_SKY with BOUNCED.
    moments: Array
    is_guided: int = True  # false if no denoiser will need the guides, `cover` and `moments`
    lamp_stamp: int = 0  # of the `Lamps` that lit it
    has_clean_lamps: int = False  # true if FROM_LAMPS has no noise
    looks_beyond: int = False  # true if sharp pixels' guides are of what they show

    @classmethod
    def of_size(cls, width: int, height: int) -> "Film":
        pixels = width * height
        planes = Array.in_planes(PARTS * pixels, width=3), Array.in_planes(GUIDES * pixels, width=3)
        return cls(width, height, pixels, *planes, Array(pixels), Array.in_planes(pixels, width=4))


def mean_light(film: Film, samples: int, parts: Iterable[int] = range(PARTS)) -> Array:
    """A new image of the radiance in these parts."""
    image = Array(film.pixels, width=3)
    _add_parts(film, sum(1 << part for part in parts), 1 / samples, image)
    return image


@kernel
def _add_parts(film: Film, parts: int, scale: float, image: Array) -> None:
    for pixel in range(film.pixels):
        total = vec3(0.0)
        for part in range(PARTS):
            if parts & (1 << part):
                total += film.light[part * film.pixels + pixel]
        image[pixel] = total * scale


@kernel
def clear_part(film: Film, part: int) -> None:
    for pixel in range(film.pixels):
        film.light[part * film.pixels + pixel] = vec3(0.0)
