"""From radiance to a screen's bytes."""

from kernels.arrays import Array
from kernels.core.textures import encode_srgb
from kernels.core.vectors import luminance
from kernels.launch import kernel
from kernels.runtime import ti, vec3


@kernel
def tone_map(image: Array, pixels: int, exposure: float, words: Array) -> None:
    """A filmic curve that keeps middle grey, then sRGB; a word for each pixel, red lowest."""
    for pixel in range(pixels):
        colour = ti.min(ti.max(image[pixel] * exposure, 0.0), 1e6)
        colour += 0.04 * (vec3(luminance(colour)) - colour)  # so that a pure colour too ends in white
        raised = ti.max(colour, 1e-12) ** _CONTRAST
        shown = raised / (raised + _SHOULDER)
        word = 0
        for channel in ti.static(range(3)):
            word |= int(encode_srgb(shown[channel]) * 255 + 0.5) << (8 * channel)
        words[pixel] = word


_CONTRAST, _GREY = 1.4, 0.18
_SHOULDER = _GREY**_CONTRAST * (1 / _GREY - 1)
