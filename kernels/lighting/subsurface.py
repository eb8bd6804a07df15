"""Light that spreads under a surface, as a blur within the GBuffer's subsurface mask."""

from kernels.core.buffers import Buffer
from kernels.core.filters import blur
from kernels.launch import kernel
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import unpack_depth, unpack_surface
from kernels.runtime import FAR, Vec3, ti

_WIDEST = 20.0  # pixels, of which the blur can take three


def scattered(light: Buffer, gbuffer: GBuffer, sigma: float, shares: Vec3) -> Buffer:
    """`sigma` is in pixels at a depth of 1."""
    depth, spread = (Buffer.of_size(light.width, light.height, 1) for _ in range(2))
    _guide(gbuffer, sigma, depth, spread)
    result = blur(light, 1.0, depth, spread=spread)
    _mix(light, gbuffer, shares, result)
    return result


@kernel
def _guide(gbuffer: GBuffer, sigma: float, depth: Buffer, spread: Buffer) -> None:
    for pixel in range(depth.width * depth.height):
        words, far, wide = gbuffer.words[pixel], FAR, 0.0
        if unpack_surface(words).subsurface > 0:
            far = unpack_depth(words)
            wide = ti.min(sigma / far, _WIDEST)
        depth.pixels[pixel], spread.pixels[pixel] = far, wide


@kernel
def _mix(light: Buffer, gbuffer: GBuffer, shares: Vec3, blurred: Buffer) -> None:
    for pixel in range(light.width * light.height):
        sharp, mask = light.pixels[pixel], unpack_surface(gbuffer.words[pixel]).subsurface
        blurred.pixels[pixel] = sharp + mask * shares * (blurred.pixels[pixel] - sharp)
