"""A shadow ray from each pixel to the sun, which leaves its surface as the path tracer's does."""

from kernels.arrays import Array
from kernels.bvh.rays import Rays
from kernels.core.buffers import Buffer
from kernels.core.lanes import as_float
from kernels.core.random import mix
from kernels.core.view import View, pixel_direction
from kernels.launch import kernel
from kernels.lighting.batch import Stage
from kernels.lighting.shading import anchor_of
from kernels.lighting.stand_ins import leave_ray, lift, other_level
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import unpack_mask
from kernels.runtime import FAR, ti, vec4


@kernel
def aim_at_sun(stage: Stage, gbuffer: GBuffer, view: View, seed: int, rays: Rays) -> None:
    for pixel in range(view.width * view.height):
        origin, face, _ = anchor_of(gbuffer, view, pixel)
        rise, tag, skip = face.dot(stage.lights.sun), int(mix(seed, pixel)), ti.Vector([0, 0, 0, 0])
        if unpack_mask(gbuffer.words[pixel]) and rise > 0:
            if rays.has_skips:
                source, arriving = gbuffer.sources[pixel], pixel_direction(view, pixel).normalized()
                depth = (origin - view.projection.eye).norm()
                origin -= lift(stage, source, ti.abs(arriving.dot(face)), depth) * arriving
                skip = other_level(stage, source, tag)
            leave_ray(rays, pixel, vec4(origin, FAR), vec4(stage.lights.sun, as_float(tag)), skip, rise)
        else:
            rays.origins[pixel] = vec4(0.0)


@kernel
def note_open(gbuffer: GBuffer, blocked: Array, shadow: Buffer) -> None:
    for pixel in range(shadow.width * shadow.height):
        is_open = blocked[pixel] == 0 or unpack_mask(gbuffer.words[pixel]) == 0
        shadow.pixels[pixel] = ti.select(is_open, 1.0, 0.0)
