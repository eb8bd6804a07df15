"""A halo around chosen instances, from their blurred mask."""

from kernels.arrays import Array
from kernels.core.buffers import Buffer, place_in
from kernels.launch import kernel
from kernels.raster.packing import unpack_mask
from kernels.runtime import Vec3, ti


@kernel
def mark(surfaces: Buffer, sources: Array, chosen: Array, count: int, mask: Buffer) -> None:
    """`surfaces` holds the GBuffer's words, and `chosen` a flag for each of `count` instances."""
    for pixel in range(mask.width * mask.height):
        at, flag = place_in(surfaces, mask, pixel) + 0.5, 0.0
        place = ti.min(int(at[1]), surfaces.height - 1) * surfaces.width + ti.min(
            int(at[0]), surfaces.width - 1
        )
        if unpack_mask(surfaces.pixels[place]):
            instance = sources[place][1]
            if 0 <= instance < count:
                flag = chosen[instance]
        mask.pixels[pixel] = flag


@kernel
def draw_halo(picture: Buffer, mask: Array, blurred: Array, colour: Vec3, result: Array) -> None:
    for pixel in range(picture.width * picture.height):
        cover = (1 - mask[pixel]) * ti.min(3 * blurred[pixel], 1.0)
        result[pixel] = picture.pixels[pixel] + cover * (colour - picture.pixels[pixel])
