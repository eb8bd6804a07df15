"""From radiance to a screen's bytes."""

from kernels.arrays import Array
from kernels.core.textures import encode_srgb
from kernels.core.vectors import luminance
from kernels.launch import func, kernel
from kernels.runtime import Vec3, ti, vec3

_CONTRAST, _GREY = 1.4, 0.18
_SHOULDER = _GREY**_CONTRAST * (1 / _GREY - 1)


@func
def tone_curve(exposed: Vec3) -> Vec3:
    """A filmic curve that keeps middle grey, then sRGB."""
    colour = ti.min(ti.max(exposed, 0.0), 1e6)
    colour += 0.04 * (vec3(luminance(colour)) - colour)  # so that a pure colour too ends in white
    raised = ti.max(colour, 1e-12) ** _CONTRAST
    shown = raised / (raised + _SHOULDER)
    return vec3(encode_srgb(shown[0]), encode_srgb(shown[1]), encode_srgb(shown[2]))


@kernel
def tone_map(image: Array, pixels: int, exposure: float, words: Array) -> None:
    """A word for each pixel, red lowest."""
    for pixel in range(pixels):
        levels = ti.cast(tone_curve(image[pixel] * exposure) * 255 + 0.5, int)
        words[pixel] = levels[0] | levels[1] << 8 | levels[2] << 16
